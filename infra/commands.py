"""Outside programs, and the one way in which a step of this tool fails."""

import subprocess
from pathlib import Path

from infra.bundles import ROOT


class StepError(Exception):
    """The message names the cause and the fix."""


def run(*command: str | Path, capture: bool = False) -> str:
    """With `capture`, what the program prints is returned and not shown."""
    try:
        return (
            subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE if capture else None, text=True).stdout
            or ""
        )
    except subprocess.CalledProcessError as error:
        print(error.stdout or "", end="", flush=True)
        raise StepError(f"`{' '.join(map(str, command[:4]))} ...` failed. Its own message is above.") from None
