import pytest

from youju.db import sandbox
from youju.errors import InvalidRequestError
from youju.tables.reading import tables

ROWS = "".join(f"| A{at} | {at % 7}.1 | {at % 9 + 1}/2/2026 |\n" for at in range(3000))


@pytest.fixture
def orders():
    return sandbox.Sandbox(tables(f'| Id | Net "fee" | `Day |\n| --- | --- | --- |\n{ROWS}'))


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM t1",
        "WITH a AS (SELECT 1) DELETE FROM t1",
        "WITH a AS (SELECT 1) INSERT INTO t1 SELECT * FROM t1",
        "SELECT 1; DROP TABLE t1",
        "ATTACH ':memory:' AS other",
        "PRAGMA query_only = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('none') FROM t1",
        "VACUUM",
        "SELECT 42",
        "SELECT zeroblob(1000000000) FROM t1",
        "SELECT '\0'",
        "",
    ],
)
def test_nothing_but_one_select_runs(orders, sql):
    with pytest.raises(InvalidRequestError):
        orders.query(sql)
    assert orders.query("-- all\nselect count(*) from t1;").rows == [[3000]]


def test_time_and_memory_are_limited(orders, monkeypatch):
    with pytest.raises(InvalidRequestError, match="too much memory"):
        orders.query("SELECT hex(zeroblob(40000)) FROM t1 a, t1 b ORDER BY random()")
    monkeypatch.setattr(sandbox, "MAX_SECONDS", 0.05)
    with pytest.raises(InvalidRequestError, match="took over"):
        orders.query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n")


def test_a_misspelt_column_is_an_error_that_names_the_columns(orders):
    with pytest.raises(InvalidRequestError, match=r'no such column: Fee.*t1\("Id", "Net ""fee""", "`Day"\)'):
        orders.query('SELECT sum("Fee") FROM t1')
    assert orders.query('SELECT sum("Net ""fee"""), \'"\' FROM t1').rows == [[9294, '"']]


def test_a_cut_result_counts_its_rows_and_notes_the_columns_that_it_read(orders):
    result = orders.query("SELECT Id FROM t1")
    assert (len(result.rows), result.total_rows, result.notes) == (sandbox.MAX_ROWS, 3000, [])
    assert "day or the month" in orders.query('SELECT max("`Day") FROM t1').notes[0]


def test_text_is_compared_without_regard_to_case_as_in_a_spreadsheet(orders):
    assert orders.query("SELECT Id FROM T1 WHERE id = 'a7'").rows == [["A7"]]


def test_a_sum_over_text_is_called_wrong():
    held = sandbox.Sandbox(tables("| Item | Fee |\n|---|---|\n| A | 1,5 Mio. € |\n| B | 800 Tsd. € |\n"))
    assert "does not hold numbers" in held.query('SELECT sum("Fee") FROM t1').notes[-1]
