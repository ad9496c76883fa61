from playwright.sync_api import expect

from tests.support.browser import MANUAL, WARRANTY_QUESTION, button, go_to, rows


def test_an_admin_makes_an_assistant_in_an_empty_home_tries_it_and_renames_its_base(page, llm_site, model_server):
    page.goto(f"{llm_site}/#/library")
    page.get_by_role("textbox", name="新知识库的名称").fill("产品文档")
    page.keyboard.press("Enter")
    page.locator(".library [type=file]").first.set_input_files(MANUAL)
    expect(page.get_by_text("已添加")).to_be_visible()

    go_to(page, "助手")
    button(page, "新建助手").click()
    texts = {"名称": "support", "标题": "售后", "指令": "Be kind.", "开场白": "您好！", "推荐问题": WARRANTY_QUESTION}
    for label, text in texts.items():
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("checkbox", name="产品文档").check()
    page.reload()
    expect(page.get_by_role("textbox", name="指令")).to_have_value("Be kind.")
    button(page, "保存").click()
    expect(rows(page, "助手")).to_contain_text("support · 产品文档")

    go_to(page, "资料库")
    page.locator(".base").click()
    button(page, "重命名“产品文档”").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("说明书")
    button(page, "保存").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("说明书")

    go_to(page, "助手")
    page.get_by_role("link", name="试用“support”").click()
    expect(page.get_by_text("您好！")).to_be_visible()
    button(page, WARRANTY_QUESTION).click()
    expect(page.locator(".answer")).to_have_attribute("data-status", "answered")
    expect(page.locator(".reference")).to_contain_text("说明书")
    assert "Be kind." in model_server.chat.requests[0].texts[0]
