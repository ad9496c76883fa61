"""`python -m tests.support.browser_setup` installs a Chromium for the browser tests, unless there is one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


def system_chromium():
    return next(filter(None, map(shutil.which, (*_NAMES, _MAC_CHROME))), None)


def _playwright_has_one():
    with sync_playwright() as playwright:
        return Path(playwright.chromium.executable_path).exists()


def _is_root_on_debian():
    # Ubuntu has apt-get too, but its package only leads to a snap.
    release = Path("/etc/os-release")
    return release.exists() and "ID=debian" in release.read_text().splitlines() and os.geteuid() == 0


def main():
    if system_chromium() or _playwright_has_one():
        return
    commands = [[sys.executable, "-m", "playwright", "install", "chromium"]]
    if _is_root_on_debian():
        commands = [["apt-get", "update"], ["apt-get", "install", "--yes", "--no-install-recommends", "chromium"]]
    for command in commands:
        if subprocess.run(command, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"}).returncode:
            sys.exit(f"`{' '.join(command)}` failed. The browser tests need Chromium or Chrome: put one on PATH.")


if __name__ == "__main__":
    main()
