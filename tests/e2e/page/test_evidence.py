import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, WARRANTY, WARRANTY_QUESTION, add_manual, ask, button, link, question_box, send
from tests.support.models import Reply
from tests.support.service import eventually
from youju_chat.answer.draft import NO_ANSWER

pytestmark = pytest.mark.usefixtures("manual")

POWER = "X200 的额定功率是 1500 瓦。"


def test_a_citation_opens_its_source_at_the_marked_passage(page, site, client):
    filler = "".join(f"## 附录 {number}\n\n包装材料可以回收。\n\n" for number in range(120))
    add_manual(client, text=f"{filler}## 保修\n\n{WARRANTY}\n\n{filler}", url="https://shop.example/x200")
    page.goto(link(site, "产品文档"))
    citation = ask(page, WARRANTY_QUESTION).locator("[data-cite='1']").first

    citation.click()
    source = page.get_by_role("dialog", name="X200 说明书")
    expect(source.locator("mark", has_text=WARRANTY)).to_be_in_viewport()
    expect(source.get_by_role("link")).to_have_attribute("href", "https://shop.example/x200")
    button(source, "显示后面的内容").click()
    expect(source.get_by_role("heading", name="附录 119")).to_have_count(2)

    question_box(page).focus()
    page.keyboard.press("Escape")
    expect(source).to_be_hidden()
    expect(citation).to_be_focused()


def test_a_citation_outlives_a_changed_or_deleted_source(page, site, client):
    page.goto(link(site, "产品文档"))
    reference = ask(page, WARRANTY_QUESTION).locator(".reference")

    for change, notice in [
        (lambda: add_manual(client, text="这一版不再提及售后。"), "它可能更新过"),
        (lambda: client.delete("/api/knowledge/产品文档"), "已被删除"),
    ]:
        change()
        reference.click()
        expect(page.get_by_role("dialog")).to_contain_text(notice)
        expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)


def test_on_a_phone_a_marker_is_large_enough_to_tap_and_back_closes_its_source(make_page, site):
    page = make_page(**PHONE)
    page.goto(link(site, "产品文档"))
    marker = ask(page, WARRANTY_QUESTION).locator("[data-cite]").first
    assert min(marker.bounding_box()["width"], marker.bounding_box()["height"]) >= 24

    for close in (page.go_back, button(page, "关闭").tap, page.go_back):
        marker.tap()
        expect(page.get_by_role("dialog").locator("mark")).to_be_visible()
        close()
        expect(page.get_by_role("dialog")).to_be_hidden()

    page.go_back()
    assert page.url == "about:blank"


def test_the_citations_of_a_stopped_answer_open_also_after_a_reload(page, llm_site, model_server, client):
    model_server.chat.script(Reply(["保修期为两年 [1]。", "另外，"], then="hang"))
    page.goto(link(llm_site, "产品文档"))
    expect(send(page, WARRANTY_QUESTION)).to_contain_text("另外")
    button(page, "停止").click()

    page.locator("[data-status=stopped] [data-cite]").click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)
    eventually(lambda: len(client.get(f"/api/sessions/{page.url.split('/')[-1]}").json()["messages"]) == 2)
    page.reload()
    page.locator("[data-status=stopped] [data-cite]").click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)


def test_a_declined_question_gets_the_passages_that_came_near(page, llm_site, model_server):
    model_server.chat.script(NO_ANSWER)
    page.goto(link(llm_site, "产品文档"))
    send(page, "X200 的保修期可以延长吗？")

    near = page.get_by_role("list", name="也许相关的内容").get_by_role("button")
    expect(near).to_contain_text(WARRANTY)
    page.reload()
    near.click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text(WARRANTY)


