"""The numbered passages of one question. A passage keeps its number however it was found, and is shown once."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, tzinfo

from youju.db.attachments import NO_BASE
from youju_chat.answer import tables, turns
from youju_chat.answer.citations import defused
from youju_chat.answer.escaping import attributes, escaped
from youju_chat.answer.verification import Source
from youju_chat.types.hits import Hit

_TURN_TOKENS = 500
_NAMED_COPIES = 12


class SourceNames:
    """What a model calls sources: a file and its folder, since a whole id may be a path of the server."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._ids: dict[str, str] = {}

    def add(self, ids: Iterable[str]) -> None:
        """Namesakes get as many folders as tell them apart."""
        fresh = [source_id for source_id in dict.fromkeys(ids) if source_id not in self._names]
        for source_id in fresh:
            others = [other for other in (*self._names, *fresh) if other != source_id]
            parts = source_id.split("/")
            endings = ("/".join(parts[-count:]) for count in range(2, len(parts)))
            unique = (end for end in endings if not any(f"/{other}".endswith(f"/{end}") for other in others))
            self._names[source_id] = name = next(unique, source_id)
            self._ids[name] = source_id

    def __getitem__(self, source_id: str) -> str:
        return self._names[source_id]

    def source_id(self, name: str) -> str:
        return self._ids.get(name, name)


class Passages:
    """`[n]` is `hits[n - 1]`, which the model read as `texts[n - 1]`. Both are only ever added to."""

    def __init__(self, zone: tzinfo = UTC, *, name_bases: bool = True) -> None:
        self.hits: list[Hit] = []
        self.texts: list[str] = []
        self.names = SourceNames()
        self.mentioned: dict[tuple[str, str], None] = {}
        self._zone = zone
        self._name_bases = name_bases
        self._by_source: dict[tuple[str, str], list[tuple[int, str]]] = {}

    def number_of(self, hit: Hit) -> int | None:
        """Of the passage that already shows this one."""
        return self.holding(hit.source, hit.text or _text(hit))

    def holding(self, source: tuple[str, str], text: str) -> int | None:
        """Line by line, since each chunk of a table repeats its header."""
        shown = self._by_source.get(source, ())
        lines = ["".join(line.split()) for line in text.splitlines()] if shown else []
        return next((number for number, whole in shown if all(line in whole for line in lines)), None)

    def mention(self, sources: Sequence[tuple[str, str]]) -> None:
        """Name sources that the model is about to hear of, given by base and id."""
        self.names.add(source_id for _, source_id in sources)
        self.mentioned |= dict.fromkeys(sources)

    def show(self, hits: Sequence[Hit], remark: str = "") -> str:
        """Number the new ones, and return them as the model reads them.

        A passage with `labels` of its own says something by standing where it does, so it is never left out.
        """
        self.mention([source for hit in hits for source in (hit.source, *_copies(hit))])
        numbers = [self.number_of(hit) if hit.note("labels") is None else None for hit in hits]
        blocks = [
            f"(Shown above: passage {number}.)" if number else self._add(hit)
            for hit, number in zip(hits, numbers, strict=True)
        ]
        lead = [escaped(defused(" ".join(remark.split())))] if remark else []
        return "\n\n".join([*lead, *dict.fromkeys(blocks)])

    def source(self, hit: Hit) -> Source:
        """A passage as the claim check sees it: with all that the model was told of it."""
        labels = self._labels(hit)
        return Source(_text(hit), labels.pop("title", ""), "\n".join(map(": ".join, labels.items())))

    def _add(self, hit: Hit) -> str:
        self.hits.append(hit)
        self.texts.append(text := _text(hit))
        if hit.note("labels") is None:
            self._by_source.setdefault(hit.source, []).append((len(self.hits), "".join(text.split())))
        return f"<source{attributes(self._labels(hit))}>\n[{len(self.hits)}] {escaped(defused(text))}\n</source>"

    def _labels(self, hit: Hit) -> dict[str, str]:
        """A document's `created_at` may be only its file's time, so its date is that which it was noted to bear."""
        metadata, time = hit.metadata, hit.note("date")
        if hit.kind != "chunk" and metadata.get("created_at"):
            time = datetime.fromisoformat(metadata["created_at"])
        labels = {
            "title": hit.title,
            "source_id": self.names[hit.source[1]],
            "knowledge": hit.source[0] if self._name_bases else None,
            "attached": "by the user" if hit.source[0] == NO_BASE else None,
            "section": hit.section if hit.kind == "chunk" else None,
            "page": metadata.get("page"),
            "turn_index": metadata.get("turn_index"),
            "project": metadata.get("project"),
            "product": metadata.get("product_id"),
            "date": time and time.astimezone(self._zone).date(),
            "partly_also_in": ", ".join(self.names[source_id] for _, source_id in _copies(hit)),
            "table": tables.label(hit),
            "partial": "true" if hit.note("partial") else None,
            **hit.note("labels", {}),
        }
        return {name: str(value) for name, value in labels.items() if value not in (None, "")}


def _copies(hit: Hit) -> list[tuple[str, str]]:
    return [(copy["knowledge"], copy["source_id"]) for copy in hit.note("copies", [])[:_NAMED_COPIES]]


def _text(hit: Hit) -> str:
    if hit.messages and not hit.note("verbatim"):
        return turns.transcript(hit, hit.note("tokens", 0) or _TURN_TOKENS)
    return f"{hit.note('header', '')}{hit.text}"
