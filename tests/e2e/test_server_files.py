"""The image, the Compose file and the unit, as far as they can be checked without a container engine or systemd."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.e2e.test_installation import CHECKOUT, ORDINARY, UV, run
from tests.support.cli import PROGRAM, Installation, stand_in_env
from tests.support.service import add_documents, bearer
from youju.settings import Settings

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]

INFRA = CHECKOUT / "infra"


def test_compose_accepts_its_file(tmp_path):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    shutil.copytree(INFRA, tmp_path / "infra")
    (tmp_path / "infra/.env").write_text("DATABASE_PASSWORD=hush\nYOUJU_PUBLIC_URL=https://youju.test\n")
    youju, database = (
        json.loads(run(*compose, "config", "--format", "json", cwd=tmp_path / "infra"))["services"][name]
        for name in ("youju", "database")
    )
    assert Path(youju["build"]["context"], youju["build"]["dockerfile"]).is_file()
    assert youju["environment"]["PGPASSWORD"] == database["environment"]["POSTGRES_PASSWORD"] == "hush"
    assert [port["host_ip"] for port in youju["ports"]] == ["127.0.0.1"] and "ports" not in database
    variables = {name.removeprefix("YOUJU_").lower() for name in youju["environment"] if name.startswith("YOUJU_")}
    assert "public_url" in variables and variables <= Settings.model_fields.keys()


def test_systemd_accepts_the_unit(tmp_path):
    unit = (INFRA / "youju.service").read_text()
    (tmp_path / "youju.service").write_text(unit.replace("/opt/youju/bin/youju", str(PROGRAM)))
    checked = subprocess.run(["systemd-analyze", "verify", tmp_path / "youju.service"], capture_output=True, text=True)
    assert checked.returncode == 0 and "youju" not in checked.stderr, checked.stderr
    assert int(re.search(r"TimeoutStopSec=(\d+)", unit)[1]) > Settings().shutdown_seconds


@pytest.fixture
def root():
    """Stands in for the image's file system, and belongs to an ordinary user."""
    with tempfile.TemporaryDirectory(prefix="youju-image-") as folder:
        for path in (Path(folder, name) for name in ("", "src", "opt", "data")):
            path.mkdir(exist_ok=True)
            if ORDINARY:
                os.chown(path, ORDINARY["user"], ORDINARY["group"])
        yield Path(folder)


def test_the_images_commands_work_for_an_ordinary_user(root, model_server):
    image = re.sub(r"(?<=[ =])/(src|opt/youju|data)\b", rf"{root}/\1", (INFRA / "Dockerfile").read_text())

    def instructions(name):
        return re.findall(rf"^{name} (.*)", image, re.MULTILINE)

    assert instructions("USER") == ["10001"] and len(instructions("VOLUME")) == 1
    for *sources, target in map(str.split, instructions("COPY")):
        for source in sources:
            (shutil.copytree if (CHECKOUT / source).is_dir() else shutil.copy)(CHECKOUT / source, root / "src" / target)
    # Root's own Python may lie in a folder that no one else can enter.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "XDG_", "VIRTUAL_"))}
    env |= {"PATH": os.defpath if ORDINARY else f"{Path(sys.executable).parent}:{os.defpath}", "HOME": f"{root}/data"}
    make_venv, install, _add_user = instructions("RUN")
    run(*shlex.split(make_venv), env=env, **ORDINARY)
    # uv puts the dependencies there from its cache, which saves pip minutes.
    pins = ("--constraint", CHECKOUT / "constraints.txt", "--requirements", CHECKOUT / "pyproject.toml")
    run(UV, "pip", "install", "--quiet", "--python", root / "opt/youju", *pins)
    run(*shlex.split(install), env=env, cwd=root / "src", **ORDINARY)

    env |= dict(pair.replace("$PATH", env["PATH"]).split("=") for pair in instructions("ENV")[0].split())
    env |= stand_in_env(model_server) | {"YOUJU_PUBLIC_URL": "https://youju.test"}
    program, command, *options = json.loads(instructions("CMD")[0])
    service = Installation(env, program, {"cwd": root / "data", **ORDINARY})
    assert command == "serve"
    with service.serving(*options, "--host", "127.0.0.1", "--port", 0) as (server, url):
        key = next(line for line in server.stdout if "only once" in line).split()[-1]
        check = instructions("HEALTHCHECK")[0].partition("CMD ")[2].replace("8000", url.rpartition(":")[2])
        run(*json.loads(check), env=env, cwd=root, **ORDINARY)
        client = httpx.Client(base_url=url, headers=bearer(key), timeout=60)
        add_documents(client, "manuals", {"id": "k2", "text": "The kettle's warranty lasts two years."})
        assert "two years" in client.post("/api/search", json={"query": "warranty"}).json()["results"][0]["text"]
        assert client.get("/api/ready").json()["ready"]
    assert server.returncode == 0
