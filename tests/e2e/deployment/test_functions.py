"""The built zips, each function with the handler and the environment that the template gives it."""

import ast
import io
import json
import re
import threading
import uuid
import zipfile
from contextlib import ExitStack
from urllib.parse import urljoin

import httpx
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from infra.bundles import MAX_UNPACKED_BYTES
from infra.zips import DIST, unpacked_bytes
from tests.support import deployment
from tests.support.files import pdf_files
from tests.support.hosts import Repository, Site
from tests.support.models.server import Reply
from tests.support.oidc import MockProvider
from tests.support.service import bearer, eventually, sse_events

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]

WARRANTY = "K1 电热水壶的保修期是两年。"
QUESTION = "K1 电热水壶的保修期是多久？"


class Stack:
    """Starts each function at its first use. `variables` replace the template's values."""

    def __init__(self, template, tasks, variables, running):
        self.template, self.tasks, self.variables, self.running = template, tasks, variables, running
        self.started = {}
        self.key = self["manage"].invoke({"action": "migrate"})["key"]

    def __getitem__(self, name):
        if name not in self.started:
            function = self.template.function(name)
            task = self.tasks[function["Code"]["S3Key"].rpartition("/")[2].removesuffix(".zip")]
            start = deployment.web_instance if name == "stream" else deployment.instance
            variables = function["Environment"]["Variables"] | self.variables
            self.started[name] = self.running.enter_context(start(task, function["Handler"], variables))
        return self.started[name]

    def request(self, method, path, headers=(), **request):
        function, _ = self.template.route(method, path)
        request["headers"] = bearer(self.key) | dict(headers)
        if function == "stream":
            return httpx.request(method, self["stream"] + path, timeout=120, **request)
        return self[function].request(method, path, **request)

    def ask(self, question, *knowledge):
        return self.request("POST", "/api/chat", json={"message": question, "knowledge": knowledge}).json()


@pytest.fixture
def stack(template, tasks, aws, model_server, empty_database_url):
    connection = conninfo_to_dict(empty_database_url)
    login = {"username": connection.pop("user"), "password": connection.pop("password", "unused")}
    secret = aws.client("secretsmanager").create_secret(Name=uuid.uuid4().hex, SecretString=json.dumps(login))
    variables = {
        "YOUJU_DATABASE_URL": make_conninfo(**connection),
        "YOUJU_DATABASE_SECRET_ARN": secret["ARN"],
        "YOUJU_SECRET_KEY": "generated",
        "YOUJU_BUCKET": aws.bucket,
        "YOUJU_QUEUE_URL": aws.queue_url,
        **model_server.env_for("rerank", bedrock=True),
    }
    with ExitStack() as running:
        yield Stack(template, tasks, variables, running)


def word_file(text):
    import docx

    document = docx.Document()
    document.add_paragraph(text)
    document.save(content := io.BytesIO())
    return content.getvalue()


def open_connections(url):
    with psycopg.connect(url) as connection:
        others = "datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
        return connection.execute(f"SELECT FROM pg_stat_activity WHERE {others}").rowcount


