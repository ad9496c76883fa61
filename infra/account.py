"""What would fail in this AWS account and region, asked before anything is built. It only reads."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

Verdict = Literal["ok", "note", "failed"]
Result = tuple[Verdict, str]

# A page load takes five at once, the worker two, and each stream one for as long as it runs.
_ENOUGH_CONCURRENCY = 50
_BRISK = Config(connect_timeout=5, read_timeout=20, retries={"total_max_attempts": 2})
_UNKNOWN_MODEL = ("ResourceNotFoundException", "ValidationException")


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    verdict: Verdict
    message: str


def check(region: str, choices: Mapping[str, Any]) -> Iterator[Finding]:
    """`choices` are those of infra/choices.js."""
    if choices["database"] == "aurora":
        yield _attempt("Account plan", _plan)
        yield _attempt("Aurora", partial(_aurora, region, choices["auroraVersion"]))
    yield _attempt("Lambda", partial(_concurrency, region))
    for kind in ("llm", "embedding", "rerank"):
        if choices[kind]["provider"] == "bedrock":
            for model in filter(None, map(str.strip, choices[kind]["model"].split(","))):
                yield _attempt(model, partial(_model, region, model, f"{kind}Model"))


def _attempt(subject: str, probe: Callable[[], Result]) -> Finding:
    """Whoever may deploy need not be allowed to ask, so a question without an answer stops nothing."""
    try:
        return Finding(subject, *probe())
    except (BotoCoreError, ClientError) as error:
        return Finding(subject, "note", f"Could not be checked. {error}")


def _plan() -> Result:
    # This API has one endpoint for the whole account.
    free_tier = boto3.client("freetier", region_name="us-east-1", config=_BRISK)
    try:
        is_free = free_tier.get_account_plan_state()["accountPlanType"] == "FREE"
    except free_tier.exceptions.ResourceNotFoundException:  # An account older than the plans has none.
        is_free = False
    if is_free:
        return "failed", "The free plan cannot create this Aurora cluster. Upgrade the plan, or give databaseUrl."
    return "ok", "Not the free plan."


def _aurora(region: str, version: str) -> Result:
    rds = boto3.client("rds", region_name=region, config=_BRISK)
    if rds.describe_db_engine_versions(Engine="aurora-postgresql", EngineVersion=version)["DBEngineVersions"]:
        return "ok", f"PostgreSQL {version} is offered."
    return "failed", f"{region} does not offer Aurora PostgreSQL {version}. Set auroraVersion to one that it does."


def _concurrency(region: str) -> Result:
    limits = boto3.client("lambda", region_name=region, config=_BRISK).get_account_settings()["AccountLimit"]
    if (quota := limits["UnreservedConcurrentExecutions"]) >= _ENOUGH_CONCURRENCY:
        return "ok", f"{quota} concurrent executions."
    return "note", (
        f"Only {quota} concurrent executions, so a few visitors at once will get HTTP 500. "
        'Ask for more "Concurrent executions" in Service Quotas.'
    )


def _model(region: str, model: str, parameter: str) -> Result:
    bedrock = boto3.client("bedrock", region_name=region, config=_BRISK)
    if model.startswith("arn:") and not ("inference-profile/" in model or "foundation-model/" in model):
        return "note", "Only foundation models and inference profiles are checked."
    missing: Result = "failed", f"{region} does not offer it. Set {parameter}, or choose another --region."

    if details := _found(lambda: bedrock.get_foundation_model(modelIdentifier=model)["modelDetails"]):
        if "ON_DEMAND" not in details.get("inferenceTypesSupported", ()):
            return "failed", f"{region} has it only through an inference profile. Set {parameter} to the profile's id."
        foundation = details["modelId"]
    elif profile := _found(lambda: bedrock.get_inference_profile(inferenceProfileIdentifier=model)):
        foundation = profile["models"][0]["modelArn"].rpartition("/")[2]
    else:
        return missing

    access = bedrock.get_foundation_model_availability(modelId=foundation)
    if details and access["regionAvailability"] != "AVAILABLE":
        return missing
    if access["authorizationStatus"] != "AUTHORIZED" or access["entitlementAvailability"] != "AVAILABLE":
        return "failed", f"The account may not use it. Ask for access in Bedrock's console, or set {parameter}."
    if access["agreementAvailability"]["status"] != "AVAILABLE" and not foundation.startswith("amazon."):
        return "failed", (
            "The account has no AWS Marketplace subscription to it, and the functions may not subscribe. "
            "Call it once as an administrator, for example in Bedrock's console."
        )
    return "ok", "Available."


def _found(ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except ClientError as error:
        if error.response["Error"]["Code"] not in _UNKNOWN_MODEL:
            raise
        return None
