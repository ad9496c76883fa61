"""Assistants: names for instructions, bases, a model, a greeting and suggested questions."""

from dataclasses import astuple, dataclass

from youju.access import Caller
from youju.db.connection import Database
from youju.db.sessions import MADE_BY, session_uuid, visibility
from youju.errors import YoujuError
from youju.text.names import storable

DEFAULT = "default"

_COLUMNS = "name, title, instructions, knowledge, model, greeting, suggestions"


class AssistantNotFoundError(YoujuError):
    code, status = "assistant_not_found", 404

    def __init__(self, name: str) -> None:
        super().__init__(f'No assistant is named "{name[:100]}". GET /api/assistants shows those that exist.')


@dataclass(frozen=True, slots=True)
class Assistant:
    """Without `knowledge`, it reads whatever its caller selects."""

    name: str
    title: str
    instructions: str
    knowledge: list[str]
    model: str | None
    greeting: str
    suggestions: list[str]


class Assistants:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Assistant]:
        with self._database.connection() as connection:
            query = f"SELECT {_COLUMNS} FROM assistants ORDER BY name <> %s, name"
            return [Assistant(*row) for row in connection.execute(query, (DEFAULT,))]

    def get(self, name: str) -> Assistant:
        with self._database.connection() as connection:
            row = connection.execute(f"SELECT {_COLUMNS} FROM assistants WHERE name = %s", (storable(name),)).fetchone()
        if row is None:
            raise AssistantNotFoundError(name)
        return Assistant(*row)

    def implied(self, caller: Caller, session_id: str | None) -> Assistant | None:
        """For a request that names none: its session's, or else the default one."""
        with self._database.connection() as connection:
            row = connection.execute(
                f"""
                SELECT wanted, {_COLUMNS}
                FROM coalesce((SELECT assistant FROM sessions WHERE id = %(id)s AND {MADE_BY}), %(default)s) wanted
                LEFT JOIN assistants ON name = wanted
                """,
                {"id": session_id and session_uuid(session_id), "default": DEFAULT, **visibility(caller)},
            ).fetchall()[0]
        if row[1] is None and row[0] != DEFAULT:
            raise AssistantNotFoundError(row[0])
        return None if row[1] is None else Assistant(*row[1:])

    def put(self, assistant: Assistant) -> None:
        with self._database.connection() as connection:
            connection.execute(
                f"""
                INSERT INTO assistants ({_COLUMNS}) VALUES (%s, %s, %s, %s, %s, %s, %s)
                ON CONFLICT (name) DO UPDATE SET ({_COLUMNS}) = ROW(excluded.*)
                """,
                astuple(assistant),
            )

    def delete(self, name: str) -> None:
        with self._database.connection() as connection:
            if not connection.execute("DELETE FROM assistants WHERE name = %s", (storable(name),)).rowcount:
                raise AssistantNotFoundError(name)
