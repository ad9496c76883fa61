from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import add_manual
from tests.support.browser_setup import system_chromium

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Each context would render two pages for its address bar. The flag replaces Playwright's own list, so the entries of
# that which keep the browser off the network are repeated.
LEAN = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,DestroyProfileOnBrowserClose"
)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running on this thread, which would break Mangum in other modules."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=system_chromium(), args=[*QUIET, LEAN])


@pytest.fixture
def make_page(browser, serve):
    """Any script error, breach of the security policy or request to another machine fails the test.

    It asks for `serve` so that the pages close first, and leave no connection for a server to wait for.
    """
    contexts, faults = [], []

    def make(**options):
        contexts.append(browser.new_context(**{"locale": "zh-CN", "reduced_motion": "reduce", **options}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda entry: "Content Security Policy" in entry.text and faults.append(entry.text))
        page.on("request", lambda sent: urlsplit(sent.url).hostname == "127.0.0.1" or faults.append(sent.url))
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(make_page):
    return make_page()


@pytest.fixture
def site(serve, runtime):
    """A service without an LLM."""
    return serve(runtime)


@pytest.fixture
def llm_site(serve, make_runtime, model_server):
    return serve(make_runtime(**model_server.settings))


@pytest.fixture
def manual(client):
    add_manual(client)
