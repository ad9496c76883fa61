import io
import json
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.browser import BROKEN, MANUAL, ask, button, confirm_delete, rows, upload
from tests.support.files import pdf_files

pytestmark = pytest.mark.slow

ALPHA = "# Alpha\n\nThis service listens on port 8001 and stores its data in PostgreSQL."
BETA = "# Beta\n\nThis service listens on port 9002 and stores its data in Redis."


@pytest.fixture
def base(page, site, client):
    """The page is at an empty base. Gives a function that returns the text of each of its sources, by id."""
    client.put("/api/knowledge/售后")
    page.goto(f"{site}/#/library/售后")

    def texts():
        ids = [source["id"] for source in client.get("/api/knowledge/售后/sources").json()["sources"]]
        return {id_: client.get(f"/api/knowledge/售后/sources/{quote(id_)}").json()["text"].strip() for id_ in ids}

    return texts


def statuses(page):
    return rows(page, "本次上传").locator(".status")


def start_and_hold(page, *files):
    """Returns the request of the first file, which has not reached the service."""
    held = []
    page.route("**/files", lambda route: held.append(route), times=1)
    with page.expect_request("**/files"):
        upload(page, *files)
    expect(page.get_by_role("progressbar")).to_be_visible()
    return held[0]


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


def test_with_a_bucket_files_go_there_and_the_page_waits_for_the_worker(page, aws, serve, make_runtime, manual):
    from youju_ingest.connectors.s3.invocation import Invocation
    from youju_ingest.connectors.s3.worker import Worker

    runtime = make_runtime(bucket=aws.bucket)
    page.goto(f"{serve(runtime)}/#/library/产品文档")
    page.locator("[type=file]").set_input_files([BROKEN, MANUAL])
    expect(rows(page, "本次上传").locator(".status")).to_have_text(["排队中", "排队中"])
    stored = aws.s3.get_object(Bucket=aws.bucket, Key="knowledge/产品文档/说明书.md")
    assert stored["Body"].read() == MANUAL["buffer"]

    invocation = Invocation(SimpleNamespace(get_remaining_time_in_millis=lambda: 900_000))
    Worker(runtime).handle(aws.queued(), invocation)

    expect(rows(page, "本次上传").locator(".status")).to_have_text(["失败", "已索引"])
    expect(rows(page, "本次上传").locator(".reason")).to_contain_text("PDF")
    expect(rows(page, "来源")).to_have_count(3)


def test_a_dropped_folder_keeps_its_paths_and_follows_the_rules_of_the_command_line(page, base, tmp_path):
    wanted = ["docs/.specstory/history/chat.md", "docs/zh/退货.txt"]
    unwanted = [".git/config", "credentials.json", "drafts/a.md", "zh/b.log", "node_modules/x/README.md"]
    unwanted += ["export/user.json"]
    files = dict.fromkeys([*wanted, *(f"docs/{name}" for name in unwanted)], "七天内可以退货。")
    files |= {"docs/.gitignore": "drafts/\n*.log\n", "docs/export/conversations.json": "[]"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    page.locator(".drop-zone").hover()
    zone = page.locator(".drop-zone").bounding_box()

    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "docs")], "dragOperationsMask": 1}

    def drop():
        place = {"x": zone["x"] + 20, "y": zone["y"] + 20, "data": data}
        for step in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": step, **place})

    drop()

    expect(page.locator("[data-finished]")).to_have_count(3)
    sent = rows(page, "本次上传").locator(".row-title").all_inner_texts()
    assert sorted(sent) == sorted([*wanted, "docs/export/conversations.json"])

    (tmp_path / wanted[1]).write_bytes("另一个项目的文件。".encode("utf-16"))
    drop()
    expect(page.get_by_role("alert")).to_contain_text("已有“docs/zh/退货.txt”")


def test_a_quotation_mark_in_a_name_stays_one(page, base):
    upload(page, ('27" screen 100%22.txt', "The screen has a stand."))

    expect(rows(page, "来源")).to_contain_text('27" screen 100%22.txt')


def test_uploads_are_cancelled_one_by_one_or_all_at_once(page, base):
    start_and_hold(page, ("a.txt", "甲"), ("b.txt", "乙"), ("c.txt", "丙"))
    button(page, "取消上传“c.txt”").click()
    button(page, "取消上传“a.txt”").click()
    expect(statuses(page)).to_have_text(["已取消", "已添加", "已取消"])

    button(page, "清除已完成").click()
    start_and_hold(page, ("d.txt", "丁"), ("e.txt", "戊"))
    button(page, "全部取消").click()
    expect(statuses(page)).to_have_text(["已取消", "已取消"])
    assert base() == {"b.txt": "乙"}


