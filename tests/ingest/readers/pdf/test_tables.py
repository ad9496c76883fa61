import io
import random
from collections import Counter

import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.support.files import document
from tests.support.files.pdf_files import GRID, drawn, font_for, table, text
from youju.sources import PAGE_BREAK
from youju_ingest.readers.pdf import markdown
from youju_ingest.readers.pdf.layout import lay_out
from youju_ingest.readers.pdf.layout.shapes import Box, Rule, Sheet, Word

STYLES = {
    "grid": GRID,
    "lines between rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "line under the header": [("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")],
    "no lines": [],
}
ENGLISH = [
    ["Permit", "Who may apply", "How it is issued", "Fee"],
    ["Resident", "Anyone who has lived in the district for a year", "By post within ten working days", "£35"],
    ["Trader", "Firms with a van that is registered here", "At the Town Hall counter on Mondays", "£120"],
    ["Visitor", "Guests", "Online, and valid from the next morning", "£4"],
]
CHINESE = [
    ["证件", "申请条件", "办理方式", "费用"],
    ["居民证", "在本区连续居住满一年的居民均可申请", "十个工作日内邮寄到登记的住址", "35元"],
    ["商户证", "名下有在本区登记的货车的企业和个体户", "每周一到政务大厅的三号窗口办理", "120元"],
    ["访客证", "来访人员", "网上办理，从第二天早上开始生效", "4元"],
]


def rows_in(page):
    lines = [line for line in page.split("\n") if line.startswith("|") and "---" not in line]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def rows_of(*page):
    return rows_in(document(drawn(list(page)), "a.pdf").text)


def flowed(rows, style, **options):
    """A table whose cells wrap, between two sentences, over as many pages as it takes."""
    font = font_for(str(rows))
    cell = ParagraphStyle("", fontName=font, wordWrap=None if font == "Helvetica" else "CJK")
    grid = Table([[Paragraph(one, cell) for one in row] for row in rows], [70, 125, 125, 60], style=style, **options)
    around = [Paragraph(words, ParagraphStyle("", spaceBefore=12, spaceAfter=12)) for words in ("Before.", "After.")]
    SimpleDocTemplate(content := io.BytesIO()).build([around[0], grid, around[1]])
    return document(content.getvalue(), "a.pdf").text


@pytest.mark.parametrize("rows", [ENGLISH, CHINESE], ids=["en", "zh"])
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_row_with_wrapped_cells_is_one_line(rows, style, alignment):
    found = flowed(rows, [*STYLES[style], ("VALIGN", (0, 0), (-1, -1), alignment)])
    assert rows_in(found) == rows
    assert found.startswith("Before.\n\n|") and found.endswith("|\n\nAfter.")


@pytest.mark.parametrize("style", ["grid", "no lines"])
@pytest.mark.parametrize("repeats_header", [0, 1])
def test_a_table_over_several_pages_has_its_header_on_each(style, repeats_header):
    header, *kinds = ENGLISH
    body = [[f"Zone {number}", *kinds[number % 3][1:]] for number in range(55)]
    found = flowed([header, *body], [*STYLES[style], ("VALIGN", (0, 0), (-1, -1), "TOP")], repeatRows=repeats_header)
    pages = [rows_in(page) for page in found.split(PAGE_BREAK)]
    assert [page[0] for page in pages] == [header] * 3
    assert [row for page in pages for row in page[1:]] == body


def test_a_row_cut_by_the_pages_end_is_made_whole():
    first = table([["Part", "Care"], ["Pump", "Drain it before"]], y=700)
    second = table([["", "the first frost"], ["Hose", "Keep it coiled"]], y=72)
    assert [rows_in(page) for page in document(drawn(first, second), "a.pdf").text.split(PAGE_BREAK)] == [
        [["Part", "Care"], ["Pump", "Drain it before the first frost"]],
        [["Part", "Care"], ["Hose", "Keep it coiled"]],
    ]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("12,345,678.\n90", "12,345,678.90"), ("-1,234,5\n67", "-1,234,567"), ("1,200\n300", "1,200 300")],
)
def test_an_amount_broken_by_its_cell_is_whole_and_two_amounts_stay_two(cell, expected):
    assert rows_of(table([["Item", "Amount"], ["Sales", cell]]))[1] == ["Sales", expected]


