"""Recording each question for the insights."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from youju import logs
from youju.db.insights.questions import AskedQuestion, QuestionLog
from youju.errors import YoujuError
from youju.gaps import meaning_of
from youju.runtime import Runtime
from youju.text.names import storable
from youju.text.terms import index_terms

if TYPE_CHECKING:
    from youju.providers.base import Vectors


def log_question(
    runtime: Runtime,
    *,
    message_id: str,
    session_id: str | None,
    question: str,
    query: str,
    embedding: "Sequence[float] | Vectors | None",
    knowledge: Sequence[str] | None,
    status: str,
    cited: Iterable[tuple[str, str]] = (),
    url: str | None = None,
    product_id: str | None = None,
    assistant: str | None = None,
) -> None:
    """`question` is as it was typed and `query` as it was resolved. A failure is logged, since the answer stands."""
    # "And in black?" tells an owner nothing, so a query that adds to the question takes its place.
    text = storable(query if set(index_terms(query)) - set(index_terms(question)) else question).strip()
    entry = AskedQuestion(
        text,
        status,
        message_id if session_id else None,
        knowledge,
        list(dict.fromkeys(cited)),
        url or None,
        product_id,
        assistant,
    )
    meaning = None
    if status != "answered" and embedding is not None:
        with contextlib.suppress(YoujuError):
            meaning = meaning_of(runtime, text, embedding)
    try:
        QuestionLog(runtime.database).add(entry, meaning)
    except YoujuError as error:
        logs.note(question_log=error.code)
