"""A citation's page as a picture, the download of its file, and the pictures under an answer."""

import base64
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import PHONE, ask, button, enter_key, link, rows
from tests.support.files import pdf_files
from tests.support.service import add_documents
from youju.db.keys import Keys

WARRANTY = "The warranty of the Glacier freezer lasts five years."
QUESTION = "How long does the warranty of the Glacier freezer last?"
HANDBOOK = pdf_files.drawn(
    pdf_files.text("This handbook describes the depot."),
    [pdf_files.text("Service", size=18), pdf_files.text(WARRANTY, y=400)],
    pdf_files.text("Porters earn 3,100 euros each month."),
)
SIZES = pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
MARKED_PIXELS = """async canvas => {
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
        .reduce((count, value, at, data) => count + (at % 4 === 2 && value < 140 && data[at - 2] > 230), 0);
}"""


@pytest.fixture
def handbook(client):
    client.post("/api/knowledge/kb/files", files={"file": ("手册.pdf", HANDBOOK)}).raise_for_status()


def fits(picture):
    box = picture.bounding_box()
    return box["x"] >= 0 and 200 < box["x"] + box["width"] <= picture.page.viewport_size["width"]


@SIZES
def test_a_citation_opens_its_marked_page_from_which_one_pages_on(make_page, site, handbook, options):
    page = make_page(**options)
    page.goto(link(site, "kb"))
    ask(page, QUESTION).locator(".reference").click()
    panel = page.get_by_role("dialog")

    cited = panel.get_by_role("img", name="第 2 页")
    assert cited.evaluate(MARKED_PIXELS) > 200 and fits(cited)
    cited.click()
    assert cited.bounding_box()["width"] > 1000
    button(panel, "下一页").click()
    assert panel.get_by_role("img", name="第 3 页").evaluate(MARKED_PIXELS) == 0
    expect(button(panel, "下一页")).to_be_disabled()
    button(panel, "文字").click()
    expect(panel.locator("mark")).to_have_text(WARRANTY)
    with page.expect_download() as download:
        button(panel, "下载原文件").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("手册.pdf", HANDBOOK)


def test_a_key_for_passages_sees_that_part_and_a_changed_file_falls_back_to_words(
    page, site, client, runtime, handbook
):
    secret, _ = Keys(runtime.database).create("visitor", "chat", knowledge=["kb"])
    page.goto(link(site, "kb"))
    enter_key(page, secret)
    card = ask(page, QUESTION).locator(".reference")
    card.click()
    part = page.get_by_role("img", name="页面上被引用的部分")
    assert part.evaluate(MARKED_PIXELS) > 200 and part.bounding_box()["height"] < 600
    expect(button(page, "下载原文件")).to_have_count(0)

    admin = {"Authorization": f"Bearer {Keys(runtime.database).create('me', 'admin')[0]}"}
    client.delete("/api/knowledge/kb/sources/手册.pdf", headers=admin).raise_for_status()
    card.click()
    expect(page.get_by_role("dialog").locator("blockquote")).to_contain_text(WARRANTY)


def test_the_library_shows_a_sources_pages_and_what_the_originals_take(page, site, handbook):
    page.goto(f"{site}/#/library/kb")
    expect(page.get_by_text("原文件和图片占用")).to_contain_text("kB")
    rows(page, "来源").get_by_role("button").first.click()
    button(page, "原页").click()
    expect(page.get_by_role("img", name="第 1 页")).to_be_visible()


@SIZES
def test_the_picture_of_a_cited_passage_stands_under_the_answer(make_page, site, client, options):
    def picture(colour, alt, at):
        Image.new("RGB", (900, 400), colour).save(content := io.BytesIO(), "PNG")
        return {"content": base64.b64encode(content.getvalue()).decode(), "alt": alt, "start": at, "end": at}

    text = f"{WARRANTY}\n\n\fPorters wear orange vests.\n\n"
    pictures = [picture("teal", "The warranty card", len(WARRANTY) + 2), picture("orange", "A vest", len(text))]
    add_documents(client, "kb", {"id": "manual", "text": text, "paged": True, "pictures": pictures})
    page = make_page(**options)
    page.goto(link(site, "kb"))
    ask(page, QUESTION)
    page.reload()

    shown = page.get_by_role("group", name="来源中的图片").get_by_role("img")
    expect(shown).to_have_attribute("aria-label", "The warranty card")
    assert fits(shown)


def test_closing_a_source_that_was_opened_from_a_sentence_leaves_the_focus_in_the_answer(
    page, llm_site, model_server, handbook
):
    model_server.chat.always(f"{WARRANTY} [1]")
    page.goto(link(llm_site, "kb"))
    answer = ask(page, QUESTION)
    answer.locator(".claim").first.click()
    answer.locator(".proof").get_by_role("button").click()
    expect(page.get_by_role("img", name="第 2 页")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".answer:focus-within")).to_be_visible()
