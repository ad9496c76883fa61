"""What a base holds under the name of a file, and removing what a new or moved file has left behind."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from youju.db.connection import Database, long_statements
from youju.db.index.locked_base import LockedBase
from youju.db.sources.files import Files

_IN_BASE = "knowledge = (SELECT key FROM knowledge WHERE name = %(name)s)"


class FileNames:
    def __init__(self, database: Database) -> None:
        self._database = database

    def taken(self, knowledge: str, names: Sequence[str], origins: Mapping[str, str]) -> dict[str, str | None]:
        """The names that have indexed sources, each with its file's digest if they all came from one known file.

        `origins` gives a name's object in the bucket, whose chats have ids of their own.
        """
        ranges = [(name, *span) for name in names for span in _id_ranges(name)]
        with self._database.connection() as connection:
            rows = connection.execute(
                f"""
                SELECT file, CASE WHEN count(DISTINCT coalesce(file_digest, '')) = 1 THEN min(file_digest) END FROM (
                    SELECT file, found.* FROM unnest(%(files)b::text[], %(lows)b::text[], %(highs)b::text[]) asked
                        (file, low, high), LATERAL (
                        SELECT file_digest, nodes FROM sources WHERE {_IN_BASE} AND id >= low AND id < high OFFSET 0
                    ) found
                    UNION ALL
                    SELECT file, file_digest, nodes FROM unnest(%(objects)b::text[], %(origins)b::text[]) asked
                        (file, object) JOIN sources ON {_IN_BASE} AND origin = object
                ) named WHERE nodes > 0 GROUP BY file
                """,
                {"name": knowledge, "objects": list(origins), "origins": list(origins.values())}
                | {column: [row[at] for row in ranges] for at, column in enumerate(("files", "lows", "highs"))},
                prepare=False,
            )
            return dict(rows.fetchall())

    def delete_rest(self, knowledge: str, name: str, keep: Iterable[str]) -> None:
        """Delete what an earlier file of this name gave, except the ids to `keep`."""
        lows, highs = zip(*_id_ranges(name), strict=True)
        condition = """
            origin IS NULL AND id NOT IN (SELECT unnest(%(keep)b::text[])) AND key IN (
                SELECT key FROM unnest(%(lows)b::text[], %(highs)b::text[]) asked (low, high)
                JOIN sources ON knowledge = %(base)s AND id >= low AND id < high
            )
        """
        self._delete(knowledge, condition, {"lows": list(lows), "highs": list(highs), "keep": list(keep)})

    def merge_moved(self, knowledge: str, gone: Sequence[str], present: Sequence[str]) -> dict[str, str]:
        """Delete those `gone` documents whose content one of the `present` has. Return each with that one's id.

        The first of the `present` that fits is taken. A document that was stored without its file is told by its text.
        """
        with long_statements(), self._database.connection() as connection:
            rows = connection.execute(
                f"""
                WITH given AS MATERIALIZED (
                    SELECT id, position, file_digest, md5(text || metadata::text) AS content
                    FROM unnest(%(gone)b::text[] || %(present)b::text[]) WITH ORDINALITY asked (id, position)
                    JOIN sources USING (id) WHERE {_IN_BASE} AND origin IS NULL
                )
                SELECT DISTINCT ON (old.id) old.id, new.id FROM given old JOIN given new USING (content)
                WHERE old.position <= %(count)s AND new.position > %(count)s AND new.id <> ALL(%(gone)b::text[])
                    AND (old.file_digest IS NULL OR old.file_digest = new.file_digest)
                ORDER BY old.id, new.position
                """,
                {"name": knowledge, "gone": list(gone), "present": list(present), "count": len(gone)},
                prepare=False,
            )
            moved = dict(rows.fetchall())
        if moved:
            self._delete(knowledge, "id = ANY(%(ids)b)", {"ids": list(moved)})
        return moved

    def _delete(self, knowledge: str, condition: str, parameters: Mapping[str, object]) -> None:
        with long_statements(), self._database.transaction() as connection:
            base = LockedBase.find(connection, knowledge, shared=True)
            if base is None or not base.delete_sources(condition, parameters):
                return
            base.save()
        Files(self._database).sweep()


def comes_from(source_id: str, name: str) -> bool:
    return any(low <= source_id < high for low, high in _id_ranges(name))


def _id_ranges(name: str) -> list[tuple[str, str]]:
    """A file's ids are its name, which loses a `.gz`, and go on with `/` to a member or with `#` to a record.

    A name without an extension could as well be a folder's, so it stands for one id only.
    """
    names = dict.fromkeys([name, name.removesuffix(".gz").removesuffix(".zst")])
    ends = [("", "\x01"), ("#", "$"), ("/", "0")]
    return [(each + low, each + high) for each in names for low, high in ends if not low or PurePosixPath(each).suffix]
