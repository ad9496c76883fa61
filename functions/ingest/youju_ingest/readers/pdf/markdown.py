"""The blocks of all pages as Markdown: headings by their size, paragraphs whole again, tables under their headers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from youju.text.outline import fenced, fences
from youju_ingest.readers.documents import tables
from youju_ingest.readers.pdf.hyphens import LineJoiner
from youju_ingest.readers.pdf.layout.phrases import BULLETS, ENUMERATOR, is_chinese, is_figure
from youju_ingest.readers.pdf.layout.shapes import Block, Line, PageTable

_BULLET = re.compile(rf"[{BULLETS.replace('□', '')}]\s*")
_starts_item = re.compile(rf"[{BULLETS}☐☑]|[o*–-] |{ENUMERATOR}|第.{{1,5}}[章节節条條]\s").match
_ends_sentence = re.compile(r"[.!?:;。！？：；][\"'”’)）]?$").search
_is_markup = re.compile(r"#{1,6} |\||[-=]{3,}$").match
_HEADING_CHARS = 120


def render(pages: Sequence[Sequence[Block | str]]) -> list[str]:
    """A text among the blocks is the mark of a picture."""
    lines = [block for page in pages for block in page if isinstance(block, Line)]
    cells = (
        cell for page in pages for block in page if isinstance(block, PageTable) for row in block.rows for cell in row
    )
    writer = _Writer(lines, LineJoiner("\n".join([*(line.text for line in lines), *cells])))
    return [writer.page(page) for page in _with_continued_tables(pages)]


def _with_continued_tables(pages: Sequence[Sequence[Block | str]]) -> list[list[Block | str]]:
    """A table that goes on from the page before gets its header again, and a row cut in two is made whole."""
    result = [list(page) for page in pages]
    for before, page in pairwise(result):
        if not (
            before and page and isinstance(last := before[-1], PageTable) and isinstance(first := page[0], PageTable)
        ):
            continue
        header = last.rows[0]
        if (
            len(header) != len(first.rows[0])
            or abs(last.box.right - last.box.left - first.box.right + first.box.left) > 40
        ):
            continue
        rows = first.rows[1:] if first.rows[0] == header else first.rows
        if rows is first.rows and _is_header(rows):
            continue
        if rows and len(last.rows) > 1 and not rows[0][0] and not any(map(is_figure, rows[0])):
            last.rows[-1] = [f"{start}\n{end}".strip() for start, end in zip(last.rows[-1], rows[0], strict=True)]
            rows = rows[1:]
        page[:1] = [replace(first, rows=[header, *rows])] if rows else []
    return result


def _is_header(rows: list[list[str]]) -> bool:
    """Words over a column of figures."""
    return len(rows) > 1 and not any(map(is_figure, rows[0])) and any(map(is_figure, rows[1])) and all(rows[0][1:])


class _Writer:
    def __init__(self, lines: Sequence[Line], joiner: LineJoiner) -> None:
        self._join = joiner.join
        sizes, pitches = Counter[float](), Counter[float]()
        for line in lines:
            sizes[round(line.size, 1)] += len(line.text)
        for above, below in pairwise(lines):
            if above.is_full and 0.9 < (pitch := (below.baseline - above.baseline) / above.size) < 2.8:
                pitches[round(pitch, 1)] += 1 + 2 * (not _ends_sentence(above.text))
        self._body_size = max(sizes, key=sizes.__getitem__, default=10)
        self._pitch = max(pitches, key=lambda pitch: (pitches[pitch], -pitch), default=1.2)
        self._heading_sizes = sorted({round(size) for size in sizes if size > 1.14 * self._body_size}, reverse=True)
        self._is_typewritten = sum(line.monospaced for line in lines) > 0.8 * len(lines)
        self._is_all_bold = sum(line.bold for line in lines) > 0.6 * len(lines)

    def page(self, blocks: Sequence[Block | str]) -> str:
        return "\n\n".join(self._parts(blocks))

    def _parts(self, blocks: Sequence[Block | str]) -> Iterator[str]:
        """Tables, and the lines that stand together. A picture waits for the end of a paragraph that flows by."""
        lines: list[Line] = []
        marks: list[str] = []
        for block in blocks:
            if isinstance(block, str):
                marks.append(block)
                continue
            if lines and not (isinstance(block, Line) and self._are_together(lines[-1], block)):
                yield self._text(lines)
                lines = []
            if not lines:
                yield from marks
                marks = []
            if isinstance(block, PageTable):
                yield self._table(block)
            else:
                lines.append(block)
        if lines:
            yield self._text(lines)
        yield from marks

    def _are_together(self, above: Line, below: Line) -> bool:
        if abs(above.size - below.size) > 0.1 * above.size or self._is_code(above) != self._is_code(below):
            return False
        pitch = (below.baseline - above.baseline) / above.size
        if pitch <= 0:  # The top of the next column.
            return _is_wrapped(above, below) and not _ends_sentence(above.text) and above.bold == below.bold
        if _is_wrapped(above, below) and below.text[0].islower():
            return pitch < 2.8
        if _is_wrapped(above, below) and not _ends_sentence(above.text) and pitch < 2 and above.bold == below.bold:
            return True
        return above.bold == below.bold and pitch < (2.8 if self._is_code(above) else max(1.45, 1.15 * self._pitch))

    def _is_code(self, line: Line) -> bool:
        return line.monospaced and not self._is_typewritten and not is_chinese(line.text)

    def _text(self, lines: list[Line]) -> str:
        if self._is_code(lines[0]):
            margin = min(line.left for line in lines)
            code = (" " * round((line.left - margin) / (0.6 * line.size)) + line.text for line in lines)
            return fenced("\n".join(code))
        if level := self._level(lines):
            return f"{'#' * level} {self._join([line.text for line in lines])}"
        paragraphs = [[lines[0].text]]
        for above, below in pairwise(lines):
            if _is_wrapped(above, below):
                paragraphs[-1].append(below.text)
            else:
                paragraphs.append([below.text])
        return "\n".join(_as_text(self._join(paragraph)) for paragraph in paragraphs)

    def _level(self, lines: list[Line]) -> int:
        """A heading is short, no sentence, and larger or bolder than the text. Zero for anything else."""
        text, first = " ".join(line.text for line in lines), lines[0]
        if len(lines) > 3 or len(text) > _HEADING_CHARS or sum(map(str.isalpha, text)) < 2 or text[-1] in ".,;。，；":
            return 0
        if round(first.size) in self._heading_sizes and first.size > 1.14 * self._body_size:
            return min(5, self._heading_sizes.index(round(first.size)) + 1)
        is_bold = first.bold and not self._is_all_bold and first.size > 0.95 * self._body_size
        if is_bold and len(lines) < 3 and not first.has_gaps and not _BULLET.match(text):
            return min(6, len(self._heading_sizes) + 1)
        return 0

    def _table(self, table: PageTable) -> str:
        rows = [[self._join(cell.split("\n")) for cell in row] for row in table.rows]
        if len(rows) == 1:
            return _as_text(" ".join(filter(None, rows[0])))
        return tables.plain(rows)


def _is_wrapped(above: Line, below: Line) -> bool:
    """Whether only the column's width ended the upper line."""
    runs_on = below.text[0].islower() and not is_chinese(above.text[-1])
    if above.has_gaps or (below.has_gaps and not runs_on) or (_starts_item(below.text) and len(below.text) > 5):
        return False
    ems = (above.right - above.left) / above.size
    if _ends_sentence(above.text):
        is_indented = below.left > above.left + above.size and not _starts_item(above.text)
        return above.is_full and ems > 15 and not is_indented and not is_chinese(above.text[-1])
    return (above.is_full and ems > (6 if runs_on else 11)) or (runs_on and ems > 12)


def _as_text(paragraph: str) -> str:
    if bullet := _BULLET.match(paragraph):
        return f"- {paragraph[bullet.end() :]}"
    return f"\\{paragraph}" if _is_markup(paragraph) or fences(paragraph) else paragraph
