import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def template(testrun_uid):
    """Packages once in a run, however many processes share its tests."""
    from filelock import FileLock

    from infra.bundles import ROOT
    from infra.toolchain import BUILD
    from tests.support.deployment import Template

    BUILD.mkdir(parents=True, exist_ok=True)
    last_run = BUILD / "last-test-run"
    with FileLock(BUILD / "tests.lock"):
        if not last_run.exists() or last_run.read_text() != testrun_uid:
            subprocess.run([sys.executable, "-m", "infra", "package"], cwd=ROOT, check=True)
            last_run.write_text(testrun_uid)
    return Template(ROOT / ".serverless")


@pytest.fixture(scope="session")
def tasks(template, tmp_path_factory):
    """Each zip, unpacked. Root may write even to read-only files, so the folders are compared afterwards."""
    from infra.zips import DIST
    from tests.support.deployment import unpack

    def state():
        return {path: path.stat().st_mtime_ns for path in root.rglob("*")}

    root = tmp_path_factory.mktemp("tasks")
    folders = {name: unpack(DIST / f"{name}.zip", root / name) for name in ("chat", "ingest")}
    before = state()
    subfolders = [path for path in before if path.is_dir()]
    for folder in subfolders:
        folder.chmod(0o555)
    yield folders
    for folder in subfolders:
        folder.chmod(0o755)
    assert state() == before, "a function wrote outside the temporary folder"
