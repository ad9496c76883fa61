"""PostgreSQL's programs, fetched once into a cache that all homes share."""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs

from youju.errors import SetupError
from youju_cli.postgres import locks

MAJOR_VERSION = 18
"""A data folder opens only under the major version that made it."""

_PACKAGES = (f"postgresql={MAJOR_VERSION}", "pgvector>=0.8")


def default_folder() -> Path:
    """Root's own cache is out of reach for the account that runs the server."""
    cache = Path("/var/cache/youju") if os.geteuid() == 0 else platformdirs.user_cache_path("youju")
    return cache / f"postgresql-{MAJOR_VERSION}" / "bin"


def install(folder: Path) -> None:
    """Put the programs into the folder, unless an earlier installation ran to its end."""
    prefix, cache = folder.parents[0], folder.parents[1]
    finished = prefix / ".installed"
    if not finished.exists():
        umask = os.umask(0o022)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with locks.exclusive(cache / "postgresql.lock"):
                if not finished.exists():
                    shutil.rmtree(prefix, ignore_errors=True)
                    prefix.mkdir()
                    _download(prefix)
                    finished.touch()
        finally:
            os.umask(umask)


def _download(prefix: Path) -> None:
    import rattler

    async def solve_and_link(downloads: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            _PACKAGES,
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=downloads, execute_link_scripts=False, show_progress=sys.stderr.isatty()
        )

    print(f"Downloading PostgreSQL {MAJOR_VERSION} and pgvector from conda-forge (40 MB, once).", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=prefix, ignore_cleanup_errors=True) as downloads:
        try:
            asyncio.run(solve_and_link(Path(downloads)))
        except Exception as error:  # rattler's errors share no base class
            raise SetupError(
                f"PostgreSQL could not be installed from conda-forge ({' '.join(str(error).split())}). "
                "Check the network and try again, or set YOUJU_DATABASE_URL to a server of your own."
            ) from error
