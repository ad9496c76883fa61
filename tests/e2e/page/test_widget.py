import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from tests.support.browser import ask, button
from tests.support.service import add_documents, bearer, served
from youju.db.keys import Keys

SHOP_PAGE = """<!doctype html><html lang="zh-CN"><meta charset="utf-8">
<script src="{site}/widget.js" data-key="{key}" data-knowledge="产品文档" data-product-id="{product}"
        data-sku-id="{product}-BLK"></script>
<style nonce="shop">
* {{ font-size: 40px !important; color: red !important }} button, textarea {{ display: none }}
</style>
<p class="question panel">商品页</p>"""
WATTS = {"X100": "800", "X200": "1500"}
QUESTION = "这款的功率是多少？"


@pytest.fixture
def shop(site, client, database):
    """Another origin, whose pages /X100 and /X200 show the widget with a chat key."""
    for product, watts in WATTS.items():
        manual = {"id": product, "title": f"{product} 说明书", "text": f"{product} 的额定功率是 {watts} 瓦。"}
        add_documents(client, "产品文档", {**manual, "metadata": {"product_id": product}})
    app = FastAPI()
    with served(app) as origin:
        secret, _ = Keys(database).create("shop", "chat", knowledge=["产品文档"], origins=[origin])

        @app.get("/{product}")
        def product_page(product: str, key: str = secret):
            policy = f"script-src {site}; connect-src {site}; style-src 'nonce-shop'"
            return HTMLResponse(
                SHOP_PAGE.format(site=site, key=key, product=product), headers={"Content-Security-Policy": policy}
            )

        yield origin


def open_widget(page, url):
    page.goto(url)
    button(page, "在线问答").click()
    return page.get_by_role("dialog", name="在线问答")


def test_it_asks_about_the_page_it_is_on_and_shares_no_styles_with_it(page, shop):
    widget = open_widget(page, f"{shop}/X100")
    page.evaluate("history.pushState(null, '', '/X200?from=list')")
    page.locator("script").evaluate("tag => Object.assign(tag.dataset, {productId: 'X200', skuId: 'X200-RED'})")

    with page.expect_request("**/api/chat/stream") as sent:
        answer = ask(widget, QUESTION)

    context = {"url": f"{shop}/X200?from=list", "productId": "X200", "skuId": "X200-RED"}
    assert sent.value.post_data_json["context"] == context
    expect(answer).to_contain_text("1500")
    expect(answer.locator(".prose")).to_have_css("font-size", "14px")
    expect(answer.locator(".prose")).not_to_have_css("color", "rgb(255, 0, 0)")
    expect(page.get_by_text("商品页")).to_have_css("position", "static")

    answer.locator("[data-cite]").first.click()
    expect(widget.locator("mark")).to_contain_text("额定功率是 1500 瓦")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(widget).to_be_hidden()
    expect(button(page, "在线问答")).to_be_focused()


def test_it_keeps_its_session_across_pages_and_recovers_when_that_is_deleted(page, shop, client, database):
    admin = bearer(Keys(database).create("owner", "admin")[0])

    def delete_the_only_session():
        (session,) = client.get("/api/sessions", headers=admin).json()["sessions"]
        client.delete(f"/api/sessions/{session['id']}", headers=admin)

    ask(open_widget(page, f"{shop}/X100"), QUESTION)
    widget = open_widget(page, f"{shop}/X200")
    expect(widget.locator(".answer")).to_contain_text("800")
    expect(widget.locator(".reference")).to_contain_text("X100 说明书")
    expect(ask(widget, QUESTION)).to_contain_text("1500")

    delete_the_only_session()
    expect(ask(widget, QUESTION)).to_contain_text("1500")
    expect(widget).to_contain_text("已开始新对话")

    delete_the_only_session()
    widget = open_widget(page, f"{shop}/X100")
    expect(widget.get_by_text("有什么想了解的？")).to_be_visible()
    expect(ask(widget, QUESTION)).to_contain_text("800")


def test_a_wrong_key_is_reported(page, shop):
    widget = open_widget(page, f"{shop}/X100?key=wrong")

    expect(ask(widget, QUESTION, "failed")).to_contain_text("密钥无效")


def test_it_loads_and_asks_in_three_requests(page, site, shop):
    requests = []
    page.on("request", lambda sent: sent.url.startswith(site) and requests.append(sent.url))

    ask(open_widget(page, f"{shop}/X100"), QUESTION)

    assert len(requests) <= 3, requests
