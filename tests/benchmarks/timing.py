"""Timing rivals fairly, and printing the results."""

import time
from dataclasses import dataclass

import numpy as np

_WARM_UP = 50


@dataclass(frozen=True)
class Latency:
    median: float
    p95: float


def race(cases, *rivals):
    """Each rival's milliseconds on the same cases, each asked once. They take turns, so that noise hits all alike."""
    times = np.zeros((len(cases), len(rivals)))
    for row, case in zip(times, cases, strict=True):
        for place, rival in enumerate(rivals):
            started = time.perf_counter()
            rival(*case)
            row[place] = (time.perf_counter() - started) * 1000
    return [Latency(*np.percentile(column[_WARM_UP:], [50, 95])) for column in times.T]


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def report(measure, result):
    print(f"{measure:<62}{result}", flush=True)


def report_race(measure, ours, theirs):
    report(measure, f"{ours:7.1f} ms, stock {theirs:6.1f} ms: {theirs / ours:.1f}x")
