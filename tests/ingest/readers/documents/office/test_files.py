import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import document, pdf, read, refusal, saved, zipped
from youju.sources import PAGE_BREAK, Document

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def word_file():
    word = docx.Document()
    word.add_heading("X200 说明书", 0)
    word.styles.add_style("Chapter", WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Heading 2"]
    word.add_paragraph("保修", "Chapter")
    word.add_paragraph("Two years", "List Bullet")
    table = word.add_table(3, 2)
    for cell, text in {(0, 0): "Region", (0, 1): "Fee", (1, 0): "EU", (1, 1): "1", (2, 1): "2"}.items():
        table.cell(*cell).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    word.add_paragraph("After the table")
    return word


def slide_file():
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text, first.placeholders[1].text = "Roadmap", "Ship in May\n六月复盘"
    first.notes_slide.notes_text_frame.text = "Mention the budget"
    deck.slides.add_slide(deck.slide_layouts[6])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Deep in a group"
    table = shapes.add_table(3, 2, 0, 0, 9, 9).table
    for cell, text in {(0, 0): "Team", (0, 1): "Task", (1, 0): "Web", (1, 1): "Page", (2, 1): "Widget"}.items():
        table.cell(*cell).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    return deck


def test_a_word_file_keeps_its_headings_lists_and_tables_in_order():
    manual = document(saved(word_file()), "misnamed.zip")
    assert manual.title == "X200 说明书"
    assert manual.text.split("\n\n") == [
        "# X200 说明书",
        "## 保修",
        "- Two years",
        "| Region | Fee |\n| --- | --- |\n| EU | 1 |\n| EU | 2 |",
        "After the table",
    ]


def test_text_boxes_content_controls_and_insertions_are_read_once():
    box = "<w:pict><w:txbxContent><w:p><w:r><w:t>In a box</w:t></w:r></w:p></w:txbxContent></w:pict>"
    control = f"""<w:sdt {NAMESPACES}><w:sdtContent><w:p>
      <w:r><w:t xml:space="preserve">Lasts </w:t></w:r>
      <w:del><w:r><w:delText>one</w:delText></w:r></w:del><w:ins><w:r><w:t>two</w:t></w:r></w:ins>
      <w:r><w:instrText>PAGEREF x</w:instrText></w:r><w:hyperlink><w:r><w:tab/><w:t>years</w:t></w:r></w:hyperlink>
      <w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>
    </w:p></w:sdtContent></w:sdt>"""
    word = docx.Document()
    word.element.body.insert(0, parse_xml(control))
    assert document(saved(word), "a.docx").text == "Lasts two\tyears\n\nIn a box"


def test_each_slide_is_a_page_with_its_notes_groups_and_tables():
    deck = document(saved(slide_file()), "deck")
    assert (deck.title, deck.paged) == ("Roadmap", True)
    assert deck.text.split(PAGE_BREAK) == [
        "# Roadmap\n\nShip in May\n六月复盘\n\nMention the budget",
        "",
        "Deep in a group\n\n| Team | Task |\n| --- | --- |\n| Web | Page |\n| Web | Widget |",
    ]


def test_slides_come_in_the_order_they_are_shown():
    deck = slide_file()
    order = deck.slides.element
    order.append(order[0])
    assert document(saved(deck), "a.pptx").text.split(PAGE_BREAK)[2].startswith("# Roadmap")


@pytest.mark.parametrize(
    ("name", "make"), [("a.docx", docx.Document), ("a.pptx", pptx.Presentation), ("a.xlsx", openpyxl.Workbook)]
)
def test_empty_truncated_and_damaged_office_files_fail(name, make):
    content = saved(make())
    assert "empty" in refusal(content, name)
    assert "truncated" in refusal(content[: len(content) // 2], name)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        cut = {part: archive.read(part)[: None if part == "_rels/.rels" else -20] for part in archive.namelist()}
    assert "damaged" in refusal(zipped(cut), name)


@pytest.fixture(scope="module")
def samples():
    book = openpyxl.Workbook()
    book.active.append(["a", 1])
    return [saved(word_file()), saved(slide_file()), saved(book), pdf(["Text"]), zipped({"a.txt": "Text"})]


@settings(max_examples=40)
@given(data=st.data())
def test_damage_anywhere_is_reported_and_never_raised(samples, data):
    content = bytearray(samples[data.draw(st.integers(0, len(samples) - 1))])
    at = data.draw(st.integers(0, len(content) - 1))
    content[at : at + data.draw(st.integers(0, 40))] = data.draw(st.binary(max_size=40))
    items = read(bytes(content), "file")
    assert items
    assert all(item.text if isinstance(item, Document) else item.reason.endswith(".") for item in items)
