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
)
from tests.support.service import add_documents, bearer
from youju.db.keys import Keys

pytestmark = pytest.mark.usefixtures("manual")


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
