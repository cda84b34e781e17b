"""Whole processes on large inputs: time and peak resident memory. Needs Linux."""

import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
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


def measured(code: str, *arguments: object) -> tuple[str, float, float]:
    """What a program prints, its seconds, and its peak megabytes."""
    command = [sys.executable, "-c", REPORT + code, *map(str, arguments)]
    start = time.perf_counter()
    output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    printed, _, peak = output.rstrip().rpartition("\n")
    return printed, time.perf_counter() - start, int(peak) * 1024 / 1e6


def rise(setup: str, statement: str) -> float:
    """The megabytes that a statement takes at its peak, above what its process held before."""
    reset = 'open("/proc/self/clear_refs", "w").write("5")'
    held = r"""print(re.search(r"VmRSS:\s*(\d+)", open("/proc/self/status").read())[1])"""
    before, _, peak = measured("\n".join(["import pickle", setup, reset, held, statement]))
    return peak - int(before) * 1024 / 1e6


def run(job: str, limit: int, code: str, *arguments: object) -> tuple[float, float]:
    _, seconds, peak = measured(code, *arguments)
    row(job, f"{figure(seconds)} s", f"{peak:.0f} MB", f"{limit} MB", verdict(job, peak < limit))
    return seconds, peak


def main() -> None:
    table("Whole processes", "Job", "Time", "Peak resident memory", "Must", "")
    run("100,000 x 2^20 x 5,000 classes: count, chi2, fit, predict", 1000, MANY_CLASSES)
    flat(
        "newsgroups",
        (10, 100),
        lambda folder, copies: corpora.unpacked("newsgroups", folder, copies),
    )
    flat("dialogues with --sample 20000", (2, 20), _dialogues, "--sample", 20_000)


def flat(
    name: str, sizes: tuple[int, int], write: Callable[[str, int], Path], *options: object
) -> None:
    """`fst count` on a file that `write` makes, and on one ten times its size."""
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for copies in sizes:
            data = write(folder, copies)
            job = f"`fst count`, {copies} x {name} ({data.stat().st_size / 1e6:,.0f} MB)"
            arguments = "count", data, *options, "-o", Path(folder, "counts.fst")
            costs.append(run(job, 500, "from fst._cli import main; main()", *arguments))
    time_ratio, peak_ratio = (large / small for small, large in zip(*costs, strict=True))
    outcome = verdict(f"linear time, flat memory: {name}", time_ratio < 12 and peak_ratio < 1.25)
    row(
        "the second over the first",
        f"{time_ratio:.1f}x",
        f"{peak_ratio:.2f}x",
        "linear, flat",
        outcome,
    )


def _dialogues(folder: str, copies: int) -> Path:
    shards = [
        gzip.decompress(f.read_bytes()) for f in sorted(corpora.folder("dialogues").glob("part-*"))
    ]
    heading, rows = shards[0].partition(b"\n")[0], b"".join(s.partition(b"\n")[2] for s in shards)
    (target := Path(folder, "dialogues.csv")).write_bytes(heading + b"\n" + rows * copies)
    return target
