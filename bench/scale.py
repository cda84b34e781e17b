"""The default search on substrings, on two threads, and on large, wide and many-class data."""

import json
import pickle
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_selection import chi2

import fst
from bench import corpora, growth, memory
from bench.measure import durations
from bench.report import figure, row, table, verdict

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


def _cut(name: str, terms: str) -> tuple[Any, Any]:
    texts, labels = corpora.texts(name)[0]
    return fst.Vectorizer(terms, min_df=2).fit_transform(texts), labels


def threads() -> None:
    columns = "Classes", "Two threads", "One thread", "Ratio", "Must, aim", "", "chi2"
    table("The default search, k = 500", "Data", *columns)
    for name, (X, y), has_targets in (
        ("sst2, words and substrings", _cut("sst2", "chars+words:1-2"), False),
        ("newsgroups, words", corpora.load("newsgroups")[0], True),
        ("banking77, substrings", _cut("banking77", "chars"), True),
        ("clinc150, words", _cut("clinc150", "words"), True),
        ("clinc150, substrings", _cut("clinc150", "chars"), True),
        ("rrna, 8-mers", corpora.kmers(), False),
    ):
        searches = (partial(fst.select, X, y, 500, n_jobs=n) for n in (2, 1))
        two, one, ranking = durations(*searches, partial(chi2, X, y), budget=20)
        goals = ("", "")
        if has_targets:
            goals = "1.5x, 1.8x", verdict(f"threads, {name}", one >= 1.5 * two, one >= 1.8 * two)
        times = f"{figure(two)} s", f"{figure(one)} s", f"{figure(one / two)}x"
        row(name, f"{len(set(y)):,}", *times, *goals, f"{figure(ranking)} s")


def _costs(*inputs: Path, code: str = SEARCH, turns: int = 1) -> list[tuple[float, float]]:
    """The median seconds, and the peak megabytes, of a statement in a process for each input."""
    times: list[list[float]] = [[] for _ in inputs]
    for _ in range(turns):
        results = [memory.measured(TIMED.format(code), data) for data in inputs]
        for own, (printed, _, _) in zip(times, results, strict=True):
            own += json.loads(printed)
    return [(median(own), peak) for own, (_, _, peak) in zip(times, results, strict=True)]


def _cost(seconds: float, peak: float) -> str:
    return f"{figure(seconds)} s, {peak:,.0f} MB"


def large(folder: Path) -> None:
    def saved(name: str, X: Any, y: Any) -> Path:
        (folder / name).write_bytes(pickle.dumps((X, y)))
        return folder / name

    table("Large data", "Job", "Cost", "Against", "Its cost", "Ratio", "Must, aim", "")
    X, y = corpora.load("newsgroups")[0]
    places = np.sort(np.random.default_rng(0).choice(2**24, X.shape[1], replace=False))
    parts = X.data, places.astype(np.int32)[X.indices], X.indptr
    news, wide = saved("news", X, y), saved("wide", sparse.csr_array(parts, (len(y), 2**24)), y)
    X, y = corpora.dialogues()[0]
    once, tenfold = (
        saved("once", X, y),
        saved("ten", sparse.vstack([X] * 10, "csr"), np.tile(y, 10)),
    )
    for job, data, peer, base, must, aim, room in (
        ("k = 500, dialogues ten times", tenfold, "dialogues once", once, 3, 1.5, np.inf),
        ("k = 500, newsgroups in 2^24 columns", wide, "newsgroups", news, 2, 1.2, 500),
    ):
        ours, theirs = _costs(data, base, turns=2)
        ratio = ours[0] / theirs[0]
        goals = f"{must}, {aim}", verdict(job, ratio <= must and ours[1] < room, ratio <= aim)
        row(job, _cost(*ours), peer, _cost(*theirs), f"{figure(ratio)} times as long", *goals)
    job = "k = 100; 100,000 rows of 20 terms, 50,000 features, 6,000 classes"
    many = saved("many", *growth.corpus(100_000, 50_000, 6_000, 20))
    [ours] = _costs(many, code="fst.select(X, y, 100)")
    row(job, _cost(*ours), "", "", "", "4 GB, 1 GB", verdict(job, ours[1] < 4000, ours[1] < 1000))
    rrna = saved("rrna", *corpora.kmers())
    [ours] = _costs(rrna, code="fst.MultinomialNB(alpha='auto').fit(X, y)")
    row('alpha="auto", rrna 8-mers', _cost(*ours), "", "", "", "", "")
    [ours] = _costs(rrna, code="fst.select(X, y, 500, time_limit=2)")
    outcome = verdict("time limit", ours[0] < 3)
    row("time_limit=2, rrna 8-mers", _cost(*ours), "", "", "", "3 s", outcome)


def main() -> None:
    threads()
    with tempfile.TemporaryDirectory() as folder:
        large(Path(folder))
