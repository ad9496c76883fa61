import csv
import io
import random

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import document, saved
from tests.support.files.workbooks import stock
from youju.tables.reading import tables


def markdown(*rows):
    header, *body = (row.split(",") if isinstance(row, str) else row for row in rows)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *body])


def only(text):
    [(table, values)] = tables(text)
    return table, [list(row) for row in zip(*values, strict=True)]


def column(cells):
    table, rows = only(markdown(["Id", "X"], *([f"A{at}", cell] for at, cell in enumerate(cells))))
    return table.columns[1], [value for _, value in rows]


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1,200", "12,345.5", "7"], [1200, 12345.5, 7], ""),
        (["1.200", "12.345,5", "0,5"], [1200, 12345.5, 0.5], ""),
        (["1 200,50 €", "3\u202f000 €"], [1200.5, 3000], "€"),
        (["1'200.50", "12,34,567"], [1200.5, 1234567], ""),
        (["１２．５", "１，２００"], [12.5, 1200], ""),
        (["0.125", "1.250"], [0.125, 1.25], ""),
        (["($1,200.50)", "-$3", "$-4", "$ (5)", "$6"], [-1200.5, -3, -4, -5, 6], "$"),
        (["−3", "4-", "+5", "1.5E+03", ".5"], [-3, -4, 5, 1500, 0.5], ""),
        (["15%", "7 %", "(2.5%)", "-", "0"], [0.15, 0.07, -0.025, None, 0], "%"),
        (["1.2万元", "￥800", "3亿"], [12000, 800, 3e8], "¥"),
        (["$1.5M", "USD 20k", "$2 billion"], [1.5e6, 20000, 2e9], "$"),
        (["1.5k", "800", "2.1M"], [1500, 800, 2.1e6], ""),
        (["1.5M", "800,000", "2.1M"], [1.5e6, 8e5, 2.1e6], ""),
        (["5 m", "7m"], [5, 7], "m"),
        (["3千克", "4千克"], [3, 4], "千克"),
        (["1 day", "3 days", "—", "N/A", "#DIV/0!", ""], [1, 3, None, None, None, None], "day"),
        (["~~300~~ 240", "**5**", "[6](https://a.example)", "7 (checked)", "8"], [240, 5, 6, 7, 8], ""),
        (
            ["2026/1/5", "2026年3月9日", "5 Jan 2026", "March 2nd, 2026"],
            ["2026-01-05", "2026-03-09", "2026-01-05", "2026-03-02"],
            "",
        ),
        (["1/2/2026", "25/3/26"], ["2026-02-01", "2026-03-25"], ""),
        (["1/2/2026 1:05 PM", "3/25/2026"], ["2026-01-02 13:05:00", "2026-03-25"], ""),
        (["01.02.2026", "03.04.2026"], ["2026-02-01", "2026-04-03"], ""),
        (["05-Jan-26", "20260301", "2026年4月", "-"], ["2026-01-05", "2026-03-01", "2026-04", None], ""),
    ],
)
def test_a_column_is_read_as_a_person_reads_it(cells, values, unit):
    found, read = column(cells)
    assert (read, found.unit) == (values, unit)


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["007", "120", "130"], ""),
        (["110101199003071234", "110101199003071235"], ""),
        (["1.2.10", "1.3.11"], ""),
        (["2010-11", "2011-12", "2012-13"], ""),
        (["26 March", "27 March"], ""),
        (["01/02/2026", "03/04/2026"], "day or the month"),
        (["25/03/2026", "03/25/2026"], "day or the month"),
        (["1.234", "950"], "decimals or thousands"),
        (["1.5", "2.5", "2,5"], "'2,5'"),
        (["$5", "$6", "€7"], "'€7'"),
        (["5 kg", "6 kg", "700 g"], "'700 g'"),
        (["7.10", "8.04 LTS", "8.10"], "'8.04 LTS'"),
        (["15%", "20%", "0.3"], "'0.3'"),
        (["1", "2", "3", "10-20"], "'10-20'"),
        (["(1.2)", "(0.8)", "(3.1)"], "brackets"),
    ],
)
def test_codes_and_ambiguous_columns_stay_text(cells, why):
    found, read = column(cells)
    assert (found.kind, read) == ("text", cells)
    assert why in found.note


