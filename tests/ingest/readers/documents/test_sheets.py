import csv
import io

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table

from tests.support.files import document, saved
from tests.support.files.workbooks import stock


def book_of(layout, *merged):
    """Cells are separated by commas and rows by slashes. A star makes a cell bold."""
    book = openpyxl.Workbook()
    for row, line in enumerate(layout.split("/"), 1):
        for column, text in enumerate(line.split(","), 1):
            book.active.cell(row, column, text.strip("*") or None).font = Font(bold="*" in text)
    for cells in merged:
        book.active.merge_cells(cells)
    return book


def brief(content, name):
    """Blocks are separated by ` + `, and the rule under a header is left out."""
    blocks = (block.split("\n") for block in document(content, name).text.split("\n\n"))
    return " + ".join(
        "/".join(line.strip("| ").replace(" | ", ",") for line in block if "---" not in line) for block in blocks
    )


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("Zone,Fee/City,4/Isle,9//Team,Opens/Desk,09:00", "Zone,Fee/City,4/Isle,9 + Team,Opens/Desk,09:00"),
        (
            "Fees/Zone,Fee/City,4//Staff/Name,Role,Room/Li,Cook,B",
            "Fees + Zone,Fee/City,4 + Staff + Name,Role,Room/Li,Cook,B",
        ),
        ("Zone,Fee/City,4//Staff/Name,Role/Li,Cook/Wu,Host", "Zone,Fee/City,4 + Staff + Name,Role/Li,Cook/Wu,Host"),
        ("Tea,Price,,Shop,Closes/Green,8,,Dock,21:00", "Tea,Price/Green,8 + Shop,Closes/Dock,21:00"),
        ("Tea,Price,,Shop,Boss/Green,8,,Dock,Li/Black,9", "Tea,Price/Green,8/Black,9 + Shop,Boss/Dock,Li"),
        ("A,,,B/k,v,,k,v/x,1,,y,2", "A + k,v/x,1 + B + k,v/y,2"),
        ("Zone,Fee/City,4//Prices include tax", "Zone,Fee/City,4 + Prices include tax"),
        ("Zone,Fee/City,4//Isle,9//Hill,7", "Zone,Fee/City,4/Isle,9/Hill,7"),
        ("Name,Role/Li,Cook//Wu,Host/Xu,Cook", "Name,Role/Li,Cook/Wu,Host/Xu,Cook"),
        ("Name,Role,,Pay,Bonus/Li,Cook,,5,1/Wu,Host,,6,2", "Name,Role,Pay,Bonus/Li,Cook,5,1/Wu,Host,6,2"),
        (
            "City,Road,,Air,/,Min,Max,Min,Max/Dali,1,2,3,4/Lhasa,5,6,7,8",
            "City,Road Min,Road Max,Air Min,Air Max/Dali,1,2,3,4/Lhasa,5,6,7,8",
        ),
        ("Model,B 410/Power,55 W/Noise,31 dB/Colour,red", "- Model: B 410/- Power: 55 W/- Noise: 31 dB/- Colour: red"),
        ("姓名：,林晓/部门：,财务", "- 姓名: 林晓/- 部门: 财务"),
        ("Item,Q1/Tea,5/Milk,7/Rice,9", "Item,Q1/Tea,5/Milk,7/Rice,9"),
    ],
)
def test_layouts_that_need_no_format_to_be_told(layout, expected):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(line.split(",") for line in layout.split("/"))
    assert brief(buffer.getvalue(), "a.csv") == brief(saved(book_of(layout)), "a.xlsx") == expected


@pytest.mark.parametrize(
    ("layout", "merged", "expected"),
    [
        ("Name*,Role*/Li,Cook/Room*,Use*/B,Store", [], "Name,Role/Li,Cook + Room,Use/B,Store"),
        ("Name*,Role*/Kitchen*/Li,Cook//Hall*/Wu,Host", [], "Name,Role/Kitchen/Li,Cook/Hall/Wu,Host"),
        ("Item*,Fee*/Tea*,5/Total*,5*", [], "Item,Fee/Tea,5/Total,5"),
        ("Card*/Owner*,Li/Site*,Dock", ["A1:B1"], "Card + - Owner: Li/- Site: Dock"),
        (
            "Owner*,,Li,Site*,Dock/Phone*,,12,Floor*,3",
            ["A1:B1", "A2:B2"],
            "- Owner: Li/- Site: Dock/- Phone: 12/- Floor: 3",
        ),
        ("No*,7/To*,Li//Item*,Qty*,Fee*/Tea,2,5", [], "- No: 7/- To: Li + Item,Qty,Fee/Tea,2,5"),
        (
            "To*,,Air*/Zone*,City*,1kg*,2kg*/W,Dali,3,4",
            ["A1:B1", "C1:D1"],
            "To Zone,To City,Air 1kg,Air 2kg/W,Dali,3,4",
        ),
        (
            "as,of,May/Name*,Role*,Room*,Pay*/Li,Cook,B,5/Wu,Host,C,6",
            [],
            "as of May + Name,Role,Room,Pay/Li,Cook,B,5/Wu,Host,C,6",
        ),
        ("Item*,Weight*/*,kg*/Tea,5/Rice,9", [], "Item,Weight kg/Tea,5/Rice,9"),
    ],
)
def test_layouts_that_bold_cells_show(layout, merged, expected):
    assert brief(saved(book_of(layout, *merged)), "a.xlsx") == expected


