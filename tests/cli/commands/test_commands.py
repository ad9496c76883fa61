"""The commands, run in this process against a real database."""

import json
import re
import socket

import pytest

from tests.support.models import Reply
from youju.access import LOCAL
from youju.db.keys import Keys
from youju.db.sessions import Sessions

MANUAL = "# Kettle manual\n\nThe kettle warranty lasts two years. Descale the kettle monthly with citric acid.\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "kettle.md").write_text(MANUAL)
    (folder / "退货.md").write_text("# 退货政策\n\n签收后七天内可以无理由退货。\n")
    return folder


@pytest.fixture
def chat(tmp_path):
    messages = [
        {"id": "m0", "role": "user", "content": f"Which queue should we pick? My token is {TOKEN}"},
        {"id": "m1", "role": "assistant", "content": "Pick the PostgreSQL queue, since it needs no broker."},
    ]
    conversation = {"id": "c1", "title": "Queue design", "project": "shop", "messages": messages}
    (tmp_path / "chat.json").write_text(json.dumps({"youju": 1, "conversations": [conversation]}))
    return tmp_path / "chat.json"


def test_ingest_adds_then_embeds_only_what_changed(youju, docs):
    assert "2 added, 0 updated" in youju("ingest", docs, "-k", "产品文档").succeeded().out
    assert youju("ingest", docs, "-k", "产品文档", "--json").json["embedded"] == 0
    (docs / "kettle.md").write_text(MANUAL.replace("two", "three"))
    summary = youju("ingest", docs, "-k", "产品文档", "--json").succeeded().json
    assert (summary["updated"], summary["unchanged"], len(summary["sources"])) == (1, 1, 2)


def test_ingest_goes_on_past_a_bad_file_and_exits_with_1(youju, docs):
    (docs / "cut.pdf").write_bytes(b"%PDF-1.7\n1 0 obj")
    run = youju("ingest", docs, docs / "missing.md", "-k", "a")
    assert run.code == 1
    assert "2 added" in run.out and "2 failed" in run.out
    assert "cut.pdf: " in run.out and "missing.md: " in run.out


def test_an_outage_midway_says_how_far_the_ingest_came(youju, docs, model_server):
    (docs / "a.md").write_text("A long first file. " * 2000)
    model_server.embeddings.always(lambda request: Reply(status=401 if "citric" in " ".join(request.texts) else 200))
    run = youju("ingest", docs, "-k", "a")
    run.failed_with("401")
    assert "Stopped after 1 source." in run.err


def test_ingest_that_finds_nothing_does_not_look_like_success(youju, tmp_path):
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(64))
    run = youju("ingest", tmp_path, "-k", "a")
    assert run.code == 1 and "photo.png" in run.out
    assert youju("ingest", "--from", "codex", "-k", "a", HOME=tmp_path, CODEX_HOME=tmp_path).code == 1


def test_ingest_from_a_tool_counts_redactions_and_unreadable_records(youju, tmp_path):
    said = [
        ("user", f"Deploy the shop to the staging cluster, and sign in to the registry with {TOKEN}"),
        ("assistant", "Deployed."),
    ]
    lines = [
        json.dumps(
            {"type": role, "uuid": role, "sessionId": "s1", "cwd": "/shop", "message": {"role": role, "content": text}}
            | {"parentUuid": "user" if role == "assistant" else None}
        )
        for role, text in said
    ]
    history = tmp_path / ".claude" / "projects" / "shop"
    history.mkdir(parents=True)
    (history / "s1.jsonl").write_text("\n".join([*lines, '{"type": "user", "mess']))
    run = youju("ingest", "--from", "claude-code", "-k", "chats", HOME=tmp_path, CLAUDE_CONFIG_DIR=tmp_path / ".claude")
    assert "Redacted 1 credential." in run.succeeded().out
    assert "1 unreadable record." in run.out


def test_ask_cites_refuses_and_continues_a_session(youju, docs, database):
    youju("ingest", docs, "-k", "docs")
    first = youju("ask", "How long is the kettle warranty?", "-k", "docs", "--json").succeeded().json
    assert "two years" in first["answer"] and first["references"][0]["source_id"].endswith("kettle.md")
    second = youju("ask", "Descale the kettle with what acid?", "--session", first["session_id"], "--explain")
    assert "[1] Kettle manual" in second.out and "Gate: answered" in second.out
    assert len(Sessions(database).messages(LOCAL, first["session_id"])) == 4
    refusal = youju("ask", "Who won the football championship?", "--json").succeeded().json
    assert refusal["status"] != "answered" and refusal["answer"].isascii()


