import pytest
from playwright.sync_api import expect

from tests.support.browser import button, go_to, rows, upload


@pytest.mark.parametrize(("step", "base"), [("添加文档", "文档"), ("导入对话", "对话记录")])
def test_an_empty_installation_leads_to_a_base_that_takes_files(page, site, step, base):
    page.goto(site)

    page.get_by_role("button", name=step).click()
    button(page.get_by_role("dialog"), "创建").click()
    expect(page.get_by_role("heading", name=base, exact=True)).to_be_visible()
    upload(page, ("notes.md", "日志保留三十天。"))
    expect(rows(page, "来源")).to_have_count(1)

    go_to(page, "对话")
    expect(page.get_by_role("button", name=step)).to_have_count(0)


def test_an_empty_installation_leads_to_connecting_a_model(page, site):
    page.goto(site)

    page.get_by_role("button", name="连接模型").click()

    expect(page.get_by_role("heading", level=1)).to_contain_text("模型")
