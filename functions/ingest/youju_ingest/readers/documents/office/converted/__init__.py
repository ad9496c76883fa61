"""DOC, PPT, RTF, ODT and ODP, through anydoc.

anydoc tells neither raised nor hidden text from the rest, and takes the Symbol font's μ for an m. The modules
beside this one rewrite those few things in a file before it is parsed.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from youju import isolation
from youju.sources import PAGE_BREAK, Document
from youju.text.outline import fenced
from youju_ingest.readers.documents import tables
from youju_ingest.readers.documents.inline import Run, numeral, written
from youju_ingest.readers.documents.office import symbols
from youju_ingest.readers.documents.office.converted import doc, odf, ppt, rtf
from youju_ingest.readers.errors import ENCRYPTED, UnreadableError
from youju_ingest.readers.files import File

if TYPE_CHECKING:
    import anydoc

Format = Literal["doc", "ppt", "rtf", "odt", "odp"]

_NUMERALS = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def read(file: File, kind: Format) -> Document:
    text, has_hidden = isolation.call(_text, file.content(), kind)
    headings = re.findall("^# (.+)", text, re.MULTILINE)
    title = headings[0] if text.startswith("# ") and (len(headings) == 1 or kind in ("ppt", "odp")) else file.name.stem
    return Document(file.id, text, title, paged=kind == "odp", has_hidden=has_hidden)


def _text(content: bytes, kind: Format) -> tuple[str, bool]:
    import anydoc

    italic_is_raised, boxes = kind == "rtf", ""
    if kind == "doc":
        prepared, italic_is_raised, boxes, has_hidden = doc.prepared(content)
    else:
        prepared, has_hidden = {"ppt": ppt, "rtf": rtf}.get(kind, odf).prepared(content)
    try:
        document = anydoc.to_document(prepared, kind)
    except anydoc.EncryptedError:
        raise UnreadableError(ENCRYPTED, "encrypted") from None
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(f"The document is too large or complex ({error.limit}). Split it.", "too_large") from None
    text = "\n\n".join(_DocumentWriter(document, italic_is_raised, kind in ("ppt", "odp")).blocks(document.blocks))
    text = "\n\n".join([text, *filter(None, map(str.strip, boxes.split("\n")))])
    has_wingdings_2 = any("Wingdings 2".encode(encoding) in content for encoding in ("ascii", "utf-16-le"))
    pages = text.translate(symbols.private_signs(None, has_wingdings_2)).split(odf.SLIDE_END)
    return PAGE_BREAK.join(page.strip() for page in pages[: -1 if kind == "odp" else None]), has_hidden


class _DocumentWriter:
    def __init__(self, document: "anydoc.Document", italic_is_raised: bool, is_slides: bool) -> None:
        self._notes = {note.id: note for note in document.notes}
        self._italic_is_raised, self._is_slides = italic_is_raised, is_slides

    def blocks(self, blocks: Iterable["anydoc.Block"]) -> Iterator[str]:
        return (text for block in blocks for text in self._block(block) if text)

    def _block(self, block: "anydoc.Block") -> Iterator[str]:
        text = written(self._runs(block.content or [])).strip()
        if block.kind == "heading":
            yield text and f"{'#' * (1 if self._is_slides else block.level or 1)} {' '.join(text.split())}"
        elif listing := block.list:
            for number, item in enumerate(listing.items, listing.start):
                counted = f"{numeral(number, _NUMERALS.get(listing.marker, '1'))}."
                label = item.marker_label or ("-" if listing.marker == "bullet" else counted)
                first, *others = list(self.blocks(item.blocks)) or [""]
                yield from (first and re.sub("^(#+ )?", lambda found: f"{found[0]}{label} ", first), *others)  # noqa: B023
        elif table := block.table:
            yield from self._table(table)
        elif block.text:
            yield fenced(block.text) if block.kind == "code_block" else f"${block.text}$"
        else:
            yield from (text, *self.blocks(block.blocks or []))

    def _runs(self, inlines: Iterable["anydoc.Inline"]) -> Iterator[Run]:
        for inline in inlines:
            match inline.kind:
                case "text" if style := inline.style:
                    yield Run(inline.text or "", int(style.italic and self._italic_is_raised), style.strike)
                case "link" if target := inline.target:
                    yield from (replace(run, link=target.value) for run in self._runs(inline.content or []))
                case "note_ref" if note := self._notes.pop(inline.note_id or "", None):
                    yield Run(f" ({tables.flattened(self.blocks(note.blocks))})")
                case "math":
                    yield Run(f"${inline.text}$")
                case "checkbox":
                    yield Run("☑" if inline.checked else "☐")
                case "line_break":
                    yield Run("\n")

    def _table(self, table: "anydoc.Table") -> Iterator[str]:
        slots = table.grid
        cells = [slot.cell for row in slots for slot in row if slot.cell]
        if table.kind == "layout" or len(cells) == 1:
            yield from (text for cell in cells for text in self.blocks(cell.blocks))
            return
        grid: list[list[str]] = []
        for row in slots:
            grid.append([])
            for slot in row:
                if cell := slot.cell:
                    styles = [one.style for block in cell.blocks for one in block.content or []]
                    is_bold = bool(styles) and all(style.bold for style in styles if style)
                    grid[-1].append((tables.Label if is_bold else str)(tables.flattened(self.blocks(cell.blocks))))
                else:
                    grid[-1].append(tables.Spanned(grid[slot.origin_row or 0][slot.origin_col or 0]))
        yield tables.render(grid)
