import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHAT, WARRANTY_QUESTION, add_manual, ask, button, link, send
from tests.support.models import Reply
from tests.support.service import add_documents

pytestmark = pytest.mark.usefixtures("manual")

READ = ("get_source", {"knowledge": "产品文档", "source_id": "manuals/x200"})


def test_steps_show_as_they_happen_and_are_folded_once_the_answer_is_there(page, llm_site, model_server):
    rest = threading.Event()
    model_server.chat.script(
        Reply("我先看看说明书。", calls=[READ]), Reply(["保修期为两年 [1]。", "就这些。"], gate=rest)
    )
    page.goto(link(llm_site, "产品文档"))
    answer = send(page, WARRANTY_QUESTION)
    step = answer.locator(".steps li")

    expect(step).to_be_visible()
    expect(answer.locator(".prose")).to_contain_text("两年")
    expect(answer).not_to_contain_text("我先看看")
    rest.set()

    for _ in ("as it stands", "after a reload"):
        expect(answer).to_have_attribute("data-status", "answered")
        expect(step).to_be_hidden()
        answer.get_by_text("查阅过程（1 步）").click()
        expect(step).to_be_visible()
        page.reload()


def citing(words):
    """A model that cites the last passage it was shown with these words, and a judge who agrees."""

    def reply(request):
        passages = re.split(r"^(?=\[\d+\])", request.results[-1], flags=re.MULTILINE)
        return f"见来源 {next(passage for passage in reversed(passages) if words in passage).split()[0]}。"

    return reply, json.dumps({"claims": [{"id": 1, "verdict": "supported", "quote": words}]})


def test_one_side_of_a_comparison_opens_under_its_own_heading(page, llm_site, model_server, client):
    contract = "## 交货\n\n期限为三十天。\n\n## 付款\n\n期限为{}天。"
    versions = [{"id": id_, "text": contract.format(days)} for id_, days in (("v1.md", "六十"), ("v2.md", "三十"))]
    add_documents(client, "合同", *versions)
    compare = ("compare_sources", {"source_id": "v1.md", "other_source_id": "v2.md"})
    model_server.chat.script(Reply(calls=[compare]), *citing("期限为三十天"))
    page.goto(link(llm_site, "合同"))

    ask(page, "两版合同有什么不同？").locator(".reference").click()

    expect(page.get_by_role("dialog").locator("h3:has-text('付款') ~ p mark")).to_contain_text("期限为三十天")


def test_an_entry_of_a_list_of_sources_opens_at_its_beginning(page, llm_site, model_server, client):
    client.post("/api/knowledge/讨论/conversations", json={"conversations": [CHAT]})
    model_server.chat.script(Reply(calls=[("list_sources", {})]), *citing(CHAT["title"]))
    page.goto(link(llm_site, "讨论"))

    ask(page, "这里有哪些对话？").locator(".reference").click()

    expect(page.get_by_role("dialog").get_by_text("热点数据放在哪里？")).to_be_visible()
    expect(page.get_by_role("dialog")).not_to_contain_text("它可能更新过")


def test_a_calculated_figure_is_told_apart_and_a_formula_is_rendered(page, llm_site, model_server, client):
    add_manual(client, text="X200 售价 300 元。滤芯售价 45 元。")
    model_server.chat.script("X200 售价 300 元，滤芯 45 元 [1]。合计 345 元 [1]。\n\n$$x_{[2]} = \\frac{a}{b}$$")
    page.goto(link(llm_site, "产品文档"))
    answer = ask(page, "X200 和滤芯的售价一共是多少？")

    answer.get_by_text("合计 345 元").hover()

    expect(answer.locator(".proof strong")).to_have_text("由引用的数字算出")
    expect(answer.locator("math mfrac")).to_be_visible()


def test_a_stopped_answer_is_checked_as_far_as_it_got(page, llm_site, model_server):
    model_server.chat.script(Reply(["保修期为五年 [1]。", "另外，"], then="hang"))
    page.goto(link(llm_site, "产品文档"))
    expect(send(page, WARRANTY_QUESTION)).to_contain_text("另外")

    button(page, "停止").click()

    expect(button(page, "来源中未找到")).to_be_visible()
    page.reload()
    expect(button(page, "来源中未找到")).to_be_visible()
