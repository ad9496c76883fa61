"""PDFs and scans, drawn for tests and benchmarks."""

import io
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

WIDTH, HEIGHT = A4
CHINESE = "STSong-Light"
pdfmetrics.registerFont(UnicodeCIDFont(CHINESE))

NOTICE = ["仓库通知", "冷库将于9月16日停电检修。", "停电期间，疫苗转存到二号楼的备用冰箱。"]
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]


def drawn(*pages, **options):
    """A PDF whose pages are each drawn by a function of the canvas, or by a list of such."""
    canvas = Canvas(content := io.BytesIO(), A4, invariant=True, **options)
    for page in pages:
        for draw in page if isinstance(page, list) else [page]:
            draw(canvas)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def font_for(content):
    return CHINESE if any(character > "\u2e80" for character in content) else "Helvetica"


def text(content, x=72, y=120, size=11, font=None, leading=1.3):
    """Lines, the first with its baseline `y` below the page's top."""

    def draw(canvas):
        canvas.setFont(font or font_for(content), size)
        for index, line in enumerate(content.split("\n")):
            canvas.drawString(x, HEIGHT - y - index * leading * size, line)

    return draw


def table(rows, style=GRID, x=72, y=150):
    def draw(canvas):
        grid = Table(rows, style=[("FONT", (0, 0), (-1, -1), font_for(str(rows)), 10), *style])
        grid.drawOn(canvas, x, HEIGHT - y - grid.wrapOn(canvas, WIDTH, HEIGHT)[1])

    return draw


def picture(image):
    return lambda canvas: canvas.drawImage(ImageReader(image), 0, 0, WIDTH, HEIGHT, preserveAspectRatio=True)


def pasted(image, x=72, y=200, width=300):
    """A picture with its top `y` below the page's."""
    height = width * image.height / image.width
    return lambda canvas: canvas.drawImage(ImageReader(image), x, HEIGHT - y - height, width, height)


def scan_of(page, dpi=150):
    with closing(pdfium.PdfDocument(drawn(page))) as document:
        return document[0].render(scale=dpi / 72).to_pil().convert("L")


def notice():
    """NOTICE as a picture. It is stored, since a machine may have no Chinese font to draw it with."""
    return Image.open(Path(__file__).with_name("notice.png")).convert("L")


def manual():
    """An introduction on page 1, a table on page 2, and the scanned NOTICE on page 3."""
    rows = [
        ["Model", "Capacity", "Noise level", "Warranty"],
        ["Glacier G2", "180 litres", "38 dB", "3 years"],
        ["Glacier G5", "420 litres", "44 dB", "5 years"],
        ["Tundra T9", "760 litres", "51 dB", "7 years"],
    ]
    return drawn(
        [text("Cold storage handbook", size=18), text("This handbook describes the freezers of the depot.", y=150)],
        [text("Freezer models", size=18), table(rows)],
        picture(notice()),
    )
