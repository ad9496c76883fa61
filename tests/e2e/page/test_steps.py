import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import WARRANTY, WARRANTY_QUESTION, add_manual, ask, button, link, send
from tests.support.models import Reply

pytestmark = pytest.mark.usefixtures("manual")

READ = ("get_source", {"knowledge": "产品文档", "source_id": "manuals/x200"})


def test_steps_show_as_they_happen_and_are_folded_once_the_answer_is_there(page, llm_site, model_server):
    rest = threading.Event()
    model_server.chat.script(Reply("我先看看说明书。", calls=[READ]), Reply(["保修期为两年 [1]。", "就这些。"], gate=rest))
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
