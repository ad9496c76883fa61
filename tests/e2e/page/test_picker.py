import pytest
from playwright.sync_api import expect

from tests.support.browser import WARRANTY_QUESTION, ask, button, link, question_box, send

BASES = ["产品文档", "Bob's notes", "100%", "a&b=c", *(f"团队 {number}" for number in range(1, 9))]


@pytest.fixture(autouse=True)
def twelve_bases(database):
    from youju.db.catalog import Catalog

    for name in BASES:
        Catalog(database).create(name)


def tags(page):
    return page.locator(".tag > span")


def option(page, name):
    return page.get_by_role("option", name=name, exact=True)


def test_nothing_is_selected_at_first_and_that_is_plain_chat(page, llm_site, model_server):
    model_server.chat.script("数组的第二项是 [1]。")
    page.goto(llm_site)
    expect(page.get_by_text("不使用知识库", exact=True)).to_be_visible()
    expect(page.get_by_text("已选 0/10")).to_be_visible()

    with page.expect_request("**/api/chat/stream") as sent:
        answer = ask(page, "你好", "ungrounded")

    assert sent.value.post_data_json["knowledge"] == []
    expect(answer.locator(".prose")).to_have_text("数组的第二项是 [1]。")
    expect(answer.locator("[data-cite]")).to_have_count(0)


def test_plain_chat_comes_with_a_warning_that_offers_the_documents(page, llm_site):
    page.goto(llm_site)
    expect(page.get_by_text("而不是你的文档")).to_be_visible()

    button(page, "使用我的文档").click()

    expect(tags(page)).to_have_count(10)
    expect(page.get_by_text("而不是你的文档")).to_be_hidden()


def test_select_all_keeps_to_the_filter_and_finds_a_new_base(page, site, client):
    page.goto(site)
    with page.expect_response("**/api/knowledge"):
        button(page, "+ 添加").click()
    page.get_by_role("combobox", name="搜索知识库").fill("notes")
    client.put("/api/knowledge/New notes")

    button(page, "全选").click()

    expect(tags(page)).to_have_text(["Bob's notes", "New notes"])


def test_without_an_llm_the_page_says_what_to_pick_and_keeps_the_question(page, site, manual):
    page.goto(site)
    send(page, WARRANTY_QUESTION)

    expect(page.get_by_role("alert")).to_contain_text("请选择一个知识库")
    expect(question_box(page)).to_have_value(WARRANTY_QUESTION)

    button(page, "+ 添加").click()
    option(page, "产品文档").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(ask(page, WARRANTY_QUESTION)).to_contain_text("原文摘录")


def test_bases_are_found_in_a_list_and_become_tags_with_their_own_cross(page, site):
    page.goto(site)
    button(page, "+ 添加").click()
    expect(page.get_by_role("option")).to_have_count(12)
    option(page, "产品文档").click()
    option(page, "100%").click()
    search = page.get_by_role("combobox", name="搜索知识库")
    search.fill("没有这个")
    expect(page.get_by_text("没有匹配的知识库")).to_be_visible()
    search.fill("ＢＯＢ")
    expect(page.get_by_role("option")).to_have_count(1)
    option(page, "Bob's notes").click()

    expect(tags(page)).to_have_text(["产品文档", "100%", "Bob's notes"])
    expect(page.get_by_text("已选 3/10")).to_be_visible()
    expect(page.get_by_text("不使用知识库")).to_be_hidden()

    expect(button(page, "移除 100%")).to_have_text("✕")
    button(page, "移除 100%").click()
    expect(tags(page)).to_have_text(["产品文档", "Bob's notes"])
    expect(page.get_by_text("已选 2/10")).to_be_visible()


def test_select_all_stops_at_ten_and_says_so_and_select_none_clears(page, site):
    page.goto(link(site, "团队 8"))
    button(page, "全选").click()

    expect(tags(page)).to_have_count(10)
    expect(tags(page).first).to_have_text("团队 8")
    expect(page.get_by_text("已选 10/10")).to_be_visible()
    expect(page.locator(".picker-hint")).to_contain_text("最多选择 10 个知识库")
    expect(page.locator(".picker-hint")).to_contain_text("其余 2 个未选")
    expect(button(page, "+ 添加")).to_be_disabled()

    button(page, "全不选").click()
    expect(page.get_by_text("不使用知识库", exact=True)).to_be_visible()
    expect(page.get_by_text("已选 0/10")).to_be_visible()
    expect(page.locator(".picker-hint")).to_be_empty()


def test_at_ten_adding_is_disabled_until_one_is_removed(page, site):
    page.goto(link(site, *BASES[:9]))
    button(page, "+ 添加").click()
    option(page, BASES[9]).click()

    expect(button(page, "+ 添加")).to_be_disabled()
    expect(page.get_by_text("移除一个后才能添加")).to_be_visible()
    expect(option(page, BASES[10])).to_be_disabled()
    option(page, BASES[10]).click(force=True)
    expect(tags(page)).to_have_text(BASES[:10])

    button(page, f"移除 {BASES[0]}").click()
    expect(button(page, "+ 添加")).to_be_enabled()
    option(page, BASES[10]).click()
    expect(tags(page)).to_have_text(BASES[1:11])


def test_a_link_preselects_and_offers_questions(page, site, manual):
    page.goto(link(site, *BASES[:4], suggest=[WARRANTY_QUESTION, "另一个问题"]))
    expect(tags(page)).to_have_text(BASES[:4])

    with page.expect_request("**/api/chat/stream") as sent:
        button(page, WARRANTY_QUESTION).click()

    assert sent.value.post_data_json["knowledge"] == BASES[:4]
    expect(page.locator(".answer")).to_contain_text("两年")


def test_a_link_with_unknown_repeated_and_too_many_bases_is_explained(page, site):
    page.goto(link(site, "已删除", BASES[0], *BASES))

    expect(tags(page)).to_have_text(BASES[:10])
    expect(page.locator(".picker-hint")).to_contain_text("找不到知识库：已删除")
    expect(page.locator(".picker-hint")).to_contain_text("其余 2 个未选")


def test_the_keyboard_alone_picks_a_base_and_a_reload_keeps_it(page, site):
    page.goto(site)
    button(page, "+ 添加").press("Enter")
    page.keyboard.insert_text("团队")
    for key in ("ArrowDown", "Enter", "Escape"):
        page.keyboard.press(key)

    expect(page.get_by_role("listbox")).to_be_hidden()
    expect(button(page, "+ 添加")).to_be_focused()
    page.reload()
    expect(tags(page)).to_have_text(["团队 2"])


def test_escape_closes_the_list_after_select_all(page, site):
    page.goto(site)
    button(page, "+ 添加").click()
    button(page, "全选").click()

    page.keyboard.press("Escape")

    expect(page.get_by_role("listbox")).to_be_hidden()
