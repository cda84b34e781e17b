"""Individual scores by name."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fst._data.counts import ClassCounts
from fst._scoring.columnwise import score_columns
from fst._scoring.model import MultinomialModel
from fst._util.types import Array, Floats
from fstcore import scores

Scorer = Callable[[ClassCounts, int | None], Floats]
Kernel = Callable[[ClassCounts], scores.Score]


def _of_model(method: Callable[[MultinomialModel], Floats]) -> Scorer:
    return lambda counts, n_jobs: method(MultinomialModel(counts, n_jobs=n_jobs))


def _of_rows(kernel: type[scores.RowScore], cost: int = 4) -> Scorer:
    return lambda counts, n_jobs: score_columns(counts, partial(kernel, counts.rows), n_jobs, cost)


SCORES: dict[str, Scorer] = {
    "chi2": _of_rows(scores.Chi2, cost=1),
    "information-gain": _of_rows(scores.InformationGain),
    "mutual-information": _of_model(MultinomialModel.mutual_information),
    "bhattacharyya": _of_model(MultinomialModel.individual_bhattacharyya),
    "bi-normal-separation": _of_rows(scores.BiNormalSeparation),
    "document-frequency": lambda counts, n: score_columns(
        counts, scores.DocumentFrequency, n, cost=1
    ),
}


def score(counts: ClassCounts, name: str | Kernel, *, n_jobs: int | None = None) -> Floats:
    """One finite value for each feature; larger is better.

    `name` is "chi2", "information-gain", "mutual-information", "bhattacharyya",
    "bi-normal-separation" or "document-frequency". It may also be your own compiled subclass of
    ``fstcore.scores.Score``, which is then made from `counts`.
    """
    if not isinstance(counts, ClassCounts):
        raise ValueError("score takes ClassCounts; make them with ClassCounts.from_data(X, y)")
    if callable(name) and scores.Score in getattr(name, "__mro__", ()):
        return score_columns(counts, partial(name, counts), n_jobs)
    if not isinstance(name, str) or name not in SCORES:
        raise ValueError(f"unknown score {name!r}; choose from {', '.join(SCORES)}")
    return SCORES[name](counts, n_jobs)


def points_to(counts: ClassCounts, n_jobs: int | None = None) -> Array:
    """For each feature, the label of the class in which it most exceeds its expected count."""
    kernel = partial(scores.PointsTo, MultinomialModel(counts).token_shares)
    return counts.classes[score_columns(counts, kernel, n_jobs).astype(np.intp)]
