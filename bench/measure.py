"""Time and peak memory of jobs, side by side."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from typing import NamedTuple

Job = Callable[[], object]


class Cost(NamedTuple):
    seconds: float
    peak: int
    """Bytes allocated through Python and NumPy, above the inputs."""


def measure(*jobs: Job, budget: float = 2.0) -> list[Cost]:
    """The jobs take turns for about `budget` seconds, and at least three; times are medians."""
    peaks = [_peak(job) for job in jobs]  # also warms up
    times: list[list[float]] = [[] for _ in jobs]
    deadline = time.perf_counter() + budget
    while len(times[0]) < 3 or (time.perf_counter() < deadline and len(times[0]) < 2000):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [Cost(statistics.median(taken), peak) for taken, peak in zip(times, peaks, strict=True)]


def _peak(job: Job) -> int:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
