"""Fitting a `Calibration` to the scores of held-out rows, and comparing models by those rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fst._models.decision import N_RANK_COEFFICIENTS, RankConfidence
from fst._models.scaling import PADDING, Calibration, Variety
from fst._util.types import Array, Floats

_LOG_SCALE_BOUNDS = (-12.0, 6.0)
_POWER_BOUNDS = (0.0, 1.0)
_REPETITIVE_SHARE = 0.01
"""The share of held-out texts that repeat their terms enough to lose trust."""
_OFTEN_BLANK = 0.05
"""If this share of the rows has no term, such a row is an ordinary one."""
_UNKNOWN_CLASS_WEIGHT = 0.05
"""The weight of rows whose class the model lacks, beside 1 for the others."""
_N_TOP_CLASSES = 15
"""So many of a row's classes keep their scores in fitting. The others are pooled in bands."""
_N_BANDS = 16
_RIDGE = 0.1
"""The penalty on the coefficients of a rank's confidence."""
_PROBABILITY_FLOOR = 0.1
"""It is added to each probability in `losses`, so that hopeless rows decide nothing."""
_LOG_OF_ZERO = -1e30
"""It stands for minus infinity, so that differences of logarithms are never NaN."""


class Margins(NamedTuple):
    """A summary of a model's scores for held-out rows. Its size does not grow with the classes."""

    gaps: Floats
    """For each row, how far other classes lie below the best."""
    sizes: Array
    """How many classes each gap stands for."""
    true_gaps: Floats
    """The gap of the row's true class."""
    is_right: Array
    lengths: Floats
    importances: Floats

    @classmethod
    def of(cls, log_proba: Floats, truth: Array, lengths: Floats, importances: Floats) -> "Margins":
        """The margins of some rows. `truth` is -1 for a class that the model lacks."""
        logs = log_proba.clip(min=_LOG_OF_ZERO)
        n_rows, n_classes = logs.shape
        descending = np.sort(logs, axis=1)[:, ::-1]

        # The class in the middle of a band stands for all of it.
        edges = _band_edges(n_classes)
        middles = ((edges[:-1] + edges[1:] - 1) // 2).clip(max=n_classes - 1)
        gaps = descending[:, middles] - descending[:, :1]
        sizes = np.tile(np.diff(edges).astype(np.float32), (n_rows, 1))

        true_logs = logs[np.arange(n_rows), truth]
        true_gaps = np.where(truth < 0, _LOG_OF_ZERO, true_logs - descending[:, 0])
        is_right = logs.argmax(axis=1) == truth
        return cls(gaps, sizes, true_gaps, is_right, lengths, importances)

    @classmethod
    def joined(cls, parts: Sequence["Margins"]) -> "Margins":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        used = whole.sizes.any(axis=0)
        return whole._replace(gaps=whole.gaps[:, used], sizes=whole.sizes[:, used])

    def top_probability(self, factors: Floats) -> Floats:
        """The probability of each row's label, once its scores are multiplied by its factor."""
        odds = np.exp((self.gaps * factors[:, None]).clip(min=-80))
        return 1 / (1 + np.einsum("ij,ij->i", self.sizes, odds))

    def without_best(self) -> "Margins":
        """The margins if the model lacked each row's best class."""
        return self._replace(gaps=self.gaps[:, 1:] - self.gaps[:, :1], sizes=self.sizes[:, 1:])


def _band_edges(n_classes: int) -> Array:
    """The ranks that delimit the bands: one for each top class, and then ever wider ones."""
    first_pooled = _N_TOP_CLASSES + 1
    pooled = np.geomspace(first_pooled, max(n_classes, first_pooled), _N_BANDS + 1)
    return np.append(np.arange(1, first_pooled), pooled.round().astype(int)).clip(max=n_classes)


def fit_temperature(margins: Margins, *, by_length: bool) -> Calibration:
    """The calibration under which the top probability best predicts whether the label is right.

    Some new rows will be of no known class. They are imitated by taking rows' true classes away.
    """
    from scipy.optimize import minimize

    # As in Platt's scaling, the targets stop short of 0 and 1, so that few rows give no certainty.
    n_right = np.count_nonzero(margins.is_right)
    n_wrong = np.count_nonzero(~margins.is_right)
    targets = np.where(margins.is_right, (n_right + 1) / (n_right + 2), 1 / (n_wrong + 2))
    centre = float(np.average(np.log(PADDING + margins.lengths), weights=margins.importances))
    unknown = margins.without_best()

    def calibration_at(point: Floats) -> Calibration:
        power = float(point[1]) if by_length else 0.0
        return Calibration(float(np.exp(point[0] + power * centre)), power)

    def brier_score(point: Floats) -> float:
        factors = calibration_at(point).factors(margins.lengths)
        errors = (margins.top_probability(factors) - targets) ** 2
        errors += _UNKNOWN_CLASS_WEIGHT * margins.is_right * unknown.top_probability(factors) ** 2
        return float(np.average(errors, weights=margins.importances))

    log_scales = np.arange(*_LOG_SCALE_BOUNDS, 2)
    if by_length:
        grid = [np.array([log_scale, 0.5]) for log_scale in log_scales]
        bounds = [_LOG_SCALE_BOUNDS, _POWER_BOUNDS]
    else:
        grid = [np.array([log_scale]) for log_scale in log_scales]
        bounds = [_LOG_SCALE_BOUNDS]
    start = min(grid, key=brier_score)
    best = minimize(brier_score, start, method="L-BFGS-B", bounds=bounds, tol=1e-9)
    return calibration_at(best.x)


def with_trust(calibration: Calibration, variety: Variety, *, are_texts: bool) -> Calibration:
    """The calibration, with less trust in rows that have far less variety than these."""
    types, tokens = variety
    is_often_blank = np.mean(types == 0) >= _OFTEN_BLANK
    calibration = replace(calibration, fewest=float(is_often_blank))
    is_long = tokens >= 2
    if not are_texts or not is_long.any():
        return calibration
    growth = np.quantile(np.log(types[is_long]) / np.log(tokens[is_long]), _REPETITIVE_SHARE)
    usual = np.median(types[is_long])
    return replace(calibration, usual=float(usual), growth=min(float(growth), 1.0))


def fit_rank_confidence(features: Floats, is_right: Array, weights: Floats) -> RankConfidence:
    """A logistic regression for each rank, of whether the prediction is right there.

    `features` is from `Model.rank_features`, and `is_right` is rows x ranks.
    """
    from sklearn.linear_model import LogisticRegression

    n_ranks = features.shape[1]
    coefficients = np.zeros((n_ranks, N_RANK_COEFFICIENTS))
    confidence = RankConfidence(features.min(axis=0), features.max(axis=0), coefficients)
    # Two rows without weight give the regression both outcomes, even at a rank that has only one.
    regressors = np.pad(confidence.products(features), ((0, 2), (0, 0), (0, 0)))
    weights = np.append(weights / weights.mean(), [0, 0])
    regression = LogisticRegression(
        C=1 / _RIDGE, fit_intercept=False, solver="newton-cholesky", tol=1e-8
    )
    for rank in range(n_ranks):
        regression.fit(regressors[:, rank], np.append(is_right[:, rank], [False, True]), weights)
        coefficients[rank] = regression.coef_[0]
    return confidence


def losses(margins: Margins, *, by_length: bool) -> Floats:
    """Each row's floored log loss, at the scale that gives the least. It compares models."""
    from scipy.optimize import minimize_scalar

    length_factors = Calibration(1, 0.5 if by_length else 0.0).factors(margins.lengths)
    # Single precision is several times faster.
    rough = margins._replace(gaps=margins.gaps.astype(np.float32))

    def row_losses(log_scale: float) -> Floats:
        factors = length_factors * np.exp(log_scale)
        top = rough.top_probability(factors.astype(np.float32))
        return -np.log(_PROBABILITY_FLOOR + np.exp(margins.true_gaps * factors) * top)

    def total_loss(log_scale: float) -> float:
        return float(margins.importances @ row_losses(log_scale))

    start = min(range(-6, 5, 2), key=total_loss)
    best = minimize_scalar(total_loss, bounds=(start - 2, start + 2), options={"xatol": 0.02})
    return row_losses(best.x)
