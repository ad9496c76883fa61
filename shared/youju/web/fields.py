"""Field types and reply shapes that both apps use."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator

from youju.text.names import storable

T = TypeVar("T")


def _as_text(value: object) -> object:
    """A product id or a message id often arrives as a JSON number."""
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    return value


def _cleaned(value: object) -> object:
    return storable(value) if isinstance(value, str) else value


AS_TEXT = BeforeValidator(_as_text)
CLEANED = BeforeValidator(_cleaned)

Text = Annotated[str, CLEANED]


class Deleted(BaseModel):
    deleted: Literal[True] = True


class Envelope(BaseModel, Generic[T]):
    """The Spring AI service's wrapper. "0000" is success."""

    code: str = "0000"
    info: str = "调用成功"
    data: T
