"""Connecting a model in the page of an empty installation."""

from playwright.sync_api import expect

from tests.support.models.server import API_KEY, Reply


def test_an_admin_connects_a_model_and_chats_with_it(make_page, serve, make_runtime, model_server):
    model_server.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "large"}]}
    model_server.chat.script(Reply(status=401), Reply(calls=[("search", {"query": "warranty"})]), "Two years.")
    model_server.chat.always("Hello from the model.")
    page = make_page(locale="en-US")
    page.goto(site := serve(make_runtime(secret_key="x")))
    page.get_by_role("link", name="Model", exact=True).click()
    address, key, name = (page.get_by_label(label, exact=True) for label in ("Address", "API key", "Model name"))

    key.fill("sk-for-another")
    page.get_by_label("Provider").select_option("DeepSeek")
    expect(address).to_have_value("https://api.deepseek.com")
    expect(key).to_be_empty()
    address.fill(f"{model_server.url}/v1")
    name.fill("large")
    page.reload()
    expect(name).to_have_value("large")
    key.fill(API_KEY)
    name.focus()
    expect(page.locator("datalist option")).to_have_count(2)
    for outcome in ("The key was refused", "Tools work."):
        page.get_by_role("button", name="Test").click()
        expect(page.get_by_text(outcome)).to_be_visible()

    page.get_by_role("button", name="Connect", exact=True).click()
    expect(page.get_by_text("Answers are written by large.")).to_be_visible()
    expect(key).to_have_attribute("placeholder", "Stored. Leave empty to keep it")
    address.fill(f"{model_server.url}/v2")
    expect(key).to_have_attribute("placeholder", "The address has changed, so enter it again")

    page.goto(site)
    page.locator("textarea").fill("Hello")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Hello from the model.").first).to_be_visible()


def test_the_page_says_when_variables_win(page, llm_site):
    page.goto(f"{llm_site}/#/model")
    expect(page.get_by_text("它们优先于本页")).to_be_visible()
    expect(page.get_by_role("button", name="连接", exact=True)).to_have_count(0)
