import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    WARRANTY,
    WARRANTY_QUESTION,
    add_manual,
    ask,
    button,
    confirm_delete,
    link,
    question_box,
    send,
)
from tests.support.models import Reply
from tests.support.service import add_documents, eventually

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


def test_stop_keeps_the_part_so_far_and_retry_asks_again(page, llm_site, model_server, client):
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

    (session,) = client.get("/api/sessions").json()["sessions"]
    eventually(lambda: len(client.get(f"/api/sessions/{session['id']}").json()["messages"]) == 4)
    page.reload()
    expect(page.locator(".answer header")).to_have_text(["已停止", "普通对话，无引用"])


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


def test_a_citation_opens_its_source_at_the_marked_passage(page, site, client):
    filler = "".join(f"## 附录 {number}\n\n包装材料可以回收。\n\n" for number in range(120))
    add_manual(client, text=f"{filler}## 保修\n\n{WARRANTY}\n\n{filler}", url="https://shop.example/x200")
    page.goto(link(site, "产品文档"))
    citation = ask(page, WARRANTY_QUESTION).locator("[data-cite='1']").first

    citation.click()
    source = page.get_by_role("dialog", name="X200 说明书")
    expect(source.locator("mark", has_text=WARRANTY)).to_be_in_viewport()
    expect(source.get_by_role("link")).to_have_attribute("href", "https://shop.example/x200")
    button(source, "显示后面的内容").click()
    expect(source.get_by_role("heading", name="附录 119")).to_have_count(2)

    page.keyboard.press("Escape")
    expect(source).to_be_hidden()
    expect(citation).to_be_focused()


def test_a_citation_outlives_a_changed_or_deleted_source(page, site, client):
    page.goto(link(site, "产品文档"))
    reference = ask(page, WARRANTY_QUESTION).locator(".reference")

    for change, notice in [
        (lambda: add_manual(client, text="这一版不再提及售后。"), "它可能更新过"),
        (lambda: client.delete("/api/knowledge/产品文档"), "已被删除"),
    ]:
        change()
        reference.click()
        expect(page.get_by_role("dialog")).to_contain_text(notice)
        expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)


def test_answers_clarifications_and_refusals_look_different(page, site):
    page.goto(link(site, "产品文档"))
    answers = [
        ask(page, "多少？", "clarify"),
        ask(page, WARRANTY_QUESTION),
        ask(page, "火星大气层的主要成分有哪些？", "refused"),
    ]

    expect(page.locator(".answer header")).to_have_text(["需要补充说明", "有据可查", "缺少可靠依据"])
    look = "prose => getComputedStyle(prose).background + getComputedStyle(prose).border"
    assert len({answer.locator(".prose").evaluate(look) for answer in answers}) == 3


def test_a_model_is_chosen_where_there_are_several(page, serve, make_runtime, model_server):
    page.goto(serve(make_runtime(**model_server.settings, llm_models="larger-model")))
    page.get_by_role("combobox", name="模型").select_option("larger-model")

    expect(ask(page, "你好", "ungrounded")).to_contain_text("larger-model")
    assert model_server.chat.requests[-1].body["model"] == "larger-model"


def test_sessions_are_listed_reopened_with_their_references_and_deleted(page, site, client):
    page.goto(link(site, "产品文档"))
    ask(page, WARRANTY_QUESTION)
    button(page, "新对话").click()
    ask(page, "X200 保修从哪天起计算？")

    page.goto(site)
    expect(page.locator(".session a")).to_have_text(["X200 保修从哪天起计算？", WARRANTY_QUESTION])
    page.get_by_role("link", name=WARRANTY_QUESTION).click()
    expect(page.locator(".question")).to_have_text([WARRANTY_QUESTION])
    expect(page.locator(".tag > span")).to_have_text(["产品文档"])
    page.locator(".reference").click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)
    button(page, "关闭").click()

    deleted = page.url
    confirm_delete(page, WARRANTY_QUESTION)
    expect(page.locator(".question")).to_have_count(0)
    assert [session["title"] for session in client.get("/api/sessions").json()["sessions"]] == [
        "X200 保修从哪天起计算？"
    ]
    page.goto(deleted)
    expect(page.get_by_text("这个对话不存在")).to_be_visible()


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
    expect_only_text("h1", ".row", ".confirm")
