"""Individual scores by name."""

from collections.abc import Callable
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._scoring.columnwise import as_counts, score_columns
from fst._scoring.multinomial import MultinomialModel
from fst._util import public
from fst._util.ties import best_first
from fst._util.types import Floats, Ints
from fstcore import scores

Scorer = Callable[[ClassCounts, int | None], Floats]
Kernel = Callable[[ClassCounts], scores.Score]


def _of_model(method: Callable[[MultinomialModel], Floats]) -> Scorer:
    return lambda counts, n_jobs: method(MultinomialModel(counts, n_jobs=n_jobs))


def _of_rows(kernel: type[scores.RowScore], cost: int = 4) -> Scorer:
    return lambda counts, n_jobs: score_columns(counts, partial(kernel, counts.rows), n_jobs, cost)


def _document_frequency(counts: ClassCounts, n_jobs: int | None) -> Floats:
    return score_columns(counts, scores.DocumentFrequency, n_jobs, cost=1)


ScoreName: TypeAlias = Literal[
    "chi2",
    "information-gain",
    "mutual-information",
    "bhattacharyya",
    "bi-normal-separation",
    "document-frequency",
]
SCORES: dict[str, Scorer] = {
    "chi2": _of_rows(scores.Chi2, cost=1),
    "information-gain": _of_rows(scores.InformationGain),
    "mutual-information": _of_model(MultinomialModel.mutual_information),
    "bhattacharyya": _of_model(MultinomialModel.individual_bhattacharyya),
    "bi-normal-separation": _of_rows(scores.BiNormalSeparation),
    "document-frequency": _document_frequency,
}


@public
def score(
    counts: ClassCounts | Dataset, name: ScoreName | Kernel = "chi2", *, n_jobs: int | None = None
) -> Floats:
    """Score each feature on its own. Larger is better, and every value is finite.

    This is what ``fst score`` lists.

    Parameters
    ----------
    counts : ClassCounts or Dataset
        For a matrix and labels, pass ``ClassCounts.from_data(X, y)``.
    name : str, default "chi2"
        "chi2", "information-gain", "mutual-information", "bhattacharyya", "bi-normal-separation" or
        "document-frequency". It may also be your own compiled subclass of ``fstcore.scores.Score``,
        which is then made from the counts.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.

    Returns
    -------
    array of float
        A value for each feature.

    Examples
    --------
    >>> counts = fst.ClassCounts.from_data([[4, 0, 1], [0, 2, 1]], ["spam", "ham"])
    >>> fst.score(counts, "chi2")
    array([4., 2., 0.])
    """
    counts = as_counts(counts, "score", n_jobs)
    if callable(name) and scores.Score in getattr(name, "__mro__", ()):
        return score_columns(counts, partial(name, counts), n_jobs)
    return SCORES[check_name(name)](counts, n_jobs)


def check_name(name: object) -> str:
    if not isinstance(name, str) or name not in SCORES:
        raise ValueError(f"unknown score {name!r}; choose from {', '.join(SCORES)}")
    return name


def top_features(counts: ClassCounts, name: ScoreName, k: int | None, n_jobs: int | None) -> Ints:
    """The best `k` features by a score, or all of them, the best first."""
    return best_first(score(counts, name, n_jobs=n_jobs), k)


def points_to(counts: ClassCounts, shares: Floats) -> Ints:
    """For each feature, the class in which it most exceeds what the token `shares` would give."""
    return score_columns(counts, partial(scores.PointsTo, shares), 1).astype(np.int64)
