import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from tests.support.browser import PHONE, ask, button, outage, question_box, send, upload
from tests.support.files import pdf_files
from tests.support.service import add_documents, bearer, build_app, eventually, served
from youju.db.keys import Keys
from youju_cli.serving import demo

SHOP_PAGE = """<!doctype html><html lang="zh-CN"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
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


def test_a_visitor_is_spared_what_is_meant_for_the_operator(page, shop):
    widget = open_widget(page, f"{shop}/X100?key=wrong")

    with page.expect_console_message(lambda entry: "Youju: unauthorized" in entry.text):
        expect(ask(widget, QUESTION, "failed").get_by_role("alert")).to_contain_text("在线问答已停用")
    expect(button(widget, "重试")).to_be_hidden()


def test_a_revoked_key_is_not_taken_for_a_lost_connection(page, shop, database):
    widget = open_widget(page, f"{shop}/X100")
    Keys(database).create("owner", "admin")
    Keys(database).revoke("shop")

    expect(ask(widget, QUESTION, "failed").get_by_role("alert")).to_contain_text("在线问答已停用")
    expect(button(widget, "重试")).to_be_hidden()


def test_offline_the_bubble_says_so_and_opens_once_the_line_is_back(page, shop):
    page.goto(f"{shop}/X100")
    page.context.set_offline(True)
    button(page, "在线问答").click()
    expect(page.get_by_role("alert")).to_contain_text("连接不上服务")

    page.context.set_offline(False)
    button(page, "在线问答").click()
    expect(question_box(page)).to_be_visible()


def test_a_tag_that_is_included_twice_gives_one_bubble(page, site, shop):
    page.goto(f"{shop}/X100")
    page.add_script_tag(url=f"{site}/widget.js")

    expect(button(page, "在线问答")).to_have_count(1)


def test_each_tab_keeps_its_own_chat(page, shop):
    first, second = open_widget(page, f"{shop}/X100"), open_widget(page.context.new_page(), f"{shop}/X200")
    expect(question_box(second)).to_be_visible()
    ask(first, QUESTION)
    ask(second, QUESTION)

    expect(open_widget(page, f"{shop}/X100").locator(".prose")).to_contain_text(["800"])


def test_on_a_phone_back_closes_the_window(make_page, shop):
    page = make_page(**PHONE)
    widget = open_widget(page, f"{shop}/X100")

    for close in (page.go_back, button(widget, "关闭").tap, page.go_back):
        expect(widget).to_be_visible()
        close()
        expect(widget).to_be_hidden()
        assert page.url == f"{shop}/X100"
        button(page, "在线问答").tap()


def test_it_says_that_the_database_is_waking_and_then_answers(page, shop):
    held = []
    page.route("**/api/chat/stream", lambda route: held.append(route), times=1)
    page.route("**/api/chat/stream", lambda route: route.fulfill(**outage()), times=1)
    widget = open_widget(page, f"{shop}/X100")
    answer = send(widget, QUESTION)

    expect(widget).to_contain_text("数据库可能正在唤醒")
    eventually(lambda: page.wait_for_timeout(20) or held)[0].continue_()
    expect(answer).to_contain_text("800")
    expect(widget).not_to_contain_text("数据库可能正在唤醒")


def test_it_stays_in_the_corner_of_a_page_whose_body_has_a_transform(page, shop):
    widget = open_widget(page, f"{shop}/X100")
    places = [button(page, "在线问答").bounding_box(), widget.bounding_box()]

    page.evaluate("Object.assign(document.body.style, {transform: 'translateX(-40px)', height: '3000px'})")
    page.evaluate("scrollTo(0, 500)")

    assert [button(page, "在线问答").bounding_box(), widget.bounding_box()] == places


def test_the_sample_shop_answers_before_and_after_the_first_key(page, runtime, database):
    demo.load(runtime)
    app = build_app(runtime)
    app.include_router(demo.shop(runtime))

    with served(app) as site:
        ask(open_widget(page, f"{site}/shop"), QUESTION)
        assert not Keys(database).any_exist()
        Keys(database).create("owner", "admin")
        widget = open_widget(page, f"{site}/shop")
        ask(widget, QUESTION)

        assert 'data-key="yj_' in httpx.get(f"{site}/shop").text
        assert "yj_" not in httpx.get(f"{site}/shop", headers={"Host": "elsewhere.example"}).text
        page.close()


def test_it_loads_and_asks_in_four_requests(page, site, shop):
    requests = []
    page.on("request", lambda sent: sent.url.startswith(site) and requests.append(sent.url))

    ask(open_widget(page, f"{shop}/X100"), QUESTION)

    assert len(requests) <= 4, requests


def test_a_visitor_rates_an_answer(page, shop, client, database):
    widget = open_widget(page, f"{shop}/X100")
    button(ask(widget, QUESTION), "没帮助").click()
    widget.get_by_role("textbox", name="补充说明").fill("和包装上写的不一样")
    page.keyboard.press("Enter")
    expect(widget).to_contain_text("谢谢反馈")

    insights = client.get("/api/insights", headers=bearer(Keys(database).create("owner", "admin")[0])).json()
    assert [rated["comment"] for rated in insights["downvoted"]] == ["和包装上写的不一样"]


def test_a_citation_into_a_pdf_shows_that_part_of_its_page(page, shop, client, database):
    manual = pdf_files.drawn(pdf_files.text("The warranty of the Glacier freezer lasts five years."))
    admin = bearer(Keys(database).create("owner", "admin")[0])
    client.post("/api/knowledge/产品文档/files", files={"file": ("glacier.pdf", manual)}, headers=admin)
    widget = open_widget(page, f"{shop}/Glacier")

    ask(widget, "How long does the warranty of the Glacier freezer last?").locator(".reference").click()

    expect(widget.get_by_role("img", name="页面上被引用的部分")).to_be_in_viewport()


def test_a_visitor_may_attach_a_file_only_where_the_key_allows_it(page, shop, database):
    widget = open_widget(page, f"{shop}/X100")
    ask(widget, QUESTION)
    expect(button(widget, "添加附件")).to_have_count(0)

    secret, _ = Keys(database).create("support", "chat", knowledge=["产品文档"], origins=[shop], attachments=True)
    widget = open_widget(page, f"{shop}/none?key={secret}")
    expect(button(widget, "添加附件")).to_be_visible()
    upload(widget, ("订单.txt", "订单 8841 的收货城市是杭州。"))
    expect(widget.locator(".attaching li")).to_have_text(["订单.txt"])

    expect(ask(widget, "订单 8841 的收货城市是哪里？")).to_contain_text("杭州")
