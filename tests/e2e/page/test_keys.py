import httpx
import pytest
from playwright.sync_api import expect

from tests.support import oidc
from tests.support.browser import WARRANTY_QUESTION, ask, button, enter_key, go_to, question_box, rows
from tests.support.oidc import provider, sign_in_on, team  # noqa: F401
from tests.support.service import bearer
from youju.db.keys import Keys

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("manual")]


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
    reader = ada.get_by_role("combobox", name="添加读者")
    for typed in ("group:CN=HR,OU=Groups", "group:it、BOB@example.com; group:Hr"):
        reader.fill(typed)
        reader.press("Enter")
    expect(rows(ada, "读者").locator(".row-title")).to_have_text(
        ["group:CN=HR,OU=Groups", "group:it", "BOB@example.com", "group:Hr"]
    )
    expect(rows(ada, "读者").filter(has_text="没有与之匹配的")).to_have_count(3)
    button(ada, "移除 BOB@example.com").click()
    reader.fill("group:hr")
    button(ada, "保存").click()
    expect(ada.get_by_role("dialog")).to_have_count(0)
    go_to(ada, "资料库")
    expect(ada.locator(".base")).to_contain_text("限定读者group:CN=HR,OU=Groups、group:it、group:Hr，另有 1 个")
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


def expire_sign_ins(database):
    with database.connection() as connection:
        connection.execute("UPDATE sign_ins SET expires_at = now()")


def test_a_new_base_asks_for_its_readers_and_an_answer_outlives_an_expired_sign_in(team, page, database):  # noqa: F811
    signed_in(page, team(), "ada")
    go_to(page, "资料库")
    page.get_by_role("textbox", name="新知识库的名称").fill("薪酬")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio", name="仅限管理员")).to_be_checked()
    button(page.get_by_role("dialog"), "创建").click()
    button(page, "写答案").click()
    page.get_by_role("textbox", name="问题").fill("几号发薪？")
    page.get_by_role("textbox", name="答案").fill("每月十号。")
    expire_sign_ins(database)
    button(page, "保存").click()
    page.get_by_role("link", name="登录", exact=True).click()
    sign_in_on(page, "ada")
    expect(page.get_by_role("textbox", name="答案")).to_have_value("每月十号。")
    button(page, "保存").click()
    expect(page.get_by_text("1 个来源")).to_be_visible()
    go_to(page, "资料库")
    expect(page.locator(".base", has_text="薪酬")).to_contain_text("仅管理员")


def test_signing_out_works_after_expiry_and_in_an_outage_and_leaves_no_draft(team, page, database):  # noqa: F811
    site = team()
    question_box(signed_in(page, site, "ann")).fill("我的草稿")
    expire_sign_ins(database)
    expect(question_box(signed_in(page, site, "bob"))).to_have_value("")
    question_box(page).fill("我的草稿")
    expire_sign_ins(database)
    button(page, "退出（bob@example.com）").click()
    expect(page.get_by_text("使用团队的账号登录")).to_be_visible()
    assert "草稿" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")

    signed_in(page, site, "bob").route("**/auth/logout", lambda route: route.abort(), times=1)
    button(page, "退出（bob@example.com）").click()
    expect(page.get_by_text("使用团队的账号登录")).to_be_visible()
    assert page.request.get(f"{site}/api/me").status == 401


def test_all_access_is_ended_for_someone_who_is_not_signed_in(team, page):  # noqa: F811
    site = team()
    with oidc.signed_in(site, "bob") as bob:
        key = bearer(bob.post("/api/me/keys", json={"name": "laptop"}).json()["key"])
        bob.post("/auth/logout")
    go_to(signed_in(page, site, "ada"), "密钥")
    button(page, "结束 bob@example.com 的所有访问").click()
    button(page, "结束所有访问").click()
    expect(rows(page, "登录过的人").filter(has_text="bob")).to_contain_text("0 个个人密钥")
    assert httpx.get(f"{site}/api/me", headers=key).status_code == 401


def test_recent_titles_belong_to_one_key_and_go_with_signing_out(page, site, database):
    keys = Keys(database)
    (first, holder), (second, _) = (keys.create("guest", "chat") for _ in range(2))
    page.goto(f"{site}/?knowledge=产品文档")
    enter_key(page, first)
    ask(page, WARRANTY_QUESTION)
    keys.revoke(holder.key_id)
    page.goto(f"{site}/?knowledge=产品文档")
    enter_key(page, second)
    expect(page.get_by_text("问过的问题会留在这里")).to_be_visible()
    ask(page, WARRANTY_QUESTION)
    button(page, "退出（guest）").click()
    expect(page.get_by_role("heading", name="请输入访问密钥")).to_be_visible()
    assert "保修期" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_widget_key_for_eleven_bases_answers_and_the_only_admin_key_is_not_left_unwarned(
    page, site, client, database
):
    for number in range(10):
        client.put(f"/api/knowledge/b{number}")
    page.goto(f"{site}/#/keys")
    enter_key(page, Keys(database).create("owner", "admin")[0])
    button(page, "新建挂件密钥").click()
    for box in page.get_by_role("checkbox").all():
        box.check()
    page.get_by_role("textbox", name="允许的网站").fill("https://shop.example")
    create_key(page, "新建挂件密钥", "shop")
    button(page, "预览").click()
    expect(ask(page.get_by_role("dialog", name="在线问答"), WARRANTY_QUESTION)).to_contain_text("两年")
    button(page, "完成").click()

    button(page, "退出（owner）").click()
    expect(page.get_by_role("dialog")).to_contain_text("唯一的管理员密钥")
    button(page, "退出").click()
    expect(page.get_by_role("heading", name="请输入访问密钥")).to_be_visible()