def test_other_columns_settle_an_ambiguous_one_and_a_stray_word_is_named():
    _, rows = only(
        markdown("A,B,From,To", ["1.234", "2,5", "1/2/2026", "25/2/2026"], ["950", "7", "3/4/2026", "5/4/2026"])
    )
    assert rows == [[1234, 2.5, "2026-02-01", "2026-02-25"], [950, 7, "2026-04-03", "2026-04-05"]]
    found, read = column(["1", "5", "pending", "9", "2"])
    assert read == [1, 5, None, 9, 2] and "'pending'" in found.note


@pytest.mark.parametrize(
    "layout",
    [
        "Item,Fee/Tea,120/Rice,340/Salt,95/*Anything,555",
        "Item,Fee/*全国,5551/甲,1203/乙,3407/丙,941",
        "Item,Note,Fee/Tea,x,10/Rice,y,20/*,,30",
        "Item,Fee/A,10/B,21/*One,31/C,5/D,7/*Two,12/*All,43",
        "Zone,Shop,Fee/N,a,10/*N sum,,10/S,b,21/S,c,34/*S sum,,55/*All,,65",
        "Zone,Shop,Fee/N,a,104/N,b,211/*N,Sum,315/S,c,34/S,d,77/*S,Sum,111",
        "Item,Share,Price,Sum/A,33.3%,5,1204/B,33.3%,9,1311/C,33.3%,7,1187/*All,100%,7,3703",
        "No,Day,Fee/1,2026-01-01,14/2,2026-01-02,93/3,2026-01-03,55/*Sum,,162/*Mean,,54",
        "Zone,Fee/*North,351/a,120/b,231/*South,977/c,402/d,575",
        "Id,Kind,Fee/A1,a,11/A2,b,25/A3,c,32/A4,d,14/A5,e,58/*Typed,,146",
        "No,Name,Day,Pay/1,Li,2026-01-01,820/2,Wu,2026-01-02,735/3,Xu,2026-01-03,91/*4,Sum,,1646/*By: Yu,,Day: 1 May,",
        "Item,Count,Price,Fee/Tea,2,4.5,9/*Sum,,,9",
        "Id,Name,Day,Fee/A1,Li,2026-01-01,10.5/A2,Wu,2026-01-02,20.25/*Sum,2 people,as of 1 May,30.75",
        "No,Name,Pay/1,Li,820/2,Wu,735/3,Xu,91/4,Yu,406/5,Du,77/*6,Sum,2129",
        "Item,Mass/*,kg/Tea,1/Rice,5/Salt,9",
        "Item,Fee/A,1/B,2/*Stale,9 (=SUM)",
        "Id,Item,Fee/*Kitchen,,/A1,Tea,1/A2,Rice,2/*Hall,,/A3,Lamp,3/*Exported by Li,,",
        "Item,Kind,Fee/*Kitchen,,/Tea,x,1/Rice,y,5/*Hall,,/Lamp,z,3/*Source: the shop,,",
        "Day,Item,Fee/2026-01-05,Paper,120.50/2026-01-12,Ink,89.99/2026-01-20,Desk,450.00/*2026-01-31,All,660.49",
        "No,Item,Fee/1,Paper,120.50/2,Ink,89.99/3,Desk,450.00/*4,All,660.49",
        "Code,Name,Fee/4010,Goods,1250.40/4020,Services,830.15/4030,Other,99.95/*4999,All,2180.50",
        "Item,Fee/A,1234/B,2345/C,1142/D,979/*All,5700/*Mean,1425/*Most,2345",
        "Day,Item,Fee/2026-01-05,a,120.5/2026-01-12,b,89.99/*Jan 2026,Sum,210.49/2026-02-03,c,450/2026-02-09,d,33.1"
        "/*Feb 2026,Sum,483.1",
        "Item,Fee/A,1234/B,2345/C,1142/D,979/*All,5700/*Mean,1425",
        # Data that happens to add up.
        "Item,Fee/A,10/B,20/C,30",
        "Item,Fee/Total Nitrogen,50/Total,70/Sum,15",
        "Item,Share/A,50/B,30/C,20",
        "Item,Fee/Rent,1200/Power,345.5/Laptop,1545.5/Tea,20",
        "Id,Day,Kind,Fee/A1,2026-01-01,Bill,104.17/A2,2026-01-02,Bill,211.35/A3,2026-01-09,,315.52",
        "Id,Name,Fee/1001,Li,104.17/1002,Wu,211.35/1003,Xu,315.52",
        "Name,Team,City,Pay/Li,Red,Dali,1041/Wu,Blue,Lhasa,2113/Xu,Grey,Wuxi,3154",
        "Film,Role,Year/A,x,2005/B,,2005/C,y,2006/D,z,2007/E,,2006",
        "Item,Count,Price,Fee/a,1,3,3/b,2,2,4/c,1,5,5/d,3,1,3/e,1,2,2/Shipping,,,40",
        "Name,Team,Pay/Li,Red,5/Wu,,/Xu,Blue,7",
        "Figure,Value/Sum,9 (=SUM)/Mean,3 (=AVERAGE)",
    ],
)
def test_rows_that_sum_up_others_are_left_out_and_named(layout):
    """Those with a star."""
    header, *lines = layout.split("/")
    table, rows = only(markdown(header, *(line.lstrip("*") for line in lines)))
    kept = [line.split(",")[0] for line in lines if line[0] != "*"]
    assert [f"{row[0]:g}" if isinstance(row[0], float) else row[0] for row in rows] == kept
    assert all(line[1:].split(",")[0] in " ".join(table.notes) for line in lines if line[0] == "*")


