"""The installed program as users run it: real processes, real signals, and an embedded database in a temporary home."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import psycopg
import pytest

from tests.support.models import Reply
from tests.support.service import bearer, eventually
from youju_cli.postgres.server import EmbeddedServer
from youju_cli.serving import demo

pytestmark = pytest.mark.slow


def cluster_of(installed):
    return EmbeddedServer(Path(installed.env["YOUJU_HOME"])).cluster


def test_help_loads_no_model_and_no_llama_index():
    command = [sys.executable, "-X", "importtime", "-c", "from youju_cli.main import main; main()", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "ingest" in run.stdout
    assert not [name for name in ("llama_index", "onnxruntime", "fastapi", "alembic") if name in run.stderr]


def test_commands_work_beside_a_server_that_outlives_its_database_and_a_restore(installed, tmp_path):
    (tmp_path / "kettle.md").write_text("The kettle warranty lasts two years.")
    backup, cluster = tmp_path / "备份.dump", cluster_of(installed)
    with installed.serving() as (server, url):

        def found():
            return [
                hit["text"]
                for hit in httpx.post(f"{url}/api/search", json={"query": "kettle"}, timeout=60).json()["results"]
            ]

        installed("ingest", tmp_path / "kettle.md", "-k", "docs").succeeded()
        os.kill(cluster.pid(), signal.SIGKILL)
        eventually(lambda: not cluster.is_alive)
        assert found() == ["The kettle warranty lasts two years."]

        installed("backup", backup).succeeded()
        assert backup.stat().st_mode & 0o077 == 0
        httpx.delete(f"{url}/api/knowledge/docs?key=not-for-logs").raise_for_status()
        (tmp_path / "cut.dump").write_bytes(backup.read_bytes()[:-200])
        installed("restore", tmp_path / "cut.dump").failed_with("Nothing was changed")
        assert found() == []
        assert "The former data is in" in installed("restore", backup).succeeded().out
        assert found() == ["The kettle warranty lasts two years."]

        server.terminate()
        out, err = server.communicate()
    assert server.returncode == 0 and not cluster.is_alive
    assert "not-for-logs" not in out + err and "Traceback" not in err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_a_stopped_ingest_leaves_whole_sources_and_resumes(
    youju, database_url, installed, model_server, tmp_path, stop
):
    folder = tmp_path / "docs"
    folder.mkdir()

    def write(version):
        for number in range(12):
            lines = (f"Fact {line} of file {number} is {version}." for line in range(400))
            (folder / f"{number}.md").write_text("\n\n".join(lines))

    def versions():
        with psycopg.connect(database_url) as connection:
            query = "SELECT array_agg(DISTINCT substring(text from 'is (old|new)')) FROM nodes GROUP BY source"
            return sorted(version for (version,) in connection.execute(query))

    write("old")
    youju("ingest", folder, "-k", "docs").succeeded()
    write("new")
    model_server.embeddings.always(lambda request: Reply(hang="file 9 " in " ".join(request.texts)))
    with installed.using(YOUJU_DATABASE_URL=database_url).start("ingest", folder, "-k", "docs") as ingest:
        eventually(lambda: ["new"] in versions())
        ingest.send_signal(stop)
        err = ingest.communicate()[1]
    assert stop == signal.SIGKILL or (ingest.returncode == 130 and "Traceback" not in err)
    done = versions().count(["new"])
    assert 0 < done < 12 and versions() == [["new"]] * done + [["old"]] * (12 - done)

    model_server.embeddings.always(Reply())
    summary = youju("ingest", folder, "-k", "docs", "--json").succeeded().json
    assert (summary["unchanged"], summary["updated"]) == (done, 12 - done)


def test_mcp_keeps_standard_output_for_the_protocol_and_ends_on_a_signal(installed):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with installed.start("mcp") as mcp:
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=mcp.stdin, flush=True
        )
        assert "result" in json.loads(mcp.stdout.readline())
        mcp.send_signal(signal.SIGHUP)
        assert (mcp.wait(), mcp.stdout.read()) == (130, "")
    assert not cluster_of(installed).is_alive


def test_off_loopback_nobody_gets_in_without_a_key(installed, database_url):
    with installed.using(YOUJU_DATABASE_URL=database_url).serving("--host", "0.0.0.0") as (server, url):
        assert httpx.get(f"{url}/api/knowledge").status_code == 401
        key = next(line for line in server.stdout if "only once" in line).split()[-1]
        assert httpx.get(f"{url}/api/keys", headers=bearer(key)).status_code == 200


def test_the_demo_answers_its_suggestions_with_the_real_models(installed):
    env = {name: value for name, value in installed.env.items() if "EMBEDDING" not in name and "RERANK" not in name}
    expected = ["两年", "10 seconds", "对账", "3 个工作日"]
    with replace(installed, env=env).serving("--demo") as (server, url):
        link = httpx.URL(next(line for line in server.stdout if "suggest=" in line).split()[-1])
        assert link.params.get_list("knowledge") == list(demo.FOLDERS)
        for question, fact in zip(link.params.get_list("suggest"), expected, strict=True):
            body = {"message": question, "knowledge": link.params.get_list("knowledge"), "language": "auto"}
            reply = httpx.post(f"{url}/api/chat", json=body, timeout=60).json()
            assert reply["status"] == "answered" and fact in reply["answer"]
        assert httpx.get(f"{url}/shop", follow_redirects=True).status_code == 200
        os.killpg(server.pid, signal.SIGINT)
        assert server.wait() == 0
    assert not cluster_of(installed).is_alive
