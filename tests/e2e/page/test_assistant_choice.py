import pytest
from playwright.sync_api import expect

from tests.support.browser import WARRANTY_QUESTION, ask, button, link
from tests.support.service import add_documents

RETURNS_QUESTION = "几天内可以退货？"


@pytest.fixture(autouse=True)
def after_sales(client, manual):
    add_documents(client, "常见问题", {"id": "returns", "text": "七天内可以退货。"})
    assistant = {
        "title": "售后",
        "knowledge": ["常见问题"],
        "greeting": "退换货问我。",
        "suggestions": [RETURNS_QUESTION],
    }
    client.put("/api/assistants/after-sales", json=assistant).raise_for_status()


def test_a_chosen_assistant_greets_reads_its_own_bases_and_stays_with_its_chat(page, site):
    page.goto(link(site, "产品文档"))
    choice = page.get_by_role("combobox", name="助手")
    ask(page, WARRANTY_QUESTION)

    choice.select_option(label="售后")
    expect(page.get_by_text("退换货问我。")).to_be_visible()
    assert "assistant=after-sales" in page.url
    button(page, RETURNS_QUESTION).click()
    expect(page.locator(".prose")).to_contain_text(["七天"])

    page.get_by_role("link", name=WARRANTY_QUESTION).click()
    expect(choice).to_have_value("")
    page.get_by_role("link", name=RETURNS_QUESTION).click()
    expect(choice).to_have_value("after-sales")


def test_a_link_to_a_missing_assistant_never_falls_back_to_plain_chat(page, llm_site, model_server):
    page.goto(link(llm_site, assistant="gone"))

    expect(ask(page, "你好", "failed")).to_contain_text("这个助手不存在")
    assert not model_server.chat.requests


def test_the_default_assistants_bases_are_the_first_selection(page, site, client):
    client.put("/api/assistants/default", json={"knowledge": ["产品文档"]})
    page.goto(site)

    button(page, "移除 产品文档").click()
    page.reload()

    expect(page.locator(".tag")).to_have_text(["不使用知识库"])


def test_the_widget_takes_its_words_and_bases_from_its_assistant(page, site):
    page.goto(f"{site}/#/search")
    expect(page.get_by_role("searchbox")).to_be_visible()
    page.evaluate(
        """() => {
            const tag = Object.assign(document.createElement("script"), {src: "widget.js"});
            tag.dataset.assistant = "after-sales";
            document.head.append(tag);
        }"""
    )
    button(page, "在线问答").click()
    widget = page.get_by_role("dialog", name="售后")

    expect(widget).to_contain_text("退换货问我。")
    button(widget, RETURNS_QUESTION).click()
    expect(widget.locator(".prose")).to_contain_text("七天")
    expect(ask(widget, WARRANTY_QUESTION, "refused")).not_to_contain_text("两年")
