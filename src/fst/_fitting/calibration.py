"""Fitting a `Calibration` to the scores of held-out rows, and comparing models by those rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fst._models.decision import N_RANK_COEFFICIENTS, RankConfidence
from fst._models.scaling import PADDING, Calibration
from fst._util.types import Array, Floats

_LOG_SCALE_BOUNDS = (-12.0, 6.0)
_POWER_BOUNDS = (0.0, 1.0)
_UNDOING_BOUNDS = (0.0, 3.0)
"""Of the power of the class weights by which the odds are divided. By Bayes' rule it is 1."""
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
    favours: Array
    """Beside each gap, the logarithm of that class's weight over that of the best class."""

    @classmethod
    def of(
        cls,
        scores: Floats,
        truth: Array,
        lengths: Floats,
        importances: Floats,
        class_factors: Floats | None,
    ) -> "Margins":
        """The margins of some rows. `truth` is -1 for a class that the model lacks."""
        scores = scores.clip(min=_LOG_OF_ZERO)
        n_rows, n_classes = scores.shape
        descending = np.sort(scores, axis=1)[:, ::-1]

        # The class in the middle of a band stands for all of it.
        edges = _band_edges(n_classes)
        middles = ((edges[:-1] + edges[1:] - 1) // 2).clip(max=n_classes - 1)
        gaps = descending[:, middles] - descending[:, :1]
        sizes = np.tile(np.diff(edges).astype(np.float32), (n_rows, 1))
        favours: Array = np.zeros(gaps.shape, np.float32)
        if class_factors is not None:
            logs = np.log(class_factors)[np.argsort(-scores, axis=1, kind="stable")]
            favours = logs[:, middles] - logs[:, :1]

        true_scores = scores[np.arange(n_rows), truth]
        true_gaps = np.where(truth < 0, _LOG_OF_ZERO, true_scores - descending[:, 0])
        is_right = scores.argmax(axis=1) == truth
        return cls(gaps, sizes, true_gaps, is_right, lengths, importances, favours)

    @classmethod
    def joined(cls, parts: Sequence["Margins"]) -> "Margins":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        used = whole.sizes.any(axis=0)
        return whole._replace(
            gaps=whole.gaps[:, used], sizes=whole.sizes[:, used], favours=whole.favours[:, used]
        )

    def odds_against(self, factors: Floats, undoing: float = 0.0) -> Floats:
        """The odds against each row's label, once its scores are multiplied by its factor."""
        log_odds = self.gaps * factors[:, None]
        if undoing:
            log_odds -= undoing * self.favours
        return np.einsum("ij,ij->i", self.sizes, np.exp(log_odds.clip(-80, 80)))

    def without_best(self) -> "Margins":
        """The margins if the model lacked each row's best class."""
        return self._replace(
            gaps=self.gaps[:, 1:] - self.gaps[:, :1],
            sizes=self.sizes[:, 1:],
            favours=self.favours[:, 1:] - self.favours[:, :1],
        )


def _band_edges(n_classes: int) -> Array:
    """The ranks that delimit the bands: one for each top class, and then ever wider ones."""
    first_pooled = _N_TOP_CLASSES + 1
    pooled = np.geomspace(first_pooled, max(n_classes, first_pooled), _N_BANDS + 1)
    return np.append(np.arange(1, first_pooled), pooled.round().astype(int)).clip(max=n_classes)


def ceiling(n_rows: float) -> float:
    """Laplace's rule of succession: the chance of being right again, after so many times."""
    return (n_rows + 1) / (n_rows + 2)


def fit_temperature(
    margins: Margins, n_independent: int, class_factors: Floats | None, *, by_length: bool
) -> Calibration:
    """The calibration under which a label's probability best predicts whether it is right.

    The rows are worth as much as `n_independent` ones. `class_factors` are the weights of the
    classes in training, which the calibration then undoes. Some new rows will be of no known class.
    They are imitated by taking rows' true classes away.
    """
    if not margins.importances.any():
        return Calibration(ceiling=ceiling(n_independent))
    weights = margins.importances / margins.importances.sum()
    # As in Platt's scaling, the targets stop short of 0 and 1, so that few rows give no certainty.
    n_right = n_independent * (weights @ margins.is_right)
    wrongness = np.where(margins.is_right, 1 - ceiling(n_right), ceiling(n_independent - n_right))
    n_rivals = max(float(margins.sizes.sum(axis=1).max()), 1.0)
    unknown = margins.without_best()
    centre = weights @ np.log(PADDING + margins.lengths)

    # A point holds the logarithm of the scale, the power, and how far class weights are undone.
    def calibration_at(point: Floats) -> Calibration:
        log_scale, power, undoing = point.tolist()
        return Calibration(
            float(np.exp(log_scale + power * centre)),
            power,
            offsets=None if class_factors is None else -undoing * np.log(class_factors),
        )

    def odds_at(point: Floats, rows: Margins = margins) -> Floats:
        return rows.odds_against(calibration_at(point).factors(rows.lengths), float(point[2]))

    def log_loss(point: Floats, noise: float = 0.0) -> float:
        """With `noise`, that share of the labels is wrong however sure the model is."""
        odds = odds_at(point)
        right = (1 - noise + noise / n_rivals * odds) / (1 + odds)
        wrong = (noise + (1 - noise / n_rivals) * odds) / (1 + odds)
        row_losses = (wrongness - 1) * np.log(right) - wrongness * np.log(wrong.clip(min=1e-35))
        sureness_if_unknown = 1 / (1 + odds_at(point, unknown))
        row_losses += _UNKNOWN_CLASS_WEIGHT * margins.is_right * sureness_if_unknown
        return float(weights @ row_losses + (point[2] - 1) ** 2 / n_independent)

    bounds = [
        _LOG_SCALE_BOUNDS,
        _POWER_BOUNDS if by_length else (0.0, 0.0),
        (0.0, 0.0) if class_factors is None else _UNDOING_BOUNDS,
    ]
    power = 0.5 if by_length else 0.0
    undoing = 0.0 if class_factors is None else 1.0
    grid = [np.array([log_scale, power, undoing]) for log_scale in np.arange(*_LOG_SCALE_BOUNDS, 2)]
    point = _least(log_loss, min(grid, key=log_loss), bounds)

    # Errors among the surest rows lower the ceiling. The scale then need not allow for them too.
    surest_first = np.argsort(odds_at(point), kind="stable")
    shown = _shown(margins.is_right[surest_first], n_independent * weights[surest_first])
    noise = max(ceiling(n_right) - shown, 0.0)
    point = _least(partial(log_loss, noise=noise), point, bounds)
    return replace(calibration_at(point), ceiling=shown)


def _least(
    loss: Callable[[Floats], float], start: Floats, bounds: list[tuple[float, float]]
) -> Floats:
    """The point of least loss. L-BFGS would wake the threads of BLAS, which then spin on a core."""
    from scipy.optimize import minimize

    return minimize(loss, start, method="TNC", bounds=bounds, tol=1e-9).x


def _shown(is_right: Array, sizes: Floats) -> float:
    """The best rate of being right, by Laplace's rule, among the first rows for any number."""
    rates = ((sizes * is_right).cumsum() + 1) / (sizes.cumsum() + 2)
    return max(float(rates.max()), ceiling(1))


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
        top = 1 / (1 + rough.odds_against(factors.astype(np.float32)))
        return -np.log(_PROBABILITY_FLOOR + np.exp(margins.true_gaps * factors) * top)

    def total_loss(log_scale: float) -> float:
        return float(margins.importances @ row_losses(log_scale))

    start = min(range(-6, 5, 2), key=total_loss)
    best = minimize_scalar(total_loss, bounds=(start - 2, start + 2), options={"xatol": 0.02})
    return row_losses(best.x)
