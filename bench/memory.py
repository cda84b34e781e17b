"""Whole processes on large inputs: time and peak resident memory. Needs Linux."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import corpora
from bench.report import figure, row, table, verdict

# Unlike ru_maxrss, VmHWM does not start from the parent's size.
REPORT = """
import atexit, re
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
"""
MANY_CLASSES = """
import numpy as np, scipy.sparse, fst
rng = np.random.default_rng(0)
X = scipy.sparse.random_array((100_000, 2**20), density=10 / 2**20, format="csr", rng=rng).ceil()
y = rng.permutation(100_000) % 5000
fst.score(fst.ClassCounts.from_data(X, y), "chi2")
fst.MultinomialNB().fit(X, y).predict(X)
"""


def run(job: str, limit: int, code: str, *arguments: object) -> tuple[float, float]:
    command = [sys.executable, "-c", REPORT + code, *map(str, arguments)]
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    seconds, peak = time.perf_counter() - start, int(output.split()[-1]) * 1024 / 1e6
    row(job, f"{figure(seconds)} s", f"{peak:.0f} MB", f"{limit} MB", verdict(job, peak < limit))
    return seconds, peak


def main() -> None:
    table("Whole processes", "Job", "Time", "Peak resident memory", "Must", "")
    run("100,000 x 2^20 x 5,000 classes: count, chi2, fit, predict", 1000, MANY_CLASSES)
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for copies in (10, 100):
            data = corpora.unpacked("newsgroups", folder, copies)
            job = f"`fst count`, {copies} times newsgroups ({data.stat().st_size / 1e6:,.0f} MB)"
            arguments = "count", data, "-o", Path(folder, "counts.fst")
            costs.append(run(job, 500, "from fst._cli import main; main()", *arguments))
    time_ratio, peak_ratio = (large / small for small, large in zip(*costs, strict=True))
    outcome = verdict("linear time, flat memory", time_ratio < 12 and peak_ratio < 1.25)
    row(
        "the second over the first",
        f"{time_ratio:.1f}x",
        f"{peak_ratio:.2f}x",
        "linear, flat",
        outcome,
    )
