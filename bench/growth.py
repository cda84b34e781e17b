"""How time and memory grow at ten times the rows, features, classes or k."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse

import fst
from bench.measure import measure
from bench.report import cost, row, table
from fst._scoring.scores import SCORES

BASE = {"rows": 10_000, "features": 20_000, "classes": 20, "k": 100}
LENGTH = 100


@cache
def corpus(rows: int, features: int, classes: int, length: int = LENGTH) -> tuple[Any, Any]:
    """Rows of tokens with Zipf frequencies; a fifth come from their class's own ranking."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, classes, rows)
    ranks = (features ** rng.random((rows, length))).astype(np.int64)
    ranks[:, : length // 5] += rng.integers(0, features, classes)[y, None]
    where = np.repeat(np.arange(rows), length), ranks.ravel() % features
    return sparse.csr_array((np.ones(ranks.size, np.int64), where), (rows, features)), y


def _all_scores(X: Any, y: Any, k: int) -> object:
    counts = fst.ClassCounts.from_data(X, y)
    return [fst.score(counts, name) for name in SCORES]


JOBS: dict[str, Callable[[Any, Any, int], object]] = {
    "count": lambda X, y, k: fst.ClassCounts.from_data(X, y),
    "count, all six scores": _all_scores,
    "bhattacharyya forward": partial(fst.select, criterion="bhattacharyya"),
    "likelihood forward": fst.select,
    "MultinomialNB fit, predict": lambda X, y, k: fst.MultinomialNB().fit(X, y).predict(X),
    "LinearNB tuning": lambda X, y, k: fst.LinearNB().fit(X, y),
}


def main() -> None:
    base = ", ".join(f"{name} {size:,}" for name, size in BASE.items())
    table(f"Growth of time, memory from {base}", "Job", "Base", *(f"10x {name}" for name in BASE))
    shapes = [BASE, *({**BASE, name: 10 * size} for name, size in BASE.items())]
    for name, job in JOBS.items():
        runs = [
            partial(job, *corpus(shape["rows"], shape["features"], shape["classes"]), shape["k"])
            for shape in (shapes if "forward" in name else shapes[:-1])
        ]
        with warnings.catch_warnings(action="ignore"):  # the best smoothing may be at a bound
            first, *larger = (measure(run, budget=0.5)[0] for run in runs)
        ratios = [f"{c.seconds / first.seconds:.1f}x, {c.peak / first.peak:.1f}x" for c in larger]
        row(name, cost(first), *ratios, *[""] * (len(shapes) - len(runs)))
