"""For several labels a row: fitting the probability of each label, and its threshold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fst._models.decision import REACH, ramp, sigmoid
from fst._util.types import Array, Floats

LEAST_THRESHOLD = 0.1
_LEAST_SLOPE = 0.1
_PULL = 0.1  # of the slope towards `REACH` and of the mean shift towards 0, for data without errors
_TINY = 1e-9  # under a probability in fitting, so that no single row decides
_MOST_STEPS, _TOLERANCE = 50, 1e-6
_ROUNDS = 8  # of the thresholds, which settle in fewer


class LabelScores(NamedTuple):
    """A model's uncalibrated scores for rows that it had not seen, as rows x labels."""

    scores: Floats
    truth: Array
    weights: Floats

    def fitted(self) -> tuple[float, Floats]:
        """The slope, and each label's shift, that bring a score to the `ramp`.

        The shifts are drawn towards their mean, so that a rare label borrows from the others.
        """
        scores, weights = self.scores, self.weights / self.weights.mean()

        def pulls(point: Floats) -> Floats:
            mean = point[1:].mean()
            return np.append(
                _PULL * (point[0] - REACH), point[1:] - mean + _PULL * mean / len(point)
            )

        def loss(point: Floats) -> float:
            return float(
                weights @ self._losses(point[0], point[1:]) + pulls(point) @ (point - start) / 2
            )

        def step_at(point: Floats) -> Floats:
            """Fisher's. Each shift meets only the slope, so no matrix has to be solved."""
            x = point[0] * scores + point[1:]
            yes, no = ramp(x) + _TINY, ramp(-x) + _TINY
            rise = sigmoid(REACH + x) * sigmoid(REACH - x) / (2 * REACH)
            slopes, bends = rise / np.where(self.truth, -yes, no), rise * rise / (yes * no)
            gradient = pulls(point) + np.append(
                weights @ (slopes * scores).sum(axis=1), weights @ slopes
            )
            own, shared = weights @ bends + 1, weights @ (bends * scores)
            rest = weights @ (bends * scores**2).sum(axis=1) + _PULL - shared @ (shared / own)
            step = (gradient[0] - shared @ (gradient[1:] / own)) / rest
            return np.append(step, (gradient[1:] - step * shared) / own)

        start = np.append(REACH, np.zeros(scores.shape[1]))
        found = _newton(loss, step_at, start)
        slope = max(float(found[0]), _LEAST_SLOPE)
        return slope, found[1:] + (found[0] - slope) * scores.mean(axis=0)

    def losses(self) -> Floats:
        """Each row's log loss. It compares models."""
        return self._losses(*self.fitted())

    def _losses(self, slope: float, shifts: Floats) -> Floats:
        x = slope * self.scores + shifts
        return -np.log(ramp(np.where(self.truth, x, -x)) + _TINY).sum(axis=1)


def best_thresholds(shares: Floats, weights: Floats) -> Floats:
    """The thresholds with the highest sum of micro and macro F1, if these probabilities are true.

    One more label gains in an F1 if its probability is above half of that F1. So each cut is a mean
    of half the micro F1 and half the label's own, weighted by how much one more label moves each.
    """
    n, thresholds = shares.shape[1], np.full(shares.shape[1], 0.3)
    for _ in range(_ROUNDS):
        chosen = shares >= thresholds
        hits, sizes = weights @ (shares * chosen), weights @ (shares + chosen) + 1e-300
        own = sizes.sum() / (sizes.sum() + n * sizes)
        thresholds = (own * hits / sizes + (1 - own) * hits.sum() / sizes.sum()).clip(
            min=LEAST_THRESHOLD
        )
    return thresholds


def _newton(
    loss: Callable[[Floats], float], step_at: Callable[[Floats], Floats], point: Floats
) -> Floats:
    """The point of least loss. A step is subtracted, and halved for as long as it does harm."""
    least = loss(point)
    for _ in range(_MOST_STEPS):
        step = step_at(point)
        while (new := loss(point - step)) > least and abs(step).max() > _TOLERANCE:
            step /= 2
        point, least, gain = point - step, new, least - new
        if gain <= _TOLERANCE * least:
            break
    return point
