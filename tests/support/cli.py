"""The `youju` program: in this process, which is quick, or as a process of its own in a temporary home."""

import json
import logging
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

PROGRAM = Path(sys.executable).with_name("youju")


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def succeeded(self):
        assert self.code == 0, self.out + self.err
        return self

    def failed_with(self, text):
        assert self.code == 1, self.out + self.err
        assert text in self.err.splitlines()[-1]
        assert "Traceback" not in self.err and "unexpectedly" not in self.err


@dataclass(frozen=True)
class Installation:
    """A way to start the program. `options` go to Popen."""

    env: dict
    program: Path = PROGRAM
    options: dict | None = None

    def using(self, **variables):
        return replace(self, env=self.env | variables)

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = pipes | (self.options or {}) | options
        return subprocess.Popen([self.program, *map(str, arguments)], env=self.env, encoding="utf-8", **options)

    def __call__(self, *arguments):
        process = self.start(*arguments)
        out, err = process.communicate()
        return Run(process.returncode, out, err)

    @contextmanager
    def serving(self, *arguments):
        """Yield the process and its address, once it listens."""
        with self.start("serve", "--port", 0, *arguments, start_new_session=True) as process:
            try:
                announced = re.search(r"http://\S+", process.stdout.readline())
                assert announced, process.communicate()[1]
                yield process, announced[0]
            finally:
                process.terminate()
                process.wait()


def stand_in_env(model_server):
    return model_server.env_for("embedding") | {"YOUJU_RERANK_PROVIDER": "none"}


@pytest.fixture
def installed(tmp_path, model_server):
    """The real program, on an embedded database of its own."""
    return Installation({**os.environ, **stand_in_env(model_server), "YOUJU_HOME": str(tmp_path / "有据 home")})


@pytest.fixture
def youju(database_url, model_server, monkeypatch, capsys):
    """Call with the arguments, and with any further settings as keywords. It uses the test's database."""
    from youju_cli.main import main

    for name, value in (stand_in_env(model_server) | {"YOUJU_DATABASE_URL": database_url}).items():
        monkeypatch.setenv(name, value)
    logger = logging.getLogger("youju")
    for attribute in ("handlers", "propagate"):
        monkeypatch.setattr(logger, attribute, getattr(logger, attribute))
    level = logger.level

    def run(*arguments, **variables):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(signal, "signal", lambda *_: None)
            patch.setattr(sys, "argv", ["youju", *map(str, arguments)])
            for name, value in variables.items():
                patch.setenv(name, str(value))
            main()
        return Run(ended.value.code, *capsys.readouterr())

    yield run
    logger.setLevel(level)
