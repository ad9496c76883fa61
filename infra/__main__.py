"""The commands behind `make package` and `make deploy`, and the way to a deployed service's keys and upkeep."""

import argparse
import json
import re
import sys
from collections.abc import Sequence

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from infra import account, zips
from infra.bundles import BUNDLES, ROOT
from infra.commands import StepError
from infra.stack import Stack


def package(stack: Stack) -> None:
    for bundle in BUNDLES:
        archive = zips.build(bundle)
        print(f"{archive.relative_to(ROOT)}: {zips.unpacked_bytes(archive) / 2**20:.0f} MiB unpacked", flush=True)
    stack.osls("package")


def check(stack: Stack) -> None:
    findings = list(account.check(stack.region, stack.choices()))
    for finding in findings:
        print(f"{finding.verdict:<7}{finding.subject}: {finding.message}", flush=True)
    if any(finding.verdict == "failed" for finding in findings):
        raise StepError("This account is not ready. Mend what failed, or deploy with --skip-check.")


def deploy(stack: Stack, *, checked: bool) -> None:
    if checked:
        check(stack)
    package(stack)
    stack.osls("deploy")
    outputs = stack.outputs()
    key = stack.manage({"action": "migrate"})["key"]
    print(f"URL:       {outputs['ServiceEndpoint']}/")
    print(f"Bucket:    s3://{outputs['BucketName']}/knowledge/")
    print(
        f"Admin key: {key} (shown only this once)"
        if key
        else "Admin key: made earlier; docs/deploy.md shows how to add one"
    )


def _stage(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,19}", name):
        raise argparse.ArgumentTypeError("the bucket is named after it, so use up to 20 small letters, digits and -")
    return name


def _json_object(text: str) -> dict[str, object]:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError):
        raise argparse.ArgumentTypeError("""write a JSON object, such as '{"name": "shop"}'""") from None


def _parser() -> argparse.ArgumentParser:
    target = argparse.ArgumentParser(add_help=False)
    target.add_argument("--stage", type=_stage, default="prod", help="the deployment's name (default: prod)")
    target.add_argument("--region", default="us-east-1", help="(default: us-east-1)")
    target.add_argument("--param", action="append", default=[], metavar="NAME=VALUE", help="see docs/deploy.md")
    parser = argparse.ArgumentParser(prog="python -m infra", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("package", parents=[target], help="build dist/ and .serverless/, without AWS")
    commands.add_parser("check", parents=[target], help="name what would fail in this account and region")
    deploy = commands.add_parser("deploy", parents=[target], help="check, package, deploy, migrate, and print the URL")
    deploy.add_argument("--skip-check", action="store_true", help="deploy whatever the check would find")
    manage = commands.add_parser("manage", parents=[target], help="run an action of the management function")
    manage.add_argument("action", help="migrate, create_key, list_keys, revoke_key, prune or reindex")
    manage.add_argument("fields", nargs="?", type=_json_object, default={}, help="the action's fields, as JSON")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    stack = Stack(options.stage, options.region, tuple(options.param))
    try:
        if options.command in ("check", "deploy"):
            # Missing credentials should show before the build, not after it.
            boto3.client("sts", region_name=stack.region).get_caller_identity()
        if options.command == "package":
            package(stack)
        elif options.command == "check":
            check(stack)
        elif options.command == "deploy":
            deploy(stack, checked=not options.skip_check)
        else:
            print(json.dumps(stack.manage({**options.fields, "action": options.action}), ensure_ascii=False, indent=2))
    except StepError as error:
        sys.exit(str(error))
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"{error}\nCheck your AWS credentials (`aws login`, AWS_PROFILE), --stage and --region.")


if __name__ == "__main__":
    main()
