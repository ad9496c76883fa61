import ctypes
import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.files import read
from youju import isolation
from youju.deadline import Deadline
from youju.errors import CancelledError

# Backtracks for ever without releasing the interpreter's lock, as a native parser's loop does.
ENDLESS = (re.fullmatch, "(a+)+b", "a" * 80)


def test_one_worker_serves_file_after_file():
    assert len({isolation.call(os.getpid) for _ in range(5)} - {os.getpid()}) == 1


def test_a_crash_fails_only_its_call():
    with pytest.raises(isolation.WorkerError, match="crashed") as raised:
        isolation.call(ctypes.string_at, 0)
    assert raised.value.code == "damaged"
    assert isolation.call(len, b"next") == 4


def test_a_hang_fails_only_its_call():
    with pytest.raises(isolation.WorkerError, match=r"no result in 0\.2 s"):
        isolation.call(*ENDLESS, seconds=0.2)
    assert isolation.call(len, b"next") == 4


def test_a_parsers_error_is_raised_in_the_caller_and_its_output_is_ignored():
    assert isolation.call(os.write, 1, b"noise") == 5
    with pytest.raises(ValueError, match="invalid literal"):
        isolation.call(int, "x")


def test_a_worker_that_died_while_idle_is_replaced():
    worker = isolation.call(os.getpid)
    os.kill(worker, signal.SIGKILL)
    os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
    assert isolation.call(os.getpid) != worker


def test_a_client_that_leaves_stops_the_parser():
    with Deadline(100).active() as deadline, pytest.raises(CancelledError):
        threading.Timer(0.1, deadline.cancel).start()
        isolation.call(*ENDLESS)


def test_threads_get_their_own_results():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda number: isolation.call(str, number), range(60))) == list(map(str, range(60)))


@pytest.mark.parametrize(
    ("end", "code", "words"),
    [
        ((signal.raise_signal, signal.SIGKILL), "out_of_memory", "memory runs out"),
        ((signal.raise_signal, signal.SIGTERM), "interrupted", "stopped"),
        ((bytearray, 2**46), "out_of_memory", "Memory ran out"),
        ((exec, "import os; os.write(2, b'std::bad_alloc'); os.abort()"), "out_of_memory", "Memory ran out"),
        ((exec, "raise RuntimeError('Failed to allocate memory')"), "out_of_memory", "Memory ran out"),
    ],
)
def test_a_worker_that_is_killed_or_out_of_memory_is_a_passing_failure(monkeypatch, end, code, words):
    call = isolation.call
    monkeypatch.setattr(isolation, "call", lambda *_: call(*end))
    [unread] = read("<p>Text</p>", "a.html")
    assert (unread.status, unread.code, unread.transient) == ("failed", code, True)
    assert words in unread.reason


@pytest.mark.parametrize(
    ("content", "name", "code"),
    [(b"", "a.md", "empty"), (b"PK\x03\x04", "a.docx", "damaged"), (bytes(range(256)) * 4, "a.exe", "unsupported")],
)
def test_a_fault_of_the_file_has_a_code_and_does_not_pass(content, name, code):
    [unread] = read(content, name)
    assert (unread.code, unread.transient) == (code, False)