def test_from_the_bucket_to_a_cited_answer_and_a_refusal(stack, aws, model_server, empty_database_url):
    assert stack["manage"].invoke({"action": "migrate"}) == {"key": None}
    assert stack["chat"].request("POST", "/api/chat", json={"message": QUESTION}).status_code == 401

    aws.put("knowledge/产品 文档/手册/K1.md", WARRANTY.encode())
    assert stack["worker"].invoke(aws.queued()) == {"batchItemFailures": []}
    status = stack.request("GET", "/api/knowledge/产品 文档/uploads/手册/K1.md")
    assert status.json()["status"] == "indexed"
    word = ("shipping.docx", word_file("Orders ship within three days."))
    upload = stack.request("POST", "/api/v1/rag/file/upload", data={"ragTag": "faq"}, files={"file": word})
    assert upload.json()["code"] == "0000"

    model_server.chat.always("保修期是两年 [1]。")
    answer = stack.ask(QUESTION, "产品 文档", "faq")
    assert (answer["status"], answer["answer"]) == ("answered", "保修期是两年 [1]。")
    assert [reference["source_id"] for reference in answer["references"]] == ["手册/K1.md"]
    assert model_server.rerank.requests

    # Through Mangum, where only the event's multi-value field holds both tags.
    tags = {"message": QUESTION, "ragTags": ["产品 文档", "faq"]}
    events = stack["chat"].request("GET", "/api/v1/ai/generate_stream_rag", params=tags, headers=bearer(stack.key))
    assert sse_events(events.text)[-1][1]["references"][0]["knowledge"] == "产品 文档"

    call = {"name": "search", "arguments": {"query": "When do orders ship?"}}
    for number in (1, 2):
        rpc = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": call}
        found = stack.request("POST", "/mcp", {"Accept": "application/json, text/event-stream"}, json=rpc)
        assert "within three days" in found.text

    aws.delete("knowledge/产品 文档/手册/K1.md")
    assert stack["worker"].invoke(aws.queued()) == {"batchItemFailures": []}
    refusal = stack.ask(QUESTION, "产品 文档", "faq")
    assert (refusal["status"], refusal["references"]) == ("refused", [])

    assert stack["manage"].invoke({"action": "reindex"}) == {"unfinished": False}
    eventually(lambda: open_connections(empty_database_url) == 0, seconds=5)


def test_scans_are_read_by_the_model_and_a_long_one_by_the_worker(stack, aws, model_server):
    stack.variables["YOUJU_LLM_MODELS"] = "qwen.qwen3-vl-235b-a22b"
    model_server.chat.always("冷库将于9月16日停电检修。")
    long_scan = pdf_files.drawn(*[pdf_files.picture(pdf_files.notice())] * 9)
    files = [("file", ("manual.pdf", pdf_files.manual())), ("file", ("long.pdf", long_scan))]
    short, long = stack.request("POST", "/api/knowledge/docs/files", files=files).json()["sources"]
    assert (short["status"], long["status"]) == ("added", "failed") and "/uploads" in long["error"]
    _, typed, scanned = stack.request("GET", "/api/knowledge/docs/sources/manual.pdf").json()["text"].split("\f")
    assert "| Glacier G5 | 420 litres |" in typed and "9月16日" in scanned

    aws.put("knowledge/docs/long.pdf", long_scan)
    assert stack["worker"].invoke(aws.queued()) == {"batchItemFailures": []}
    assert stack.request("GET", "/api/knowledge/docs/sources/long.pdf").json()["text"].count("9月16日") == 9


def test_connectors_sync_through_the_queue(stack, aws, tmp_path):
    stack.variables["YOUJU_SYNC_ALLOWED_HOSTS"] = "127.0.0.1"
    with Site(tmp_path / "site").serving() as site, Repository(tmp_path / "git").serving() as repository:
        site.write({"index.html": f"<meta charset=utf-8><p>{WARRANTY}</p>"})
        repository.commit({"README.rst": "Shipping\n========\n\nOrders ship within three days."})
        for target in (site.url, repository.url):
            stack.request("POST", "/api/knowledge/docs/connectors", json={"target": target, "every": "1h"})
            assert stack["worker"].invoke(aws.queued()) == {"batchItemFailures": []}
    connectors = stack.request("GET", "/api/knowledge/docs/connectors").json()["connectors"]
    assert [(each["status"], each["added"]) for each in connectors] == [("ok", 1)] * 2
    assert stack["worker"].invoke({"action": "sync_due"}) == {"queued": 0}


def test_a_sign_in_under_the_stage_holds_for_every_function(stack):
    def cookies(reply):
        return {"Cookie": "; ".join(each.partition(";")[0] for each in reply.headers.get_list("Set-Cookie"))}

    home = "https://abc.execute-api.us-east-1.amazonaws.com/prod"
    with MockProvider() as provider:
        for name, value in provider.settings(home).items():
            stack.variables[f"YOUJU_{name.upper()}"] = value if isinstance(value, str) else ",".join(value)
        stack.variables["AUTHLIB_INSECURE_TRANSPORT"] = "1"
        login = stack["chat"].request("GET", "/auth/login")
        callback = provider.authorize(login.headers["Location"], "ann")
        signed_in = cookies(stack["chat"].request("GET", callback.removeprefix(home), headers=cookies(login)))
    del stack.variables["YOUJU_OIDC_CLIENT_SECRET"]
    assert stack["chat"].request("GET", "/api/me", headers=signed_in).json()["role"] == "member"
    assert stack["ingest"].request("GET", "/api/knowledge", headers=signed_in).status_code == 200
    own_page = signed_in | {"Origin": home.removesuffix("/prod"), "Sec-Fetch-Site": "same-origin"}
    streamed = httpx.post(
        f"{stack['stream']}/api/chat/stream", json={"message": QUESTION}, headers=own_page, timeout=120
    )
    assert sse_events(streamed.text)[-1][0] == "done"