@pytest.mark.parametrize(
    "layout",
    [
        "Item,Fee/A,10/B,20/C,30",
        "Item,Kind,Fee/A,x,10/B,y,20/D,z,5/C,,90",
        "Item,Fee/A,1250/a,730/B,845/D,392/C,2487",
        "Item,Fee/A,1234/B,2345/D,1142/C,4712",
    ],
)
def test_a_row_that_may_be_a_total_is_kept_and_named(layout):
    table, rows = only(markdown(*layout.split("/")))
    assert rows[-1][0] == "C" and "may be totals" in table.notes[0] and f"rowid {len(rows)}" in table.notes[0]


@pytest.mark.parametrize("has_totals", [False, True])
def test_random_ledgers_keep_exactly_their_data(has_totals):
    draw = random.Random(1)
    for _ in range(60):
        rows, fees = [], []
        for zone in "NSEW"[: draw.randint(2, 4)]:
            own = [draw.randint(1, 5000) for _ in range(draw.randint(2, 30))]
            rows += [[zone, draw.choice(["a", "b", "c", "d", "e", "f", ""]), fee] for fee in own]
            rows += [[f"{zone} all", "", sum(own)]] * has_totals
            fees += own
        _, read = only(markdown("Zone,Kind,Fee", *rows, *[["All", "", sum(fees)]] * has_totals))
        assert [fee for *_, fee in read] == fees


@pytest.mark.parametrize("count", [60, 2000])
def test_chance_sums_among_sparse_rows_of_either_sign_are_data(count):
    draw = random.Random(2)
    rows = [["N", *draw.choices(["a", "b", "c", "d", ""], k=3), draw.randint(-300, 300)] for _ in range(count)]
    table, _ = only(markdown("Zone,A,B,C,Fee", *rows, ["All", "", "", "", sum(row[-1] for row in rows)]))
    assert table.rows == count


CLEAN = [
    ["North", "Tea", 1200.5, 3],
    ["North", "Rice", 80, 5],
    ["North", "Salt", 7, 1],
    ["South", "Tea", 41, 9],
    ["South", "Oil", 3, 2],
]
HEADER = ["Zone", "Item", "Sold Fee", "Sold Count"]
GROUPED = [["Zone", "Item", "Sold", ""], ["", "", "Fee", "Count"]]


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *CLEAN],
        [["Sales in May", "", "", ""], HEADER, *CLEAN],
        [*GROUPED, *CLEAN],
        [HEADER, *CLEAN[:2], [""] * 4, *CLEAN[2:]],
        [HEADER, *CLEAN[:2], HEADER, *CLEAN[2:]],
        [HEADER, *CLEAN[:2], [""] * 4, HEADER, *CLEAN[2:]],
        [*GROUPED, *CLEAN[:2], *GROUPED, *CLEAN[2:]],
        [HEADER, *([zone * (at in (0, 3)), *rest] for at, (zone, *rest) in enumerate(CLEAN))],
        [HEADER, *CLEAN, [""] * 4, ["合计", "", "1,331.50", 20]],
    ],
)
@pytest.mark.parametrize("separator", [",", ";", None])
def test_an_untidy_table_is_the_same_as_a_clean_one(rows, separator):
    text = markdown(*rows)
    if separator:
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=separator).writerows(rows)
        text = document(buffer.getvalue(), "a.csv").text
    table, read = only(text)
    assert ([one.name for one in table.columns], read) == (HEADER, CLEAN)


