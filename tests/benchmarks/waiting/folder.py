"""`youju ingest` of a folder without pictures, beside the same command of an earlier commit.

The folder is the `docs` set as Markdown, Word and PDF. Both commits run in this environment, each with a home of its
own, and take turns. A round ingests the folder into a new base, and then once more unchanged.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks import ROOT
from tests.benchmarks.quality.labelled import groups
from tests.benchmarks.timing import report, seconds
from tests.benchmarks.waiting.documents import _markdown, _pdf, _word
from tests.support.cli import Installation

_SOURCES = ("shared", "functions/chat", "functions/ingest", "functions/cli")


def main(commit, files, rounds):
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        texts = [document["text"] for group in groups("docs") for document in group["documents"]][:files]
        (folder := work / "folder").mkdir()
        for number, text in enumerate(texts):
            (_markdown, _word, _pdf)[number % 3](folder / str(number), text)
        (earlier := work / "earlier").mkdir()
        archive = subprocess.check_output(["git", "archive", commit, *_SOURCES], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
        programs = [_installed(root, work / home) for root, home in ((ROOT, "now"), (earlier, "then"))]
        turns = [[_round(youju, folder, f"base{turn}") for youju in programs] for turn in range(rounds)]
    for at, measure in enumerate((f"youju ingest of {len(texts)} files", "The same files again, unchanged")):
        now, then = (statistics.median(turn[side][at] for turn in turns) for side in (0, 1))
        report(measure, f"{now:.2f} s, {commit} {then:.2f} s: {now / then - 1:+.1%}")


def _installed(root, home):
    for source in _SOURCES:
        compileall.compile_dir(root / source, quiet=1)
    env = {name: value for name, value in os.environ.items() if not name.startswith("YOUJU_")}
    path = os.pathsep.join(str(root / source) for source in _SOURCES)
    youju = Installation(env | {"YOUJU_HOME": str(home), "PYTHONPATH": path})
    youju("ingest", ROOT / "CONTRIBUTING.md", "-k", "first").succeeded()
    return youju


def _round(youju, folder, base):
    ingest = partial(youju, "ingest", folder, "-k", base)
    return [seconds(lambda: ingest().succeeded()) for _ in range(2)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="eb5c9e3")
    parser.add_argument("--files", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=3)
    main(**vars(parser.parse_args()))
