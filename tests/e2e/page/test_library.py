import re

import httpx
from playwright.sync_api import expect

from tests.support.browser import BROKEN, MANUAL, WARRANTY_QUESTION, ask, button, confirm_delete, go_to, rows
from tests.support.hosts import Site
from tests.support.service import add_documents

RETURNS = "<html><title>Returns</title><main><h1>Returns</h1><p>Returns are free for {} days.</p></main></html>"


def test_a_base_is_created_filled_and_asked(page, site, client):
    page.goto(site)
    go_to(page, "资料库")
    name = page.get_by_role("textbox", name="新知识库的名称")
    name.fill("售后/维修")
    name.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("不能含逗号或斜杠")
    name.fill("售后 100% #1?")
    name.press("Enter")
    expect(page.get_by_text("这个知识库还是空的")).to_be_visible()

    with page.expect_file_chooser() as chooser:
        button(page, "选择文件").click()
    chooser.value.set_files([BROKEN, MANUAL])

    expect(rows(page, "本次上传").locator(".status")).to_have_text(["失败", "已添加"])
    failed, _ = client.get("/api/knowledge/售后 100%25 %231%3F/sources").json()["sources"]
    expect(rows(page, "本次上传").first).to_contain_text(failed["error"])
    expect(rows(page, "来源").locator(".status")).to_have_text(["失败", "已索引"])
    expect(rows(page, "来源").first).to_contain_text(failed["error"])
    assert not re.search("[A-Za-z]", rows(page, "来源").locator(".reason").inner_text())

    button(page, "向它提问").click()
    expect(ask(page, WARRANTY_QUESTION)).to_contain_text("两年")


def test_sources_are_paged_and_sources_and_bases_are_deleted(page, site, client):
    add_documents(client, "笔记", *({"id": f"notes/{number:03}", "text": "一条笔记。"} for number in range(101)))
    page.goto(f"{site}/#/library/笔记")
    button(page, "加载更多").click()
    expect(rows(page, "来源")).to_have_count(101)

    confirm_delete(page, "notes/000")
    expect(page.locator(".heading")).to_contain_text("100 个来源")
    confirm_delete(page, "笔记")
    expect(page.get_by_text("还没有知识库")).to_be_visible()
    assert client.get("/api/knowledge").json()["knowledge"] == []


def test_sources_are_filtered_and_sorted_beyond_the_first_page(page, site, client):
    add_documents(client, "笔记", *({"id": f"notes/{number:03}", "text": "一条笔记。"} for number in range(150)))
    add_documents(client, "笔记", {"id": "notes/140", "title": "Refund rules", "text": "改过的笔记。"})
    page.goto(f"{site}/#/library/笔记")

    page.get_by_role("combobox", name="排序").select_option("updated")
    expect(rows(page, "来源").first).to_contain_text("Refund rules")
    page.get_by_role("searchbox", name="按名称筛选").fill("notes/12")
    expect(rows(page, "来源")).to_have_count(10)
    page.get_by_role("searchbox", name="按名称筛选").fill("refund")
    expect(rows(page, "来源").locator(".row-title")).to_have_text(["Refund rules"])


def test_a_site_is_connected_synced_again_and_removed(page, serve, make_runtime, tmp_path):
    docs = Site(tmp_path / "site")
    docs.write({"docs/index.html": RETURNS.format("thirty")})
    site = serve(make_runtime(sync_allowed_hosts="127.0.0.1"))
    httpx.put(f"{site}/api/knowledge/售后")
    page.goto(f"{site}/#/library/售后")
    connector = rows(page, "连接器")

    with docs.serving():
        button(page, "连接仓库或网站").click()
        page.get_by_role("textbox", name="地址").fill("/etc")
        button(page, "连接").click()
        expect(page.get_by_role("alert")).to_contain_text("请检查地址")
        page.get_by_role("textbox", name="地址").fill(f"{docs.url}/docs/")
        button(page, "连接").click()
        expect(connector).to_contain_text("已添加 1")
        expect(connector.locator(".status")).to_have_text("已同步")
        expect(rows(page, "来源")).to_contain_text("Returns")

        docs.write({"docs/index.html": RETURNS.format("sixty")})
        connector.get_by_role("button", name="立即同步").click()
        expect(connector).to_contain_text("已更新 1")
    connector.get_by_role("button", name="立即同步").click()
    expect(connector).to_contain_text("同步没有完成")

    connector.get_by_role("button", name="删除").click()
    button(page.get_by_role("dialog"), "删除").click()
    expect(page.get_by_text("这个知识库还是空的")).to_be_visible()
