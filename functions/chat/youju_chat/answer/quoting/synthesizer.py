"""Writes the chosen quotations as one answer, each with its marker."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from youju.text.outline import fences
from youju_chat.answer import replies
from youju_chat.answer.citations import cited_at, defused
from youju_chat.answer.quoting.key_sentence import emphasised
from youju_chat.answer.quoting.selection import LABEL_CHARS, Quotation
from youju_chat.answer.quoting.tables import rows_shown
from youju_chat.inquiry import Language
from youju_chat.types.hits import Hit
from youju_chat.types.query import Query

_RELATIVE_LINK = re.compile(r"((`++)[^\n]*?\2)|(?<![\w\]])\[([^\[\]\n]+)\]\((?!https?:)[^\s()]+\)", re.ASCII)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|]")


def dated_list(conversations: Sequence[Hit], zone: tzinfo) -> str:
    rows = ((_day(hit, zone), _name(hit.title), _name(hit.metadata.get("project"))) for hit in conversations)
    return "\n".join(f"- {' · '.join(filter(None, row))} [{number}]" for number, row in enumerate(rows, 1))


def synthesize(quotations: Sequence[Quotation], query: Query, language: Language, zone: tzinfo) -> str:
    """The markers count the quotations from 1."""
    hits = [quotation.hit for quotation in quotations]
    paragraphs = []
    for number, quotation in enumerate(quotations, 1):
        hit, excerpt = quotation.hit, quotation.excerpt
        text = defused(_self_contained(str(excerpt).strip()))
        if number == 1 or hit.asked(query) != hits[0].asked(query):
            text = emphasised(text, hit.identity, excerpt.coverage)
        text = cited_at(text, len(text), f"[{number}]")
        if rows := rows_shown(hit, excerpt.text, excerpt.quoted(), language):
            text += f" {rows}"
        elif excerpt.is_cut or (hit.note("partial") and excerpt.reaches_an_end()):
            text += f" {replies.say('partial', language)}"
        paragraphs += [_label(hit, hits, query, language, zone), text]
    return "\n\n".join(filter(None, paragraphs))


def _self_contained(text: str) -> str:
    """With its last block of code closed, and only the words of links that lead nowhere outside their own site."""
    parts, position = [], 0
    for fence in fences(text):
        closing = "" if fence.is_closed else f"\n{fence.marker}"
        parts += [_unlinked(text[position : fence.start]), text[fence.start : fence.end], closing]
        position = fence.end
    return "".join(parts) + _unlinked(text[position:])


def _unlinked(prose: str) -> str:
    return _RELATIVE_LINK.sub(lambda found: found[1] or found[3], prose)


def _label(hit: Hit, quoted: Sequence[Hit], query: Query, language: Language, zone: tzinfo) -> str:
    """Tells several quotations apart, and dates a turn where its time matters."""
    day = _day(hit, zone) if hit.kind != "chunk" else ""
    if len(quoted) == 1 and not (day and query.period):
        return ""
    shares_source = sum(other.source == hit.source for other in quoted) > 1
    name = _name((shares_source and hit.kind == "chunk" and hit.section.rpartition(" > ")[2]) or hit.title)
    is_earlier = day and quoted[0].kind != "chunk" and day < _day(quoted[0], zone)
    parts = [replies.say("earlier", language) if is_earlier else "", day, name]
    return f"_{' · '.join(filter(None, parts))}_" if any(parts) else ""


def _day(hit: Hit, zone: tzinfo) -> str:
    time = hit.metadata.get("created_at")
    return datetime.fromisoformat(time).astimezone(zone).date().isoformat() if time else ""


def _name(text: str | None) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", defused(" ".join((text or "").split())[:LABEL_CHARS].strip()))
