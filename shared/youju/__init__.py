"""What the chat function, the ingest function and the command line share, and the door to the Python client."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from youju_cli.client.youju import Youju

__all__ = ["Youju"]


def __getattr__(name: str) -> Any:
    """The client stands on top of every package, so it is imported only for a program that asks for it."""
    if name != "Youju":
        raise AttributeError(f"module 'youju' has no attribute {name!r}")
    from youju_cli.client.youju import Youju

    return Youju
