import threading

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, button, confirm_delete, go_to, rows
from tests.support.files import write_tree
from tests.support.hosts import Site
from tests.support.service import add_documents
from youju_ingest.connectors.service import ConnectorService
from youju_ingest.connectors.sync.runner import Runner
from youju_ingest.connectors.targets import NewConnector, spec_of

NOTES = {f"hr/{number}.md": f"第 {number} 条规定。" for number in range(6)} | {"top.md": "总则。", "pay.md": "薪酬。"}


@pytest.fixture
def share(tmp_path):
    write_tree(tmp_path / "share", NOTES)
    return tmp_path / "share"


@pytest.fixture
def sync(runtime, share):
    """As the command line does it, unknown to the page."""
    request = NewConnector(target=str(share), exclude=["pay.md"], every="15m")
    record = ConnectorService(runtime).add("制度", spec_of(request, local=True))

    def run():
        Runner(runtime).run(record.id, only_if_wanted=False)

    run()
    return run


def test_edit_shows_every_setting_and_keeps_those_that_are_not_touched(page, site, client, sync):
    page.goto(f"{site}/#/library/制度")
    button(page, "编辑“share”").click()
    expect(page.get_by_role("textbox", name="排除")).to_have_value("pay.md")
    page.get_by_role("textbox", name="链接前缀").fill("https://wiki.example/hr")
    page.reload()
    button(page, "保存").click()
    expect(rows(page, "连接器")).to_contain_text("已更新 7")
    expect(page.get_by_role("dialog")).to_have_count(0)
    [saved] = client.get("/api/knowledge/制度/connectors").json()["connectors"]
    assert (saved["exclude"], saved["every"], saved["base_url"]) == (["pay.md"], "15m", "https://wiki.example/hr")


def test_a_failure_is_in_chinese_and_ends_with_a_sync_from_elsewhere(page, site, share, sync):
    away = share.rename(share.with_name("away"))
    sync()
    page.goto(f"{site}/#/library/制度")
    expect(rows(page, "连接器").get_by_text("文件夹无法读取")).to_be_visible()
    away.rename(share)
    sync()
    expect(rows(page, "连接器").locator(".status")).to_have_text("已同步")


def test_a_held_sync_is_accepted_and_a_deleted_source_restored(make_page, site, share, sync):
    (share / "hr").rename(share.with_name("hr"))
    sync()
    page = make_page(**PHONE)
    page.goto(f"{site}/#/library/制度")
    expect(rows(page, "连接器")).to_contain_text("有 6 个来源不见了")
    expect(rows(page, "来源")).to_have_count(7)
    button(page, "接受这些改动").click()
    button(page.get_by_role("dialog"), "接受这些改动").click()
    expect(rows(page, "来源")).to_have_count(1)

    page.get_by_role("list", name="来源", exact=True).get_by_role("button", name="删除").click()
    expect(page.get_by_role("dialog")).to_contain_text("连接器“share”以后会跳过它")
    button(page.get_by_role("dialog"), "删除").click()
    expect(rows(page, "来源")).to_have_count(0)
    page.get_by_text("已排除 1 个手动删除的来源").click()
    button(page, "恢复“share/top.md”").click()
    expect(rows(page, "来源")).to_contain_text("来自“share”")


def test_a_crawl_shows_its_count_and_that_it_is_cancelled(page, serve, make_runtime, tmp_path):
    docs, go = Site(tmp_path / "site"), threading.Event()
    docs.write({"index.html": '<p>目录 <a href="a.html">甲</a></p>', "a.html": "<p>甲。</p>"})
    docs.replies["/a.html"] = lambda _: go.wait(60) and None
    site = serve(make_runtime(sync_allowed_hosts="127.0.0.1"))
    with docs.serving():
        httpx.post(f"{site}/api/knowledge/网站/connectors", json={"target": docs.url, "name": "s"})
        page.goto(f"{site}/#/library/网站")
        expect(rows(page, "连接器")).to_contain_text("已读取 1 / 2")
        button(page, "取消").click()
        expect(rows(page, "连接器").locator(".status")).to_have_text("正在取消")
        page.wait_for_timeout(1000)
        go.set()
        expect(rows(page, "连接器").locator(".status")).to_have_text("已取消")
    button(page, "编辑“s”").click()
    expect(page.get_by_role("textbox", name="地址")).to_have_value(f"{docs.url}/")


def test_the_source_list_keeps_its_length_and_its_filter(page, site, client):
    add_documents(client, "笔记", *({"id": f"notes/{number:03}", "text": "一条笔记。"} for number in range(160)))
    page.goto(f"{site}/#/library/笔记")
    button(page, "加载更多").click()
    confirm_delete(page, "notes/159")
    expect(rows(page, "来源")).to_have_count(159)
    # The dialog stays until the whole view is refreshed, and nothing behind it takes text.
    expect(page.get_by_role("dialog")).to_have_count(0)

    page.get_by_role("searchbox", name="按名称筛选").fill("notes/12")
    go_to(page, "搜索")
    page.go_back()
    expect(page.get_by_role("searchbox", name="按名称筛选")).to_have_value("notes/12")
    expect(rows(page, "来源")).to_have_count(10)
