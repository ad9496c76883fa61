import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import WARRANTY_QUESTION, ask, button, go_to, rows
from tests.support.oidc import provider, sign_in_on, team  # noqa: F401
from tests.support.service import bearer

pytestmark = pytest.mark.usefixtures("manual")


def create_key(page, kind, name):
    """Returns the key."""
    if not page.get_by_role("dialog", name=kind).count():
        button(page, kind).click()
    page.get_by_role("textbox", name="名称").fill(name)
    button(page, "创建").click()
    return page.get_by_role("region", name=f"密钥“{name}”已创建").locator("pre").first.inner_text()


def signed_in(page, site, name):
    page.goto(site)
    page.get_by_role("link", name="登录", exact=True).click()
    sign_in_on(page, name)
    return page


def test_an_open_server_gets_an_admin_key_and_then_a_widget_with_its_tag_and_preview(page, site):
    page.goto(f"{site}/#/keys")
    expect(button(page, "新建挂件密钥")).to_have_count(0)
    create_key(page, "新建管理员密钥", "owner")
    button(page, "完成").click()
    expect(button(page, "退出（owner）")).to_be_visible()

    button(page, "新建挂件密钥").click()
    page.get_by_role("checkbox", name="产品文档").check()
    page.get_by_role("textbox", name="允许的网站").fill("https://shop.example")
    key = create_key(page, "新建挂件密钥", "shop")
    expect(page.locator(".new-key pre").last).to_have_text(
        f'<script src="{site}/widget.js" async data-key="{key}" data-knowledge="产品文档"></script>'
    )
    expect(rows(page, "服务的密钥").filter(has_text="shop")).to_contain_text("每位访客每分钟请求上限 20")
    button(page, "预览").click()
    expect(ask(page.get_by_role("dialog", name="在线问答"), WARRANTY_QUESTION)).to_contain_text("两年")
    button(page, "完成").click()
    expect(page.locator("youju-widget")).to_have_count(0)

    button(page, "吊销“shop”").click()
    button(page, "吊销").click()
    expect(rows(page, "服务的密钥").filter(has_text="shop")).to_contain_text("已吊销")
    assert httpx.get(f"{site}/api/config", headers=bearer(key)).status_code == 401


def test_an_admin_limits_a_base_sees_usage_by_person_and_ends_a_members_access(team, make_page):  # noqa: F811
    site = team()
    ada, bob = (signed_in(make_page(), site, name) for name in ("ada", "bob"))
    button(bob, "全选").click()
    expect(bob.get_by_text("已选 1/10")).to_be_visible()
    ask(bob, WARRANTY_QUESTION)
    go_to(bob, "密钥")
    key = create_key(bob, "新建个人密钥", "cursor")
    expect(bob.locator(".new-key pre").last).to_contain_text(f"{site}/mcp")

    def knowledge():
        return httpx.get(f"{site}/api/knowledge", headers=bearer(key))

    assert len(knowledge().json()["knowledge"]) == 1
    go_to(ada, "资料库")
    ada.locator(".base").click()
    button(ada, "读者").click()
    ada.get_by_role("textbox", name="读者").fill("group:hr")
    button(ada, "保存").click()
    expect(ada.get_by_role("dialog")).to_have_count(0)
    go_to(ada, "资料库")
    expect(ada.locator(".base")).to_contain_text("限定读者")
    assert knowledge().json()["knowledge"] == []

    go_to(ada, "用量")
    expect(ada.locator(".charts section", has_text="按成员")).to_contain_text("bob@example.com")
    go_to(ada, "密钥")
    button(ada, "结束 bob@example.com 的登录").click()
    ada.get_by_role("checkbox", name="吊销其个人密钥").check()
    button(ada, "结束登录").click()
    expect(rows(ada, "当前的登录")).to_have_count(1)
    assert knowledge().status_code == 401
    go_to(bob, "资料库")
    expect(bob.get_by_text("登录已结束")).to_be_visible()
