"""Cutting text into chunks that fit the embedder, at the most natural places.

A section is first cut into pieces that are never divided again: sentences, lines of code, rows of a table. Pieces are
then packed into chunks of about equal size. A chunk is a verbatim slice of its source, except that rows from the middle
of a table get the table's header.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from youju.providers.base import Embedder
from youju.text.outline import Block
from youju.text.passages import model_text
from youju.text.sentences import cells, sentence_ends

# Longer chunks blur their vectors and cost more to rerank, whatever the embedder could take. With special tokens, 128.
CHUNK_TOKENS = 126
# A row is worth keeping whole, where the embedder allows it.
_ROW_TOKENS = 384
_LABEL_SHARE = 1 / 3
# No tokenizer's tokens are this long on average, so longer text needs no counting to be known too long.
_MAX_CHARS_PER_TOKEN = 12
_PAUSES = (re.compile(r"[；;：\n]\s*|[，、]|[,:]\s+"), re.compile(r"\s+"))

# What it is worth to cut after a piece, as a share of the chunk size by which that cut may miss the even one.
_PARAGRAPH, _LINE, _SENTENCE, _CLAUSE, _LEAD_IN = 0.5, 0.15, 0.0, -0.4, -0.8


@dataclass(frozen=True, slots=True)
class _Piece:
    text: str
    tokens: int
    cut: float
    header: str = ""
    header_tokens: int = 0
    alone: bool = False


class Chunker:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._size = min(CHUNK_TOKENS, embedder.max_tokens)

    def label(self, names: Sequence[str]) -> tuple[str, int]:
        """A title and headings, short enough to leave most of a chunk to its text, and the tokens they take."""
        limit = int(self._size * _LABEL_SHARE)
        names = [name[: limit * _MAX_CHARS_PER_TOKEN] for name in dict.fromkeys(names) if name]
        while names:
            label = " > ".join(names)
            (tokens,) = self._count([f"{label}\n"])
            if tokens <= limit:
                return label, tokens
            if len(names) > 2:
                del names[1]
            else:
                longest = max(names, key=len)
                names[names.index(longest)] = longest[: len(longest) * 4 // 5]
                names = [name for name in names if name]
        return "", 0

    def split(self, blocks: Sequence[Block], reserved: int = 0) -> list[str]:
        """The chunks of one section, each leaving `reserved` tokens for its label."""
        room = self._size - reserved
        whole = "".join(block.text for block in blocks).strip()
        if self._fits(whole, room):
            return [whole] if whole else []
        pieces: list[_Piece] = []
        for block in blocks:
            if block.kind == "table":
                pieces += self._rows(block.text, room, min(_ROW_TOKENS, self._embedder.max_tokens) - reserved)
            else:
                pieces += self._pieces(block, room)
        return [chunk for packed in _pack(pieces, room) if (chunk := packed.lstrip("\r\n").rstrip())]

    def _count(self, texts: Sequence[str]) -> list[int]:
        return self._embedder.count_tokens([model_text(text) for text in texts])

    def _fits(self, text: str, room: int) -> bool:
        return len(text) <= room * _MAX_CHARS_PER_TOKEN and self._count([text])[0] <= room

    def _pieces(self, block: Block, room: int) -> list[_Piece]:
        text = block.text
        ends = (
            [end.end() for end in re.finditer(r"\n(?:\s*\n)?|\Z", text)]
            if block.kind == "code"
            else sentence_ends(text)
        )
        parts = [text[start:end] for start, end in pairwise([0, *ends]) if start < end]
        cuts = [_cut_after(block, part, following) for part, following in pairwise([*parts, ""])]
        return self._fitted(parts, cuts, room)

    def _fitted(self, parts: list[str], cuts: list[float], room: int) -> list[_Piece]:
        """Pieces of the parts, those that are too long divided at pauses."""
        longest = room * _MAX_CHARS_PER_TOKEN
        pieces = []
        for part, cut, tokens in zip(parts, cuts, self._count([part[:longest] for part in parts]), strict=True):
            if len(part) == 1 or (tokens <= room and len(part) <= longest):
                pieces.append(_Piece(part, tokens, cut))
            else:
                shorter = _divide(part, max(1, min(len(part), longest) * room // max(tokens, room) // 2))
                pieces += self._fitted(shorter, [_CLAUSE] * (len(shorter) - 1) + [cut], room)
        return pieces

    def _rows(self, table: str, room: int, row_room: int) -> list[_Piece]:
        names, rule, *rows = table.splitlines(keepends=True)
        header = names + rule
        header_tokens, *counts = self._count([header, *rows])
        if not rows or header_tokens > row_room * 4:
            return self._pieces(Block("code", table), room)
        pieces: list[_Piece] = []
        for row, tokens in zip(rows, counts, strict=True):
            if header_tokens + tokens > row_room:
                pieces += (_Piece(part, room, _LINE, alone=True) for part in self._narrowed(names, row, row_room))
            elif pieces:
                pieces.append(_Piece(row, tokens, _CLAUSE, header, header_tokens))
            else:
                pieces.append(_Piece(header + row, header_tokens + tokens, _CLAUSE))
        return [*pieces[:-1], replace(pieces[-1], cut=_PARAGRAPH)] if pieces else []

    def _narrowed(self, names: str, row: str, room: int) -> Iterator[str]:
        """A row too wide to embed, as several tables of a few columns. Each repeats the first cell, its name."""
        values = cells(row)
        columns = list(zip(cells(names) + [""] * len(values), values, strict=False))
        key = columns[:1] if len(columns) > 1 and self._fits(_table(columns[:1]), room // 3) else []
        columns = [column for column in columns[len(key) :] if column[1]]
        key_tokens, *costs = self._count([_table(key), *(_table([column]) for column in columns)])
        group: list[tuple[str, str]] = []
        used = key_tokens
        for (name, value), cost in zip(columns, costs, strict=True):
            if group and used + cost > room:
                yield _table(key + group)
                group, used = [], key_tokens
            if key_tokens + cost <= room:
                group.append((name, value))
                used += cost
                continue
            name, name_tokens = self.label([name])
            left = room - key_tokens - name_tokens - self._count([_table([("", "")])])[0]
            for part in _pack(self._pieces(Block("prose", value), max(1, left)), max(1, left)):
                yield _table([*key, (name, part.strip())])
        if group or not columns:
            yield _table(key + group)


def _table(columns: Sequence[tuple[str, str]]) -> str:
    rows = ([name for name, _ in columns], ["---"] * len(columns), [value for _, value in columns])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cut_after(block: Block, part: str, following: str) -> float:
    said = part.rstrip()
    if block.kind == "heading" or not said or said.rstrip("*").endswith(("?", "？", ":", "：")):
        return _LEAD_IN
    breaks = part.count("\n", len(said))
    if block.kind == "code":
        return _PARAGRAPH if not following or (breaks > 1 and not following[0].isspace()) else _LINE * (breaks > 1)
    return (_SENTENCE, _LINE, _PARAGRAPH)[min(breaks, 2)]


def _divide(text: str, length: int) -> list[str]:
    """Parts of at most `length` characters, ending at punctuation or else at a space where there is one."""
    parts, start = [], 0
    while len(text) - start > length:
        window = (start + length // 2, start + length)
        pauses = ([found.end() for found in pause.finditer(text, *window)] for pause in _PAUSES)
        end = next((ends[-1] for ends in pauses if ends), start + length)
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


def _pack(pieces: Sequence[_Piece], room: int) -> Iterator[str]:
    # Every piece counts, so that a run of pieces without tokens cannot grow a chunk without bound.
    totals = [0, *accumulate(max(1, piece.tokens) for piece in pieces)]
    start = 0
    while start < len(pieces):
        first = pieces[start]
        before = totals[start] - first.header_tokens
        end = start + 1
        while end < len(pieces) and totals[end + 1] - before <= room and not (first.alone or pieces[end].alone):
            end += 1
        if end < len(pieces):
            left = totals[-1] - before
            even = before + left / math.ceil(left / room)
            _, end = max((pieces[at - 1].cut - abs(totals[at] - even) / room, at) for at in range(start + 1, end + 1))
        yield first.header + "".join(piece.text for piece in pieces[start:end])
        start = end
