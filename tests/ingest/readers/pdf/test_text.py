import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph

from tests.support.files import document, pdf, read, refusal
from tests.support.files.pdf_files import HEIGHT, drawn, font_for, text
from youju.sources import PAGE_BREAK, Document, Unread


def markdown(*pages, **options):
    return document(drawn(*pages, **options), "a.pdf").text


def paragraph(markup, x=72, y=120, width=450, **style):
    def draw(canvas):
        wrap = "CJK" if font_for(markup) != "Helvetica" else None
        flow = Paragraph(markup, ParagraphStyle("", fontName=font_for(markup), leading=14, wordWrap=wrap, **style))
        flow.drawOn(canvas, x, HEIGHT - y - flow.wrapOn(canvas, width, HEIGHT)[1])

    return draw


ENGLISH = (
    "The ferry leaves the north pier every forty minutes, and passengers with bicycles are asked to board last so "
    "that the crew can stow them near the ramp, where they are easily reached at the other side of the estuary.",
    "In winter the last crossing is at six in the evening, unless the wind is above force seven, in which case the "
    "harbour master may cancel it and a bus will take passengers around by the old bridge at no further charge.",
)
CHINESE = (
    "渡轮每四十分钟从北码头开出一班，携带自行车的乘客请最后上船，以便船员把车辆停放在靠近跳板的位置，到达对岸以后可以最先取走。",
    "冬季的末班船在傍晚六点开出，如遇七级以上大风，港务部门可以决定停航，届时将有免费的接驳巴士经老桥把乘客送到对岸的码头。",
)
both = pytest.mark.parametrize("prose", [ENGLISH, CHINESE], ids=["en", "zh"])


@both
def test_headings_paragraphs_and_lists(prose):
    page = [text("Ferry guide", y=100, size=20), text("Timetable", y=140, size=14), paragraph(prose[0], y=150)]
    page += [paragraph(prose[1], y=210), text("•\n•", y=290), text("Cash\nCard", x=90, y=290)]
    assert markdown(page) == f"# Ferry guide\n\n## Timetable\n\n{prose[0]}\n\n{prose[1]}\n\n- Cash\n- Card"


@both
@pytest.mark.parametrize("alignment", [0, 4], ids=["ragged", "justified"])
def test_columns_are_read_one_after_the_other_whatever_the_order_of_drawing(prose, alignment):
    left, right = (paragraph(one, x=x, width=200, alignment=alignment) for one, x in zip(prose, (72, 290), strict=True))
    closing = "Timetables may change without notice, so please look at the board by the ticket office."
    found = markdown([text(closing, y=260, size=10), right, left, text("Ferry guide", y=100, size=20)])
    assert found.replace("\n", "") == f"# Ferry guide{prose[0]}{prose[1]}{closing}"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("From 10<super>6</super> to 10<super>-3</super> per m<super>2</super>.", "From 10⁶ to 10⁻³ per m²."),
        ("浓度为10<super>5</super>个", "浓度为10⁵个"),
        ("<super>14</super>C in CO<sub>2</sub> on the 2<super>nd</super> day", "¹⁴C in CO₂ on the 2nd day"),
        ("Now <strike>120</strike>95 euros, <u>today</u> only", "Now ~~120~~95 euros, today only"),
        ("现价<strike>120</strike>95元", "现价~~120~~95元"),
        ('See <a href="https://example.com/a">the rules</a> first', "See [the rules](https://example.com/a) first"),
        ('A gap of 25 <font name="Symbol">μ</font>m at -5 °C', "A gap of 25 µm at -5 °C"),
        ("# 5 is no heading", "\\# 5 is no heading"),
    ],
)
def test_figures_and_links_stay_what_they_show(markup, expected):
    assert markdown(paragraph(markup)).replace("μ", "µ") == expected


