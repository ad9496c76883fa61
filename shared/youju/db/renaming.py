"""Giving a base another name, in every table that names it, in one transaction."""

import json
from typing import Any
from urllib.parse import quote

from psycopg.types.json import Jsonb

from youju.db.connection import Connection, Database, long_statements
from youju.db.index.locked_base import LockedBase
from youju.errors import KnowledgeNotFoundError, YoujuError

_AT_ONCE = 2000
_NAMES = (("knowledge", "name"), ("base_readers", "name"), ("deleted_sources", "knowledge"))
_LISTS = (
    ("api_keys", "knowledge"),
    ("assistants", "knowledge"),
    ("questions", "knowledge"),
    ("questions", "cited_knowledge"),
)


class KnowledgeExistsError(YoujuError):
    code, status = "knowledge_exists", 409


def rename(database: Database, old: str, new: str) -> None:
    """Nothing is embedded anew, but each node is written again, since its id is made from the name."""
    with long_statements(), database.transaction() as connection:
        bases = {name: LockedBase.find(connection, name) for name in sorted({old, new})}
        if (base := bases[old]) is None:
            raise KnowledgeNotFoundError(old)
        if old == new:
            return
        if bases[new]:
            raise KnowledgeExistsError(f'A knowledge base is named "{new}" already. Choose another name.')
        query = "SELECT name FROM api_keys WHERE %s = ANY(knowledge) AND %s <> ALL(knowledge) AND revoked_at IS NULL"
        if key := connection.execute(query, (new, old)).fetchone():
            raise KnowledgeExistsError(
                f'The key "{key[0]}" is for a base named "{new}", and would gain this one. Revoke it first.'
            )
        _rename_nodes(base, old, new)
        connection.execute("SET LOCAL enable_seqscan = on; SET LOCAL youju.renaming = on")
        connection.execute("DELETE FROM base_readers WHERE name = %s", (new,))
        names = {"old": old, "new": new}
        for table, column in _NAMES:
            connection.execute(f"UPDATE {table} SET {column} = %(new)s WHERE {column} = %(old)s", names)
        for table, column in _LISTS:
            replaced = f"array_replace({column}, %(old)s, %(new)s)"
            connection.execute(f"UPDATE {table} SET {column} = {replaced} WHERE %(old)s = ANY({column})", names)
        _rename_in_messages(connection, old, new)


def _rename_nodes(base: LockedBase, old: str, new: str) -> None:
    """A node that came ready-made keeps the id that it was given."""
    from youju.text.passages import node_id

    def renamed(stored_id: str, metadata: dict[str, Any]) -> tuple[str, str, str]:
        place: list[Any] = [metadata.get(name) for name in ("source_id", "kind", "turn_index", "position")]
        new_id = node_id(new, *place) if stored_id == node_id(old, *place) else stored_id
        return stored_id, new_id, json.dumps(metadata | {"knowledge": new}, ensure_ascii=False)

    with base.connection.cursor("nodes") as nodes:
        nodes.execute("SELECT id, metadata FROM nodes WHERE knowledge = %s", (base.key,))
        while rows := [renamed(*row) for row in nodes.fetchmany(_AT_ONCE)]:
            base.connection.execute(
                """
                UPDATE nodes SET id = new_id, metadata = new_metadata::json
                FROM unnest(%b::text[], %b::text[], %b::text[]) AS renamed (old_id, new_id, new_metadata)
                WHERE id = old_id AND knowledge + 0 = %s
                """,
                (*map(list, zip(*rows, strict=True)), base.key),
            )


def _rename_in_messages(connection: Connection, old: str, new: str) -> None:
    old_path, new_path = (f"/api/knowledge/{quote(name, safe='')}/" for name in (old, new))

    def renamed(value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {name: item if name == "filter" else renamed(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [renamed(item, field) for item in value]
        if field.endswith("url") and isinstance(value, str) and value.startswith(old_path):
            return new_path + value.removeprefix(old_path)
        return new if field.endswith("knowledge") and value == old else value

    with connection.cursor("messages") as messages:
        messages.execute(
            "SELECT id, request, citations, details FROM session_messages"
            " WHERE strpos(concat(request, citations, details), to_jsonb(%s::text)::text) > 0",
            (old,),
        )
        while rows := messages.fetchmany(_AT_ONCE):
            connection.cursor().executemany(
                "UPDATE session_messages SET request = %s, citations = %s, details = %s WHERE id = %s",
                [(*(None if part is None else Jsonb(renamed(part)) for part in parts), key) for key, *parts in rows],
            )
