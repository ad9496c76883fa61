import random
from datetime import date

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.files import document, saved
from youju.sources import PAGE_BREAK


def deck_of(*boxes, layout=6):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    for text, *place in boxes:
        slide.shapes.add_textbox(*(100_000 * number for number in place)).text = text
    return deck, slide


def blocks(deck):
    return document(saved(deck), "a.pptx").text.split("\n\n")


@pytest.mark.parametrize(
    "places",
    [
        lambda step: [(0, 10 + 20 * step, 80, 5), (0, 15 + 20 * step, 80, 10)],
        lambda step: [(30 * step, 10, 28, 5), (30 * step, 20, 28, 30)],
        lambda step: [(0, 10 + 12 * step, 15, 10), (30, 11 + 12 * step, 50, 10)],
        lambda step: [(30 * step + 8, 10, 10, 5), (30 * step, 14, 31, 30)],
    ],
    ids=["stacked", "columns", "rows", "overlapping columns"],
)
def test_each_text_follows_its_own_heading(places):
    boxes = [("Across the top", 0, 0, 90, 5)]
    for step in range(3):
        boxes += [
            (text, *place)
            for text, place in zip([f"Step {step}", f"What happens in step {step}"], places(step), strict=True)
        ]
    boxes.append(("Across the foot", 0, 70, 90, 5))
    deck, _ = deck_of(*random.Random(0).sample(boxes, len(boxes)))
    assert blocks(deck) == [text for text, *_ in boxes]


def test_a_placeholder_stands_where_its_layout_puts_it():
    deck, slide = deck_of(("Below", 5, 64, 80, 3), ("Above", 5, 10, 80, 3), layout=1)
    slide.placeholders[1].text = "Body"
    assert blocks(deck) == ["Above", "Body", "Below"]


def test_hidden_slides_and_shapes_are_left_out_and_pages_keep_their_numbers():
    deck, first = deck_of(("Draft", 0, 0, 9, 9))
    first.element.set("show", "0")
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_textbox(0, 0, 9, 9).text, shapes.add_textbox(0, 0, 9, 9).text = "Final", "Old"
    shapes[1].element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    assert document(saved(deck), "a.pptx").text.split(PAGE_BREAK) == ["", "Final"]


def test_raised_struck_and_linked_text_is_marked():
    deck, slide = deck_of(("10", 0, 0, 9, 9))
    line = slide.shapes[0].text_frame.paragraphs[0]
    for text, look in [
        ("4", {"baseline": "30000"}),
        (" at ", {}),
        ("9", {"strike": "sngStrike"}),
        ("7 ", {}),
        ("here", {}),
    ]:
        run = line.add_run()
        run.text = text
        run.font._element.attrib.update(look)
    run.hyperlink.address = "https://a.example/"
    assert blocks(deck) == ["10⁴ at ~~9~~7 [here](https://a.example/)"]


@pytest.mark.parametrize(("category", "shown"), [("华东", "华东"), (date(2026, 3, 1), "2026-03-01")])
def test_a_chart_is_a_table_of_its_figures(category, shown):
    deck, slide = deck_of()
    data = CategoryChartData(number_format="0%")
    data.categories = [category]
    data.add_series("Plan", [0.4])
    data.add_series("Actual", [0.35])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data).chart.chart_title.text_frame.text = "Share"
    assert blocks(deck) == ["Share", f"|  | Plan | Actual |\n| --- | --- | --- |\n| {shown} | 40% | 35% |"]
