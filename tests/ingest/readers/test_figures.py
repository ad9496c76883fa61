import base64
import hashlib
import io
import signal
from functools import cache

import docx
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Pt

from tests.support.files import document, read, saved, write_tree, zipped
from tests.support.files.pdf_files import HEIGHT, drawn, pasted, text
from youju import isolation
from youju.sources import PAGE_BREAK, Picture
from youju_ingest.readers import ocr, read_paths, read_streams
from youju_ingest.readers.figures.marks import Marks, Slot, filled
from youju_ingest.readers.ocr import engine

WORDS = "Port 9107"
PROSE = "The printer on the third floor takes jobs from every laptop in the office network.\nIt prints in colour."


@cache
def shot(*lines, size=(420, 160), kind="PNG"):
    image = Image.new("RGB", size, "white")
    for at, line in enumerate(lines or [WORDS]):
        ImageDraw.Draw(image).text((20, 20 + 80 * at), line, "black", ImageFont.load_default(32))
    image.save(content := io.BytesIO(), kind)
    return content.getvalue()


def image(content):
    return Image.open(io.BytesIO(content))


def words_of(found):
    return [found.text[picture.start : picture.end] for picture in found.pictures]


def page_in(items):
    return next(item for item in items if ".png" not in item.id)


@pytest.fixture
def no_ocr():
    seen = []
    with ocr.reporting(seen.append):
        yield
    assert not seen


def test_a_word_files_pictures_are_read_in_their_place():
    file = docx.Document()
    file.add_picture(io.BytesIO(shot(" ")), Pt(300))
    file.add_heading("Printing")
    file.add_paragraph("Fill it in so:")
    file.add_picture(io.BytesIO(shot()), Pt(300))._inline.docPr.set("descr", "The dialog")
    grid = file.add_table(2, 2)
    for cell, words in zip(grid._cells, ["Step", "Screen", "Last", ""], strict=True):
        cell.text = words
    grid.cell(1, 1).paragraphs[0].add_run().add_picture(io.BytesIO(shot("Queue", "Colour")), Pt(200))
    found = document(saved(file), "a.docx")
    table = "| Step | Screen |\n| --- | --- |\n| Last | Queue Colour |"
    assert (found.title, found.text) == ("Printing", f"# Printing\n\nFill it in so:\n\n{WORDS}\n\n{table}")
    assert (words_of(found), found.warning, found.has_hidden) == (["", WORDS, "Queue Colour"], None, False)
    picture = found.pictures[1]
    assert (picture.alt, picture.digest) == ("The dialog", hashlib.sha256(picture.content).hexdigest())
    assert image(picture.content).tobytes() == image(shot()).tobytes()


def deck(*slides):
    file = pptx.Presentation()
    for number, fill in enumerate(slides, 1):
        shapes = file.slides.add_slide(file.slide_layouts[5]).shapes
        shapes.title.text = f"Slide {number}"
        fill(shapes)
    return document(saved(file), "a.pptx")


def put(shapes, content, width=420):
    return shapes.add_picture(io.BytesIO(content), Pt(100), Pt(200), Pt(width))


def test_a_slides_picture_is_read_between_the_texts_around_it():
    def fill(shapes):
        for words, top in [("Below", 400), ("Above", 150)]:
            shapes.add_textbox(Pt(100), Pt(top), Pt(300), Pt(30)).text = words
        put(shapes, shot())

    found = deck(lambda _: None, fill)
    assert found.text.split(PAGE_BREAK)[1] == f"# Slide 2\n\nAbove\n\n{WORDS}\n\nBelow"
    assert words_of(found) == [WORDS]


@pytest.mark.parametrize("count", [2, 5])
def test_icons_and_repeated_logos_are_skipped(no_ocr, count):
    def fill(shapes):
        put(shapes, shot("ACME"), 150)
        put(shapes, shot("OK", size=(96, 96)))
        put(shapes, shot(shapes.title.text), 30)

    found = deck(*[fill] * count)
    assert (found.pictures, found.warning) == ((), None)


def test_a_large_picture_that_is_repeated_is_read_once():
    assert deck(*[lambda shapes: put(shapes, shot(), 500)] * 3).text.count(WORDS) == 1


@pytest.mark.parametrize("way", ["cropped", "covered"])
def test_what_a_slide_does_not_show_of_a_picture_is_neither_read_nor_kept(way):
    def fill(shapes):
        picture = put(shapes, shot(WORDS, "Salary 9000"))
        if way == "cropped":
            picture.crop_bottom = 0.5
        else:
            shapes.add_shape(MSO_SHAPE.RECTANGLE, Pt(90), Pt(280), Pt(400), Pt(90))

    found = deck(fill)
    assert (words_of(found), found.has_hidden) == ([WORDS], True)
    assert len(image(found.pictures[0].content).crop((0, 85, 380, 160)).getcolors()) == 1


def test_a_word_picture_under_a_rectangle_is_left_out(no_ocr):
    file = docx.Document()
    run = file.add_paragraph("Sign in:").add_run()
    run.add_picture(io.BytesIO(shot()), Pt(300))
    shape = "<wsp><spPr><prstGeom prst='rect'/><solidFill/></spPr></wsp>"
    run._r.append(docx.oxml.parse_xml(f"<drawing xmlns='urn:any'><anchor>{shape}</anchor></drawing>"))
    found = document(saved(file), "a.docx")
    assert (found.pictures, found.has_hidden) == ((), True) and "hiding" in found.warning


