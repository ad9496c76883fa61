"""Native parsers run in worker processes, so that one that crashes, hangs or eats memory fails only its file.

Workers are kept between files and spoken to over pipes: Lambda lacks the shared memory that `multiprocessing` needs.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, TypeVarTuple, cast

from youju.deadline import Deadline
from youju_ingest.readers.errors import UnreadableError

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

_MEMORY_BYTES = 4 * 2**30
_IDLE_SECONDS = 60
_SLOTS = threading.BoundedSemaphore(min(4, max(2, os.cpu_count() or 1)))
_LOCK = threading.Lock()
_idle: dict["_Worker", threading.Timer] = {}


def call(function: Callable[[*_Arguments], _Result], *arguments: *_Arguments, seconds: float = 120) -> _Result:
    """Return or raise what a module-level function does in a worker. Arguments and result must pickle."""
    with _SLOTS:
        worker = _take()
        started = time.monotonic()
        try:
            with Deadline.current().on_cancel(worker.process.kill):
                succeeded, result = worker.ask((function, arguments, seconds))
        except (EOFError, OSError, pickle.UnpicklingError):
            worker.stop()
            Deadline.current().raise_if_cancelled()
            fault = f"gave no result in {seconds:g} s" if time.monotonic() - started >= seconds else "crashed"
            raise UnreadableError(
                f"The parser {fault}: the file is damaged or too complex. Export it again, or split it."
            ) from None
        except BaseException:
            worker.stop()
            raise
        _keep(worker)
    if not succeeded:
        raise result
    return cast(_Result, result)


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        )
        self._requests, self._replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def ask(self, request: object) -> Any:
        pickle.dump(request, self._requests)
        self._requests.flush()
        return pickle.load(self._replies)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()


def _take() -> _Worker:
    with _LOCK:
        while _idle:
            worker, timer = _idle.popitem()
            timer.cancel()
            if worker.process.poll() is None:
                return worker
            worker.stop()
    return _Worker()


def _keep(worker: _Worker) -> None:
    """Only for a while, since a worker that has run OCR holds its models."""
    timer = threading.Timer(_IDLE_SECONDS, _retire, [worker])
    timer.daemon = True
    with _LOCK:
        _idle[worker] = timer
        timer.start()


def _retire(worker: _Worker) -> None:
    with _LOCK:
        if _idle.pop(worker, None):
            worker.stop()


@atexit.register
def _retire_all() -> None:
    for worker in list(_idle):
        _retire(worker)


def serve() -> None:
    """A worker's life. It ends with its parent, whose end closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which may want its call finished.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not enter the replies.
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    while True:
        function, arguments, seconds = pickle.load(sys.stdin.buffer)
        # This watchdog needs neither the interpreter's lock nor a living parent.
        faulthandler.dump_traceback_later(seconds, exit=True)
        replies.write(_reply(function, arguments))
        faulthandler.cancel_dump_traceback_later()
        replies.flush()
        del arguments


def _reply(function: Callable[..., object], arguments: tuple[object, ...]) -> bytes:
    try:
        return pickle.dumps((True, function(*arguments)))
    except Exception as error:  # noqa: BLE001 (it is raised again in the caller's process)
        try:
            pickle.loads(reply := pickle.dumps((False, error)))
        except Exception:  # noqa: BLE001 (the errors of native libraries often cannot be rebuilt)
            return pickle.dumps((False, RuntimeError(str(error))))
        return reply
