"""Outside programs, and the one way in which a step of this tool fails."""

import subprocess
from pathlib import Path

from infra.bundles import ROOT


class StepError(Exception):
    """The message names the cause and the fix."""


def run(*command: str | Path) -> None:
    try:
        subprocess.run(command, cwd=ROOT, check=True)
    except subprocess.CalledProcessError:
        raise StepError(f"`{' '.join(map(str, command[:4]))} ...` failed. Its own message is above.") from None
