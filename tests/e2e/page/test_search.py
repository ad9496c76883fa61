from playwright.sync_api import expect

from tests.support.browser import CHAT, ask, button, link, rows, search
from tests.support.service import add_documents


def add_chats(client, *changes):
    client.post("/api/knowledge/讨论/conversations", json={"conversations": [CHAT | change for change in changes]})


def test_search_shows_turn_and_message_cards_that_lead_to_the_conversation(page, site, client):
    earlier = [{"id": f"e{n}", "role": ("user", "assistant")[n % 2], "content": f"闲聊 {n}"} for n in range(40)]
    chat = {**CHAT, "messages": [*earlier, *CHAT["messages"]]}
    client.post("/api/knowledge/讨论/conversations", json={"conversations": [chat]})
    page.goto(f"{site}/#/search")

    with page.expect_response("**/api/search") as reply:
        search(page, "热点数据 Redis 缓存")
    card = page.locator(".result").first
    expect(card.get_by_role("heading")).to_have_text("缓存方案讨论")
    expect(card).to_contain_text("项目：cocursor")
    expect(card.locator(".said")).to_have_text(["用户热点数据放在哪里？", "AI热点数据用 Redis 缓存，过期时间五分钟。"])
    assert float(card.locator(".score").inner_text().split()[-1]) == round(reply.value.json()["results"][0]["score"], 2)

    page.get_by_role("combobox", name="对话记录的匹配方式").select_option("message")
    expect(card).to_have_attribute("data-kind", "message")
    button(card, "查看完整对话").click()
    conversation = page.get_by_role("dialog", name="缓存方案讨论")
    expect(conversation.locator(".said")).to_have_count(44)
    expect(conversation.locator("mark")).to_have_text(["热点数据用 Redis 缓存，过期时间五分钟。"])
    expect(conversation.locator("mark")).to_be_in_viewport()


def test_a_row_deep_in_a_table_and_a_line_of_code_are_shown_as_what_they_are(page, site, client):
    table = "| 代码 | 含义 |\n|---|---|\n" + "".join(f"| ERR_{number} | 故障 {number} |\n" for number in range(400))
    script = "# merge options\ndef merge(**left): return dict(**left)"
    add_documents(client, "运维", {"id": "errors.csv", "text": table}, {"id": "merge.py", "text": script})
    page.goto(f"{site}/#/search")

    search(page, "ERR_377")
    button(page.locator(".result", has_text="ERR_377").first, "查看原文").click()
    expect(page.get_by_role("dialog").locator("td mark", has_text="ERR_377")).to_be_in_viewport()

    search(page, "merge options")
    button(page.locator(".result", has_text="merge").first, "查看原文").click()
    expect(page.get_by_role("dialog").locator(".passage p")).to_have_text(script.splitlines())


def test_cards_follow_the_selected_bases(page, site, client):
    for base in ("北京", "上海"):
        add_documents(client, base, {"id": "office", "title": f"{base}办公室", "text": f"{base}办公室九点开门。"})
    page.goto(link(site, "北京", "上海") + "#/search")
    search(page, "办公室几点开门")
    expect(page.locator(".result")).to_have_count(2)

    button(page, "移除 北京").click()

    expect(page.locator(".result h2")).to_have_text(["上海办公室"])


def test_the_card_of_a_long_turn_shows_the_part_that_matched(page, site, client):
    narration = "".join(f"我先查看第 {number} 个文件，它的内容没有问题。\n\n" for number in range(60))
    reply = {"role": "assistant", "content": f"{narration}结论：分页改用游标，因为偏移量在深页很慢。"}
    add_chats(client, {"messages": [{"role": "user", "content": "列表接口为什么卡？"}, reply]})
    page.goto(f"{site}/#/search")

    search(page, "分页 游标 偏移量")

    expect(page.locator(".result").first.locator("mark", has_text="分页改用游标")).to_be_in_viewport()
    button(page.locator(".result").first, "查看完整对话").click()
    expect(page.get_by_role("dialog").locator("mark", has_text="分页改用游标")).to_be_in_viewport()


