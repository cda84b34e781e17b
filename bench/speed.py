"""Each job beside its peer and its targets."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import arff
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import naive_bayes
from sklearn.datasets import load_svmlight_file
from sklearn.feature_selection import chi2
from sklearn.model_selection import GridSearchCV

import fst
from bench import corpora
from bench.measure import Job, measure
from bench.report import cost, figure, row, table, verdict
from fst._scoring.scores import SCORES


def faster(job: str, ours: Job, peer: str, theirs: Job, must: float = 0, aim: float = 0) -> None:
    mine, other = measure(ours, theirs)
    ratio = other.seconds / mine.seconds
    goals = (f"{must}x, {aim}x", verdict(job, ratio >= must, ratio >= aim)) if must else ("", "")
    outcome = f"{figure(ratio)}x faster" if ratio >= 1 else f"{figure(1 / ratio)}x slower"
    row(job, cost(mine), peer, cost(other), outcome, *goals)


def within(job: str, ours: Job, peer: str, theirs: Job, must: float = 0, aim: float = 0) -> None:
    mine, other = measure(ours, theirs)
    ratio = mine.seconds / other.seconds
    goals = (f"{must}, {aim}", verdict(job, ratio <= must, ratio <= aim)) if must else ("", "")
    row(job, cost(mine), peer, cost(other), f"{figure(ratio)} times as long", *goals)


def main() -> None:
    table("Speed", "Job", "fst", "Peer", "Peer's cost", "Ratio", "Must, aim", "")
    counting()
    searching()
    classifying()
    with tempfile.TemporaryDirectory() as folder:
        reading(folder)


def counting() -> None:
    X, y = corpora.load("newsgroups")[0]

    def one_hot_product() -> object:
        return (sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y))))) @ X).toarray()

    def count_and_score(name: str) -> object:
        return fst.score(fst.ClassCounts.from_data(X, y), name)

    faster(
        "count", partial(fst.ClassCounts.from_data, X, y), "one-hot product", one_hot_product, 2, 4
    )
    for name in SCORES:
        targets = (6, 12) if name == "chi2" else (2, 6)
        faster(
            f"count, {name}", partial(count_and_score, name), "chi2", partial(chi2, X, y), *targets
        )


def searching() -> None:
    def select(name: str, criterion: str, search: str = "forward", delta: int | None = None) -> Job:
        data = corpora.load(name)[0]
        return partial(fst.select, *data, 500, criterion=criterion, search=search, delta=delta)

    def ranking(name: str) -> Job:
        return partial(chi2, *corpora.load(name)[0])

    for name, targets in (("newsgroups", (10, 3)), ("reuters52", (15, 3)), ("banking77", ())):
        job = select(name, "bhattacharyya")
        within(f"bhattacharyya forward, {name}", job, f"chi2, {name}", ranking(name), *targets)
    for name in corpora.TEXTS:
        job = select(name, "likelihood")
        within(f"likelihood forward, {name}", job, "chi2", ranking("newsgroups"), 60, 15)
    for criterion in ("bhattacharyya", "likelihood"):
        for search, delta in (("floating", 20), ("oscillating", 1)):
            job, forward = (
                select("newsgroups", criterion, search, delta),
                select("newsgroups", criterion),
            )
            within(f"{criterion} {search}, delta {delta}", job, "our forward", forward, 5, 2)


def classifying() -> None:
    (X, y), (unseen, _) = corpora.load("newsgroups")
    ours, theirs, one = fst.MultinomialNB(), naive_bayes.MultinomialNB(), unseen[:1]
    for job, method, arguments, *targets in (
        ("fit", "fit", (X, y), 4, 8),
        ("predict", "predict", (unseen,), 2, 4),
        ("predict one row", "predict", (one,), 10, 30),
    ):
        mine, other = (partial(getattr(model, method), *arguments) for model in (ours, theirs))
        faster(f"MultinomialNB {job}", mine, "scikit-learn", other, *targets)
    grid = GridSearchCV(theirs, {"alpha": np.geomspace(1e-4, 2, 20)}, cv=10)
    with warnings.catch_warnings(action="ignore"):
        tuned = partial(fst.LinearNB().fit, X, y)
        faster("LinearNB tuning", tuned, "GridSearchCV", partial(grid.fit, X, y), 25, 60)


def reading(folder: str) -> None:
    def liac(path: Path) -> object:
        with path.open() as file:
            return arff.load(file, return_type=arff.COO)

    path = corpora.unpacked("newsgroups", folder)
    peer = partial(load_svmlight_file, path)
    faster("read svmlight", partial(fst.read, path), "scikit-learn", peer, 5, 15)
    path = corpora.unpacked("reuters52", folder)
    faster(
        "read sparse ARFF, reuters52",
        partial(fst.read, path),
        "liac-arff",
        partial(liac, path),
        10,
        30,
    )
    for shape in ((200_000, 50), (2_000, 5_000)):
        random, path = np.random.default_rng(0), Path(folder, "counts.csv")
        counts = pd.DataFrame(random.poisson(random.gamma(0.5, 4, shape[1]), shape)).add_prefix("g")
        counts.assign(label=random.choice(list("abcde"), shape[0])).to_csv(path, index=False)
        job = "read a CSV of counts, {:,} x {:,}".format(*shape)
        faster(job, partial(fst.read, path), "pandas", partial(pd.read_csv, path), 1, 3)
    rrna = corpora.folder("rrna")
    how = {"labels": rrna / "taxonomy.tsv.gz", "terms": "dna:21"}
    count, read = (partial(own, rrna / "train.fasta.gz", **how) for own in (fst.count, fst.read))
    within("`count`, rrna 21-mers", count, "our `read`", read, 1.5, 1)
