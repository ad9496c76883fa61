"""Lambda's version of Python, and wheels for Lambda's platform, on any machine."""

import asyncio
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import rattler

from infra.bundles import PLATFORM, PYTHON, ROOT
from infra.commands import run

BUILD = ROOT / "build" / "lambda"


def interpreter() -> Path:
    """Bytecode belongs to one minor version, so Lambda's is fetched from conda-forge, once."""
    prefix = BUILD / f"python{PYTHON}"
    complete = prefix / ".complete"
    if not complete.exists():
        asyncio.run(_install_python(prefix))
        complete.touch()
    return prefix / "bin" / "python"


async def _install_python(prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [f"python {PYTHON}.*"], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def install(requirements: Iterable[str], target: Path, *, excluding: Iterable[str] = ()) -> None:
    """Unpack the locked wheels into `target`. Nothing is built from source, which would target this machine."""
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as excludes:
        print(*excluding, sep="\n", file=excludes, flush=True)
        place = ("--python", interpreter(), "--target", target, "--link-mode", "copy")
        wheels = ("--python-platform", PLATFORM, "--only-binary", ":all:")
        versions = ("--constraints", "constraints.txt", "--excludes", excludes.name)
        run(sys.executable, "-m", "uv", "pip", "install", "--quiet", *place, *wheels, *versions, *requirements)


def compile_bytecode(folder: Path) -> None:
    """Lambda cannot write bytecode, and a zip loses the file times by which the default kind is checked."""
    compileall = ("-W", "ignore", "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash")
    paths_as_on_lambda = ("-s", folder, "-p", "/var/task")
    run(interpreter(), "-I", *compileall, *paths_as_on_lambda, folder)
