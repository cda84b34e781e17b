"""Time and peak memory of jobs, side by side."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from typing import NamedTuple

Job = Callable[[], object]

TURN = 0.15  # seconds for which a job is repeated
PAUSE = 0.15  # after a BLAS call, OpenBLAS's threads spin and take a core from the next job


class Cost(NamedTuple):
    seconds: float
    peak: int
    """Bytes allocated through Python and NumPy, above the inputs."""


def measure(*jobs: Job, budget: float = 3.0) -> list[Cost]:
    """The `durations` of jobs, and their peaks."""
    peaks = [_peak(job) for job in jobs]  # also warms up
    return list(map(Cost, durations(*jobs, budget=budget), peaks))


def once(job: Job) -> Cost:
    """For a long job, which tracing its memory hardly slows."""
    start = time.perf_counter()
    peak = _peak(job)
    return Cost(time.perf_counter() - start, peak)


def durations(*jobs: Job, budget: float = 3.0) -> list[float]:
    """Median times of jobs that take turns: at least three each, and `budget` seconds in all."""
    times: list[list[float]] = [[] for _ in jobs]
    turns, deadline = 0, time.perf_counter() + budget
    while turns < 3 or time.perf_counter() < deadline:
        turns += 1
        for job, taken in zip(jobs, times, strict=True):
            time.sleep(PAUSE)
            end = time.perf_counter() + TURN
            while (start := time.perf_counter()) < end:
                job()
                taken.append(time.perf_counter() - start)
    return list(map(statistics.median, times))


def _peak(job: Job) -> int:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