def test_ask_prints_an_llms_answer_once_and_its_outage_as_a_sentence(youju, docs, model_server):
    youju("ingest", docs, "-k", "docs")
    model_server.chat.script(["The warranty lasts ", "24 months [1]."])
    run = youju("ask", "How long is the kettle warranty?", **model_server.env).succeeded()
    assert (run.out + run.err).count("24 months") == 1
    model_server.chat.always(Reply(status=401))
    youju("ask", "How long is the kettle warranty?", **model_server.env).failed_with("401")


def test_search_shows_a_turn_as_a_card(youju, chat):
    youju("ingest", chat, "-k", "chats")
    card = youju("search", "which queue").succeeded().out
    for part in ("Queue design", "project shop", "score 0.", "User: Which queue", "AI: Pick the PostgreSQL queue"):
        assert part in card
    assert TOKEN not in card
    body = youju("search", "which queue", "--json", "--explain").json
    assert body["total"] == 1 and body["explain"]["query"] == "which queue"


def test_users_text_is_never_markup_or_an_escape(youju, tmp_path):
    name, hostile = "[bold]x :smile:", "[/red] [link=x]kettle \x1b]0;title\x07\x9b2J :smile:"
    document = {"id": hostile, "title": hostile, "text": f"The kettle says {hostile}."}
    (tmp_path / "a.json").write_text(json.dumps({"youju": 1, "documents": [document]}))
    youju("ingest", tmp_path / "a.json", "-k", name).succeeded()
    youju("keys", "create", "--name", hostile, "--role", "chat").succeeded()
    for command in (("search", "kettle", "--explain"), ("knowledge", "list", name), ("keys", "list")):
        for flags in ((), ("--json",)):
            shown = youju(*command, *flags).succeeded().out
            assert "[/red] [link=x]kettle" in shown and ":smile:" in shown
            assert not set(shown) & set("\x1b\x07\x9b")
    assert youju("search", "kettle", "--json").json["results"][0]["source_id"] == hostile


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ask", " "), "must not be empty"),
        (("ask", "x" * 20_000), "at most 16000"),
        (("ask", "why", "-k", "nope"), '"nope"'),
        (("ask", "why", "--session", "nope"), "No such session"),
        (("ask", "why", "--model", "nope"), "not configured"),
        (("search", "why", *(f"-k{number}" for number in range(11))), "at most 10"),
        (("search", "why", "-k", "\udcff"), "Leave out"),
        (("ingest", ".", "-k", "a/b"), "slashes"),
        (("ingest", ".", "-k", "a", "--url", "example.com"), "https://"),
        (("knowledge", "delete", "nope"), '"nope"'),
        (("keys", "revoke", "nope"), "No active key"),
        (("eval", "missing.csv"), "missing.csv"),
        (("backup", "a.dump"), "pg_dump"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_bad_input_gets_one_sentence(youju, arguments, message):
    run = youju(*arguments)
    run.failed_with(message)
    assert run.out == ""


def test_an_empty_library_is_pointed_out(youju, tmp_path):
    assert "youju ingest" in youju("ask", "Why?").succeeded().err
    (tmp_path / "q.csv").write_text("question,source\nHow long is the warranty?,a.md")
    assert "not ingested" in youju("eval", tmp_path / "q.csv").succeeded().out


def test_a_bad_setting_is_named(youju):
    youju("knowledge", "list", YOUJU_LLM_BASE_URL="localhost").failed_with("YOUJU_LLM_BASE_URL")


def test_a_port_in_use_is_named(youju):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        youju("serve", "--port", port).failed_with(f"Port {port} is in use")


def test_knowledge_is_listed_and_deleted(youju, docs):
    youju("ingest", docs, "-k", "Bob's notes")
    first, second = youju("knowledge", "list", "Bob's notes", "--json").json["sources"]
    youju("knowledge", "delete", "Bob's notes", "--source", first["id"]).succeeded()
    listed = youju("knowledge", "list", "--json").json
    assert listed == {"knowledge": [{"name": "Bob's notes", "sources": 1, "nodes": second["nodes"]}]}
    youju("knowledge", "delete", " Bob's notes ").succeeded()
    assert youju("knowledge", "list", "--json").json == {"knowledge": []}


def test_a_changed_model_is_refused_until_reindexed(youju, docs):
    youju("ingest", docs, "-k", "docs")
    changed = {"YOUJU_EMBEDDING_MODEL": "another"}
    youju("search", "kettle", **changed).failed_with("youju knowledge reindex")
    assert "youju knowledge reindex" in youju("doctor", **changed).out
    assert "2 sources" in youju("knowledge", "reindex", **changed).succeeded().out
    assert "Kettle manual" in youju("search", "kettle", **changed).out
    youju("doctor", **changed).succeeded()


def test_a_key_is_shown_once_with_its_limits_and_revoked(youju, database):
    limits = ("--origin", "https://shop.example", "--daily-tokens", 900, "--requests-per-minute", 6, "--read-sources")
    made = youju("keys", "create", "--name", "shop", "--role", "chat", "-k", "faq", *limits, "--json").json
    holder = Keys(database).holder(made["key"])
    assert (holder.knowledge, holder.origins, holder.read_sources) == (("faq",), ("https://shop.example",), True)
    assert (holder.daily_tokens, holder.requests_per_minute) == (900, 6)
    assert made["key"] not in youju("keys", "list").out + youju("keys", "list", "--json").out
    youju("keys", "revoke", "shop").succeeded()
    assert Keys(database).holder(made["key"]) is None
    assert Keys(database).holder(youju("keys", "create", "--name", "me", "--role", "admin").out.strip()).is_admin


def test_prune_keeps_sessions_unless_told(youju, database):
    Sessions(database).ask(LOCAL, None, "old", {})
    with database.connection() as connection:
        connection.execute("UPDATE sessions SET updated_at = now() - interval '40 days'")
    assert "for ever" in youju("prune").succeeded().out
    assert "Deleted 0 sessions" in youju("prune", "--days", 60, YOUJU_SESSION_RETENTION_DAYS=30).out
    assert "Deleted 1 session " in youju("prune", YOUJU_SESSION_RETENTION_DAYS=30).out


def test_an_empty_outside_database_is_set_up_and_an_outdated_one_waits_for_migrate(
    youju, empty_database_url, monkeypatch
):
    from alembic import command

    upgrade = command.upgrade
    monkeypatch.setenv("YOUJU_DATABASE_URL", empty_database_url)
    with monkeypatch.context() as older_youju:
        older_youju.setattr(command, "upgrade", lambda config, _: upgrade(config, "0001"))
        youju("knowledge", "list").succeeded()
    youju("keys", "list").failed_with("youju migrate")
    assert "now up to date" in youju("migrate").succeeded().out
    youju("keys", "list").succeeded()


def test_doctor_reports_every_fault_in_one_run(youju, model_server, postgres):
    model_server.chat.always(Reply(status=401))
    run = youju("doctor", "--json", YOUJU_DATABASE_URL=postgres.url("nope"), YOUJU_LLM_MODLE="x", **model_server.env)
    found = {check["check"]: check for check in run.json["checks"]}
    assert run.code == 1
    assert [found[name]["status"] for name in ("Embedder", "LLM", "Database")] == ["ok", "failed", "failed"]
    assert "nearest is YOUJU_LLM_MODEL" in found["Settings"]["detail"]
    assert '"nope" does not exist' in found["Database"]["detail"]


def test_an_import_takes_the_newest_chats_first_and_logs_its_rate(youju, tmp_path, monkeypatch):
    monkeypatch.setattr("youju_cli.loading.progress._WORTH_TELLING_SECONDS", 0)
    chats = [
        {
            "id": f"c{day}",
            "created_at": f"2026-03-0{day}T09:00:00Z",
            "messages": [{"id": "m", "role": "user", "content": f"{day}?"}],
        }
        for day in (2, 9, 5)
    ]
    (tmp_path / "chats.json").write_text(json.dumps({"youju": 1, "conversations": chats}))
    run = youju("ingest", tmp_path / "chats.json", "-k", "a", "--json").succeeded()
    assert [source["id"] for source in run.json["sources"]] == ["c9", "c5", "c2"]
    assert re.search(r"3 sources, [\d.,]+ a (second|minute)", run.err)
