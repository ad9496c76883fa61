"""Builds a bundle's zip. The dependencies are zipped once and reused, so a change of code takes seconds."""

import hashlib
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from infra import bundles, toolchain
from infra.bundles import ROOT, Bundle
from infra.commands import StepError

DIST = ROOT / "dist"

_RECIPE = ("constraints.txt", "infra/bundles.py", "infra/toolchain.py", "infra/zips.py")
# A fixed time keeps the zip the same while its contents are, so an unchanged function is not redeployed.
_FILE_TIME = (2020, 1, 1, 0, 0, 0)


def build(bundle: Bundle) -> Path:
    dependencies = _dependencies(bundle)
    DIST.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=toolchain.BUILD) as scratch:
        code, draft = Path(scratch, "code"), Path(scratch, "draft.zip")
        code.mkdir()
        for source in (ROOT / name for name in bundle.sources):
            if source.is_dir():
                shutil.copytree(source, code / source.name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                # A checkout may have turned the script's line endings into ones that sh cannot run.
                (code / source.name).write_bytes(source.read_bytes().replace(b"\r\n", b"\n"))
        _remove(code, bundle.left_out)
        shutil.copyfile(dependencies, draft)
        _add(code, draft)
        require_fit(bundle.name, unpacked_bytes(draft))
        return Path(shutil.move(draft, DIST / f"{bundle.name}.zip"))


def unpacked_bytes(archive: Path) -> int:
    with zipfile.ZipFile(archive) as contents:
        return sum(member.file_size for member in contents.infolist())


def require_fit(name: str, size: int) -> None:
    if size > bundles.MAX_UNPACKED_BYTES:
        raise StepError(
            f"The {name} zip unpacks to {size / 2**20:.1f} MiB, over the limit of "
            f"{bundles.MAX_UNPACKED_BYTES // 2**20}. Leave something out in infra/bundles.py."
        )


def _dependencies(bundle: Bundle) -> Path:
    recipe = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in _RECIPE)).hexdigest()[:12]
    cached = toolchain.BUILD / f"{bundle.name}-{recipe}.zip"
    if cached.exists():
        return cached
    toolchain.BUILD.mkdir(parents=True, exist_ok=True)
    _remove(toolchain.BUILD, [f"{bundle.name}-*.zip"])
    with tempfile.TemporaryDirectory(dir=toolchain.BUILD) as scratch:
        packages, draft = Path(scratch, "packages"), Path(scratch, "draft.zip")
        toolchain.install(bundle.requirements, packages, excluding=bundles.UNUSED_DISTRIBUTIONS)
        services = {folder.name for folder in packages.glob("botocore/data/*") if folder.is_dir()}
        _remove(packages, (f"botocore/data/{name}" for name in services.difference(bundles.AWS_SERVICES)))
        _remove(packages, bundles.UNUSED_FILES)
        _add(packages, draft)
        return draft.replace(cached)


def _remove(folder: Path, patterns: Iterable[str]) -> None:
    for pattern in patterns:
        for path in list(folder.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _add(folder: Path, archive: Path) -> None:
    """Append the folder's files with their bytecode, readable by Lambda's user whatever the umask was."""
    toolchain.compile_bytecode(folder)
    with zipfile.ZipFile(archive, "a") as contents:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            member = zipfile.ZipInfo(path.relative_to(folder).as_posix(), _FILE_TIME)
            member.external_attr = (stat.S_IFREG | (0o755 if path.suffix == ".sh" else 0o644)) << 16
            contents.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED)
