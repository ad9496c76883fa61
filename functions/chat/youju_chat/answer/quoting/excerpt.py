"""The part of one passage that is quoted. It starts at a chunk that matched, and grows by whole blocks."""

import re
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from youju.text.coverage import Coverage
from youju.text.identifiers import identifiers
from youju.text.outline import fences
from youju.text.sentences import sentences
from youju_chat.answer.quoting import tables
from youju_chat.answer.quoting.blocks import Quotable, blocks

Extent = tuple[int, int]

# A list, command or table is worth reading whole up to this size. Of a longer block, the lines that matched are shown.
WHOLE_BLOCK_BYTES = 3000
_WHOLE_PARAGRAPH_BYTES = 1300
# A block that has this much of the question needs no others around it.
_SUFFICIENT_COVERAGE = 0.85
_ASKED_WHOLE = 0.5
_BRIEF_SENTENCES = 3
_RUNNER_UP_SHARE = 0.7
_SHORT_PARAGRAPH_BYTES = 300
_CAPTION_BYTES = 80
_SAYS = re.compile(r"[.!。！\d]")


@dataclass
class Excerpt:
    """`about` is the passage's title and section. `taken` maps the index of each chosen block to its quotation."""

    text: str
    about: str
    coverage: Coverage
    taken: dict[int, str] = field(default_factory=dict)
    is_cut: bool = False
    is_sure: bool = False

    def __post_init__(self) -> None:
        self._blocks = [block for block in blocks(self.text) if block.kind != "heading"] or [
            Quotable("prose", 0, len(self.text))
        ]

    @property
    def size(self) -> int:
        return sum(len(quotation.encode()) for quotation in self.taken.values())

    def take(self, extent: Extent, room: int | None = None, *, brief: bool = False) -> bool:
        """Add the blocks of a chunk, if they fit. Where one of them has all that was asked, it is taken alone.

        `brief` keeps of a long paragraph only the sentences that cover the question best.
        """
        near = [at for at, block in enumerate(self._blocks) if block.overlaps(*extent)] or [len(self._blocks) - 1]
        covered = {at: self.coverage.of(f"{self.about}\n{self._text(at)}") for at in near}
        least = self.coverage.of(self.about)
        enough = min(max(covered.values()), _SUFFICIENT_COVERAGE) if brief else _SUFFICIENT_COVERAGE
        telling = [at for at in near if covered[at] >= enough and covered[at] > least and not self._is_caption(at)]
        wanted = telling or near
        if self._is_caption(last := wanted[-1]) and last + 1 < len(self._blocks) and self._adjoin(last):
            wanted = [*wanted, last + 1]
        quoted = {at: self._quotation(at, extent, brief) for at in wanted if at not in self.taken}
        if not quoted or (room is not None and sum(len(text.encode()) for text, _ in quoted.values()) > room):
            return False
        self.is_sure = self.is_sure or brief or bool(telling and not self.taken)
        self.is_cut |= any(is_cut for _, is_cut in quoted.values())
        self.taken |= {at: text for at, (text, _) in quoted.items()}
        return True

    def widen(self, room: int) -> bool:
        """Add the next block after what is taken, or else the one before, if it fits and is of the same section."""
        after, before = [at + 1 for at in sorted(self.taken)], [at - 1 for at in sorted(self.taken)]
        for at, neighbour in [*((at, at - 1) for at in after), *((at, at + 1) for at in before)]:
            is_free = 0 <= at < len(self._blocks) and at not in self.taken
            if is_free and self._adjoin(min(at, neighbour)) and len(self._text(at).encode()) <= room:
                self.taken[at] = self._text(at)
                return True
        return False

    def quoted(self) -> list[tuple[Quotable, str]]:
        return [(self._blocks[at], text) for at, text in self.taken.items()]

    def reaches_an_end(self) -> bool:
        """Whether a list or table that is quoted is at the passage's edge, where it may have been cut."""
        return any(self._blocks[at].kind in ("list", "table") for at in {0, len(self._blocks) - 1} & self.taken.keys())

    def __str__(self) -> str:
        runs = groupby(enumerate(sorted(self.taken)), key=lambda pair: pair[1] - pair[0])
        return "\n\n…\n\n".join("\n\n".join(self.taken[at] for _, at in run) for _, run in runs)

    def _is_caption(self, at: int) -> bool:
        """A short line that is no sentence names what follows it, and answers nothing itself."""
        text = self._text(at)
        return self._blocks[at].kind == "prose" and len(text.encode()) < _CAPTION_BYTES and not _SAYS.search(text)

    def _adjoin(self, at: int) -> bool:
        return not self.text[self._blocks[at].end : self._blocks[at + 1].start].strip()

    def _text(self, at: int) -> str:
        return self.text[self._blocks[at].start : self._blocks[at].end]

    def _quotation(self, at: int, extent: Extent, brief: bool) -> tuple[str, bool]:
        """A block's text, and whether that is only part of a list or table."""
        block, text = self._blocks[at], self._text(at)
        if block.kind == "table":
            return self._rows(block, extent)
        if brief and block.kind == "prose" and len(text.encode()) > _SHORT_PARAGRAPH_BYTES:
            return self._key_sentences(text), False
        if (
            block.kind == "list"
            and len(text.encode()) > _WHOLE_PARAGRAPH_BYTES
            and (items := self._items(block, extent))
        ):
            return items, True
        if len(text.encode()) <= (_WHOLE_PARAGRAPH_BYTES if block.kind == "prose" else WHOLE_BLOCK_BYTES):
            return text, False
        # A block that is here for its caption is shown from its start.
        start = max(extent[0], block.start)
        end = min(extent[1] if block.overlaps(*extent) else start + extent[1] - extent[0], block.end)
        left_open = [fence for fence in fences(self.text[block.start : start]) if not fence.is_closed]
        opening = "".join(f"{fence.marker}{fence.language}\n" for fence in left_open)
        return opening + self.text[start:end], block.kind != "prose"

    def _key_sentences(self, paragraph: str) -> str:
        said = sentences(paragraph)
        shares = [self.coverage.of(sentence) for sentence in said]
        best = sorted(range(len(said)), key=lambda at: -shares[at])[:_BRIEF_SENTENCES]
        kept = sorted(at for at in best if shares[at] >= _RUNNER_UP_SHARE * max(shares))
        # After a question, it is the next sentence that answers.
        kept = sorted({*kept, *(at + 1 for at in kept if said[at].endswith(("?", "？")) and at + 1 < len(said))})
        return "".join(f"{' ' if at - 1 in kept else ' … '}{said[at]}" for at in kept).lstrip(" …")

    def _items(self, block: Quotable, extent: Extent) -> str | None:
        """Of a long list that is not of steps, the items that the question asks about, or else those that matched."""
        bullets = self.text[block.start : block.end]
        lead_in, *items = re.split(r"(?m)^(?=[-*+•][ \t])", bullets)
        given = f"{self.about}\n{lead_in}"
        if re.search(r"(?m)^\d+[.)、]", bullets):
            return None
        chosen = tables.asked_rows(items, self.coverage, given)
        if chosen is None and self.coverage.of(given) < _ASKED_WHOLE:
            edges = pairwise(accumulate(map(len, items), initial=block.start + len(lead_in)))
            chosen = [at for at, (start, end) in enumerate(edges) if start < extent[1] and extent[0] < end]
        return (lead_in + "".join(items[at] for at in chosen)).rstrip() if chosen else None

    def _rows(self, block: Quotable, extent: Extent) -> tuple[str, bool]:
        lead_in = self.text[block.start : block.body]
        header, rule, *lines = re.finditer(r"[^\n]+", self.text[block.body : block.end])
        rows = [line[0].strip() for line in lines]
        chosen = tables.asked_rows(rows, self.coverage, f"{self.about}\n{lead_in}{header[0]}")
        if chosen is None or sum(len(rows[at].encode()) for at in chosen) > WHOLE_BLOCK_BYTES:
            is_asked_whole = self.coverage.of(f"{self.about}\n{lead_in}{header[0]}") >= _SUFFICIENT_COVERAGE
            limit = WHOLE_BLOCK_BYTES if is_asked_whole else _WHOLE_PARAGRAPH_BYTES
            start, end = (edge - block.body for edge in extent)
            matched = [at for at, line in enumerate(lines) if line.start() < end and start < line.end()]
            is_small = len("".join(rows).encode()) <= limit
            chosen = list(range(len(rows))) if is_small else matched or [0]
        table = tables.render(header[0].strip(), rule[0].strip(), [rows[at] for at in chosen], self.coverage)
        # A row that the question names by its code is all that was asked for.
        is_named = len(chosen) == 1 and any(self.coverage.of(name.text) for name in identifiers(rows[chosen[0]]))
        return lead_in + table, len(chosen) < len(rows) and not is_named