def test_a_table_goes_on_over_pages_but_not_under_another_title():
    first, second = markdown("Item,Fee", "Tea,1"), markdown("Item,Fee", "Rice,5")
    found = [
        (table.name, table.title, table.rows)
        for table, _ in tables(f"# May\n\n{first}\f{second}\n\n# June\n\n{second}")
    ]
    assert found == [("t1", "May", 2), ("t2", "June", 1)]


def test_a_column_that_counts_the_rows_makes_no_total():
    _, rows = only(
        markdown(
            *[
                "月份,销量",
                "1月,310",
                "2月,295",
                "3月,402",
                "一季度,1007",
                "4月,388",
                "5月,341",
                "6月,409",
                "二季度,1138",
                "合计,2145",
            ]
        )
    )
    assert rows == [[1, 310], [2, 295], [3, 402], [4, 388], [5, 341], [6, 409]]


def test_a_header_may_be_missing_or_stand_below_wide_notes():
    assert only(markdown("A1,Li,10", "A2,Wu,25"))[1] == [["A1", "Li", 10], ["A2", "Wu", 25]]
    assert only(markdown("Ann,1200", "Bob,345"))[1] == [["Ann", 1200], ["Bob", 345]]
    for header in ("Zone,2026", "Size,36,38"):
        assert len(only(markdown(header, ",".join(["A", "5", "3"][: header.count(",") + 1])))[1]) == 1
    table, rows = only(markdown("From,Li,", "To,Wu,", "Item,Kind,Fee", "Tea,x,5"))
    assert (table.columns[2].name, rows) == ("Fee", [["Tea", "x", 5]])


def test_markdown_as_people_type_it():
    table, rows = only("Item|Fee||fee\n-|-:|-|-\n a \\| b |  5\r\nc|6|x|7\n\n```\n| a | b |\n| - | - |\n| 1 | 2 |\n```")
    assert [one.name for one in table.columns] == ["Item", "Fee", "column 3", "fee 4"]
    assert rows == [["a | b", 5, None, None], ["c", 6, "x", 7]]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "xlsb", "ods"])
def test_a_total_that_counts_hidden_rows_is_known_by_its_formula(kind):
    _, values = next(tables(document(stock(kind), f"stock.{kind}").text))
    assert (list(values[0]), list(values[-1])) == (["Relay", "Fuse"], [40, 2])


def sums(rows, merged=(), hidden=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for row in hidden:
        book.active.row_dimensions[row].hidden = True
    table, read = only(document(saved(book), "a.xlsx").text)
    return sum(row[-1] or 0 for row in read), read, " ".join(table.notes)


def test_a_merged_figure_counts_once_unless_it_names_a_group():
    rows = [["Order", "Year", "Item", "Fee"], ["O1", 2025, "A", 500], [None, None, "B", None], ["O2", 2026, "C", 70]]
    total, _, notes = sums(rows, ["A2:A3", "D2:D3"])
    assert total == 570 and "first row" in notes
    rows[2][3] = 9
    _, read, notes = sums(rows, ["A2:A3", "B2:B3"])
    assert read[1] == ["O1", 2025, "B", 9] and "repeated" in notes


def test_a_typed_total_that_counts_a_hidden_row_is_left_out():
    rows = [["Item", "Fee"], ["A", 1234], ["B", 2345], ["C", 1142], ["D", 77], ["All", 4798]]
    assert sums(rows, hidden=[3])[0] == 2453


@given(
    st.lists(st.lists(st.text("0129.,-/%($) e万a|~*\f", max_size=7), min_size=1, max_size=4), min_size=1, max_size=8)
)
def test_any_table_is_read(rows):
    for table, values in tables(markdown(*rows)):
        assert [len(one) for one in values] == [table.rows] * len(table.columns)
