"""The evidence for the likelihood criterion's defaults. It never looks at a test part."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, ShuffleSplit

import fst
from bench import corpora
from bench.accuracy import SIZES, score_row
from bench.report import table
from fst.criteria import Criterion, Likelihood, ScoreSum

CANDIDATES: dict[str, Callable[..., Criterion]] = {
    "information gain": lambda X, y: ScoreSum(fst.ClassCounts.from_data(X, y), "information-gain"),
    "defaults": Likelihood,
    **{f"beta = {beta}": partial(Likelihood, beta=beta) for beta in (1, 3)},
    **{f"epsilon = {epsilon}": partial(Likelihood, epsilon=epsilon) for epsilon in (0.02, 0.5)},
}
SPLITS = {
    "5-fold cross-validation on the train parts": KFold(5, shuffle=True, random_state=0),
    "1,000 train rows, scored on the other train rows, 5 draws": ShuffleSplit(
        5, train_size=1000, random_state=0
    ),
}


def _folds(name: str, splitter: Any, criterion: Callable[..., Criterion]) -> Iterator[list[float]]:
    X, y = corpora.load(name)[0]
    for train, test in splitter.split(X):
        terms = np.flatnonzero((X[train] > 0).sum(axis=0) >= 2)
        seen, unseen = X[train][:, terms], X[test][:, terms]
        found = fst.search(criterion(seen, y[train]), max(SIZES))
        yield [
            fst.MultinomialNB().fit(seen[:, chosen], y[train]).score(unseen[:, chosen], y[test])
            for chosen in (np.asarray(found.subsets[k]) for k in SIZES)
        ]


def main() -> None:
    for title, splitter in SPLITS.items():
        table(title, "Criterion", *corpora.TEXTS, "Mean")
        for label, criterion in CANDIDATES.items():
            folds = [list(_folds(name, splitter, criterion)) for name in corpora.TEXTS]
            score_row(label, np.mean(folds, axis=1))
