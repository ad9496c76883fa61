import pytest


@pytest.fixture(scope="session")
def template():
    from tests.support.deployment import package

    return package()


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
