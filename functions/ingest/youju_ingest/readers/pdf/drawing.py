"""What a page has besides its text layer: drawn lines, pictures, links and the values of form fields."""

import zlib
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_float, c_int, cast, create_string_buffer
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from youju_ingest.readers.pdf.layout.shapes import STRUCK, Box, Rule, Word

Placement = Callable[[float, float], tuple[float, float]]

_THIN = 3.0
# Past these counts a page is a map or a plan, whose lines make no table.
_MAX_OBJECTS = 30_000
_MAX_SEGMENTS = 3_000
_FIELD_SIZE = 10.0


class Pasted(NamedTuple):
    """A picture. `box` is where it stands as the text does, and `bounds` the same in the page's own coordinates."""

    area: float
    item: Any
    box: Box
    bounds: Box

    def checksum(self) -> int:
        buffer = create_string_buffer(raw.FPDFImageObj_GetImageDataRaw(self.item, None, 0))
        raw.FPDFImageObj_GetImageDataRaw(self.item, buffer, len(buffer))
        return zlib.crc32(buffer)


@dataclass(slots=True)
class Drawing:
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)
    pictures: list[Pasted] = field(default_factory=list)
    has_hidden: bool = False
    curved_shapes: int = 0

    def add(self, box: Box) -> None:
        """Keep a box that is a line."""
        width, height = box.right - box.left, box.bottom - box.top
        if height <= _THIN and width > height:
            self.horizontals.append(Rule((box.top + box.bottom) / 2, box.left, box.right))
        elif width <= _THIN and height > width:
            self.verticals.append(Rule((box.left + box.right) / 2, box.top, box.bottom))


def box_of(points: list[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def drawing_of(page: pdfium.PdfPage, place: Placement) -> Drawing:
    drawing = Drawing()
    children = (raw.FPDFPage_GetObject(page, at) for at in range(raw.FPDFPage_CountObjects(page)))
    for item, kind, matrix in islice(_objects(children, pdfium.PdfMatrix()), _MAX_OBJECTS):
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            corners = [matrix.on_point(x, y) for x in (0, 1) for y in (0, 1)]
            area, box = abs(matrix.a * matrix.d - matrix.b * matrix.c), box_of([place(*one) for one in corners])
            drawing.pictures.append(Pasted(area, item, box, box_of(corners)))
        else:
            _trace(item, matrix, place, drawing)
    return drawing


def _objects(items: Iterator[Any], outer: pdfium.PdfMatrix) -> Iterator[tuple[Any, int, pdfium.PdfMatrix]]:
    for item in items:
        kind = raw.FPDFPageObj_GetType(item)
        if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            continue
        raw.FPDFPageObj_GetMatrix(item, own := raw.FS_MATRIX())
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            inner = [raw.FPDFFormObj_GetObject(item, at) for at in range(raw.FPDFFormObj_CountObjects(item))]
            yield from _objects(iter(inner), matrix)
        else:
            yield item, kind, matrix


def _trace(path: Any, matrix: pdfium.PdfMatrix, place: Placement, drawing: Drawing) -> None:
    """A border is a stroked line or a thin filled box."""
    fill, stroke, x, y = c_int(), c_int(), c_float(), c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    figures: list[list[tuple[float, float]]] = []
    curves = 0
    for at in range(min(raw.FPDFPath_CountSegments(path), _MAX_SEGMENTS)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        kind = raw.FPDFPathSegment_GetType(segment)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        curves += kind == raw.FPDF_SEGMENT_BEZIERTO
        if kind == raw.FPDF_SEGMENT_MOVETO or not figures:
            figures.append([])
        figures[-1].append(place(*matrix.on_point(x.value, y.value)))
    if curves > 12:
        drawing.curved_shapes += len(figures)
        return
    for points in figures:
        if stroke.value:
            for start, end in pairwise(points):
                if min(abs(start[0] - end[0]), abs(start[1] - end[1])) < 1:
                    drawing.add(box_of([start, end]))
        elif fill.value:
            drawing.add(box_of(points))


def annotations(page: pdfium.PdfPage, place: Placement) -> tuple[list[tuple[Box, str]], list[Word], bool]:
    """The marks on the page's text, the words typed or ticked on top of it, and whether any others are left out."""
    marks, words, has_hidden = [], [], False
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, rectangle = raw.FPDFPage_GetAnnot(page, at), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, rectangle)
        box = box_of([place(rectangle.left, rectangle.top), place(rectangle.right, rectangle.bottom)])
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        has_hidden |= _keeps_back(page, annotation, bool(is_hidden))
        match None if is_hidden else raw.FPDFAnnot_GetSubtype(annotation):
            case raw.FPDF_ANNOT_LINK:
                action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
                raw.FPDFAction_GetURIPath(page.pdf, action, buffer := create_string_buffer(4096), len(buffer))
                marks += [(box, buffer.value.decode(errors="replace"))] if buffer.value else []
            case raw.FPDF_ANNOT_STRIKEOUT:
                for line in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                    raw.FPDFAnnot_GetAttachmentPoints(annotation, line, quad := raw.FS_QUADPOINTSF())
                    corners = (quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)
                    marks.append((box_of([place(*corner) for corner in corners]), STRUCK))
            case raw.FPDF_ANNOT_WIDGET if page.formenv:
                words += _placed(_value(page.formenv, annotation), box)
            case raw.FPDF_ANNOT_FREETEXT:
                words += _placed(_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"), box)
        raw.FPDFPage_CloseAnnot(annotation)
    return marks, words, has_hidden


def _keeps_back(page: pdfium.PdfPage, annotation: Any, is_hidden: bool) -> bool:
    """Whether it is a comment, an attached file, or a hidden field or a password that is filled in."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
        is_secret = raw.FPDFAnnot_GetFormFieldFlags(page.formenv, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        return bool((is_hidden or is_secret) and _string(raw.FPDFAnnot_GetFormFieldValue, page.formenv, annotation))
    if kind == raw.FPDF_ANNOT_LINK or (kind == raw.FPDF_ANNOT_FREETEXT and not is_hidden):
        return False
    return kind == raw.FPDF_ANNOT_FILEATTACHMENT or bool(_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))


def _value(form: Any, widget: Any) -> str:
    match raw.FPDFAnnot_GetFormFieldType(form, widget):
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            return "☑" if raw.FPDFAnnot_IsChecked(form, widget) else "☐"
        case raw.FPDF_FORMFIELD_COMBOBOX | raw.FPDF_FORMFIELD_LISTBOX:
            options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
            chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, widget, at)]
            labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
            return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
        case raw.FPDF_FORMFIELD_TEXTFIELD:
            is_secret = raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
            return "" if is_secret else _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    return ""


def _string(getter: Any, *arguments: Any) -> str:
    buffer = create_string_buffer(max(2, getter(*arguments, None, 0)))
    getter(*arguments, cast(buffer, POINTER(raw.FPDF_WCHAR)), len(buffer))
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())


def _placed(text: str, box: Box) -> list[Word]:
    baseline = min((box.top + box.bottom) / 2, box.top + 1.2 * _FIELD_SIZE) + 0.3 * _FIELD_SIZE
    right = min(box.right - 1, box.left + 2 + 0.6 * _FIELD_SIZE * len(text))
    return [Word(text, box.left + 1, max(right, box.left + 2), baseline, _FIELD_SIZE)] if text else []
