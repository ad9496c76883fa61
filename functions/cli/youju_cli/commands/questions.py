"""`youju ask` and `youju search`."""

from typing import Annotated, Any, Literal, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from youju.access import LOCAL
from youju.db.catalog import Catalog
from youju.deadline import Deadline
from youju.errors import InvalidRequestError
from youju.runtime import Runtime
from youju.sources import Strategy
from youju_chat.schemas import ChatRequest, ChatResponse, SearchRequest
from youju_cli import cards, terminal, workspace
from youju_cli.commands.options import AsJson, Selection, TopK

Request = TypeVar("Request", bound=BaseModel)

Explain = Annotated[bool, typer.Option("--explain", help="Show the query as searched and each stage's scores.")]
Product = Annotated[str | None, typer.Option("--product-id", metavar="ID", help="Ask as on this product's page.")]
Project = Annotated[str | None, typer.Option(metavar="NAME", help="Use only this project's conversations.")]
After = Annotated[str | None, typer.Option(metavar="DATE", help="Use only what is from this day on.")]
Before = Annotated[str | None, typer.Option(metavar="DATE", help="Use only what is from before this day.")]
PathPrefix = Annotated[str | None, typer.Option(metavar="PREFIX", help="Use only sources whose ids start so.")]
Metadata = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Use only documents with this metadata. A key given twice allows either."),
]


def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In Chinese or English.")],
    knowledge: Selection = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Continue this session.")] = None,
    language: Annotated[Literal["auto", "zh", "en"], typer.Option(help="The answer's language.")] = "auto",
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A configured LLM, or extractive.")] = None,
    product_id: Product = None,
    project: Project = None,
    top_k: TopK = 5,
    explain: Explain = False,
    as_json: AsJson = False,
    after: After = None,
    before: Before = None,
    path: PathPrefix = None,
    metadata: Metadata = None,
) -> None:
    """Answer a question, with citations. Without evidence, the reply is a refusal or a question back."""
    from youju_chat.service import ChatService, Delta

    request = _validated(
        ChatRequest,
        message=question,
        knowledge=knowledge or None,
        session_id=session,
        language=language,
        model=model,
        context={"productId": product_id},
        project=project,
        top_k=top_k,
        explain=explain,
        filter=_filter(after, before, path, metadata),
    )
    with workspace.open_runtime() as runtime:
        _get_ready(runtime, knowledge)
        with Deadline(runtime.settings.stream_timeout).active(), terminal.draft() as draft:
            exchange = ChatService(runtime).begin(LOCAL, request)
            for event in exchange.events():
                if isinstance(event, Delta):
                    draft.update(terminal.plain(event.answer))
    assert isinstance(event, ChatResponse)
    if as_json:
        terminal.say_json(event.model_dump(mode="json"))
    else:
        cards.show_answer(event, exchange.language)


def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A question or keywords.")],
    knowledge: Selection = None,
    strategy: Annotated[Strategy, typer.Option(help="Search chats by turn, by message, or both.")] = "hybrid",
    product_id: Product = None,
    project: Project = None,
    top_k: TopK = 5,
    explain: Explain = False,
    as_json: AsJson = False,
    after: After = None,
    before: Before = None,
    path: PathPrefix = None,
    metadata: Metadata = None,
) -> None:
    """Show the passages and chat turns that match best."""
    from youju_chat.service import ChatService

    request = _validated(
        SearchRequest,
        query=query,
        knowledge=knowledge or None,
        strategy=strategy,
        context={"productId": product_id},
        project=project,
        top_k=top_k,
        explain=explain,
        filter=_filter(after, before, path, metadata),
    )
    with workspace.open_runtime() as runtime:
        _get_ready(runtime, knowledge)
        response = ChatService(runtime).search(LOCAL, request)
    if as_json:
        terminal.say_json(response.model_dump(mode="json"))
    else:
        cards.show_results(response)


def _filter(after: str | None, before: str | None, path: str | None, pairs: list[str] | None) -> dict[str, Any] | None:
    metadata: dict[str, list[str]] = {}
    for pair in pairs or ():
        key, is_pair, value = pair.partition("=")
        if not is_pair:
            raise InvalidRequestError(f"--metadata takes KEY=VALUE, and {pair!r} has no equals sign.")
        metadata.setdefault(key, []).append(value)
    given = {"after": after, "before": before, "path": path, "metadata": metadata}
    return {part: value for part, value in given.items() if value} or None


def _validated(schema: type[Request], **fields: Any) -> Request:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ").removeprefix("String ")
        if fault["loc"][0] == "filter":
            raise InvalidRequestError(f"--{fault['loc'][1]}: {reason}.") from None
        raise InvalidRequestError(f"The {fault['loc'][-1]} {reason}.") from None


def _get_ready(runtime: Runtime, knowledge: list[str] | None) -> None:
    """A mistyped name is reported before the models are loaded."""
    catalog = Catalog(runtime.database)
    catalog.require(LOCAL.selection(knowledge or ()))
    if not catalog.knowledge():
        terminal.warn("No knowledge base exists yet. `youju ingest PATH -k NAME` creates one.")
    workspace.load_models(runtime)
