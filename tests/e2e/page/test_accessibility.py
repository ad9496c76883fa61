import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import CHAT, PHONE, WARRANTY_QUESTION, add_manual
from tests.support.models import Reply
from youju.db.keys import Keys

pytestmark = pytest.mark.slow

RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
VIEWS = ["search", "conversations", "library", "library/产品文档", "assistants", "model", "usage", "keys", "insights"]


def check(page):
    expect(page.locator(".loading")).to_have_count(0)
    results = Axe().run(page, options={"runOnly": RULES, "resultTypes": ["violations"]})
    assert not results.violations_count, results.generate_report()
    assert page.evaluate("[...document.querySelectorAll('.sheet, .thread')].every(e => e.scrollWidth <= e.clientWidth)")


@pytest.mark.parametrize(
    "options",
    [{"locale": "en-GB"}, {"color_scheme": "dark", **PHONE}],
    ids=["wide, light, English", "phone, dark, Chinese"],
)
def test_axe_finds_nothing_and_nothing_overflows(make_page, llm_site, client, model_server, database, options):
    add_manual(client)
    client.post("/api/knowledge/讨论/conversations", json={"conversations": [CHAT]})
    client.post("/api/chat", json={"message": "火星大气层的主要成分有哪些？"})
    client.put("/api/assistants/after-sales", json={"knowledge": ["产品文档"]})
    model_server.chat.script(Reply(calls=[("list_sources", {})]), "保修期为两年 [1]。保修期为五年 [1]。")
    page = make_page(**options)
    page.goto(f"{llm_site}/?knowledge=产品文档")
    page.locator("textarea").fill(WARRANTY_QUESTION)
    page.keyboard.press("Enter")
    page.locator("[data-rating=down]").click()
    expect(page.locator(".feedback form")).to_be_visible()
    check(page)
    page.locator(".reference").click()
    check(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.locator("textarea").press_sequentially("@")
    expect(page.locator(".mention li")).to_be_visible()
    check(page)

    for view in VIEWS:
        page.goto(f"{llm_site}/#/{view}")
        expect(page.locator(".heading")).to_be_visible()
        check(page)
    page.locator(".row > .button").first.click()
    check(page)

    page.keyboard.press("Escape")
    page.add_script_tag(url=f"{llm_site}/widget.js")
    page.locator(".bubble").click()
    page.locator(".panel textarea").fill(WARRANTY_QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator(".panel [data-status]")).to_be_visible()
    check(page)

    Keys(database).create("owner", "admin")
    page.reload()
    expect(page.locator(".entrance")).to_be_visible()
    check(page)