def test_a_wrapped_link_is_one_link():
    link = f'<a href="https://example.com/a">{ENGLISH[0]}</a>'
    assert markdown(paragraph(link)) == f"[{ENGLISH[0]}](https://example.com/a)"


@pytest.mark.parametrize(
    ("end", "start", "elsewhere", "expected"),
    [
        ("re-", "cover", "", "re-cover"),
        ("XK-", "40", "", "XK-40"),
        ("inter-", "national", "An international fair.", "international"),
        ("co-", "op", "A coop and a co-op.", "co-op"),
        ("regula-", "tions", "", "regulations"),
        ("pre-", "and post-war", "", "pre- and post-war"),
    ],
)
def test_a_hyphen_at_a_lines_end(end, start, elsewhere, expected):
    lines = f"This line is long enough to be broken only by the width of the page, at {end}\n{start} and so on."
    assert f" {expected} and" in markdown([text(lines), text(elsewhere, y=300)])


@pytest.mark.parametrize("line", ["Fill all 1100 litres off the hill", "充电不得超过1100分钟，谢谢"])
@pytest.mark.parametrize("offset", [0, 0.3, 1.2])
def test_text_drawn_several_times_is_read_once(line, offset):
    assert markdown([text(line, x=72 + at * offset / 2, y=120 + at * offset / 2) for at in range(3)]) == line


@both
@pytest.mark.parametrize("angle", [0, 40])
def test_a_watermark_is_left_out(prose, angle):
    def watermark(canvas):
        canvas.saveState()
        canvas.setFillGray(0.85)
        canvas.translate(100, HEIGHT - 160)
        canvas.rotate(angle)
        text("DRAFT COPY", x=0, y=HEIGHT, size=50)(canvas)
        canvas.restoreState()

    assert markdown([watermark, paragraph(prose[0])]) == prose[0]


@both
@pytest.mark.parametrize("footer", ["Page {} of 3", "- {} -", "第 {} 页 共 3 页"])
def test_running_headers_and_page_numbers_are_left_out(prose, footer):
    pages = [
        [text("Harbour rules 2026", y=40, size=9), paragraph(body, y=70), text(footer.format(at), x=280, y=810, size=9)]
        for at, body in enumerate([*prose, "End."], 1)
    ]
    assert markdown(*pages).split(PAGE_BREAK) == [*prose, "End."]


def test_what_repeats_below_a_line_of_text_is_no_running_header():
    pages = [[text(title, y=50), text("2024", y=75), paragraph(ENGLISH[0])] for title in ("Arrivals", "Departures")]
    assert markdown(*pages).count("2024") == 2


def test_lines_that_only_resemble_each_other_are_no_running_header():
    tops = ["Balance: 310", "Balance: 475", "Balance: 128"]
    found = markdown(*([text(top, y=50), paragraph(ENGLISH[0])] for top in tops))
    assert all(top in found for top in tops)


@both
@pytest.mark.parametrize(("x", "every"), [(40, 1), (400, 1), (40, 2)])
def test_line_numbers_in_the_margin_are_left_out(prose, x, every):
    body = "".join(prose) if prose is CHINESE else " ".join(prose)
    numbers = [text(str(line), x=x, y=116 + 14 * line, size=8) for line in range(every, 7, every)]
    assert markdown([paragraph(body, width=230), *numbers]).replace("\n", "") == body


def test_the_numbers_of_a_list_stay():
    steps = ["Open the valve at the back of the machine slowly", "Wait for the light", "Press the green button twice"]
    found = markdown([text("1.\n2.\n3."), text("\n".join(steps), x=95)])
    assert found.split("\n") == [f"{number}. {step}" for number, step in enumerate(steps, 1)]


