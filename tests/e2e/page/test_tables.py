from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import ask, button, link
from tests.support.models import Reply
from tests.support.service import add_documents

TABLE = r"""| 编号 | 备注 | 金额 |
| --- | --- | --- |
| 007 | =1+1 | (5) |
| 008 | <b>a \| b</b>;=2 | 1,200.5 |
| 009 | - | 3 |"""
SQL = "SELECT * FROM t1"


def test_a_result_opens_as_a_table_with_its_sql_and_source_and_is_saved_as_csv(page, llm_site, client, model_server):
    add_documents(client, "订单", {"id": "订单.csv", "title": "订单", "text": TABLE})
    model_server.chat.script(
        Reply(calls=[("query_table", {"source_id": "订单.csv", "sql": SQL})]), Reply("最大金额是 1200.5 [2]。")
    )
    page.goto(link(llm_site, "订单"))
    ask(page, "订单的最大金额是多少？").locator(".reference").click()

    source = page.get_by_role("dialog", name="订单")
    result = source.get_by_role("region", name="查询结果")
    expect(result.get_by_role("columnheader")).to_have_text(["编号", "备注", "金额"])
    expect(result.get_by_role("cell")).to_have_text(
        ["007", "=1+1", "-5", "008", "<b>a | b</b>;=2", "1200.5", "009", "", "3"]
    )
    expect(source.get_by_text(SQL)).to_be_visible()
    expect(source.get_by_text("1,200.5")).to_be_visible()
    with page.expect_download() as saving:
        button(source, "另存为 CSV").click()
    assert Path(saving.value.path()).read_text("utf-8-sig").splitlines() == [
        '"编号","备注","金额"',
        '"\'007","\'=1+1",-5',
        '"\'008","<b>a | b</b>;\'=2",1200.5',
        '"\'009","",3',
    ]
