"""The default search on large, wide and many-class data, beside release 1.0.

FST_RELEASE may name a Python that has release 1.0. Without it, that commit is built from git.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy import sparse

from bench import corpora, growth, memory
from bench.report import figure, row, table, verdict

RELEASE = "96837bc"
SEARCH = "fst.select(X, y, 500)"
TIMED = """
import json, pickle, sys, time, fst
X, y = pickle.load(open(sys.argv[1], "rb"))
fst.select, fst.MultinomialNB
times = []
while sum(times) < 2:
    start = time.perf_counter()
    {}
    times.append(time.perf_counter() - start)
print(json.dumps(times))
"""


class Runner:
    """Times a statement on X and y, in a process of its own."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.release = folder, os.environ.get("FST_RELEASE")
        if not self.release:
            venv.create(folder / "release", with_pip=True)
            self.release = str(folder / "release" / "bin" / "python")
            source = f"git+{Path(__file__).parents[1].as_uri()}@{RELEASE}"
            subprocess.run([self.release, "-m", "pip", "install", "--quiet", source], check=True)

    def saved(self, name: str, X: Any, y: Any) -> Path:
        (self._folder / name).write_bytes(pickle.dumps((X, y)))
        return self._folder / name

    def compare(
        self, *runs: tuple[Any, Path], code: str = SEARCH, turns: int = 3
    ) -> list[tuple[float, float]]:
        """The median seconds, and the peak megabytes, of each pair of a Python and an input."""
        times: list[list[float]] = [[] for _ in runs]
        for _ in range(turns):
            results = [
                memory.measured(TIMED.format(code), data, python=python) for python, data in runs
            ]
            for own, (printed, _, _) in zip(times, results, strict=True):
                own += json.loads(printed)
        return [(median(own), peak) for own, (_, _, peak) in zip(times, results, strict=True)]


def _cost(seconds: float, peak: float) -> str:
    return f"{figure(seconds)} s, {peak:,.0f} MB"


def main() -> None:
    table(
        "The default search at scale", "Job", "Now", "Against", "Its cost", "Ratio", "Must, aim", ""
    )
    with tempfile.TemporaryDirectory() as folder:
        runner, now = Runner(Path(folder)), sys.executable
        X, y = corpora.load("newsgroups")[0]
        news, rrna = runner.saved("news", X, y), runner.saved("rrna", *corpora.kmers())
        for job, data, code, turns, must, aim in (
            ("k = 500, newsgroups", news, SEARCH, 5, 1.5, 3),
            ("k = 500, rrna 8-mers", rrna, SEARCH, 1, 3, 10),
            (
                'alpha="auto", rrna 8-mers',
                rrna,
                "fst.MultinomialNB(alpha='auto').fit(X, y)",
                1,
                3,
                10,
            ),
        ):
            ours, theirs = runner.compare(
                (now, data), (runner.release, data), code=code, turns=turns
            )
            ratio = theirs[0] / ours[0]
            outcome = verdict(job, ratio >= must, ratio >= aim)
            row(
                job,
                _cost(*ours),
                "1.0",
                _cost(*theirs),
                f"{figure(ratio)}x faster",
                f"{must}x, {aim}x",
                outcome,
            )
        places = np.sort(np.random.default_rng(0).choice(2**24, X.shape[1], replace=False))
        wide = sparse.csr_array(
            (X.data, places.astype(np.int32)[X.indices], X.indptr), (X.shape[0], 2**24)
        )
        X, y = corpora.dialogues()[0]
        once, tenfold = (
            runner.saved("once", X, y),
            runner.saved("ten", sparse.vstack([X] * 10, "csr"), np.tile(y, 10)),
        )
        spread = runner.saved("wide", wide, corpora.load("newsgroups")[0].y)
        for job, data, peer, base, must, aim, room in (
            ("k = 500, dialogues ten times", tenfold, "dialogues once", once, 3, 1.5, np.inf),
            ("k = 500, newsgroups in 2^24 columns", spread, "newsgroups", news, 2, 1.2, 500),
        ):
            ours, theirs = runner.compare((now, data), (now, base), turns=2)
            ratio = ours[0] / theirs[0]
            outcome = verdict(job, ratio <= must and ours[1] < room, ratio <= aim)
            row(
                job,
                _cost(*ours),
                peer,
                _cost(*theirs),
                f"{figure(ratio)} times as long",
                f"{must}, {aim}",
                outcome,
            )
        job = "k = 100; 100,000 rows of 20 terms, 50,000 features, 6,000 classes"
        many = runner.saved("many", *growth.corpus(100_000, 50_000, 6_000, 20))
        [ours] = runner.compare((now, many), code="fst.select(X, y, 100)", turns=1)
        row(
            job,
            _cost(*ours),
            "1.0",
            "refused",
            "",
            "4 GB, 1 GB",
            verdict(job, ours[1] < 4000, ours[1] < 1000),
        )
        [ours] = runner.compare((now, rrna), code="fst.select(X, y, 500, time_limit=2)", turns=1)
        row(
            "time_limit=2, rrna 8-mers",
            _cost(*ours),
            "",
            "",
            "",
            "3 s",
            verdict("time limit", ours[0] < 3),
        )