def test_a_base_that_is_deleted_during_an_upload_stays_deleted(page, base, client):
    held = start_and_hold(page, ("a.txt", "甲"), ("b.txt", "乙"))
    client.delete("/api/knowledge/售后")
    held.continue_()
    expect(statuses(page)).to_have_text(["失败", "已取消"])
    assert client.get("/api/knowledge").json()["knowledge"] == []

    client.put("/api/knowledge/售后")
    start_and_hold(page, ("c.txt", "丙"), ("d.txt", "丁"))
    with page.expect_event("requestfailed"):
        confirm_delete(page, "售后")
    expect(page.get_by_text("还没有知识库")).to_be_visible()


def test_the_page_asks_once_for_a_batch_and_not_for_identical_content(page, base):
    def faq(*texts):
        return json.dumps([{"id": number, "text": text} for number, text in enumerate(texts, 1)])

    upload(page, ("README.md", ALPHA), ("faq.json", faq("甲", "乙")), ("same.txt", "丙"))
    expect(statuses(page)).to_have_text(["已添加"] * 3)
    button(page, "清除已完成").click()
    edited = ALPHA.replace("8001", "8002")
    upload(page, ("README.md", edited), ("faq.json", faq("丁")), ("same.txt", "丙"), ("new.txt", "戊"))
    expect(statuses(page)).to_have_text(["待确认", "待确认", "无变化", "已添加"])
    button(page, "两个都保留").click()
    expect(statuses(page)).to_have_text(["已添加", "已添加", "无变化", "已添加"])
    expect(rows(page, "本次上传").first).to_contain_text("存为“README (2).md”")

    button(page, "清除已完成").click()
    upload(page, ("README.md", edited), ("faq.json", faq("己")), ("same.txt", "庚"))
    button(page, "取消上传“same.txt”").wait_for()
    expect(statuses(page)).to_have_text(["无变化", "待确认", "待确认"])
    button(page, "取消上传“same.txt”").click()
    button(page, "替换").click()
    expect(statuses(page)).to_have_text(["无变化", "已更新", "已取消"])
    expect(button(page, "替换")).to_have_count(0)
    assert base() == {
        "README.md": ALPHA,
        "README (2).md": edited,
        "same.txt": "丙",
        "new.txt": "戊",
        "faq.json#1": "己",
        "faq (2).json#1": "丁",
    }


def test_a_page_is_sent_with_the_pictures_that_it_shows(page, base):
    pdf_files.notice().save(picture := io.BytesIO(), "PNG")
    files = [{**MANUAL, "buffer": "# 通知\n\n见下图。\n\n![](通知%201.png)".encode()}]
    files.append({"name": "通知 1.png", "mimeType": "image/png", "buffer": picture.getvalue()})
    page.locator("[type=file]").set_input_files(files)
    expect(statuses(page)).to_have_text(["已添加", "已添加"], timeout=180_000)
    assert "停电检修" in base()["说明书.md"]


def test_namesakes_in_one_drop_are_both_kept(page, base):
    upload(page, ("README.md", ALPHA), ("README.md", BETA))
    expect(statuses(page)).to_have_text(["已添加", "已添加"])
    assert base() == {"README.md": ALPHA, "README (2).md": BETA}


def test_a_failure_is_explained_in_chinese_and_goes_with_a_good_second_try(page, base):
    upload(page, ("a.pdf", BROKEN["buffer"]))
    expect(rows(page, "本次上传")).to_contain_text("文件已损坏或不完整")
    expect(rows(page, "来源")).to_contain_text("文件已损坏或不完整")
    upload(page, ("a.pdf", pdf_files.drawn(pdf_files.text("The depot opens at six."))))
    expect(statuses(page)).to_have_text(["已添加"])


def test_pages_that_could_not_be_read_are_named(page, base):
    warning = "Pages 2 and 5 could not be read."
    outcome = {"id": "a.pdf", "status": "added", "warning": warning, "unreadable_pages": [2, 5]}
    page.route("**/files", lambda route: route.fulfill(json={"sources": [outcome]}))

    upload(page, ("a.pdf", b"%PDF"))

    expect(rows(page, "本次上传")).to_contain_text("第 2、5 页未能读取")
    expect(rows(page, "本次上传")).to_contain_text(warning)


def test_a_cell_of_a_pdf_table_and_a_scanned_chinese_page_are_answered_with_their_page(page, base):
    upload(page, ("manual.pdf", pdf_files.manual()))
    expect(statuses(page)).to_have_text(["已添加"], timeout=180_000)
    button(page, "向它提问").click()

    for question, words, number in [
        ("What is the noise level of the Glacier G5?", "44 dB", 2),
        ("冷库什么时候停电检修？", "9月16日", 3),
    ]:
        answer = ask(page, question)
        expect(answer.locator(".prose")).to_contain_text(words)
        answer.locator(".reference", has_text=f"第 {number} 页").first.click()
        button(page, "文字").click()
        expect(page.get_by_role("dialog").locator("mark", has_text=words)).to_be_in_viewport()
