"""The `youju` program: runs a command, and turns whatever stops it into one sentence and an exit code."""

import atexit
import gc
import os
import signal
import sys

from youju import startup
from youju.errors import YoujuError
from youju_cli import terminal


def main() -> None:
    startup.hasten()
    atexit.register(gc.freeze)  # The last collection would take half a second, for memory that is given back anyway.
    terminal.tolerate_any_text()
    _unwind_on_signals()
    try:
        from youju_cli.app import build_app

        build_app(*sys.argv[1:2])(prog_name="youju")
    except KeyboardInterrupt:
        sys.exit(terminal.INTERRUPTED)
    except Exception as error:
        if os.environ.get("YOUJU_LOG_LEVEL") == "debug":
            raise
        terminal.error(_sentence(error))
        sys.exit(1)


def _unwind_on_signals() -> None:
    """End as on Ctrl-C, so that the embedded database is not left running. What nohup ignores stays ignored."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _sentence(error: Exception) -> str:
    if isinstance(error, YoujuError):
        return error.message
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be used: {error.strerror}."
    cause = " ".join(str(error).split())
    return f"Youju failed unexpectedly ({type(error).__name__}: {cause}). YOUJU_LOG_LEVEL=debug shows where."