def test_a_filled_form_gives_each_value_with_its_label():
    def fields(canvas):
        form = canvas.acroForm
        form.textfield(name="a", value="Ada Quill", x=200, y=HEIGHT - 126, width=200, height=20)
        form.choice(name="b", value="n", options=[("South", "s"), ("North", "n")], x=200, y=HEIGHT - 159, height=20)
        form.checkbox(name="c", checked=True, x=200, y=HEIGHT - 189, size=14)
        form.checkbox(name="d", checked=False, x=200, y=HEIGHT - 222, size=14)

    found = markdown([text("Name:\nPier:\nBicycle:\nDog:", leading=3), fields])
    assert found.split("\n\n") == ["Name: Ada Quill", "Pier: North", "Bicycle: ☑", "Dog: ☐"]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_page_reads_like_an_upright_one(angle):
    def turn(canvas):
        canvas.translate(300, HEIGHT / 2)
        canvas.rotate(angle)
        canvas.translate(-300, -HEIGHT / 2)

    assert markdown([turn, paragraph(ENGLISH[0], y=350)]) == ENGLISH[0]


def test_radicals_ligatures_and_letter_spacing_become_plain_text():
    lines = [["注 意 事 项"], ["本产品⾃购买之⽇起延⻓保修"], ["The ﬁlter"], ["\xad5 ℃"]]
    assert document(pdf(*lines), "a.pdf").text.split(PAGE_BREAK) == [
        "注意事项",
        "本产品自购买之日起延长保修",
        "The filter",
        "-5 ℃",
    ]


def test_every_page_keeps_its_number_however_many_there_are():
    pages = [text(f"Clause {number * 7}", y=400) if number % 10 else [] for number in range(1, 1102)]
    manual = document(drawn(*pages), "misnamed.txt")
    assert manual.paged
    assert manual.text.split(PAGE_BREAK) == [f"Clause {at * 7}" if at % 10 else "" for at in range(1, 1102)]


def test_a_stored_title_counts_only_if_the_first_page_shows_it():
    def titled(title):
        return document(drawn([text("User manual"), lambda canvas: canvas.setTitle(title)]), "x200.pdf")

    assert (titled("Template1").title, titled("User manual").title) == ("x200", "User manual")


def test_a_pdf_is_dated_by_its_creation():
    content = re.sub(rb"(?<=/CreationDate \(D:)\d{8}", b"20240305", drawn(text("Minutes")))
    assert document(content, "a.pdf").created_at.date() == date(2024, 3, 5)


def test_a_damaged_page_is_named():
    manual = document(
        pdf(["One"], ["Two"], ["Three"]).replace(b"8 0 R 10", b"1 1 R 10").replace(b"1 1 R", b"0 0 R"), "a.pdf"
    )
    assert (manual.text.split(PAGE_BREAK), manual.unreadable_pages) == (["One", "", "Three"], (2,))
    assert manual.warning.startswith("Page 2 was not read: the file is damaged")


ENCRYPTION = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf([]), "no text"),
        (pdf(["Secret"], trailer=ENCRYPTION), "encrypted"),
        (pdf(["One"], ["Two"])[:-150], "truncated"),
        (b"%PDF-1.4\nnonsense\n%%EOF", "damaged"),
    ],
    ids=["blank", "encrypted", "truncated", "damaged"],
)
def test_an_unreadable_pdf_names_its_cause(content, cause):
    assert cause in refusal(content, "a.pdf")


def test_a_pdf_with_altered_bytes_gives_a_document_or_a_reason():
    whole, chance = drawn([text("Title", size=20), paragraph(ENGLISH[0], y=200)], pageCompression=0), random.Random(1)
    for _ in range(40):
        content = bytearray(whole)
        for at in chance.sample(range(10, len(whole)), 5):
            content[at] = chance.choice(b"0123456789 -.")
        (item,) = read(bytes(content), "a.pdf")
        assert isinstance(item, Document) or (isinstance(item, Unread) and "PDF" in item.reason)


def test_pdfs_can_be_read_from_many_threads():
    texts = [f"Manual number {number}" for number in range(30)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda one: document(pdf([one]), "a.pdf").text, texts)) == texts
