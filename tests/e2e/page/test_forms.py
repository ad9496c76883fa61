from playwright.sync_api import expect

from tests.support.browser import button, go_to


def test_an_open_form_keeps_its_text_until_it_is_closed(page, site, manual):
    page.goto(site)
    page.goto(f"{site}/#/library/产品文档")
    button(page, "写答案").click()
    answer = page.get_by_role("dialog").get_by_role("textbox", name="答案")
    answer.fill("七天内可以退货。")

    page.reload()
    expect(answer).to_have_value("七天内可以退货。")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.go_forward()
    expect(answer).to_have_value("七天内可以退货。")

    button(page, "取消").click()
    go_to(page, "对话")
    page.go_back()
    button(page, "写答案").click()
    expect(answer).to_have_value("")
