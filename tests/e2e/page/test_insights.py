import csv
import re

from playwright.sync_api import expect

from tests.support.browser import WARRANTY_QUESTION, add_manual, ask, button, go_to, link, rows, send
from tests.support.service import client_for

ANSWER = "可以开发票，请在订单页点“申请开票”。"


def test_a_gap_is_seen_answered_asked_in_other_words_and_edited(page, serve, make_runtime, local_embedder):
    runtime = make_runtime(embedder=local_embedder, rerank_provider=None)
    add_manual(client_for(runtime))
    page.goto(link(serve(runtime), "产品文档"))
    expect(send(page, "买东西可以开发票吗？")).to_have_attribute("data-status", re.compile("refused|clarify"))

    go_to(page, "洞察")
    expect(page.locator(".by-day").get_by_role("img")).to_have_count(1)
    button(rows(page, "没答上的问题").filter(has_text="买东西可以开发票吗？"), "写答案").click()
    page.get_by_role("textbox", name="答案").fill(ANSWER)
    button(page, "保存").click()
    expect(page.get_by_text("所有问题都答上了")).to_be_visible()

    button(page, "新对话").click()
    answer = ask(page, "购物能不能开发票？")
    expect(answer.locator(".prose")).to_contain_text(ANSWER)

    answer.locator(".reference").click()
    button(page, "编辑答案").click()
    expect(page.get_by_role("dialog", name="编辑答案").get_by_role("textbox", name="问题")).to_have_value(
        "买东西可以开发票吗？"
    )
    page.get_by_role("textbox", name="答案").fill("暂时不能开发票。")
    button(page, "保存").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(ask(page, "购物能不能开发票？").locator(".prose")).to_contain_text("暂时不能开发票。")


def test_a_rating_and_its_comment_are_kept_shown_exported_and_taken_back(page, site, manual):
    page.goto(link(site, "产品文档"))
    ask(page, WARRANTY_QUESTION)
    button(page, "有帮助").click()
    button(page, "没帮助").click()
    expect(button(page, "没帮助")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("textbox", name="补充说明").fill("<b>现在是三年</b>")
    button(page, "提交").click()
    expect(page.get_by_text("谢谢反馈")).to_be_visible()

    go_to(page, "洞察")
    expect(page.locator(".totals dd")).to_have_text(["1", "100%", "0", "1"])
    expect(rows(page, "被点“没帮助”的回答").locator("q")).to_have_text("<b>现在是三年</b>")
    expect(rows(page, "引用最多的来源")).to_contain_text("X200 说明书")
    with page.expect_download() as download:
        button(page, "导出 CSV").click()
    (exported,) = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert (exported["question"], exported["rating"]) == (WARRANTY_QUESTION, "down")

    page.get_by_role("link", name="查看对话").click()
    page.reload()
    page.get_by_role("button", name="没帮助", pressed=True).click()
    expect(button(page, "没帮助")).to_have_attribute("aria-pressed", "false")
    go_to(page, "洞察")
    expect(page.locator(".totals dd")).to_have_text(["1", "100%", "0", "0"])


def test_the_form_takes_the_gaps_product_and_bases_and_shows_a_preview(page, site, manual, client):
    client.post("/api/knowledge/内部/documents", json={"documents": [{"id": "d", "text": "Internal."}]})
    question = {"message": "纸箱尺寸是多少？", "knowledge": ["产品文档"], "context": {"productId": "X200"}}
    assert client.post("/api/chat", json=question).json()["status"] != "answered"
    page.goto(link(site, "产品文档"))
    go_to(page, "洞察")
    button(rows(page, "没答上的问题"), "写答案").click()
    expect(page.get_by_role("textbox", name="商品 ID")).to_have_value("X200")
    expect(page.get_by_role("dialog").get_by_role("combobox")).to_have_count(0)
    page.get_by_role("textbox", name="答案").fill("10*20*30 cm，见说明 [1]，**请勿受潮**")
    expect(page.get_by_role("dialog").locator(".prose")).to_have_text("10*20*30 cm，见说明 [1]，请勿受潮")
    button(page, "保存").click()
    expect(page.get_by_text("所有问题都答上了")).to_be_visible()
    assert client.post("/api/chat", json=question).json()["model"] == "curated"
