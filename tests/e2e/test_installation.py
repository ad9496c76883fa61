"""Installed outside the checkout with no extras, Youju does its main job, for root and for an ordinary user."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import platformdirs
import pytest

from tests.support.cli import Installation
from tests.support.files.pdf_files import drawn, notice, picture

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
ORDINARY = {"user": 54321, "group": 54321, "extra_groups": []} if os.geteuid() == 0 else {}
"""A user id without an account, as in many containers, is the hardest case."""


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def public_folder():
    """Unlike pytest's own temporary folders, another account can enter this one."""
    with tempfile.TemporaryDirectory(prefix="youju-installed-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def repository(public_folder):
    """The working tree as a commit, so that what is tested is what is there now."""
    folder = public_folder / "repository"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (("init", "--quiet"), ("add", "."), ("commit", "--quiet", "--no-gpg-sign", "--no-verify", "-m", "All")):
        run(*git, *step)
    return folder


@pytest.fixture(scope="module")
def program(request, public_folder, repository):
    """pip installs Youju itself. uv puts the declared dependencies there first, from its cache."""
    venv = public_folder / request.param
    if (venv / "bin" / "youju").exists():
        return venv / "bin" / "youju"
    # Root's own Python may lie in a folder that no one else can enter.
    run(
        UV,
        "venv",
        "--quiet",
        "--python",
        shutil.which("python3", path=os.defpath) if ORDINARY else sys.executable,
        venv,
    )
    pins = ("--constraint", repository / "constraints.txt")
    run(UV, "pip", "install", "--quiet", "--python", venv, *pins, "--requirements", repository / "pyproject.toml")
    if request.param == "wheel":
        run(UV, "build", "--quiet", "--out-dir", public_folder / "dist", repository)
        (source,) = (public_folder / "dist").glob("*.whl")
    else:
        source = f"git+{repository.as_uri()}"
    run(sys.executable, "-m", "pip", "--python", venv, "install", "--quiet", source)
    return venv / "bin" / "youju"


@pytest.fixture(scope="module")
def ordinary_home(public_folder, local_embedder, local_reranker):
    """The models are copied in, since converting them takes a minute. PostgreSQL is downloaded as on a first use."""
    home = public_folder / "普通 user"
    shutil.copytree(platformdirs.user_cache_path("youju") / "models", home / ".cache" / "youju" / "models")
    for path in (home, *home.rglob("*")) if ORDINARY else ():
        os.chown(path, ORDINARY["user"], ORDINARY["group"])
    home.chmod(0o700)
    return home


@pytest.fixture
def installed(request, program, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "XDG_", "VIRTUAL_"))}
    if request.param == "this user":
        return Installation(os.environ | {"YOUJU_HOME": str(tmp_path / "home")}, program, {"cwd": tmp_path})
    home = request.getfixturevalue("ordinary_home")
    return Installation(
        env | {"HOME": str(home), "XDG_CACHE_HOME": str(home / ".cache")}, program, {"cwd": home, **ORDINARY}
    )


@pytest.mark.parametrize(("program", "installed"), [("git", "this user"), ("wheel", "ordinary user")], indirect=True)
def test_the_main_job(installed, public_folder):
    manual, scan = public_folder / "manual.md", public_folder / "notice.pdf"
    scan.write_bytes(drawn(picture(notice())))
    manual.write_text("# X9 风扇说明书\n\nX9 风扇的保修期为五年。\n")
    with installed.serving("--demo") as (_, url):
        assert "<html" in httpx.get(url).text
        assert httpx.get(f"{url}/widget.js").status_code == 200
        installed("ingest", manual, scan, "-k", "风扇").succeeded()
        assert "9月16日" in installed("ask", "冷库什么时候停电检修？").succeeded().out
        reply = httpx.post(f"{url}/api/chat", json={"message": "X9 风扇的保修期是多久？"}, timeout=60).json()
        assert "五年" in reply["answer"] and reply["references"][0]["knowledge"] == "风扇"
    assert "10 seconds" in installed("ask", "How do I reset the L1 lamp?", "-k", "Manuals").succeeded().out


@pytest.mark.parametrize("program", ["wheel"], indirect=True)
def test_the_python_examples_run_from_the_wheel(program, database_url, tmp_path):
    page = (CHECKOUT / "docs" / "python.md").read_text(encoding="utf-8")
    env = os.environ | {"YOUJU_HOME": str(tmp_path / "home")}
    printed = []
    with Installation(env, program, {"cwd": tmp_path}).serving("--demo") as (_, url):
        for language, code in re.findall(r"```(py|python)\n(.*?)```", page, re.DOTALL):
            outside = {"YOUJU_DATABASE_URL": database_url} if language == "py" else {}
            script = code.replace("http://127.0.0.1:8000", url)
            printed.append(run(program.with_name("python"), "-c", script, cwd=tmp_path, env=env | outside))
    assert all(words in text for words, text in zip(["fifth", "l2.md", "two years"], printed, strict=True))
