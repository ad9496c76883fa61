import json
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    WARRANTY_QUESTION,
    ask,
    button,
    link,
    question_box,
    send,
)
from tests.support.models import Reply
from tests.support.service import eventually

pytestmark = pytest.mark.usefixtures("manual")


def test_stop_keeps_the_part_so_far_and_retry_asks_again(page, llm_site, model_server):
    model_server.chat.script(Reply(["回答的前半部分，"], then="hang"), "完整的回答。")
    page.goto(llm_site)
    answer = send(page, "你好")
    expect(answer).to_contain_text("前半部分")

    button(page, "停止").click()
    expect(answer).to_contain_text("已停止")
    expect(answer).to_contain_text("前半部分")
    assert model_server.hung_up.wait(30)

    button(page, "重试").click()
    expect(page.locator(".answer .prose")).to_have_text(["完整的回答。"])


def test_a_failure_is_explained_and_can_be_retried(page, llm_site, model_server):
    model_server.chat.script(Reply(["回答的开头，"], then="error"), "这次好了。")
    page.goto(llm_site)

    expect(ask(page, "你好", "failed").get_by_role("alert")).to_contain_text("模型服务暂时不可用")
    page.context.set_offline(True)
    button(page, "重试").click()
    expect(page.get_by_role("alert")).to_contain_text("连接不上服务")
    page.context.set_offline(False)
    button(page, "重试").click()
    expect(page.locator(".answer .prose")).to_have_text(["这次好了。"])


def test_a_retried_answer_takes_the_focus_and_the_place_of_the_earlier_one(page, llm_site, model_server):
    model_server.chat.script("第一个回答。", "第二个回答。")
    page.goto(llm_site)
    ask(page, "你好", "ungrounded")

    button(page, "重试").press("Enter")
    expect(page.locator(".answer[data-status]")).to_contain_text("第二个回答。")
    expect(page.locator(".answer")).to_be_focused()

    page.reload()
    expect(page.locator(".question, .prose")).to_have_text(["你好", "第二个回答。"])


def test_an_answer_survives_a_double_click_and_a_visit_to_another_chat(page, llm_site, model_server):
    rest = threading.Event()
    model_server.chat.script("早。", Reply(["回答的前半部分，", "和后半部分。"], gate=rest))
    page.goto(llm_site)
    ask(page, "早上好", "ungrounded")
    button(page, "新对话").click()
    question_box(page).fill("你好")
    button(page, "发送").dblclick()
    expect(page.locator(".answer")).to_contain_text("前半部分")

    page.get_by_role("link", name="早上好").click()
    expect(page.locator(".prose")).to_have_text(["早。"])
    expect(button(page, "发送")).to_be_visible()
    page.get_by_role("link", name="你好").click()
    expect(button(page, "停止")).to_be_visible()
    rest.set()

    expect(page.locator("[data-status=ungrounded] .prose")).to_have_text("回答的前半部分，和后半部分。")


def test_a_question_that_could_not_be_sent_is_back_after_a_reload(page, site):
    page.goto(link(site, "产品文档"))
    page.route("**/api/chat/stream", lambda route: route.abort(), times=1)
    ask(page, WARRANTY_QUESTION, "failed")

    page.reload()
    expect(question_box(page)).to_have_value(WARRANTY_QUESTION)
    ask(page, WARRANTY_QUESTION)
    page.reload()
    expect(page.locator(".answer")).to_be_visible()
    expect(question_box(page)).to_have_value("")


def test_a_question_that_was_stored_before_an_outage_is_tried_again_in_its_place(page, site):
    def break_after_storing(route):
        meta = route.fetch().text().split("\n\n")[0]
        route.fulfill(body=f'{meta}\n\nevent: error\ndata: {{"error": {{"code": "database_unavailable"}}}}\n\n')

    page.clock.install()
    page.goto(link(site, "产品文档"))
    page.route("**/api/chat/stream", break_after_storing, times=1)
    answer = send(page, WARRANTY_QUESTION)
    expect(page.get_by_text("数据库可能正在唤醒")).to_be_visible()
    page.clock.fast_forward(10_000)

    expect(answer).to_have_attribute("data-status", "answered")
    page.reload()
    expect(page.locator(".question")).to_have_text([WARRANTY_QUESTION])


def test_a_question_that_could_not_be_sent_returns_to_the_box_when_another_is_asked(page, site):
    page.goto(link(site, "产品文档"))
    expect(question_box(page)).to_be_visible()
    page.context.set_offline(True)
    ask(page, "保修从哪天起计算？", "failed")
    page.context.set_offline(False)

    send(page, WARRANTY_QUESTION)
    expect(page.locator("[data-status=answered]")).to_be_visible()
    page.reload()

    expect(page.locator(".question")).to_have_text([WARRANTY_QUESTION])
    expect(question_box(page)).to_have_value("保修从哪天起计算？")


def test_stop_and_retry_on_a_slow_line_make_one_chat(page, site, client):
    held = []
    page.goto(link(site, "产品文档"))
    page.route("**/api/chat/stream", lambda route: held.append((route, route.fetch())), times=1)
    send(page, WARRANTY_QUESTION)
    ((route, reply),) = eventually(lambda: page.wait_for_timeout(20) or held)

    button(page, "停止").click()
    button(page, "重试").click()
    route.fulfill(response=reply)

    expect(page.locator(".answer")).to_have_attribute("data-status", "answered")
    (session,) = client.get("/api/sessions").json()["sessions"]
    assert len(client.get(f"/api/sessions/{session['id']}").json()["messages"]) == 2


def test_a_spent_budget_says_when_it_renews_in_the_readers_time(make_page, site):
    page = make_page(locale="en-GB", timezone_id="Asia/Shanghai")
    page.clock.set_fixed_time("2026-03-05T12:00:00Z")
    spent = json.dumps({"error": {"code": "budget_exceeded", "message": "It renews at 00:00 UTC."}})
    page.route("**/api/chat/stream", lambda route: route.fulfill(status=429, body=spent))
    page.goto(link(site, "产品文档"))

    page.locator("textarea").fill(WARRANTY_QUESTION)
    page.keyboard.press("Enter")

    expect(page.get_by_role("alert").locator("strong")).to_contain_text("Mar 6, 2026, 8:00")


def test_a_rated_answer_outlives_a_retry_that_is_stopped(page, llm_site, model_server):
    model_server.chat.script("第一个回答。", Reply(["第二个回答的开头，"], then="hang"))
    page.goto(llm_site)
    button(ask(page, "你好", "ungrounded"), "没帮助").click()
    expect(button(page, "没帮助")).to_have_attribute("aria-pressed", "true")
    button(page, "重试").click()
    expect(page.locator(".prose")).to_have_text(["第二个回答的开头，"])

    button(page, "停止").click()
    expect(page.get_by_text("原来的回答保留不变")).to_be_visible()
    for _ in ("as it stands", "after a reload"):
        expect(page.locator(".prose")).to_have_text(["第一个回答。"])
        expect(button(page, "没帮助")).to_have_attribute("aria-pressed", "true")
        page.reload()
