"""Why a row got its label: each term's part in the log odds against the runner-up."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fst._models.linear import LinearModel
from fst._util.types import Matrix
from fstcore import linear


def explanations(model: LinearModel, X: Matrix, n_jobs: int | None) -> Iterator[dict[str, Any]]:
    """One for each row, as `explain` of the estimators describes."""
    model.require_finite("an explanation")
    labels, weights = model.classes.tolist(), model.weights
    if len(labels) < 2:
        raise ValueError("an explanation needs a runner-up, but the model has only one class")
    for rows, best, scores in model.in_blocks(X, linear.SCORES, n_jobs):
        block, at = model.scaling.values(X[rows]), np.arange(len(best))
        others = scores.clip(min=-np.finfo(np.float64).max)
        others[at, best] = -np.inf
        second, factors = others.argmax(axis=1), model.factors(X[rows])
        row = np.repeat(at, np.diff(block.indptr))
        parts = weights.at(block.indices, best[row]) - weights.at(block.indices, second[row])
        parts *= block.data * factors[row]
        order = np.lexsort((-parts, row))
        names = model.vocabulary.spell(block.indices[order])
        terms, ends = list(zip(names, parts[order].tolist(), strict=True)), block.indptr.tolist()
        odds = scores[at, best] - scores[at, second]
        priors = (weights.intercepts[best] - weights.intercepts[second]) * factors
        for i in at.tolist():
            yield {
                "label": labels[best[i]],
                "runner_up": labels[second[i]],
                "log_odds": float(odds[i]),
                "prior": float(priors[i]),
                "terms": dict(terms[ends[i] : ends[i + 1]]),
            }
