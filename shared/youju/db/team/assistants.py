"""Assistants: names for instructions, bases, a model, a greeting and suggested questions."""

from dataclasses import astuple, dataclass

from youju.access import Caller
from youju.db.connection import Database
from youju.db.sessions import MADE_BY, session_uuid, visibility
from youju.db.team.connected_llm import CONNECTED_LLM, ConnectedLLM, connected_llm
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


@dataclass(frozen=True, slots=True)
class Setup:
    """All that admins have stored about how a question is answered, read in one round trip."""

    assistant: Assistant | None
    llm: ConnectedLLM | None
    gate_threshold: float | None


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

    def setup(self, caller: Caller, name: str | None, session_id: str | None) -> Setup:
        """With the named assistant, or else the session's, or else the default one."""
        with self._database.connection() as connection:
            [(llm, threshold, wanted, *fields)] = connection.execute(
                f"""
                SELECT {CONNECTED_LLM}, (SELECT gate_threshold FROM search_index), wanted, {_COLUMNS}
                FROM coalesce(%(name)s, (SELECT assistant FROM sessions WHERE id = %(id)s AND {MADE_BY}), %(default)s)
                    AS wanted LEFT JOIN assistants ON name = wanted
                """,
                {"name": name, "id": session_id and session_uuid(session_id), "default": DEFAULT, **visibility(caller)},
            )
        if fields[0] is None and wanted != DEFAULT:
            raise AssistantNotFoundError(wanted)
        return Setup(Assistant(*fields) if fields[0] else None, connected_llm(llm), threshold)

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