def test_the_page_stays_under_the_stage(stack):
    addresses = re.findall(r'"([^"]+\.js)"', stack.request("GET", "/").text)
    assert addresses
    for address in (*addresses, "widget.js", "api/config"):
        path = urljoin("/prod/", address)
        assert path.startswith("/prod/")
        assert stack.request("GET", path.removeprefix("/prod")).status_code == 200


def test_the_start_script_streams_on_every_streamed_route(stack, model_server, empty_database_url):
    stack.request("POST", "/api/knowledge/docs/documents", json={"documents": [{"id": "k1", "text": WARRANTY}]})
    messages = [{"role": "user", "content": QUESTION}]
    for method, path, request in (
        ("POST", "/api/chat/stream", {"json": {"message": QUESTION}}),
        ("GET", "/api/v1/ai/generate_stream", {"params": {"message": QUESTION}}),
        ("GET", "/api/v1/ai/generate_stream_rag", {"params": {"message": QUESTION, "ragTags": "docs"}}),
        ("POST", "/v1/chat/completions", {"json": {"model": "youju", "messages": messages, "stream": True}}),
    ):
        # The model makes its last token only once the client has seen the first.
        first_seen = threading.Event()
        model_server.chat.script(Reply(["FIRST comes the warranty of two years [1]. ", "LAST."], gate=first_seen))
        with httpx.stream(method, stack["stream"] + path, headers=bearer(stack.key), timeout=60, **request) as reply:
            lines = reply.iter_lines()
            assert "LAST" not in next(line for line in lines if "FIRST" in line)
            first_seen.set()
            assert "LAST" in "".join(lines)
        eventually(lambda: open_connections(empty_database_url) == 0, seconds=5)


@pytest.mark.parametrize("name", ["chat", "ingest"])
def test_a_zip_fits_and_has_valid_bytecode(template, name):
    assert unpacked_bytes(DIST / f"{name}.zip") <= MAX_UNPACKED_BYTES
    with zipfile.ZipFile(DIST / f"{name}.zip") as contents:
        names = contents.namelist()
        unchecked_hash = (1).to_bytes(4, "little")
        for folder, _, file in (each.rpartition("/") for each in names if each.endswith(".py")):
            assert contents.read(f"{folder}/__pycache__/{file[:-3]}.cpython-312.pyc".lstrip("/"))[4:8] == unchecked_hash
    assert template.function(name)["Runtime"] == "python3.12"
    others = {"youju_chat", "youju_ingest"} - {f"youju_{name}"}
    assert not {each.split("/")[0] for each in names} & {
        *others,
        "youju_cli",
        "onnxruntime",
        "tokenizers",
        "rattler",
        "cv2",
    }


@pytest.mark.parametrize("name", ["chat", "ingest"])
def test_a_zip_holds_all_that_its_modules_import(tasks, name):
    """Also what they import inside functions, which no short test could all reach."""
    statements = set()
    for path in tasks[name].glob("youju*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
                statements.add(ast.unparse(node))
    laptop_only = ("youju.providers.local", "rapidocr", "cv2", "platformdirs", "youju_cli")
    left_out = (
        *laptop_only,
        "__future__",
        "mypy_boto3",
        "_typeshed",
        "alembic" if name == "chat" else "youju.db.vector_store",
    )
    code = "\n".join(sorted(each for each in statements if not any(module in each for module in left_out)))
    assert "import psycopg" in code
    deployment.run_python(tasks[name], "-c", code)
