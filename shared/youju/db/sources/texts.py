"""A document's text, for readers that keep what they made of it."""

from youju.db.connection import Database
from youju.errors import SourceNotFoundError
from youju.text.names import identifier


def text_unless_known(
    database: Database, knowledge: str, source_id: str, version: str | None
) -> tuple[str, str | None]:
    """The source's present version and, if that is not the given one, its text. Code and conversations have none."""
    with database.connection() as connection:
        row = connection.execute(
            """
            SELECT version, CASE WHEN version = %s THEN NULL WHEN syntax = 'code' THEN '' ELSE coalesce(text, '') END
            FROM sources, concat(sources.xmin, encode(fingerprint, 'hex')) AS version
            WHERE knowledge = (SELECT key FROM knowledge WHERE name = %s) AND id = %s
            """,
            (version, knowledge, identifier(source_id)),
            binary=True,
        ).fetchone()
    if row is None:
        raise SourceNotFoundError(knowledge, source_id)
    return row[0], row[1]
