"""A temperature that makes a classifier's probabilities mean what they say.

Naive Bayes is too sure, and the more so the longer the row. So a row's scores are multiplied by
``scale / (2 + length) ** power``, which never changes its label.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fst._models.scaling import PADDING
from fst._util.types import Array, Floats

LOG_SCALES, POWERS = (-12.0, 6.0), (0.0, 1.0)
_RIVALS = 63  # classes of a row that keep their own score in fitting; the others go in bands
_BANDS = 32


class Temperature(NamedTuple):
    scale: float
    power: float

    def factors(self, lengths: Floats) -> Floats:
        return self.scale / (PADDING + lengths) ** self.power


class HeldOut(NamedTuple):
    """What a classifier made of rows that it had not seen."""

    log_proba: Floats
    lengths: Floats
    is_right: Array
    says: Floats


def fit_temperature(predictions: Iterable[HeldOut]) -> Temperature:
    """The one under which the top probability best predicts whether the label is right."""
    from scipy.optimize import minimize

    parts = [(*_gaps(part.log_proba), *part[1:]) for part in predictions]
    if not parts:
        raise ValueError("calibration needs classes with at least two rows")
    gaps, sizes, lengths, is_right, says = map(np.concatenate, zip(*parts, strict=True))
    # As in Platt's scaling, the targets stop short of 0 and 1, so that few rows give no certainty.
    right, wrong = np.count_nonzero(is_right), np.count_nonzero(~is_right)
    targets = np.where(is_right, (right + 1) / (right + 2), 1 / (wrong + 2))
    centre = float(np.average(np.log(PADDING + lengths), weights=says))

    def temperature(point: Floats) -> Temperature:
        return Temperature(float(np.exp(point[0] + point[1] * centre)), float(point[1]))

    def brier_score(point: Floats) -> float:
        odds = sizes * np.exp(gaps * temperature(point).factors(lengths)[:, None])
        return float(np.average((1 / (1 + odds.sum(axis=1)) - targets) ** 2, weights=says))

    start = min((np.array([s, 0.5]) for s in np.arange(*LOG_SCALES, 2)), key=brier_score)
    best = minimize(brier_score, start, method="L-BFGS-B", bounds=[LOG_SCALES, POWERS], tol=1e-10)
    return temperature(best.x)


def _gaps(log_proba: Floats) -> tuple[Floats, Floats]:
    """For each row, how far classes lie below the best, and how many each gap stands for."""
    ordered = -np.sort(-log_proba.clip(min=-1e30), axis=1)
    gaps = ordered[:, 1:] - ordered[:, :1]
    bands = np.linspace(_RIVALS, max(gaps.shape[1], _RIVALS), _BANDS + 1).round().astype(int)
    ends = np.append(np.arange(_RIVALS), bands).clip(max=gaps.shape[1])
    middles = ((ends[:-1] + ends[1:] - 1) // 2).clip(0, gaps.shape[1] - 1)
    return gaps[:, middles], np.tile(np.diff(ends).astype(np.float32), (len(gaps), 1))
