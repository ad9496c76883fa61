"""`youju keys`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from youju.access import Caller, KeyRole
from youju.db.catalog import Catalog
from youju.db.keys import KeyRecord, Keys
from youju.db.team.base_readers import BaseReaders
from youju_cli import terminal, workspace
from youju_cli.commands.options import AsJson, Selection

app = typer.Typer(no_args_is_help=True, help="Create, list and revoke API keys.")


@app.command()
def create(
    name: Annotated[str, typer.Option(help="Who or what the key is for.")],
    role: Annotated[KeyRole, typer.Option(help="admin does everything; chat may only chat, search and list.")],
    knowledge: Selection = None,
    origins: Annotated[
        list[str] | None,
        typer.Option(
            "--origin",
            metavar="URL",
            help="A site that may use it; repeat for several. Such a key needs -k, and has default limits.",
        ),
    ] = None,
    daily_tokens: Annotated[int | None, typer.Option(min=0, help="LLM tokens that it may spend in a day.")] = None,
    requests_per_minute: Annotated[int | None, typer.Option(min=0, help="Requests that it may send a minute.")] = None,
    visitor_requests_per_minute: Annotated[
        int | None, typer.Option(min=0, help="Requests that one network address may send a minute with it.")
    ] = None,
    read_sources: Annotated[bool, typer.Option("--read-sources", help="Let a chat key read whole sources.")] = False,
    assistant: Annotated[str | None, typer.Option(metavar="NAME", help="Hold the key to this assistant.")] = None,
    attachments: Annotated[bool, typer.Option("--attachments", help="Let a key with origins attach files.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create a key and show it, this once. From the first key on, the server asks every caller for one."""
    with workspace.open_runtime() as runtime:
        keys = Keys(runtime.database)
        is_first = not (keys.any_exist() or runtime.settings.oidc_issuer)
        secret, holder = keys.create(
            name,
            role,
            knowledge,
            origins or (),
            read_sources,
            requests_per_minute,
            daily_tokens,
            visitor_requests_per_minute,
            assistant,
            attachments,
        )
        existing = {base.name for base in Catalog(runtime.database).knowledge()}
        restricted = BaseReaders(runtime.database).all()
    if as_json:
        terminal.say_json({"key": secret, **_fields(holder)})
    else:
        terminal.say(secret)
        terminal.remark(f'This is the {role} key "{holder.name}" ({holder.key_id}). It cannot be shown again.')
        if holder.origins:
            terminal.remark(f"It is public, and is held to {', '.join(_limits(holder))}.")
    for base in holder.knowledge or ():
        if base not in existing:
            terminal.warn(f'No knowledge base is named "{base}" yet.')
        if base in restricted:
            terminal.warn(f'"{base}" is limited to certain readers, and whoever has this key can read it.')
    if is_first:
        terminal.remark("From now on the API and the page ask for a key, on this machine too.")


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys and their limits, revoked ones too."""
    with workspace.open_runtime() as runtime:
        records = Keys(runtime.database).list()
    if as_json:
        keys = [{**_fields(key.caller), "created_at": key.created_at, "revoked_at": key.revoked_at} for key in records]
        terminal.say_json({"keys": keys})
    elif records:
        terminal.say_table(("Id", "Name", "Role", "Knowledge", "Limits", "Status"), map(_row, records))
    else:
        terminal.say("No key exists. `youju keys create` makes one.")


@app.command()
def revoke(key: Annotated[str, typer.Argument(metavar="KEY", help="The key's id or name.")]) -> None:
    """Revoke a key, at once and for good."""
    with workspace.open_runtime() as runtime:
        holder = Keys(runtime.database).revoke(key)
    terminal.say(f'Revoked "{holder.name}" ({holder.key_id}).')


def _fields(holder: Caller) -> dict[str, Any]:
    fields = asdict(holder)
    del fields["person"]
    return {"id": fields.pop("key_id"), **fields, "owner": holder.person.label if holder.person else None}


def _limits(key: Caller) -> list[str]:
    limits = [*key.origins]
    if key.attachments:
        limits.append("may attach files")
    if key.assistant:
        limits.append(f'the assistant "{key.assistant}"')
    if key.requests_per_minute is not None:
        limits.append(f"{key.requests_per_minute:,} requests a minute")
    if key.visitor_requests_per_minute is not None:
        limits.append(f"{key.visitor_requests_per_minute:,} requests a minute for each visitor")
    if key.daily_tokens is not None:
        limits.append(f"{key.daily_tokens:,} tokens a day")
    return limits


def _row(record: KeyRecord) -> tuple[object, ...]:
    key = record.caller
    return (
        key.key_id,
        f"{key.name} ({key.person.label})" if key.person else key.name,
        f"{key.role}, reads sources" if key.read_sources else key.role,
        ", ".join(key.knowledge or ["(its owner's)" if key.person else "(all)"]),
        ", ".join(_limits(key)) or None,
        f"revoked {record.revoked_at:%Y-%m-%d}" if record.revoked_at else f"active since {record.created_at:%Y-%m-%d}",
    )
