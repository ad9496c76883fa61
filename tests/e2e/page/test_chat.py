import json
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    WARRANTY,
    WARRANTY_QUESTION,
    ask,
    button,
    confirm_delete,
    enter_key,
    link,
    question_box,
    send,
)
from tests.support.models import Reply
from tests.support.service import add_documents, bearer, eventually
from youju.db.keys import Keys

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
    expect_only_text("h1", ".row", ".form-dialog")


def test_a_retried_answer_takes_the_focus_and_the_place_of_the_earlier_one(page, llm_site, model_server):
    model_server.chat.script("第一个回答。", "第二个回答。")
    page.goto(llm_site)
    ask(page, "你好", "ungrounded")

    button(page, "重试").press("Enter")
    expect(page.locator(".answer[data-status]")).to_contain_text("第二个回答。")
    expect(page.locator(".answer")).to_be_focused()

    page.reload()
    expect(page.locator(".question, .prose")).to_have_text(["你好", "第二个回答。"])


def test_back_returns_to_a_chat_that_used_other_bases(page, site, client):
    add_documents(client, "常见问题", {"id": "returns", "text": "七天内可以退货。"})
    for question, base in [(WARRANTY_QUESTION, "产品文档"), ("几天内可以退货？", "常见问题")]:
        client.post("/api/chat", json={"message": question, "knowledge": [base]})
    page.goto(site)

    def expect_chat(question, base):
        expect(page.locator(".question, .tag > span")).to_have_text([question, base])

    page.get_by_role("link", name=WARRANTY_QUESTION).click()
    expect_chat(WARRANTY_QUESTION, "产品文档")
    page.get_by_role("link", name="几天内可以退货？").click()
    expect_chat("几天内可以退货？", "常见问题")
    page.go_back()
    expect_chat(WARRANTY_QUESTION, "产品文档")
    page.go_forward()
    expect_chat("几天内可以退货？", "常见问题")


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


def test_an_answer_that_was_cut_short_says_so_also_after_a_reload(page, llm_site, model_server):
    model_server.chat.script(Reply("说来话长，首先", finish="length"))
    page.goto(llm_site)

    expect(ask(page, "你好", "ungrounded")).to_contain_text("没有写完")
    page.reload()
    expect(page.locator(".answer")).to_contain_text("没有写完")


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


def test_a_removed_base_stays_removed_after_a_reload(page, site, client):
    add_documents(client, "常见问题", {"id": "returns", "text": "七天内可以退货。"})
    page.goto(link(site, "产品文档", "常见问题"))
    ask(page, WARRANTY_QUESTION)

    button(page, "移除 常见问题").click()
    page.reload()

    expect(page.locator(".answer")).to_be_visible()
    expect(page.locator(".tag > span")).to_have_text(["产品文档"])


def test_a_base_that_was_deleted_meanwhile_loses_its_tag(page, site, client):
    add_documents(client, "常见问题", {"id": "returns", "text": "七天内可以退货。"})
    page.goto(link(site, "产品文档", "常见问题"))
    expect(page.locator(".tag")).to_have_count(2)
    client.delete("/api/knowledge/常见问题")

    failed = ask(page, WARRANTY_QUESTION, "failed")
    expect(failed.get_by_text("知识库不存在")).to_be_visible()
    expect(failed.get_by_text("youju knowledge list")).to_be_hidden()
    expect(page.locator(".tag > span")).to_have_text(["产品文档"])
    button(page, "重试").click()
    expect(page.locator(".answer")).to_have_attribute("data-status", "answered")


def test_the_focus_stays_near_a_deleted_chat(page, site):
    page.goto(link(site, "产品文档"))
    ask(page, WARRANTY_QUESTION)

    confirm_delete(page, WARRANTY_QUESTION)

    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(":focus")).to_be_visible()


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


def test_an_admins_thumb_leaves_a_visitors_rating_alone(page, site, client, database):
    visitor, admin = (Keys(database).create(role, role)[0] for role in ("chat", "admin"))
    reply = client.post("/api/chat", json={"message": WARRANTY_QUESTION}, headers=bearer(visitor)).json()
    client.post(f"/api/messages/{reply['message_id']}/feedback", json={"rating": "down"}, headers=bearer(visitor))
    page.goto(f"{site}/#/chat/{reply['session_id']}")
    enter_key(page, admin)

    for thumb in ("有帮助", "没帮助"):
        button(page, thumb).click()
        expect(page.get_by_text("提问者已经评价过")).to_be_visible()
        expect(button(page, "没帮助")).to_have_attribute("aria-pressed", "true")
        page.reload()


def test_an_answer_from_a_deleted_source_is_withheld(page, site, client, database):
    member, admin = (Keys(database).create(role, role)[0] for role in ("chat", "admin"))
    page.goto(link(site, "产品文档"))
    enter_key(page, member)
    ask(page, WARRANTY_QUESTION)

    client.delete("/api/knowledge/产品文档/sources/manuals/x200", headers=bearer(admin))
    page.reload()

    expect(page.locator("[data-status=withheld]")).to_contain_text("来源已被删除")
    expect(page.locator(".answer")).not_to_contain_text("两年")


def test_a_draft_is_kept_for_its_own_key_only(page, site, database):
    first, second = (Keys(database).create(name, "chat")[0] for name in ("first", "second"))
    page.goto(site)
    enter_key(page, first)
    question_box(page).fill("我的工资是多少")
    page.reload()
    expect(question_box(page)).to_have_value("我的工资是多少")

    Keys(database).create("owner", "admin")
    Keys(database).revoke("first")
    page.reload()
    enter_key(page, second)

    expect(question_box(page)).to_have_value("")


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


def test_titles_that_begin_alike_are_told_apart(page, llm_site, client, model_server):
    opening = "青岚 X200 恒温电热水壶使用说明书与售后服务手册以及常见问题解答"
    for year in ("2024", "2026"):
        add_documents(
            client, "手册", {"id": year, "title": f"{opening}（{year} 年版）", "text": f"{year} 年起保修两年。"}
        )
        client.post("/api/chat", json={"message": f"{opening}（{year} 年版）"})
    model_server.chat.script("保修两年 [1][2]。")
    page.goto(link(llm_site, "手册"))
    ask(page, "保修多久？")

    labels = page.locator(".reference-title, .session a > span").filter(has_text="年版")
    expect(labels).to_have_count(4)
    assert labels.evaluate_all("labels => labels.every(label => label.scrollWidth <= label.clientWidth)")
    assert len(set(labels.all_inner_texts())) == 4
