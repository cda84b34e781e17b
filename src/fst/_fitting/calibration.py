"""Fitting a `Calibration` to the scores of held-out rows, and comparing models by those rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fst._models.decision import N_RANK_COEFFICIENTS, RankConfidence
from fst._models.scaling import PADDING, Calibration, Variety
from fst._util.types import Array, Floats

LOG_SCALES, POWERS = (-12.0, 6.0), (0.0, 1.0)
_REPETITIVE = 0.01  # the share of held-out texts that repeat their terms enough to lose trust
_OFTEN_BLANK = 0.05  # the share of rows without a term from which such a row is an ordinary one
_STRANGERS = 0.05  # the weight of rows whose class the model lacks, beside 1 for the others
_RIVALS = 15  # classes of a row that keep their own score in fitting; the others go in bands
_BANDS = 16
_RIDGE = 0.1  # The penalty on the coefficients of a rank's confidence.
_FLOOR = 0.1  # under a probability in `losses`, so that hopeless rows decide nothing


class Margins(NamedTuple):
    """What a model made of rows that it had not seen. Its memory does not follow the classes."""

    gaps: Floats
    """For each row, how far other classes lie below the best."""
    sizes: Array
    """How many classes each gap stands for."""
    own: Floats
    """The gap of the row's true class."""
    is_right: Array
    lengths: Floats
    importances: Floats

    @classmethod
    def of(cls, log_proba: Floats, truth: Array, lengths: Floats, importances: Floats) -> "Margins":
        """`truth` is -1 for a class that the model lacks."""
        logs = log_proba.clip(min=-1e30)
        ordered, last = np.sort(logs, axis=1)[:, ::-1], logs.shape[1]
        bands = np.geomspace(_RIVALS + 1, max(last, _RIVALS + 1), _BANDS + 1).round().astype(int)
        ends = np.append(np.arange(1, _RIVALS + 1), bands).clip(max=last)
        gaps = ordered[:, ((ends[:-1] + ends[1:] - 1) // 2).clip(max=last - 1)] - ordered[:, :1]
        sizes = np.tile(np.diff(ends).astype(np.float32), (len(gaps), 1))
        own = np.where(truth < 0, -1e30, logs[np.arange(len(logs)), truth] - ordered[:, 0])
        return cls(gaps, sizes, own, logs.argmax(axis=1) == truth, lengths, importances)

    @classmethod
    def joined(cls, parts: Sequence["Margins"]) -> "Margins":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        used = whole.sizes.any(axis=0)
        return whole._replace(gaps=whole.gaps[:, used], sizes=whole.sizes[:, used])

    def top(self, factors: Floats) -> Floats:
        """The probability of each row's label, once its scores are multiplied by its factor."""
        odds = np.exp((self.gaps * factors[:, None]).clip(min=-80))
        return 1 / (1 + np.einsum("ij,ij->i", self.sizes, odds))

    def without_best(self) -> "Margins":
        """As if the model lacked each row's best class."""
        return self._replace(gaps=self.gaps[:, 1:] - self.gaps[:, :1], sizes=self.sizes[:, 1:])


def fit_temperature(margins: Margins, *, by_length: bool) -> Calibration:
    """The one under which the top probability best predicts whether the label is right.

    Some new rows will be of no class. They are imitated by taking rows' own classes away.
    """
    from scipy.optimize import minimize

    # As in Platt's scaling, the targets stop short of 0 and 1, so that few rows give no certainty.
    right, wrong = np.count_nonzero(margins.is_right), np.count_nonzero(~margins.is_right)
    targets = np.where(margins.is_right, (right + 1) / (right + 2), 1 / (wrong + 2))
    centre = float(np.average(np.log(PADDING + margins.lengths), weights=margins.importances))
    strangers = margins.without_best()

    def temperature(point: Floats) -> Calibration:
        power = float(point[1]) if by_length else 0.0
        return Calibration(float(np.exp(point[0] + power * centre)), power)

    def brier_score(point: Floats) -> float:
        factors = temperature(point).factors(margins.lengths)
        errors = (margins.top(factors) - targets) ** 2
        errors += _STRANGERS * margins.is_right * strangers.top(factors) ** 2
        return float(np.average(errors, weights=margins.importances))

    n = 1 + by_length
    start = min((np.array([s, 0.5][:n]) for s in np.arange(*LOG_SCALES, 2)), key=brier_score)
    bounds = [LOG_SCALES, POWERS][:n]
    return temperature(minimize(brier_score, start, method="L-BFGS-B", bounds=bounds, tol=1e-9).x)


def with_trust(calibration: Calibration, variety: Variety, *, are_texts: bool) -> Calibration:
    """The calibration, with less trust in rows that have far less variety than these."""
    types, tokens = variety
    is_often_blank = np.mean(types == 0) >= _OFTEN_BLANK
    calibration = replace(calibration, fewest=float(is_often_blank))
    is_long = tokens >= 2
    if not are_texts or not is_long.any():
        return calibration
    growth = np.quantile(np.log(types[is_long]) / np.log(tokens[is_long]), _REPETITIVE)
    usual = np.median(types[is_long])
    return replace(calibration, usual=float(usual), growth=min(float(growth), 1.0))


def fit_rank_confidence(features: Floats, is_right: Array, weights: Floats) -> RankConfidence:
    """`features` is from `Model.rank_features`, and `is_right` is rows x ranks."""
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

    shape = Calibration(1, by_length / 2).factors(margins.lengths)
    rough = margins._replace(gaps=margins.gaps.astype(np.float32))  # which is several times faster

    def at(log_scale: float) -> Floats:
        factors = shape * np.exp(log_scale)
        top = rough.top(factors.astype(np.float32))
        return -np.log(_FLOOR + np.exp(margins.own * factors) * top)

    def mean(log_scale: float) -> float:
        return float(margins.importances @ at(log_scale))

    start = min(range(-6, 5, 2), key=mean)
    best = minimize_scalar(mean, bounds=(start - 2, start + 2), options={"xatol": 0.02})
    return at(best.x)
