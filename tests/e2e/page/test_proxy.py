"""Behind a real nginx with the manual's own configuration: TLS and a path prefix."""

import re
import socket
import ssl
import subprocess
import threading
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from tests.support.browser import WARRANTY, WARRANTY_QUESTION, ask, button, go_to, rows, send, upload
from tests.support.models import Reply
from tests.support.oidc import provider, sign_in_on  # noqa: F401
from tests.support.service import add_documents, bearer, eventually, served
from youju.db.keys import Keys

pytestmark = [pytest.mark.packaging, pytest.mark.usefixtures("manual")]

MANUAL = Path(__file__).parents[3] / "docs/server.md"
FOLDERS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture
def site(tmp_path, serve, make_runtime, model_server, provider, manual):  # noqa: F811
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    public = f"https://127.0.0.1:{address[1]}/youju"
    settings = model_server.settings | provider.settings(public) | {"trusted_proxies": ("127.0.0.1",)}
    upstream = serve(make_runtime(**settings))
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout privkey.pem -out fullchain.pem"
    names = "-subj /CN=youju -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *certificate.split(), *names.split()], cwd=tmp_path, check=True, capture_output=True)
    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    block = block.replace("/etc/letsencrypt/live/youju.example.com", str(tmp_path))
    block = block.replace("listen 443", f"listen 127.0.0.1:{address[1]}").replace("http://127.0.0.1:8000", upstream)
    folders = "".join(f"{name}_temp_path {name};" for name in FOLDERS)
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{main} http {{ {folders}\n{block} }}")

    def listens():
        assert nginx.poll() is None
        with socket.socket() as client:
            return client.connect_ex(address) == 0

    with subprocess.Popen(["/usr/sbin/nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(listens)
            yield public
        finally:
            nginx.terminate()


def test_someone_signs_in_uploads_and_reads_an_answer_as_it_is_written(site, make_page, model_server):
    page = make_page(ignore_https_errors=True)
    page.goto(site)
    page.get_by_role("link", name="登录", exact=True).click()
    sign_in_on(page, "ada")
    go_to(page, "资料库")
    assert [
        (cookie["path"], cookie["secure"]) for cookie in page.context.cookies(f"{site}/") if "youju" in cookie["name"]
    ] == [("/youju", True)]
    page.get_by_role("link", name="产品文档").click()
    upload(page, ("large.md", "# 退货\n\n七天内可退。" + "\n" * 2**21))  # Past nginx's usual limit.
    expect(rows(page, "来源").filter(has_text="退货")).to_be_visible()

    model_server.chat.script(
        Reply(["保修期为两年 [1]。它从签收", "之日起计算 [1]。"], gate=(gate := threading.Event()))
    )
    page.goto(f"{site}/?knowledge=产品文档")
    answer = send(page, WARRANTY_QUESTION)
    expect(answer).to_contain_text("保修期为两年")
    gate.set()
    expect(answer).to_have_attribute("data-status", "answered")


def test_the_widget_works_on_another_site(site, make_page, model_server, database):
    shop, page = FastAPI(), make_page(ignore_https_errors=True)
    model_server.chat.script(f"{WARRANTY}[1]")
    with served(shop) as origin:
        key, _ = Keys(database).create("shop", "chat", knowledge=["产品文档"], origins=[origin])
        tag = f'<script src="{site}/widget.js" data-key="{key}" data-knowledge="产品文档"></script>'
        shop.get("/")(lambda: HTMLResponse(f'<!doctype html><html lang="zh-CN">{tag}'))
        page.goto(origin)
        button(page, "在线问答").click()
        expect(ask(page.get_by_role("dialog", name="在线问答"), WARRANTY_QUESTION)).to_contain_text("两年")


def test_an_id_with_slashes_arrives_as_it_was_sent(site, database, tmp_path):
    trusted, key = (
        ssl.create_default_context(cafile=tmp_path / "fullchain.pem"),
        Keys(database).create("me", "admin")[0],
    )
    client, name = httpx.Client(base_url=site, verify=trusted, headers=bearer(key)), "https://a.test/b/../100%?c=据"
    add_documents(client, "web", {"id": name, "text": "A page."})
    assert client.get(f"/api/knowledge/web/sources/{quote(name, safe='')}").json()["id"] == name
    assert httpx.get(f"{site}/api/knowledge", verify=trusted).status_code == 401
