"""PostgreSQL's programs, fetched once into a cache that all homes share."""

import asyncio
import os
import pwd
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from youju.errors import SetupError
from youju_cli.postgres import locks

MAJOR_VERSION = 18
"""A data folder opens only under the major version that made it."""


def default_folder() -> Path:
    """Root's own cache is out of reach for the account that runs the server."""
    cache = Path("/var/cache/youju") if os.geteuid() == 0 else platformdirs.user_cache_path("youju")
    return cache / f"postgresql-{MAJOR_VERSION}" / "bin"


def install(folder: Path) -> None:
    packages = (f"postgresql={MAJOR_VERSION}", "pgvector>=0.8")
    _install(folder.parent, packages, f"PostgreSQL {MAJOR_VERSION} and pgvector (40 MB)")


def account_variables(folder: Path) -> dict[str, str]:
    """initdb refuses a user id without an account, as containers often have. These variables give it one."""
    user = os.geteuid()
    try:
        pwd.getpwuid(user)
    except KeyError:
        prefix = folder.parent.with_name("nss_wrapper")
        _install(prefix, ["nss_wrapper"], "nss_wrapper")
        (accounts := prefix / f"passwd-{user}").write_text(f"youju:x:{user}:{os.getegid()}::/:/bin/false\n")
        return {
            "LD_LIBRARY_PATH": str(prefix / "lib"),
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": str(accounts),
            "NSS_WRAPPER_GROUP": os.devnull,
        }
    return {}


def _install(prefix: Path, packages: Sequence[str], what: str) -> None:
    """Install, readable by every account, unless an earlier installation ran to its end."""
    finished = prefix / ".installed"
    umask = os.umask(0o022)
    try:
        if finished.exists():
            return
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with locks.exclusive(prefix.with_name("postgresql.lock")):
            if not finished.exists():
                print(f"Downloading {what} from conda-forge. This happens once.", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                prefix.mkdir()
                _download(prefix, packages)
                finished.touch()
    except OSError as error:
        raise SetupError(
            f"PostgreSQL cannot be installed in {prefix.parent} ({error.strerror}). Make that a folder you can write "
            "to. For any user but root, XDG_CACHE_HOME moves it."
        ) from error
    finally:
        os.umask(umask)


def _download(prefix: Path, packages: Sequence[str]) -> None:
    import rattler

    async def solve_and_link(downloads: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=downloads, execute_link_scripts=False, show_progress=sys.stderr.isatty()
        )

    with tempfile.TemporaryDirectory(dir=prefix, ignore_cleanup_errors=True) as downloads:
        try:
            asyncio.run(solve_and_link(Path(downloads)))
        except Exception as error:  # rattler's errors share no base class
            raise SetupError(
                f"PostgreSQL could not be installed from conda-forge ({' '.join(str(error).split())}). "
                "Check the network and try again, or set YOUJU_DATABASE_URL to a server of your own."
            ) from error
