import base64
import io

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from tests.support.browser import BROKEN, WARRANTY_QUESTION, ask, button, link, question_box, send, upload
from tests.support.service import eventually

OFFER = ("报价单.md", "# 报价单\n\nX200 的单价是 280 元，十台起订。")
QUESTION = "X200 的单价是多少？"
HAND_OVER = """(target, {type, name, content}) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(content), (byte) => byte.charCodeAt())], name));
    const options = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
    target.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def waiting(scope):
    return scope.locator(".attaching li")


def attach(page, *files):
    expect(button(page, "添加附件")).to_be_visible()
    upload(page, *files)


def hand_over(target, how, name, content):
    target.evaluate(HAND_OVER, {"type": how, "name": name, "content": base64.b64encode(content).decode()})


def test_in_an_empty_home_a_file_is_attached_asked_about_and_opened(page, site, client):
    page.goto(site)
    attach(page, OFFER)
    expect(page.get_by_text("只问附件")).to_be_visible()
    page.reload()
    expect(waiting(page)).to_have_text(["报价单.md"])

    expect(ask(page, QUESTION)).to_contain_text("280")
    expect(waiting(page)).to_have_count(0)
    button(page, "重试").click()
    expect(page.locator("[data-status=answered]")).to_contain_text("280")
    page.reload()
    expect(page.locator(".question li")).to_have_text(["报价单.md"])
    ask(page, "X200 几台起订？").locator(".reference").click()
    expect(page.get_by_role("dialog").locator("mark").last).to_contain_text("十台起订")
    page.keyboard.press("Escape")

    button(page, "新对话").click()
    expect(page.get_by_text("不使用知识库", exact=True)).to_be_visible()
    assert client.get("/api/knowledge").json()["knowledge"] == []


def test_a_dropped_file_and_a_pasted_screenshot_go_to_the_model_with_the_bases(page, llm_site, model_server, manual):
    screenshot = Image.new("RGB", (640, 120), "white")
    ImageDraw.Draw(screenshot).text((20, 30), "X200 error code 4417", "black", ImageFont.load_default(44))
    screenshot.save(png := io.BytesIO(), "PNG")
    page.goto(link(llm_site, "产品文档"))

    hand_over(page.locator(".thread"), "drop", OFFER[0], OFFER[1].encode())
    hand_over(question_box(page), "paste", "image.png", png.getvalue())
    expect(waiting(page)).to_have_text(["报价单.md", "image.png"], timeout=90_000)
    send(page, WARRANTY_QUESTION)

    prompt = str(eventually(lambda: page.wait_for_timeout(20) or model_server.chat.requests)[0].body)
    assert all(words in prompt for words in ("280 元", "4417", "两年"))


def test_a_question_waits_for_a_file_that_is_being_read_or_has_failed(page, site):
    held = []
    page.route("**/api/attachments", lambda route: held.append(route), times=1)
    page.goto(site)
    attach(page, (BROKEN["name"], BROKEN["buffer"]))

    send(page, QUESTION)
    expect(page.get_by_role("alert")).to_contain_text("还在读取")
    eventually(lambda: page.wait_for_timeout(20) or held)[0].continue_()
    expect(waiting(page)).to_contain_text("已损坏")
    question_box(page).press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("请先移除")
    expect(question_box(page)).to_have_value(QUESTION)

    button(page, "移除 broken.pdf").click()
    attach(page, *[(f"{number}.md", "x") for number in range(11)])
    expect(page.get_by_role("alert")).to_contain_text("最多 10 个")
    expect(waiting(page)).to_have_count(0)