@pytest.mark.parametrize("strips", [1, 4])
def test_a_picture_pasted_on_a_typed_page_is_read_in_its_place(strips):
    whole, step = image(shot()), 160 // strips
    parts = [pasted(whole.crop((0, top, 420, top + step)), y=200 + top, width=420) for top in range(0, 160, step)]
    found = document(drawn(text("First"), [text("Then press Save.", y=420), *parts, text(PROSE)]), "a.pdf")
    assert found.text.endswith(f"colour.\n\n{WORDS}\n\nThen press Save.") and words_of(found) == [WORDS]
    [line] = found.scanned_lines
    assert (line.page, line.top, line.bottom) == pytest.approx((2, 200 / HEIGHT, 360 / HEIGHT), abs=0.01)


def test_what_a_pdf_covers_or_already_has_as_text_is_not_read_from_its_picture():
    def cover(canvas):
        canvas.rect(72, HEIGHT - 360, 420, 80, fill=1)

    page = [pasted(image(shot(WORDS, "Salary 9000")), width=420), cover, text(PROSE), text("Label", 380, 240, 20)]
    assert words_of(document(drawn(page), "a.pdf")) == [WORDS]


def test_a_pdfs_logo_and_a_scan_that_has_its_text_are_skipped(no_ocr):
    pages = [[pasted(image(shot("ACME")), y=20, width=100), text(f"{PROSE} {number}", y=300)] for number in range(3)]
    found = document(drawn(*pages, [pasted(image(shot()), 0, 50, 590), text(PROSE)]), "a.pdf")
    assert (found.pictures, found.warning) == ((), None)


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("a.md", "![The dialog](../img/the%20shot.png)"),
        ("a.md", '[![The dialog](<../img/the shot.png> "Title")](https://a.example)'),
        ("a.md", "![The dialog][shot]\n\n[shot]: ../img/the%20shot.png?raw=true"),
        ("a.md", '<img alt="The dialog" src="../img/the shot.png" width="300">'),
        ("a.md", f"![The dialog](data:image/png;base64,{base64.b64encode(shot()).decode()})"),
        ("a.html", '<p><a href="https://a.example"><img alt="The dialog" src="../img/the%20shot.png"></a></p>'),
        ("a.html", f'<p><img alt="The dialog" src="data:image/png;base64,{base64.b64encode(shot()).decode()}"></p>'),
    ],
    ids=range(7),
)
def test_a_pages_picture_is_found_in_its_folder_zip_or_upload(tmp_path, name, markup):
    files = {f"guide/{name}": f"Before\n\n{markup}\n\nAfter".encode(), "img/the shot.png": shot()}
    page, picture = ((io.BytesIO(content), name) for name, content in files.items())
    for items in (
        read_paths([write_tree(tmp_path, files)]),
        read(zipped(files), "docs.zip"),
        read_streams([page, picture]),
        read_streams([page], [picture]),
    ):
        found = page_in(items)
        assert (words_of(found), found.pictures[0].alt, found.warning) == ([WORDS], "The dialog", None)
        assert found.text.startswith("Before\n\n") and found.text.endswith("\n\nAfter") and "[]" not in found.text


def test_no_picture_is_taken_from_outside_or_from_another_host(tmp_path, no_ocr):
    outside = write_tree(tmp_path, {"secret.png": shot()}) / "secret.png"
    sources = ["../secret.png", "%2e%2e/secret.png", "link.png", outside, outside.as_uri(), "http://127.0.0.1:9/a.png"]
    page = "Text\n\n" + "\n".join(f"![]({source})" for source in sources) + "\n\n`![](../code.png)`"
    folder = write_tree(tmp_path / "docs", {"a.md": page})
    (folder / "link.png").symlink_to(outside)
    for items in (read_paths([folder]), read_paths([folder / "a.md"]), read(zipped({"a.md": page}), "a.zip")):
        [found] = items
        assert (found.text, found.pictures) == (page, ())
        assert found.warning.startswith("3 of its pictures could not be read: they are not among the files given")


def test_a_damaged_picture_costs_only_a_warning():
    found = page_in(read(zipped({"a.md": "Text ![](a.png)", "a.png": shot()[:200]}), "a.zip"))
    assert (found.text, found.transient) == ("Text ![](a.png)", False) and "damaged" in found.warning


def test_a_killed_ocr_worker_leaves_the_text_and_asks_for_another_try(monkeypatch):
    call = isolation.call

    def killing(function, *arguments, **options):
        is_ocr = function is engine.recognise
        return call(signal.raise_signal, signal.SIGKILL) if is_ocr else call(function, *arguments, **options)

    monkeypatch.setattr(isolation, "call", killing)
    found, picture = read(zipped({"a.md": "Text ![](a.png)", "a.png": shot()}), "a.zip")
    assert (found.text, found.transient, picture.transient) == ("Text ![](a.png)", True, True)
    assert "memory" in found.warning and "memory" in picture.reason


@given(st.lists(st.sampled_from(["a", "| b ", "# ", "- ", "\n", "\n\n", "\f", 0, 1, 2])))
def test_each_picture_stands_once_at_its_words_and_nothing_else_is_lost(parts):
    said = ["one\n\ntwo", "", "three"]
    marks = Marks({Slot(str(number)): number for number in range(3)})
    marked = "".join(part if isinstance(part, str) else marks.mark(Slot(str(part))) for part in parts)
    whole, pictures = filled(marked, [Picture(str(at), "", 0, 0) for at in range(len(said))], said)
    assert [int(one.digest) for one in pictures] == list(dict.fromkeys(p for p in parts if isinstance(p, int)))
    assert all(whole[one.start : one.end].split() == said[int(one.digest)].split() for one in pictures)
    assert whole.isascii() and all(whole.count(kept) == marked.count(kept) for kept in "ab\f")
