"""Steps that a reader takes on the page, and the sources that the browser tests ask about."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.service import add_documents

WARRANTY = "X200 的保修期为两年，自签收之日起计算。"
WARRANTY_QUESTION = "X200 的保修期是多久？"
CHAT = {
    "id": "cache-talk",
    "title": "缓存方案讨论",
    "project": "cocursor",
    "messages": [
        {"id": "m0", "role": "user", "content": "日志应该保留多久？"},
        {"id": "m1", "role": "assistant", "content": "日志保留三十天。"},
        {"id": "m2", "role": "user", "content": "热点数据放在哪里？"},
        {"id": "m3", "role": "assistant", "content": "热点数据用 Redis 缓存，过期时间五分钟。"},
    ],
}


def add_manual(client, **fields):
    add_documents(client, "产品文档", {"id": "manuals/x200", "title": "X200 说明书", "text": WARRANTY, **fields})


def link(site, *knowledge, **parameters):
    return f"{site}/?{urlencode({'knowledge': knowledge, **parameters}, doseq=True)}"


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def question_box(page):
    return page.get_by_role("textbox", name="问题")


def send(page, question):
    """Returns the answer, which may still be on its way."""
    expect(button(page, "发送")).to_be_visible()
    earlier = page.locator(".answer").count()
    question_box(page).fill(question)
    question_box(page).press("Enter")
    return page.locator(".answer").nth(earlier)


def ask(page, question, status="answered"):
    answer = send(page, question)
    expect(answer).to_have_attribute("data-status", status)
    return answer


def confirm_delete(page, name):
    button(page, f"删除“{name}”").click()
    button(page.get_by_role("dialog"), "删除").click()
