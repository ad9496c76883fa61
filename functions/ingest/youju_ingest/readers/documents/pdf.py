"""The text layer of a PDF, page by page."""

import re
import threading
import unicodedata
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdfium2 import raw

from youju.sources import PAGE_BREAK, Document
from youju_ingest.readers.encodings import is_garbled
from youju_ingest.readers.errors import UnreadableError
from youju_ingest.readers.files import File

# PDFium keeps global state: no two threads may be inside it, even for different files.
_PDFIUM = threading.Lock()
_CHINESE = "、-鿿！-～"
# Fonts share one glyph between a character and its radical, and many PDF writers name the radical.
# NFKC maps the Kangxi radicals back, but not these.
_RADICALS = str.maketrans(
    "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳⼾",
    "母民虎西见角贝车長镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟户",
)
_NEW_ITEM = re.compile(r"[•●■◆▪*–-]|\(?\d{1,3}[.)、]\D|[（(]?[一二三四五六七八九十]+[、）)]|第.{1,5}[章节節条條]")
_STAMP_LETTERS = 40


@dataclass(frozen=True, slots=True)
class _Page:
    text: str
    is_picture: bool
    is_garbled: bool


def read(file: File) -> Document:
    content = file.content()
    # PDFium mends a cut file by dropping what is missing, which would replace the whole version with a part.
    end = content.rfind(b"%%EOF")
    if end < 0 or re.search(rb"\d+ \d+ obj", content[end:]):
        raise UnreadableError("The PDF is truncated: its end is missing. Download or copy it again.")
    with _PDFIUM, closing(_open(content)) as document:
        pages = [_page(document, index) for index in range(len(document))]
        title = " ".join(document.get_metadata_value("Title").split())
    texts = ["" if page.is_garbled else re.sub("[\x00-\x08\x0e-\x1f]", "", page.text) for page in pages]
    letters = sum(map(str.isalpha, "".join({line for text in texts for line in text.split("\n")})))
    if sum(page.is_garbled for page in pages) > sum(map(bool, texts)):
        raise UnreadableError("The PDF's text is garbled: its fonts do not name their characters. Run OCR on it first.")
    if letters < _STAMP_LETTERS and any(page.is_picture for page in pages):
        raise UnreadableError("The PDF is scanned: its pages are pictures with no text layer. Run OCR on it first.")
    if not any(texts):
        raise UnreadableError(
            "The PDF has no text: its pages are empty or scanned. If they are scanned, run OCR first."
        )
    # A stored title is often left over from a template, so it counts only if the first page shows it.
    shown = title and "".join(title.split()) in "".join(texts[0].split())
    return Document(file.id, PAGE_BREAK.join(texts), title if shown else file.name.stem, syntax="plain", paged=True)


def _open(content: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("The PDF is encrypted with a password. Save a copy without it.") from None
        raise UnreadableError("The PDF is damaged or truncated, or has no pages. Export or copy it again.") from None


def _page(document: pdfium.PdfDocument, index: int) -> _Page:
    with closing(document[index]) as page, closing(page.get_textpage()) as layer:
        text = _unwrapped(_lines(layer.get_text_range(errors="replace")))
        sampled = range(0, layer.count_chars(), 5)
        unnamed = sum(raw.FPDFText_HasUnicodeMapError(layer, at) == 1 for at in sampled)
        return _Page(text, len(text) < 200 and _is_picture(page), unnamed > len(sampled) / 2 or is_garbled(text))


def _is_picture(page: pdfium.PdfPage) -> bool:
    width, height = page.get_size()
    bounds = [picture.get_bounds() for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    return bool(sum((right - left) * (top - bottom) for left, bottom, right, top in bounds) > width * height / 2)


def _lines(text: str) -> list[str]:
    text = re.sub(
        "[\u2f00-\u2fdf\uf900-\ufaff\ufb00-\ufb06]",
        lambda one: unicodedata.normalize("NFKC", one[0]),
        text.translate(_RADICALS),
    )
    text = re.sub("[\x02\xad\ufffe](?:\r\n)?", "", text)  # Hyphens that only break a word.
    text = re.sub("(?m)^[\uf000-\uf0ff]", "•", text)  # Word's bullets, from the Symbol font.
    # Wide letter spacing comes out as a space after each character.
    text = re.sub(f"(?<![{_CHINESE}])[{_CHINESE}](?: [{_CHINESE}]){{3,}}", lambda run: run[0].replace(" ", ""), text)
    return [line.strip() for line in text.splitlines()]


def _unwrapped(lines: list[str]) -> str:
    """Join the lines that only the page's width broke, so that words and sentences are whole again."""
    widths = [len(line) + len(re.findall(f"[{_CHINESE}]", line)) for line in lines]
    full = max(30, 0.8 * sorted(widths)[len(widths) * 9 // 10]) if lines else 0
    pieces = []
    for line, width, following in zip(lines, widths, [*lines[1:], ""], strict=False):
        if width < full or not following or line[-1] in "。！？" or _NEW_ITEM.match(following) or _is_row(line):
            pieces.append(f"{line}\n")
        else:
            tight = re.search(f"[{_CHINESE}]", line[-1] + following[0]) or re.search(r"\w-$", line)
            pieces.append(line if tight else f"{line} ")
    return "".join(pieces).strip()


def _is_row(line: str) -> bool:
    """Whether a line looks like cells of a table: many figures, or Chinese words with gaps between them."""
    words = line.split()
    figures = sum(any(map(str.isdigit, word)) for word in words)
    chinese = re.search(f"[{_CHINESE}]", line)
    if chinese:
        return len(words) > 2 and not re.search("[，。；]", line)
    return figures > 1 and figures >= len(words) / 3
