"""What an assistant makes of a request. It can only narrow what its caller may read."""

from collections.abc import Sequence

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.db.team.assistants import DEFAULT, Assistant, Assistants, Setup
from youju.errors import ForbiddenError
from youju_chat.exchange import EXTRACTIVE
from youju_chat.schemas import ChatRequest


def setup_for(database: Database, caller: Caller, request: ChatRequest) -> Setup:
    if request.instructions and caller.origins:
        raise ForbiddenError("A key with origins is public, and may not bring instructions. Give them to an assistant.")
    if caller.assistant and request.assistant not in (None, caller.assistant):
        raise ForbiddenError(f'This key may ask only the assistant "{caller.assistant}".')
    return Assistants(database).setup(caller, caller.assistant or request.assistant, request.session_id)


def resolve(
    database: Database, caller: Caller, request: ChatRequest, assistant: Assistant | None, models: Sequence[str]
) -> ChatRequest:
    """The request with its assistant's name, bases, model and instructions. `models` are the configured LLMs."""
    if assistant is None:
        return request
    # A model that is no longer configured must not silence the assistant.
    model = assistant.model if assistant.model in (*models, EXTRACTIVE) else None
    return request.model_copy(
        update={
            "assistant": assistant.name,
            "knowledge": _bases(Catalog(database), caller, assistant, request.knowledge),
            "model": (model or request.model) if caller.assistant else (request.model or model),
            "instructions": "\n\n".join(filter(None, (assistant.instructions, request.instructions))),
        }
    )


def _bases(catalog: Catalog, caller: Caller, assistant: Assistant, selected: list[str] | None) -> list[str] | None:
    """A selection narrows an assistant's bases. Those of the default one give way to it, as nobody chose that one."""
    if not assistant.knowledge or (selected is not None and assistant.name == DEFAULT and not caller.assistant):
        return selected
    bases = [base.name for base in catalog.knowledge(list(filter(caller.may_read, assistant.knowledge)))]
    if not bases:
        raise ForbiddenError(f'None of the knowledge bases of the assistant "{assistant.name}" is open to you.')
    if not selected:
        return bases
    if not (shared := [name for name in caller.selection(selected) if name in bases]):
        raise ForbiddenError(f'The assistant "{assistant.name}" reads none of these bases. Leave out the selection.')
    return shared
