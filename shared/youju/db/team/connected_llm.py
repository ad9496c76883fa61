"""The LLM that an admin connected in the page."""

from dataclasses import astuple, dataclass
from typing import Any

from youju.db.connection import Database

CONNECTED_LLM = "(SELECT ARRAY[base_url, model, encrypted_key] FROM connected_llm)"
"""A column for a statement that a question makes anyway, so that the model costs it no round trip."""


@dataclass(frozen=True, slots=True)
class ConnectedLLM:
    base_url: str
    model: str
    encrypted_key: str | None


def connected_llm(column: list[Any] | None) -> ConnectedLLM | None:
    return ConnectedLLM(*column) if column else None


class LLMStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self) -> ConnectedLLM | None:
        with self._database.connection() as connection:
            ((column,),) = connection.execute(f"SELECT {CONNECTED_LLM}")
        return connected_llm(column)

    def put(self, llm: ConnectedLLM) -> None:
        with self._database.connection() as connection:
            connection.execute(
                """
                INSERT INTO connected_llm (base_url, model, encrypted_key) VALUES (%s, %s, %s)
                ON CONFLICT (singleton) DO UPDATE SET (singleton, base_url, model, encrypted_key) = ROW(excluded.*)
                """,
                astuple(llm),
            )

    def delete(self) -> None:
        with self._database.connection() as connection:
            connection.execute("DELETE FROM connected_llm")
