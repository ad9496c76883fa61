"""Native parsers run in worker processes, so that one that crashes, hangs or eats memory fails only its file.

Workers are kept between files and spoken to over pipes: Lambda lacks the shared memory that `multiprocessing` needs.
"""

import atexit
import errno
import faulthandler
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, TypeVarTuple, cast

from youju.deadline import Deadline
from youju.sources import UnreadCode

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

_MEMORY_BYTES = 4 * 2**30
_IDLE_SECONDS = 60
_SIGKILL = 9  # Windows lacks the name.
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)
# As C++, Rust, ONNX Runtime, OpenCV, OpenBLAS and the loader put it.
_NO_MEMORY = re.compile(
    r"bad.alloc|memory allocation|(?:cannot|failed to|unable to) allocate|(?:insufficient|out of) memory|"
    r"failed to map segment",
    re.IGNORECASE,
)
_OUT_OF_MEMORY = "Memory ran out while the file was read. Free some and try again, or split the file."
_SLOTS = threading.BoundedSemaphore(min(4, max(2, os.cpu_count() or 1)))
_LOCK = threading.Lock()
_idle: dict["_Worker", threading.Timer] = {}


class WorkerError(Exception):
    """A worker ended without a result. The cause may pass, unless the file is `damaged`."""

    def __init__(self, message: str, code: UnreadCode) -> None:
        super().__init__(message)
        self.code = code


def out_of_memory(error: Exception) -> WorkerError | None:
    """The error to report, if this one tells that memory ran out."""
    is_refused = isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
    return WorkerError(_OUT_OF_MEMORY, "out_of_memory") if is_refused or _NO_MEMORY.search(str(error)) else None


def call(function: Callable[[*_Arguments], _Result], *arguments: *_Arguments, seconds: float = 120) -> _Result:
    """Return or raise what a module-level function does in a worker. Arguments and result must pickle."""
    with _SLOTS:
        worker = _take()
        started = time.monotonic()
        try:
            with Deadline.current().on_cancel(worker.process.kill):
                succeeded, result = worker.ask((function, arguments, seconds))
        except (EOFError, OSError, pickle.UnpicklingError):
            failure = worker.failure(seconds if time.monotonic() - started >= seconds else None)
            worker.stop()
            Deadline.current().raise_if_cancelled()
            raise failure from None
        except BaseException:
            worker.stop()
            raise
        _keep(worker)
    if not succeeded:
        raise result
    return cast(_Result, result)


class _Worker:
    def __init__(self) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        )
        self._requests, self._replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def ask(self, request: object) -> Any:
        self._output.seek(0)
        self._output.truncate()
        pickle.dump(request, self._requests)
        self._requests.flush()
        return pickle.load(self._replies)

    def failure(self, timeout: float | None) -> WorkerError:
        """Why the worker gave no reply, by how it ended and what it printed last."""
        if timeout:
            message = f"The parser gave no result in {timeout:g} s: the machine is busy, or the file too complex. "
            return WorkerError(message + "Try again, or split it.", "interrupted")
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - 4096))
        if _NO_MEMORY.search(self._output.read().decode("latin-1")):
            return WorkerError(_OUT_OF_MEMORY, "out_of_memory")
        if self.process.returncode == -_SIGKILL:
            message = "The parser was killed, as the system does when memory runs out. Free some and try again."
            return WorkerError(message, "out_of_memory")
        if -(self.process.returncode or 0) in _CRASHES:
            message = "The parser crashed: the file is damaged or too complex. Export it again, or split it."
            return WorkerError(message, "damaged")
        return WorkerError("The parser was stopped before it finished. Try again.", "interrupted")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._replies.close()
        self._output.close()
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
