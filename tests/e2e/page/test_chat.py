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
from tests.support.service import add_documents

pytestmark = pytest.mark.usefixtures("manual")


def test_an_answer_streams_as_markdown_with_code_to_copy_and_its_cost(make_page, llm_site, model_server):
    rest = threading.Event()
    chunks = ["X200 的**保修期**为两年，", "自签收之日起计算 [1]。\n\n```sh\necho rows[1]\n```"]
    model_server.chat.script(Reply(chunks, gate=rest, usage=(1200, 34)))
    page = make_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(link(llm_site, "产品文档"))

    answer = send(page, WARRANTY_QUESTION)
    expect(answer.locator("strong")).to_have_text("保修期")
    expect(answer).not_to_contain_text("签收")
    rest.set()

    expect(answer).to_contain_text("test-model · 1,234 tokens")
    expect(answer.locator("[data-cite]")).to_have_text(["[1]"])
    button(answer.locator("pre"), "复制").click()
    expect(answer).to_contain_text("已复制")
    assert page.evaluate("navigator.clipboard.readText()") == "echo rows[1]\n"


def test_enter_does_not_send_while_an_input_method_composes(page, llm_site):
    page.goto(llm_site)
    question_box(page).focus()
    devtools = page.context.new_cdp_session(page)

    devtools.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    devtools.send("Input.insertText", {"text": "你好"})
    # Safari's order: the composition has ended by the time that its Enter is reported.
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    page.keyboard.press("Shift+Enter")
    expect(question_box(page)).to_have_value("你好\n")
    expect(page.locator(".question")).to_have_count(0)

    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_have_text(["你好"])


def test_answers_clarifications_and_refusals_look_different(page, site):
    page.goto(link(site, "产品文档"))
    answers = [
        ask(page, "火星大气层的主要成分有哪些？", "refused"),
        ask(page, "你好", "clarify"),
        ask(page, WARRANTY_QUESTION),
    ]

    expect(page.locator(".answer header")).to_have_text(["缺少可靠依据", "需要补充说明", "最接近的原文"])
    look = "prose => getComputedStyle(prose).background + getComputedStyle(prose).border"
    assert len({answer.locator(".prose").evaluate(look) for answer in answers}) == 3


def test_a_model_is_chosen_and_remembered_where_there_are_several(page, serve, make_runtime, model_server):
    page.goto(serve(make_runtime(**model_server.settings, llm_models="larger-model")))
    page.get_by_role("combobox", name="模型").select_option("larger-model")

    expect(ask(page, "你好", "ungrounded")).to_contain_text("larger-model")
    assert model_server.chat.requests[-1].body["model"] == "larger-model"
    page.reload()
    expect(page.get_by_role("combobox", name="模型")).to_have_value("larger-model")


def test_markup_in_names_titles_questions_and_answers_stays_text(page, llm_site, client, model_server):
    markup = "<img src=x onerror=alert(1)>"
    text = f"{markup} 的保修期为两年。"
    add_documents(client, markup, {"id": markup, "title": markup, "text": text, "url": "javascript:alert(1)"})
    model_server.chat.script(
        f"{text}[1] <script>alert(1)</script> [点这里](javascript:alert(1)) ![图](http://a.test/b)"
    )

    def expect_only_text(*selectors):
        for selector in selectors:
            expect(page.locator(selector).first).to_contain_text(markup)
        expect(page.locator("body").locator("img, script, [href^='javascript']")).to_have_count(0)

    page.goto(link(llm_site, markup, suggest=markup))
    button(page, "+ 添加").click()
    expect_only_text(".tag", ".suggestion", "[role=listbox]")
    ask(page, f"{markup} 的保修期是多久？").locator(".reference").click()
    expect_only_text(".question", ".prose", ".reference", ".session", ".viewer h2", ".viewer mark")
    page.get_by_role("link", name="搜索").click()
    page.get_by_role("searchbox").fill("保修期")
    page.keyboard.press("Enter")
    expect_only_text(".result h2", ".result p", ".result footer")
    page.get_by_role("link", name="资料库").click()
    page.locator(".base", has_text=markup).click()
    page.locator(".row").get_by_role("button", name="删除").click()
    expect_only_text("h1", ".row", ".form-dialog")


def test_an_answer_that_was_cut_short_says_so_also_after_a_reload(page, llm_site, model_server):
    model_server.chat.script(Reply("说来话长，首先", finish="length"))
    page.goto(llm_site)

    expect(ask(page, "你好", "ungrounded")).to_contain_text("没有写完")
    page.reload()
    expect(page.locator(".answer")).to_contain_text("没有写完")


def test_an_at_sign_picks_a_document_and_holds_the_questions_to_it(page, site, client):
    older = {"id": "manuals/x200-old", "title": "X200 旧版说明书", "text": "X200 的保修期为一年。"}
    add_documents(client, "产品文档", older)
    page.goto(site)

    question_box(page).press_sequentially("请问@旧版")
    expect(page.get_by_role("option")).to_contain_text(["X200 旧版说明书"])
    page.keyboard.press("Enter")
    expect(question_box(page)).to_have_value("请问")
    expect(ask(page, WARRANTY_QUESTION).locator(".reference-title")).to_have_text(["X200 旧版说明书"])
    page.reload()
    expect(page.locator(".held")).to_contain_text("X200 旧版说明书")

    button(page, "新对话").click()
    expect(page.locator(".held")).to_be_empty()
    page.get_by_role("link", name=WARRANTY_QUESTION).click()
    button(page, "移除 manuals/x200-old").click()
    expect(ask(page, "X200 的保修从哪天起计算？")).to_contain_text("签收")
