from types import SimpleNamespace

from playwright.sync_api import expect

from tests.support.browser import CHAT, WARRANTY, WARRANTY_QUESTION, ask, button, confirm_delete
from tests.support.service import add_documents

MANUAL = {"name": "说明书.md", "mimeType": "text/markdown", "buffer": f"# X200 说明书\n\n{WARRANTY}".encode()}
BROKEN = {"name": "broken.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7\n1 0 obj\n<<"}


def rows(page, label):
    return page.get_by_role("list", name=label).locator(".row")


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")


def test_a_base_is_created_filled_and_asked(page, site, client):
    page.goto(site)
    page.get_by_role("link", name="去资料库添加文件").click()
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

    button(page, "向它提问").click()
    expect(ask(page, WARRANTY_QUESTION)).to_contain_text("两年")


def test_a_dropped_file_shows_progress_and_survives_a_broken_connection(page, site, manual):
    held = []
    page.route("**/files", lambda route: held.append(route), times=1)
    page.goto(f"{site}/#/library/产品文档")
    files = page.evaluate_handle(
        "() => { const d = new DataTransfer(); d.items.add(new File(['七天内可以退货。'], 'returns.txt')); return d }"
    )

    with page.expect_request("**/files"):
        page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": files})
    expect(page.get_by_role("progressbar", name="returns.txt")).to_be_visible()
    held[0].abort()

    expect(rows(page, "本次上传")).to_contain_text("连接不上服务")
    button(page, "重试").click()
    expect(rows(page, "本次上传")).to_contain_text("已添加")
    expect(rows(page, "来源")).to_have_count(2)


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


def test_with_a_bucket_files_go_there_and_the_page_waits_for_the_worker(page, aws, serve, make_runtime, manual):
    from youju_ingest.connectors.s3.bucket import Bucket
    from youju_ingest.connectors.s3.events import Worker
    from youju_ingest.connectors.s3.invocation import Invocation
    from youju_ingest.connectors.s3.mirror import Mirror

    runtime = make_runtime(bucket=aws.bucket)
    page.goto(f"{serve(runtime)}/#/library/产品文档")
    page.locator("[type=file]").set_input_files([BROKEN, MANUAL])
    expect(rows(page, "本次上传").locator(".status")).to_have_text(["排队中", "排队中"])
    stored = aws.s3.get_object(Bucket=aws.bucket, Key="knowledge/产品文档/说明书.md")
    assert stored["Body"].read() == MANUAL["buffer"]

    invocation = Invocation(SimpleNamespace(get_remaining_time_in_millis=lambda: 900_000))
    Worker(Mirror(runtime, Bucket())).handle(aws.queued(), invocation)

    expect(rows(page, "本次上传").locator(".status")).to_have_text(["失败", "已索引"])
    expect(rows(page, "本次上传").locator(".reason")).to_contain_text("PDF")
    expect(rows(page, "来源")).to_have_count(3)


def test_a_dropped_folder_keeps_its_paths_and_leaves_out_hidden_files(page, site, client, tmp_path):
    for name in ("docs/zh/退货.txt", "docs/.git/config"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("七天内可以退货。", encoding="utf-8")
    client.put("/api/knowledge/售后")
    page.goto(f"{site}/#/library/售后")
    zone = page.locator(".drop-zone").bounding_box()

    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "docs")], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": zone["x"] + 20, "y": zone["y"] + 20, "data": data})

    expect(rows(page, "本次上传")).to_have_text(["docs/zh/退货.txt已添加"])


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