def test_a_cell_keeps_its_marks_link_and_note():
    book = book_of("Item,Life,Was,Manual,Guide,Photo/Relay")
    sheet = book.active
    sheet["B2"] = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "5"))
    sheet["C2"], sheet["D2"], sheet["F2"] = 80, "Open", '=DISPIMG("ID_1",1)'
    sheet["C2"].font, sheet["D2"].hyperlink, sheet["F2"].data_type = Font(strike=True), "https://a.example/", "s"
    sheet["E2"] = '=HYPERLINK("https://b.example/","Read")'
    sheet["A2"].comment, sheet["H9"].comment = Comment("Sold\nin pairs", "me"), Comment("Checked in May", "me")
    assert brief(saved(book), "a.xlsx").partition("/")[2] == (
        "Relay (Sold in pairs),10⁵,~~80~~,[Open](https://a.example/),[Read](https://b.example/) + (Checked in May)"
    )


def test_formulas_without_a_result_are_counted():
    assert "without a result were left out: 1." in document(saved(book_of("a,b/1,=A2*2+1")), "a.xlsx").warning


@pytest.mark.parametrize("at", [0, 1, 500])
def test_one_long_row_widens_no_other(at):
    lines = ["order,item", *(f"A{number},crate" for number in range(500))]
    lines.insert(at, ",".join(f"S{number}" for number in range(2000)))
    content = "\n".join(lines)
    text = document(content, "a.csv").text
    assert len(text) < 3 * len(content)
    assert "S1999" in text
    assert "| A499 | crate |" in text


@pytest.mark.parametrize("kind", ["xlsx", "xls", "xlsb", "ods"])
def test_every_format_reads_as_it_is_displayed(kind):
    read = document(stock(kind), f"stock.{kind}")
    # The XLSX has never been calculated.
    assert brief(stock(kind), f"stock.{kind}").replace("1042 ", "") == (
        "## Stock + Item,Code,Rate,Life,Price,Stock/Relay,007,15%,10⁶,~~300~~240,40/Fuse,009,7.5%,~~5~~,¥19.5,2"
        "/Total,,,,,(=SUM) + ## Teams + Name,Team/Li,Red/Wu,Blue/Xu,Red"
    )
    assert read.has_hidden
    assert read.warning.startswith('Hidden cells were left out: row 3 and column C of "Stock"; row 6 of "Teams".')


def test_what_is_hidden_goes_with_its_notes_but_a_merged_cell_that_shows_stays():
    book = book_of("Zone,Pay,Name/EU,1,Li/,2,Wu/,3,Xu/US,4,Yu", "A2:A4")
    sheet = book.active
    sheet["B3"].comment = Comment("Raise in May", "me")
    sheet.row_dimensions[2].hidden, sheet.column_dimensions["B"].hidden = True, True
    assert brief(saved(book), "a.xlsx") == "Zone,Name/EU,Wu/EU,Xu/US,Yu"


def test_filter_buttons_without_a_condition_keep_no_hidden_row():
    book = book_of("Name,Pay/Li,1/Wu,2/Xu,3")
    book.active.auto_filter.ref, book.active.row_dimensions[3].hidden = "A1:B4", True
    assert brief(saved(book), "a.xlsx") == "Name,Pay/Li,1/Xu,3"


def test_a_table_objects_filter_keeps_its_rows_and_its_last_row_is_a_total():
    book = book_of("Name,Pay/Li,1/Wu,2/Sum,1")
    table = Table(displayName="Pay", ref="A1:B4", totalsRowCount=1, autoFilter=AutoFilter("A1:B3"))
    table.autoFilter.add_filter_column(0, ["Li"])
    book.active.add_table(table)
    book.active.row_dimensions[3].hidden = True
    read = document(saved(book), "a.xlsx")
    assert brief(saved(book), "a.xlsx") == "Name,Pay/Li,1/Wu,2/Sum (=SUBTOTAL),1"
    assert not read.has_hidden and not read.warning


def test_only_a_formula_over_visible_rows_of_its_own_column_marks_a_total():
    book = book_of("Day,In,So far/a,1,=SUM(B$2:B2)/b,2,=SUM(B$2:B3)/Week,=SUM(B2:B3)/c,=SUM(Other!B2:B3)")
    assert brief(saved(book), "a.xlsx").count("(=SUM)") == 1
    book.active.row_dimensions.group(2, 3, hidden=True)
    assert "(=SUM)" not in brief(saved(book), "a.xlsx")


def test_a_sum_of_subtotals_is_a_total_even_if_it_was_never_calculated():
    book = book_of("Day,In/a,1/One,=SUM(B2:B2)/b,2/Two,=SUM(B4:B4)/Next,=B2+B4//All,=B3+B5")
    assert brief(saved(book), "a.xlsx") == "Day,In/a,1/One,(=SUM)/b,2/Two,(=SUM)/Next/All,(=SUM)"


def test_several_unnamed_sheets_stay_apart():
    book = book_of("Name,Pay/Li,1")
    book.copy_worksheet(book.active).title = "Sheet2"
    assert brief(saved(book), "a.xlsx") == "## Sheet + Name,Pay/Li,1 + ## Sheet2 + Name,Pay/Li,1"
