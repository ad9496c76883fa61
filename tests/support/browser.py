"""Steps that a reader takes on the page, and the sources that the browser tests ask about."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.service import add_documents

WARRANTY = "X200 的保修期为两年，自签收之日起计算。"
WARRANTY_QUESTION = "X200 的保修期是多久？"
MANUAL = {"name": "说明书.md", "mimeType": "text/markdown", "buffer": f"# X200 说明书\n\n{WARRANTY}".encode()}
BROKEN = {"name": "broken.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7\n1 0 obj\n<<"}
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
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


def rows(page, label):
    return page.get_by_role("list", name=label, exact=True).locator(".row")


def go_to(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view, exact=True).click()


def enter_key(page, secret):
    page.get_by_label("密钥", exact=True).fill(secret)
    page.keyboard.press("Enter")


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")


def upload(page, *files):
    """Each file is a name and its text or bytes."""
    contents = [(name, content.encode() if isinstance(content, str) else content) for name, content in files]
    page.locator("[type=file]").set_input_files([{"name": n, "mimeType": "", "buffer": data} for n, data in contents])


def outage(code="database_unavailable"):
    """The arguments of `route.fulfill` for a 503 that asks for another try in a moment."""
    headers = {
        "Retry-After": "0.05",
        "Access-Control-Allow-Origin": "*",
        "Access-Control-Expose-Headers": "Retry-After",
    }
    return {"status": 503, "headers": headers, "json": {"error": {"code": code, "message": "It does not answer."}}}