def test_merged_cells_stand_in_each_row_and_over_each_column():
    rows = [["Line", "Fare", ""], ["", "Adult", "Child"], ["North", "4", "2"], ["", "6", "3"], ["South", "Free", ""]]
    spans = [((0, 0), (0, 1)), ((1, 0), (2, 0)), ((0, 2), (0, 3)), ((1, 4), (2, 4))]
    assert rows_of(table(rows, GRID + [("SPAN", *span) for span in spans])) == [
        ["Line", "Fare Adult", "Fare Child"],
        ["North", "4", "2"],
        ["North", "6", "3"],
        ["South", "Free", "Free"],
    ]


FIGURES = [
    ["Port", "2024", "2025"],
    ["Leith", "1 200", "-35"],
    ["Oban", "", "410"],
    ["Wick", "87", ""],
    ["Ayr", "5", "6"],
]


@pytest.mark.parametrize(
    "style",
    [
        [],
        [("ALIGN", (1, 0), (-1, -1), "RIGHT")],
        [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEAFTER", (0, 0), (0, -1), 1, "black")],
        [("GRID", (0, 0), (-1, 0), 1, "black"), ("LINEAFTER", (0, 0), (-1, -1), 1, "black")],
    ],
    ids=["left", "right", "one column ruled", "rows not ruled"],
)
def test_empty_cells_keep_figures_in_their_columns(style):
    assert rows_of(table(FIGURES, style)) == FIGURES


def test_two_tables_without_lines_one_above_the_other_stay_two():
    upper = [["Pier", "Opens", "Closes"], ["North", "06:00", "22:00"], ["South", "07:00", "21:00"]]
    lower = [["Question that passengers often ask", "Answer"], ["May I bring a bicycle on board?", "Yes"]]
    lower += [["Is there a cafe on the winter boat?", "No"]]
    assert rows_of(table(upper, []), table(lower, [], y=212)) == upper + lower


def test_a_table_stays_in_its_column_of_text():
    prose = "the tide turns twice a day and boats\nmust leave the inner basin before it\n" * 4
    found = document(drawn([text(prose), text(prose.replace("tide", "wind"), x=320), table(FIGURES, y=260)]), "a.pdf")
    assert rows_in(found.text) == FIGURES
    assert found.text.rindex("tide") < found.text.index("Leith") < found.text.index("wind")


@pytest.mark.parametrize("seed", range(60))
def test_layout_loses_no_word_wherever_words_and_lines_stand(seed):
    chance = random.Random(seed)
    xs, ys = chance.sample(range(50, 550, 25), 6), chance.sample(range(150, 650, 13), 14)
    places = chance.sample([(x, y) for x in xs for y in ys], chance.randint(1, 80))
    names = [chance.choice(["w{}x", "{}", "W{}."]).format(1000 + at) for at in range(len(places))]
    words = [
        Word(name, x, x + chance.choice([15, 22, 120]), y, chance.choice([10, 10, 10, 14]))
        for name, (x, y) in zip(names, places, strict=True)
    ]
    across = [Rule(y + 3, *sorted(chance.sample(xs, 2))) for y in ys if chance.random() < seed / 60]
    down = [Rule(x - 2, *sorted(chance.sample(ys, 2))) for x in xs if chance.random() < seed / 60]
    (page,) = markdown.render(list(lay_out([Sheet(1, Box(0, 0, 600, 800), words, across, down)]).values()))
    plain = page.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2))
    assert not Counter(name for name in names if name not in plain)


def test_a_first_row_without_its_label_is_no_part_of_the_header():
    rows = [["", "Sales", "", ""], ["Region", "Net", "Tax", "Rate"], ["", "1,200.50", "120", "15%"]]
    rows += [["North", "300.25", "30", "10%"], ["South", "77.70", "8", "5%"], ["East", "12.10", "2", "7%"]]
    found = rows_in(document(drawn(table(rows, style=[])), "a.pdf").text)
    assert found[1:] == rows[2:]
