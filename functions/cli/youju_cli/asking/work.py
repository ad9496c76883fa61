"""The work of `ask` and `search`, as events that are the same in a command's own process and from a running server."""

from pathlib import Path
from typing import Any

from youju.access import LOCAL
from youju.db.catalog import Catalog
from youju.deadline import Deadline
from youju.runtime import Runtime
from youju_chat.schemas import ChatRequest, SearchRequest, Step
from youju_chat.service import ChatService, Delta, Meta
from youju_cli import workspace
from youju_cli.asking.handover import Events
from youju_cli.client.local import Local
from youju_cli.client.youju import attach


def alone(message: dict[str, Any]) -> Events:
    with workspace.open_runtime(with_models=True) as runtime:
        yield from work(runtime, message)


def work(runtime: Runtime, message: dict[str, Any]) -> Events:
    """Any `warning`, `step` and the `draft` so far, and last the `response`. A mistyped name is reported at once."""
    catalog, service = Catalog(runtime.database), ChatService(runtime)
    catalog.require(LOCAL.selection(message["knowledge"] or ()))
    if not (message.get("files", ()) or catalog.knowledge()):
        yield {"warning": "No knowledge base exists yet. `youju ingest PATH -k NAME` creates one."}
    workspace.load_models(runtime)
    for path in map(Path, message.get("files", ())):
        attached = attach(Local(runtime), path)
        message["attachments"] = [*message.get("attachments", ()), attached.id]
        if attached.warning:
            yield {"warning": f"{attached.title}: {attached.warning}"}
    with Deadline(runtime.settings.stream_timeout).active():
        if "query" in message:
            yield {"response": service.search(LOCAL, SearchRequest.model_validate(message)).model_dump(mode="json")}
            return
        exchange = service.begin(LOCAL, ChatRequest.model_validate(message))
        for event in exchange.events():
            if isinstance(event, Delta):
                yield {"draft": event.answer}
            elif isinstance(event, Step):
                yield {"step": event.summary}
            elif not isinstance(event, Meta):
                yield {"response": event.model_dump(mode="json"), "language": exchange.language}
