import re

import pytest
from playwright.sync_api import expect
from starlette.responses import PlainTextResponse

from tests.support.browser import (
    PHONE,
    WARRANTY,
    WARRANTY_QUESTION,
    ask,
    button,
    enter_key,
    link,
    outage,
    question_box,
    send,
)
from tests.support.models import Reply
from tests.support.service import build_app, eventually, served
from youju.db.keys import Keys
from youju_chat.api.page import shop_router

pytestmark = pytest.mark.usefixtures("manual")


def test_the_page_asks_for_a_key_keeps_it_and_asks_again_once_it_is_revoked(page, site, database):
    secret, _ = Keys(database).create("owner", "admin")
    page.goto(link(site, "产品文档"))
    enter_key(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("密钥无效")

    enter_key(page, secret)
    ask(page, WARRANTY_QUESTION)
    page.reload()
    expect(page.locator(".answer")).to_contain_text("两年")

    Keys(database).create("successor", "admin")
    Keys(database).revoke("owner")
    send(page, WARRANTY_QUESTION)
    expect(page.get_by_role("heading", name="请输入访问密钥")).to_be_visible()


def test_a_chat_key_is_offered_only_what_it_may_do(page, site, database):
    secret, _ = Keys(database).create("reader", "chat")
    statuses = set()
    page.on("response", lambda response: statuses.add(response.status))
    page.goto(link(site, "产品文档"))
    enter_key(page, secret)

    ask(page, WARRANTY_QUESTION).locator(".reference").click()
    expect(page.get_by_role("dialog")).to_contain_text("只能查看引用的片段")
    expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)
    page.reload()
    expect(page.locator(".session a")).to_have_text([WARRANTY_QUESTION])
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["对话", "搜索", "资料库"])
    page.get_by_role("link", name="资料库").click()
    page.locator(".base").click()
    expect(page.locator(".row")).to_contain_text("X200 说明书")
    expect(page.locator(".stage").get_by_role("button")).to_have_text(["向它提问"])
    assert 403 not in statuses

    button(page, "退出（reader）").click()
    expect(page.get_by_role("heading", name="请输入访问密钥")).to_be_visible()


def test_usage_shows_tokens_by_day_model_and_key(page, llm_site, model_server, client):
    model_server.chat.script(Reply("你好。", usage=(1000, 25)))
    page.goto(llm_site)
    ask(page, "你好", "ungrounded")
    page.get_by_role("link", name="用量").click()

    (spent,) = client.get("/api/usage").json()["usage"]
    expect(page.get_by_role("cell")).to_have_text([spent["day"], "test-model", "local", "1", "1,000", "25", "1,025"])


def test_language_and_theme_follow_the_browser_until_they_are_switched(make_page, site):
    page = make_page(locale="en-GB", color_scheme="dark")
    page.goto(link(site, "产品文档"))
    expect(page.get_by_text("1/10 selected")).to_be_visible()
    expect(page.locator("html")).to_have_css("background-color", "rgb(23, 25, 24)")

    page.get_by_role("textbox", name="Question").fill("half a question")
    button(page, "Switch light and dark").click()
    button(page, "中文").click()
    expect(page.get_by_text("已选 1/10")).to_be_visible()
    expect(page.locator("html")).to_have_css("background-color", "rgb(252, 251, 248)")
    expect(question_box(page)).to_have_value("half a question")


def test_every_view_fits_a_phone(make_page, site):
    page = make_page(**PHONE)
    page.goto(link(site, "产品文档"))
    ask(page, WARRANTY_QUESTION).locator(".reference").tap()
    expect(page.get_by_role("dialog").locator("mark")).to_be_in_viewport(ratio=1)
    button(page, "关闭").tap()

    for name, content in [("搜索", ".empty"), ("资料库", ".base"), ("用量", ".totals"), ("对话", ".answer")]:
        button(page, "菜单").tap()
        page.get_by_role("link", name=name, exact=True).tap()
        expect(page.locator(content)).to_be_in_viewport(ratio=1)
        assert page.locator(".sheet, .thread").evaluate("view => view.scrollWidth") == 360


