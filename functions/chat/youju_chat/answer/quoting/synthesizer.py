"""Writes the chosen quotations as one answer, each with its marker."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from llama_index.core.base.response.schema import Response

from youju_chat.answer import replies
from youju_chat.answer.citations import cited_at, defused
from youju_chat.answer.quoting.key_sentence import emphasised
from youju_chat.answer.quoting.selection import LABEL_CHARS, Quotation, select
from youju_chat.answer.quoting.tables import rows_shown
from youju_chat.inquiry import Language
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

_FENCE = re.compile(r"^\s*(`{3,}|~{3,})", re.MULTILINE)
# Outside its own site such a link leads nowhere, so only its words are quoted. Code is left as it is.
_RELATIVE_LINK = re.compile(
    r"(```.*?```|`[^`\n]*`)|(?<![\w\]])\[([^\[\]\n]+)\]\((?!https?:)[^\s()]+\)", re.DOTALL | re.ASCII
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|]")


class QuotingSynthesizer:
    """Its response is final: `source_nodes` are the passages that it cites, in the order of their markers."""

    def __init__(self, threshold: float, language: Language, zone: tzinfo) -> None:
        self._threshold = threshold
        self._language = language
        self._zone = zone

    def respond(self, query: Query, hits: list[Hit]) -> Response:
        if query.overview:
            return Response(self._list(hits), [*hits])
        quotations = select(hits, query, self._threshold)
        texts = [self._quote(number, quotations, query) for number in range(len(quotations))]
        return Response("\n\n".join(texts), [quotation.hit for quotation in quotations])

    def _list(self, conversations: Sequence[Hit]) -> str:
        rows = ((self._day(hit), _name(hit.title), _name(hit.metadata.get("project"))) for hit in conversations)
        return "\n".join(f"- {' · '.join(filter(None, row))} [{number}]" for number, row in enumerate(rows, 1))

    def _quote(self, number: int, quotations: Sequence[Quotation], query: Query) -> str:
        hit, excerpt = quotations[number].hit, quotations[number].excerpt
        text = defused(_RELATIVE_LINK.sub(lambda found: found[1] or found[2], str(excerpt).strip()))
        if len(fences := _FENCE.findall(text)) % 2:
            text += f"\n{fences[-1]}"
        if not number or hit.asked(query) != quotations[0].hit.asked(query):
            text = emphasised(text, hit.identity, excerpt.coverage)
        text = cited_at(text, len(text), f"[{number + 1}]")
        if rows := rows_shown(hit, excerpt.text, excerpt.quoted(), self._language):
            text += f" {rows}"
        elif excerpt.is_cut or (hit.note("partial") and excerpt.reaches_an_end()):
            text += f" {replies.say('partial', self._language)}"
        label = self._label(hit, [quotation.hit for quotation in quotations], query)
        return f"{label}\n\n{text}" if label else text

    def _label(self, hit: Hit, quoted: Sequence[Hit], query: Query) -> str:
        """Tells several quotations apart, and dates a turn where its time matters."""
        day = self._day(hit) if hit.kind != "chunk" else ""
        if len(quoted) == 1 and not (day and query.period):
            return ""
        shares_source = sum(other.source == hit.source for other in quoted) > 1
        name = _name((shares_source and hit.kind == "chunk" and hit.section.rpartition(" > ")[2]) or hit.title)
        is_earlier = day and quoted[0].kind != "chunk" and day < self._day(quoted[0])
        parts = [replies.say("earlier", self._language) if is_earlier else "", day, name]
        return f"_{' · '.join(filter(None, parts))}_" if any(parts) else ""

    def _day(self, hit: Hit) -> str:
        time = hit.metadata.get("created_at")
        return datetime.fromisoformat(time).astimezone(self._zone).date().isoformat() if time else ""


def _name(text: str | None) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", defused(" ".join((text or "").split())[:LABEL_CHARS].strip()))
