"""`youju chats`."""

from typing import Annotated

import typer

from youju.access import LOCAL
from youju.db.catalog import Catalog
from youju.errors import InvalidRequestError
from youju_cli import terminal, workspace
from youju_cli.commands.options import AsJson, Selection
from youju_cli.workspace import ALL_ROWS

_TITLE_CHARS = 60


def chats(
    knowledge: Selection = None,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Only this project's conversations.")] = None,
    after: Annotated[str | None, typer.Option(metavar="DATE", help="With a message from this day on.")] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE", help="With a message before this day.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, max=ALL_ROWS, metavar="N", help="Only the latest N.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the imported conversations, the latest first."""
    from youju_chat.api.conversations import conversation_page
    from youju_chat.types.filters import Filter, zone

    try:
        dates = Filter.model_validate({"after": after, "before": before})
    except ValueError:
        raise InvalidRequestError("--after and --before take a date as 2026-11-01, or 2026-11-01T09:30.") from None
    with workspace.open_runtime() as runtime:
        timezone = zone(None, runtime.settings)
        catalog = Catalog(runtime.database)
        page = conversation_page(catalog, LOCAL, knowledge, project, dates, timezone, limit=limit or ALL_ROWS)
    if as_json:
        terminal.say_json(page.model_dump(mode="json"))
    elif page.notice:
        raise InvalidRequestError(page.notice)
    elif page.conversations:
        rows = (
            (
                chat.last_message_at and f"{chat.last_message_at.astimezone(timezone):%Y-%m-%d %H:%M}",
                terminal.excerpt(chat.title, _TITLE_CHARS) or None,
                chat.project and terminal.excerpt(chat.project, _TITLE_CHARS),
                chat.turns,
                chat.knowledge,
                " ".join(chat.source_id.splitlines()),
            )
            for chat in page.conversations
        )
        terminal.say_table(("Last message", "Title", "Project", "Turns", "Knowledge", "Id"), rows)
    elif after or before:
        terminal.say("No conversation has a message in that time.")
    else:
        terminal.say("No conversation is stored. `youju ingest --from cursor -k NAME` imports that tool's history.")
