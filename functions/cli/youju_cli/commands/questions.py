"""`youju ask` and `youju search`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from youju.errors import InvalidRequestError
from youju.sources import Strategy
from youju_chat.schemas import ChatRequest, ChatResponse, SearchRequest, SearchResponse
from youju_cli import terminal
from youju_cli.asking import cards, handover
from youju_cli.commands.options import AsJson, MostPassages, Selection, TopK
from youju_cli.configuration import load_settings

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
    assistant: Annotated[str | None, typer.Option(metavar="NAME", help="Ask this assistant.")] = None,
    attach: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="A file for this conversation alone."),
    ] = None,
    product_id: Product = None,
    project: Project = None,
    top_k: MostPassages = None,
    explain: Explain = False,
    as_json: AsJson = False,
    after: After = None,
    before: Before = None,
    path: PathPrefix = None,
    metadata: Metadata = None,
) -> None:
    """Answer a question, with citations. Without evidence, the reply is a refusal or a question back."""
    request = _validated(
        ChatRequest,
        message=question,
        knowledge=knowledge or None,
        session_id=session,
        language=language,
        model=model,
        assistant=assistant,
        context={"productId": product_id},
        project=project,
        explain=explain,
        filter=_filter(after, before, path, metadata),
        **({"top_k": top_k} if top_k else {}),
    )
    outcome = _outcome(request, attach or ())
    if as_json:
        terminal.say_json(outcome["response"])
    else:
        cards.show_answer(ChatResponse.model_validate(outcome["response"]), outcome["language"])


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
    response = _outcome(request)["response"]
    if as_json:
        terminal.say_json(response)
    else:
        cards.show_results(SearchResponse.model_validate(response))


def _outcome(request: ChatRequest | SearchRequest, files: Sequence[Path] = ()) -> dict[str, Any]:
    message = request.model_dump(mode="json", exclude_unset=True) | {"files": [str(path.resolve()) for path in files]}
    if (events := handover.hand_over(load_settings(), message)) is None:
        from youju_cli.asking import work

        events = work.alone(message)
    draft, steps = terminal.draft(), ""
    with ExitStack() as shown:
        for event in events:
            if "warning" in event:
                terminal.warn(event["warning"])
            elif "response" not in event:
                # Not before, so that a model's download keeps the terminal for its own progress bar.
                if not draft.is_started:
                    shown.enter_context(draft)
                steps += f"{event['step']}\n" if "step" in event else ""
                draft.update(terminal.plain(steps, "dim") + terminal.plain(event.get("draft", "")))
    return event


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
