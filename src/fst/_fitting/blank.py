"""What a model answers for a row without any of its terms."""

import numpy as np

from fst._fitting.training_data import TrainingData
from fst._models.model import BlankAnswer, Model
from fst._util.types import Floats

_LEAST_PROBABILITY = 1e-9
_SHARE_OF_PRIORS = 0.02
"""The priors count for this share of the rows, so that a few blank ones hardly move them."""


def prior_answer(model: Model, class_sizes: Floats) -> BlankAnswer:
    """The priors, for multinomial Naive Bayes. Its label stays, as calibration changes none."""
    priors = (class_sizes / class_sizes.sum()).clip(_LEAST_PROBABILITY, 1)
    return BlankAnswer(int(model.weights.intercepts.argmax()), priors)


def blank_answer(
    model: Model, data: TrainingData, class_sizes: Floats, class_factors: Floats
) -> BlankAnswer:
    """The labels of such training rows, drawn towards the priors.

    So a blank row gets the priors, unless blank rows are common, as they are with a small k. With
    several labels a row, no label stands in for the priors. `data` has the model's features and the
    `class_factors` in its weights, and the `class_sizes` are without them.
    """
    n_classes = len(model.classes)
    plain = np.zeros(n_classes) if data.multilabels else class_sizes / class_sizes.sum()
    weighted = plain.copy()
    n_blank = 0.0
    if data.has_rows:
        rows = data.by_rows().sampled()
        # Beside the one term that every text has, a blank row has no entry.
        short = np.flatnonzero(np.diff(rows.X.indptr) <= 1)
        blank = rows.take(short[model.is_blank(rows.X[short])])
        mean_weight = np.mean((rows.weights / class_factors[rows.codes])[rows.weights > 0])
        weights = blank.importances / class_factors[blank.codes] / mean_weight
        weights /= 1 + _SHARE_OF_PRIORS * class_sizes.sum() / mean_weight
        n_blank = weights.sum()
        if blank.multilabels:
            plain += blank.multilabels.marks.T @ weights
        else:
            sizes = np.bincount(blank.codes, weights, n_classes)
            plain += sizes
            weighted += sizes * class_factors
    probabilities = (plain / (n_blank + 1)).clip(_LEAST_PROBABILITY, 1)
    best = probabilities.argmax() if data.multilabels else weighted.argmax()
    return BlankAnswer(int(best), probabilities)