def test_each_sentence_shows_its_quote_and_a_wrong_figure_is_flagged(page, llm_site, model_server, client):
    add_manual(client, text=WARRANTY + POWER)
    model_server.chat.script("- **保修期**为五年 [1]。\n- 额定功率是 `1500` 瓦 [1]。")
    page.goto(link(llm_site, "产品文档"))
    answer = ask(page, WARRANTY_QUESTION)
    proof = answer.locator(".proof")

    expect(answer.get_by_role("listitem").filter(has_text="来源中未找到").first).to_contain_text("五年")
    expect(button(answer, "来源中未找到")).to_have_count(1)
    answer.get_by_text("为五年").hover()
    expect(proof).to_contain_text("来源中未找到：五")
    expect(proof.locator("blockquote")).to_have_text(WARRANTY)
    page.keyboard.press("Escape")
    expect(proof).to_be_hidden()

    page.reload()
    answer.get_by_text("额定功率是").hover()
    expect(proof.locator("strong")).to_have_text("这句话未经核实")
    button(proof, "在来源中查看").click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text([POWER])
    answer.locator("[data-cite]").first.click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text([WARRANTY])


def test_only_a_sentence_that_a_judge_supported_is_shown_as_checked(page, serve, make_runtime, model_server):
    verdicts = {"claims": [{"id": 1, "verdict": "supported", "quote": WARRANTY}]}
    model_server.chat.script("保修期为两年 [1]。从签收那天算起 [1]。", json.dumps(verdicts))
    page.goto(link(serve(make_runtime(**model_server.settings | {"verify": "llm"})), "产品文档"))
    answer = ask(page, WARRANTY_QUESTION)

    answer.locator("[data-cite]").first.focus()
    expect(answer.locator(".proof strong")).to_have_text("已对照来源核实")
    page.keyboard.press("Tab")
    expect(answer.locator(".proof strong")).to_have_text("这句话未经核实")


def test_a_tap_shows_the_quote_of_a_sentence_in_another_language(make_page, llm_site, model_server, client):
    add_manual(client, text=WARRANTY + POWER)
    model_server.chat.script("The X200 draws 1500 watts [1].")
    page = make_page(**PHONE)
    page.goto(link(llm_site, "产品文档"))

    ask(page, "X200 的额定功率是多少？").get_by_text("draws").tap()

    expect(page.locator(".proof blockquote")).to_have_text(POWER)
    expect(page.locator(".proof")).to_be_in_viewport(ratio=1)


def test_a_reference_shows_the_age_of_its_source(page, site, client):
    add_manual(client, created_at="2021-03-05T12:00:00Z")
    page.clock.set_fixed_time("2023-06-01T12:00:00Z")
    page.goto(link(site, "产品文档"))

    expect(ask(page, WARRANTY_QUESTION).locator(".reference")).to_contain_text("2021年3月5日（2年前）")


def test_of_a_wider_passage_only_what_the_answer_quotes_is_marked(page, site, client):
    add_manual(client, text=f"## 规格\n\n{POWER}\n\n## 保修\n\n{WARRANTY}\n\n## 清洁\n\nX200 每月用柠檬酸除垢一次。")
    page.goto(link(site, "产品文档"))
    answer = ask(page, WARRANTY_QUESTION)

    answer.locator(".reference").click()

    expect(page.get_by_role("dialog").locator("mark", has_text=WARRANTY)).to_be_visible()
    marked = page.get_by_role("dialog").locator("mark").all_inner_texts()
    assert all(words in answer.locator(".prose").inner_text() for words in marked)


def test_a_copy_keeps_the_mark_on_a_sentence_that_was_not_found(make_page, llm_site, model_server, client):
    add_manual(client, text=WARRANTY + POWER)
    model_server.chat.script("**保修期**为五年 [1]。额定功率是 1500 瓦 [1]。")
    page = make_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(link(llm_site, "产品文档"))

    button(ask(page, WARRANTY_QUESTION), "复制").click()

    expect(page.get_by_text("已复制")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "**保修期**为五年 [1]。（来源中未找到）额定功率是 1500 瓦 [1]。"


def test_the_focus_returns_to_the_answer_from_a_source_that_a_sentence_opened(page, llm_site, model_server):
    model_server.chat.script("保修期为两年 [1]。")
    page.goto(link(llm_site, "产品文档"))
    answer = ask(page, WARRANTY_QUESTION)

    answer.get_by_text("保修期为两年", exact=True).hover()
    button(answer, "在来源中查看").click()
    button(page.get_by_role("dialog"), "关闭").click()

    expect(answer).to_be_focused()