def test_page_and_shop_work_under_a_prefix_that_is_opened_without_its_slash(page, runtime):
    app, strays = build_app(runtime), []
    app.include_router(shop_router())

    async def gateway(scope, receive, send):
        if scope["type"] != "http":
            return
        if scope["path"].startswith("/stage"):
            await app({**scope, "path": scope["path"].removeprefix("/stage") or "/"}, receive, send)
        else:
            strays.append(scope["path"])
            await PlainTextResponse("Forbidden", 403)(scope, receive, send)

    with served(gateway) as site:
        page.goto(f"{site}/stage?knowledge=产品文档")
        ask(page, WARRANTY_QUESTION).locator(".reference").click()
        expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)
        page.get_by_role("link", name="资料库").click()
        page.get_by_role("textbox", name="新知识库的名称").fill("常见问题")
        page.keyboard.press("Enter")
        page.locator("[type=file]").set_input_files({"name": "a.txt", "mimeType": "", "buffer": b"Returns are free."})
        expect(page.get_by_text("已添加")).to_be_visible()

        page.goto(f"{site}/stage/shop?product=K3")
        button(page, "在线问答").click()
        with page.expect_request("**/stage/api/chat/stream") as sent:
            expect(ask(page, WARRANTY_QUESTION)).to_contain_text("两年")

    assert sent.value.post_data_json["context"]["skuId"] == "K3-BLK"
    assert strays == []


def test_the_first_load_takes_at_most_five_requests_also_with_a_chat_to_reopen(page, site, client):
    session = client.post("/api/chat", json={"message": WARRANTY_QUESTION}).json()["session_id"]
    requests = []
    page.on("request", lambda sent: requests.append(sent.url))

    page.goto(f"{site}/#/chat/{session}")

    expect(page.locator(".answer")).to_contain_text("两年")
    expect(page.locator(".session")).to_have_count(1)
    assert len(requests) <= 5, requests


def test_the_page_says_that_the_database_is_waking_and_goes_on_by_itself(page, site):
    held = []
    page.route("**/api/config", lambda route: held.append(route), times=1)
    page.route("**/api/config", lambda route: route.fulfill(**outage()), times=2)
    page.goto(link(site, "产品文档"))
    expect(page.get_by_text("数据库可能正在唤醒")).to_be_visible()
    eventually(lambda: page.wait_for_timeout(20) or held)[0].continue_()

    page.route("**/api/chat/stream", lambda route: route.fulfill(**outage("overloaded")), times=2)
    expect(ask(page, WARRANTY_QUESTION)).to_contain_text("两年")
    expect(page.get_by_text("数据库可能正在唤醒")).to_be_hidden()


def test_an_outage_that_lasts_is_reported_in_the_end(page, site):
    page.route("**/api/config", lambda route: route.fulfill(**outage()))
    page.goto(site)

    expect(page.get_by_role("alert")).to_contain_text("数据库暂时不可用")
    expect(page.get_by_text("正在自动重试")).to_be_hidden()


def test_signing_out_empties_the_other_tabs_too(page, site, database):
    secret, _ = Keys(database).create("owner", "chat")
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(link(site, "产品文档"))
        enter_key(tab, secret)
    ask(other, WARRANTY_QUESTION)

    button(page, "退出（owner）").click()

    expect(other.get_by_role("heading", name="请输入访问密钥")).to_be_visible()
    expect(other.get_by_text("两年")).to_have_count(0)


@pytest.mark.parametrize(("locale", "in_view"), [("zh-CN", False), ("en-GB", True)])
def test_the_services_english_is_folded_away_on_the_chinese_page(make_page, site, locale, in_view):
    page = make_page(locale=locale)
    page.goto(f"{site}/#/library/gone")

    expect(page.get_by_role("alert")).to_contain_text("No knowledge base is named")
    assert bool(re.search("[A-Za-z]", page.get_by_role("alert").inner_text())) == in_view
