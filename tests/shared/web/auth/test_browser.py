"""Signing in as people do. The provider is at `localhost`, another site than 127.0.0.1, so SameSite really applies."""

import pytest
from playwright.sync_api import expect

from tests.e2e.page.conftest import browser  # noqa: F401
from tests.support.browser import WARRANTY_QUESTION, add_manual, ask, button, question_box, send
from tests.support.oidc import sign_in_on

pytestmark = pytest.mark.slow


@pytest.fixture
def site(team, provider, client):
    add_manual(client)
    return team(oidc_issuer=provider.url.replace("127.0.0.1", "localhost"))


@pytest.fixture
def new_page(browser, site):  # noqa: F811
    contexts = []

    def make():
        contexts.append(browser.new_context(locale="zh-CN", reduced_motion="reduce"))
        return contexts[-1].new_page()

    yield make
    for context in contexts:
        context.close()


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def enter(page, address, name):
    page.goto(address)
    link(page, "登录").click()
    sign_in_on(page, name)
    return page


def status_of_me(page):
    return page.evaluate("fetch('api/me').then((reply) => reply.status)")


def test_an_admin_comes_back_to_where_they_were(new_page, site):
    page = enter(new_page(), f"{site}/#/keys", "ada")
    expect(button(page, "新建挂件密钥")).to_be_visible()
    assert page.url == f"{site}/#/keys"
    assert page.evaluate("document.cookie") == ""


def test_a_member_asks_and_signs_out_of_every_tab(new_page, site):
    page = enter(new_page(), f"{site}/?knowledge=产品文档", "ann")
    ask(page, WARRANTY_QUESTION)
    expect(link(page, "用量")).to_have_count(0)
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator(".answer")).to_have_count(1)
    cookies = page.context.cookies(site)
    button(page, "退出（ann@example.com）").click()
    for tab in (page, other):
        expect(link(tab, "登录")).to_be_visible()
        expect(tab.locator(".answer")).to_have_count(0)
    page.context.add_cookies(cookies)
    assert status_of_me(page) == 401


@pytest.mark.parametrize(("name", "reason"), [("eve", "不是成员"), ("mallory", "还没有验证")])
def test_a_stranger_is_told_why_and_can_try_another_account(new_page, site, name, reason):
    page = enter(new_page(), site, name)
    expect(page.get_by_role("alert")).to_contain_text(reason)
    assert status_of_me(page) == 401
    link(page, "换一个账号登录").click()
    sign_in_on(page, "bob")
    expect(question_box(page)).to_be_visible()


def test_an_expired_sign_in_leads_back_to_the_same_conversation(new_page, site, database):
    page = enter(new_page(), f"{site}/?knowledge=产品文档", "ann")
    ask(page, WARRANTY_QUESTION)
    with database.connection() as connection:
        connection.execute("UPDATE sign_ins SET expires_at = now()")
    send(page, WARRANTY_QUESTION)
    expect(page.get_by_text("登录已结束")).to_be_visible()
    link(page, "登录").click()
    sign_in_on(page, "ann")
    expect(page.locator(".answer")).to_have_count(1)


def test_a_replayed_callback_signs_nobody_in(new_page, site):
    page, urls = new_page(), []
    page.on("request", lambda request: urls.append(request.url))
    enter(page, site, "ada")
    button(page, "退出（ada@example.com）").click()
    expect(link(page, "登录")).to_be_visible()
    callback = next(url for url in urls if url.startswith(f"{site}/auth/callback"))
    for replaying in (page, new_page()):
        replaying.goto(callback)
        expect(replaying.get_by_role("alert")).to_contain_text("已失效")
        assert status_of_me(replaying) == 401


def test_a_page_on_a_neighbouring_port_cannot_write_with_the_cookie(new_page, site, provider):
    page = enter(new_page(), site, "ada")
    expect(question_box(page)).to_be_visible()
    page.goto(provider.url)
    with page.expect_response(f"{site}/auth/logout") as reply:
        page.evaluate(
            "(url) => void fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'}).catch(() => {})",
            f"{site}/auth/logout",
        )
    assert reply.value.status == 403
    page.goto(site)
    assert status_of_me(page) == 200
