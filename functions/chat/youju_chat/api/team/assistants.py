"""Listing, writing and deleting assistants."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from youju.access import Caller
from youju.db.catalog import Catalog
from youju.db.connection import Database
from youju.db.team.assistants import DEFAULT, Assistant, Assistants
from youju.errors import InvalidRequestError
from youju.limits import MAX_MESSAGE_CHARS, MAX_NAME_CHARS
from youju.runtime import Runtime
from youju.text.names import knowledge_name
from youju.web.auth.guard import AdminKey, AnyKey
from youju.web.fields import CLEANED, Deleted
from youju_chat.exchange import EXTRACTIVE
from youju_chat.schemas import OptionalText

_Line = Annotated[str, Field(max_length=200), CLEANED]
_Paragraphs = Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), CLEANED]


class AssistantRequest(BaseModel):
    # A misspelt `knowledge` must not yield an assistant that reads everything.
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, description="Ignored, so that a listed assistant can be sent back")
    title: _Line | None = None
    instructions: _Paragraphs | None = None
    knowledge: list[str] | None = Field(None, description="Up to 10 bases. Left out or empty: the caller's selection")
    model: OptionalText = None
    greeting: _Paragraphs | None = None
    suggestions: list[_Line] | None = Field(None, max_length=10)


class AssistantInfo(BaseModel):
    name: str
    title: str
    instructions: str | None = Field(description="For admins only", exclude_if=lambda value: value is None)
    knowledge: list[str] = Field(description="Those of its bases that the caller may read")
    model: str | None
    greeting: str
    suggestions: list[str]


class AssistantList(BaseModel):
    assistants: list[AssistantInfo]
    default: str | None = Field(description="The one that serves this caller's requests that name none")


def offered(database: Database, caller: Caller) -> list[AssistantInfo]:
    """The assistants that the caller can ask, with nothing of the bases that are closed to them."""
    return [
        _info(assistant, caller)
        for assistant in Assistants(database).all()
        if caller.assistant in (None, assistant.name)
        and (not assistant.knowledge or any(map(caller.may_read, assistant.knowledge)))
    ]


def router(runtime: Runtime) -> APIRouter:
    routes = APIRouter(prefix="/api/assistants", tags=["assistants"])
    assistants = Assistants(runtime.database)

    @routes.get("")
    def list_assistants(caller: AnyKey) -> AssistantList:
        listed, default = offered(runtime.database, caller), caller.assistant or DEFAULT
        return AssistantList(assistants=listed, default=next((one.name for one in listed if one.name == default), None))

    @routes.put("/{name}")
    def write_assistant(caller: AdminKey, name: str, body: AssistantRequest) -> AssistantInfo:
        """Replaces the whole assistant. The one named `default` serves requests that name none."""
        bases = caller.selection(body.knowledge or ())
        Catalog(runtime.database).require(bases)
        # Without an LLM no name can be checked, and the assistant still works.
        if (models := runtime.models()) and body.model not in (None, EXTRACTIVE, *models):
            raise InvalidRequestError(f"That model is not configured. Choose from: {', '.join(models)}, {EXTRACTIVE}.")
        assistant = Assistant(
            _name(name),
            (body.title or "").strip(),
            (body.instructions or "").strip(),
            list(bases),
            body.model,
            (body.greeting or "").strip(),
            list(filter(None, map(str.strip, body.suggestions or ()))),
        )
        assistants.put(assistant)
        return _info(assistant, caller)

    @routes.delete("/{name}")
    def delete_assistant(caller: AdminKey, name: str) -> Deleted:
        """Keys that are held to it stop working. Its sessions can still be read."""
        assistants.delete(name)
        return Deleted()

    return routes


def _name(raw: str) -> str:
    """It is also the name of a model in OpenAI's format, where `youju` is taken."""
    try:
        if (name := knowledge_name(raw)) not in ("youju", ".", ".."):
            return name
    except InvalidRequestError:
        pass
    raise InvalidRequestError(
        f'An assistant\'s name has 1 to {MAX_NAME_CHARS} characters and no comma or slash, and is not "youju".'
    )


def _info(assistant: Assistant, caller: Caller) -> AssistantInfo:
    shown = {
        "instructions": assistant.instructions if caller.is_admin else None,
        "knowledge": list(filter(caller.may_read, assistant.knowledge)),
    }
    return AssistantInfo.model_validate(asdict(assistant) | shown)
