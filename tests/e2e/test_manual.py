import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import PROGRAM, Installation
from youju import limits

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
EXAMPLE = re.compile(r"^```(bash|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INTERPRETERS = {"bash": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.examples
@pytest.mark.parametrize(
    "page", sorted(page for page in PAGES if EXAMPLE.search(text(page))), ids=lambda page: page.name
)
def test_a_pages_examples_run_against_the_demo(page, tmp_path):
    env = os.environ | {
        "YOUJU_HOME": str(tmp_path / "home"),
        "YOUJU_LOG_LEVEL": "error",
        "PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}",
    }
    with Installation(env).serving("--demo") as (_, url):
        for language, code in EXAMPLE.findall(text(page)):
            command = [*INTERPRETERS[language], code.replace("http://127.0.0.1:8000", url)]
            run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
            assert run.returncode == 0, f"{code}\n{run.stdout}{run.stderr}"
            assert not re.search(r'"status": ?"(failed|refused|clarify)"|event: error', run.stdout), code + run.stdout


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
                assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_two_readmes_are_in_step():
    english, chinese = (text(ROOT / name) for name in ("README.md", "README.zh-CN.md"))
    for pattern in (r"\(docs/.*?\)", r"(?m)^#+ ", r"\b0\.\d+", r"(?m)^(?:make|youju|curl|pip) \S+"):
        assert re.findall(pattern, english) == re.findall(pattern, chinese)
    assert all(f"(docs/{page.name})" in english for page in ROOT.glob("docs/*.md"))


def test_the_documented_limits_are_the_real_ones():
    section = text(ROOT / "docs/security.md").partition("## Limits")[2]
    sizes = [
        f"{limits.MAX_QUESTION_BYTES >> 20} MiB",
        f"{limits.MAX_JSON_BYTES >> 20} MiB",
        f"{limits.MAX_UPLOAD_BYTES >> 30} GiB",
    ]
    counts = [limits.MAX_MESSAGE_CHARS, limits.MAX_HISTORY_MESSAGES, limits.MAX_BATCH_SOURCES, limits.MAX_JSON_DEPTH]
    assert all(f"| {figure}" in section for figure in [*sizes, *(f"{count:,}" for count in counts)])