def test_the_range_that_was_understood_is_shown_in_the_readers_zone(make_page, site, client):
    add_chats(client, {"created_at": "2024-02-29T17:00:00Z"})
    page = make_page(timezone_id="Asia/Shanghai")
    page.goto(link(site, "讨论"))

    answer = ask(page, "2024年3月聊的热点数据放在哪里？")
    expect(answer.locator(".note")).to_contain_text("指 2024年3月1日 – 2024年3月31日。")
    expect(answer).not_to_contain_text("这段时间里没有")
    answer.locator(".reference").first.click()
    expect(page.get_by_role("dialog").locator("[data-cited]").last).to_contain_text("Redis")

    page.get_by_role("link", name="搜索").click()
    search(page, "2024年2月聊的热点数据")
    expect(page.locator(".results .note")).to_contain_text("2024年2月29日。这段时间里没有")


def test_conversations_are_listed_latest_first_filtered_and_opened(make_page, site, client):
    add_chats(
        client,
        {"id": "a", "title": "二月", "created_at": "2024-02-29T15:00:00Z"},
        {"id": "b", "title": "三月", "created_at": "2024-02-29T17:00:00Z"},
        {"id": "c", "title": "别的项目", "created_at": "2023-01-01T00:00:00Z", "project": "shop"},
    )
    page = make_page(timezone_id="Asia/Shanghai")
    page.goto(f"{site}/#/conversations")
    titles = rows(page, "AI 对话记录").get_by_role("button")
    expect(titles).to_have_text(["三月", "二月", "别的项目"])

    page.get_by_label("到", exact=True).fill("2024-02-29")
    expect(titles).to_have_text(["二月", "别的项目"])
    page.get_by_role("combobox", name="项目").select_option("cocursor")
    expect(titles).to_have_text(["二月"])
    titles.click()
    expect(page.get_by_role("dialog", name="二月").locator(".said")).to_have_count(4)


def test_a_source_shows_its_links_and_struck_words_and_only_web_addresses_are_links(page, site, client):
    text = "Price: ~~99~~ 79. See [the shop](https://shop.example/a) or [this](javascript:void)."
    add_documents(client, "价格", {"id": "price.md", "text": text})
    page.goto(f"{site}/#/library/价格")
    button(page, "price.md").click()
    source = page.get_by_role("dialog").locator(".passage")

    expect(source).to_have_text("Price: 99 79. See the shop or this.")
    expect(source.locator("del")).to_have_text("99")
    expect(source.get_by_role("link")).to_have_attribute("href", "https://shop.example/a")


def test_the_query_is_in_the_address_and_a_copy_is_named(page, site, client):
    add_documents(client, "制度", *({"id": f"v{n}.md", "text": "报销须在三十天内提交。"} for n in (1, 2)))
    page.goto(f"{site}/#/search")
    search(page, "报销")
    expect(page.locator(".result")).to_contain_text("同样的内容还见于：v")
    search(page, "asdf qwer zxcv")
    page.reload()
    expect(page.get_by_text("没有很匹配的结果")).to_be_visible()
    expect(page.locator(".result")).to_be_hidden()
    page.get_by_text("查看 1 条勉强沾边的结果").click()
    expect(page.locator(".result")).to_be_visible()

    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("报销")
    expect(page.get_by_text("1 条结果")).to_be_visible()


def test_the_filters_of_conversations_outlive_a_reload(page, site, client):
    add_chats(client, {"id": "a", "created_at": "2026-03-01T12:00:00Z"}, {"id": "b", "project": "shop"})
    page.goto(f"{site}/#/conversations")
    page.get_by_role("combobox", name="项目").select_option("cocursor")
    page.get_by_label("从", exact=True).fill("2026-02-01")
    page.reload()
    expect(page.get_by_role("combobox", name="项目")).to_have_value("cocursor")
    expect(page.get_by_label("从", exact=True)).to_have_value("2026-02-01")
    expect(page.locator(".row")).to_have_count(1)
