"""The `youju` program: runs a command, and turns whatever stops it into one sentence and an exit code."""

import os
import signal
import sys

from youju.errors import YoujuError
from youju_cli import terminal

_INTERRUPTED = 130


def main() -> None:
    terminal.tolerate_any_text()
    _unwind_on_signals()
    try:
        from youju_cli.app import app

        app(prog_name="youju")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        if os.environ.get("YOUJU_LOG_LEVEL") == "debug":
            raise
        terminal.error(_sentence(error))
        sys.exit(1)


def _unwind_on_signals() -> None:
    """End as on Ctrl-C, so that the embedded database is not left running. What nohup ignores stays ignored."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _sentence(error: Exception) -> str:
    if isinstance(error, YoujuError):
        return error.message
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be used: {error.strerror}."
    cause = " ".join(str(error).split())
    return f"Youju failed unexpectedly ({type(error).__name__}: {cause}). YOUJU_LOG_LEVEL=debug shows where."
