import csv
import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import document, refusal, saved

ROWS = [["sku", "名称", "price", "notes"], ["007", "电热水壶", "1,5", 'a "b"; c'], ["A-2", "烤箱", "20", "one\ntwo"]]
TABLE = (
    "| sku | 名称 | price | notes |\n| --- | --- | --- | --- |\n"
    '| 007 | 电热水壶 | 1,5 | a "b"; c |\n| A-2 | 烤箱 | 20 | one two |'
)
LAYOUTS = {
    "plain": (ROWS, ""),
    "blank rows": ([[], ROWS[0], [], ROWS[1], [""] * 4, ROWS[2], []], ""),
    "empty columns": ([["", *row, "", ""] for row in ROWS], ""),
    "padded cells": ([[f" {cell} " for cell in row] for row in ROWS], ""),
    "title": ([["Price list"], [], *ROWS], "Price list\n\n"),
    "padded titles": (
        [["Prices, 2026", "", "", ""], ["Exported", "today", "", ""], *ROWS],
        "Prices, 2026\n\nExported today\n\n",
    ),
}


def as_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def workbook(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    return book


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("separator", ",;\t|")
def test_a_table_is_the_same_however_it_is_saved(layout, separator):
    rows, above = LAYOUTS[layout]
    for encoding, ending in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("gbk", "\r\n")]:
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            content = as_csv(rows, delimiter=separator, lineterminator=ending, quoting=quoting).encode(encoding)
            assert document(content, "a.csv").text == above + TABLE


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sheet_reads_as_its_csv_does(layout):
    rows, above = LAYOUTS[layout]
    assert document(saved(workbook(rows)), "misnamed.bin").text == above + TABLE


@given(
    st.lists(
        st.lists(st.text('ab 中,;"\t', min_size=1).map(lambda text: f"x{text}x"), min_size=3, max_size=3), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_every_cell_comes_out_under_its_header(rows, separator):
    text = document(as_csv([["a", "b", "c"], *rows], delimiter=separator), "a.csv").text
    cells = [line[2:-2].split(" | ") for line in text.split("\n")]
    assert cells == [["a", "b", "c"], ["---"] * 3, *([" ".join(cell.split()) for cell in row] for row in rows)]


@pytest.mark.parametrize(
    ("content", "name", "first", "last"),
    [
        ('sep=;\nsku;n\n="007";1', "a.csv", "| sku | n |", "| 007 | 1 |"),
        ("name;price\nA;1,5\nB;2,5", "a.csv", "| name | price |", "| B | 2,5 |"),
        ("name\tprice\nA\t1\nB\t2", "export.txt", "| name | price |", "| B | 2 |"),
        ('name\tsize\n"big\t1\nB\t2', "a.tsv", "| name | size |", "| B | 2 |"),
        ('name,size\nA,5" disk\nB,2', "a.csv", "| name | size |", "| B | 2 |"),
        (",Q1\nNorth,1\nSouth,2", "a.csv", "|  | Q1 |", "| South | 2 |"),
        ("Owner,Ada\nname,size,price\nA,1,2\nB,3,4", "a.csv", "Owner Ada", "| B | 3 | 4 |"),
        ("```csv\rname,size\rA,1\r```\r", "a.csv", "| name | size |", "| A | 1 |"),
        ("name\nA\nB", "a.csv", "| name |", "| B |"),
        ("a,b\n1,2\n3,4,extra", "a.csv", "| a | b |  |", "| 3 | 4 | extra |"),
        ("Prices\nname,price\nA,1", "a.csv", "Prices", "| A | 1 |"),
    ],
)
def test_untidy_tables(content, name, first, last):
    lines = document(content, name).text.split("\n")
    assert (lines[0], lines[-1]) == (first, last)


def test_an_unclosed_quotation_fails_at_its_line():
    assert "line 3" in refusal('a,b\n1,2\n3,"cut sho', "a.csv")


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (1299.0, "General", "1299"),
        (0.1 + 0.2, "General", "0.3"),
        (6901234567892, "General", "6901234567892"),
        (1e-7, "0.00E+00", "0.0000001"),
        (0.155, "0.0%", "15.5%"),
        (0.07, "0%", "7%"),
        (123, "00000", "00123"),
        (1299.5, '"¥"#,##0.00', "¥1299.5"),
        (-3, "#,##0.00\\ [$€-407];[Red]-#,##0.00", "-3 €"),
        (1500, '0" W"', "1500 W"),
        (25000, '0!.0,"万"', "25000"),
        (True, "General", "TRUE"),
        (date(2026, 3, 1), 'yyyy"年"m"月"d"日"', "2026-03-01"),
        (datetime(2026, 3, 1, 8, 30), "m/d/yy h:mm", "2026-03-01 08:30"),
        (time(8, 30), "h:mm", "08:30"),
        (timedelta(hours=26, minutes=5), "[h]:mm:ss", "26:05:00"),
    ],
)
def test_a_cell_reads_as_it_is_meant(value, number_format, shown):
    book = openpyxl.Workbook()
    book.active["C4"], book.active["C5"] = "value", value
    book.active["C5"].number_format = number_format
    assert document(saved(book), "a.xlsx").text == f"| value |\n| --- |\n| {shown} |"


def test_merged_cells_keep_each_row_and_column_meaningful():
    rows = [["Fees"], ["Region", "Fee", None], [None, "Min", "Max"], ["EU", 1, 2], [None, 3, 4], ["Notes follow"]]
    assert document(saved(workbook(rows, "A1:C1", "A2:A3", "B2:C2", "A4:A5", "A6:C6")), "a.xlsx").text == (
        "Fees\n\n| Region | Fee Min | Fee Max |\n| --- | --- | --- |\n"
        "| EU | 1 | 2 |\n| EU | 3 | 4 |\n| Notes follow |  |  |"
    )


def test_visible_sheets_stand_under_their_names():
    book = workbook(ROWS)
    book.active.title = "价格"
    book.create_sheet("Blank")
    book.create_sheet("Costs").append(["internal"])
    book["Costs"].sheet_state = "hidden"
    assert document(saved(book), "a.xlsx").text == f"## 价格\n\n{TABLE}"


def test_a_stray_cell_far_away_is_refused_before_it_takes_the_memory():
    book = workbook(ROWS)
    book.active["XFD1048576"] = "stray"
    assert "XFD1048576" in refusal(saved(book), "a.xlsx")
