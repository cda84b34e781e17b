"""Multi-label calibration: fitting the probability of each label, and its threshold."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fst._models.decision import REACH, ramp, sigmoid
from fst._util.types import Array, Floats

LEAST_THRESHOLD = 0.1
_LEAST_SLOPE = 0.1
_RIDGE = 0.1
"""It pulls the slope towards `REACH` and the mean shift towards 0, for data without errors."""
_PROBABILITY_FLOOR = 1e-9
"""It is added to each probability in fitting, so that no single row decides."""
_MOST_STEPS = 50
_TOLERANCE = 1e-6
_FIRST_THRESHOLD = 0.3
_THRESHOLD_ROUNDS = 8
"""The thresholds settle in fewer rounds than this."""


class LabelScores(NamedTuple):
    """A model's uncalibrated scores for rows that it had not seen, as rows x labels."""

    scores: Floats
    truth: Array
    weights: Floats

    def fitted(self) -> tuple[float, Floats]:
        """The slope, and each label's shift, that bring a score to the `ramp`.

        The shifts are drawn towards their mean, so that a rare label borrows from the others.
        """
        scores = self.scores
        weights = self.weights / self.weights.mean()
        # A point holds the slope, and then the shifts.
        start = np.append(REACH, np.zeros(scores.shape[1]))

        def loss(point: Floats) -> float:
            penalty = _penalty_gradient(point) @ (point - start) / 2
            return float(weights @ self._losses(point[0], point[1:]) + penalty)

        found = _newton(loss, lambda point: self._fisher_step(point, weights), start)
        slope = max(float(found[0]), _LEAST_SLOPE)
        return slope, found[1:] + (found[0] - slope) * scores.mean(axis=0)

    def _fisher_step(self, point: Floats, weights: Floats) -> Floats:
        """A step of Fisher scoring. Each shift meets only the slope, so no matrix is solved."""
        scores = self.scores
        x = point[0] * scores + point[1:]
        yes = ramp(x) + _PROBABILITY_FLOOR
        no = ramp(-x) + _PROBABILITY_FLOOR
        ramp_slope = sigmoid(REACH + x) * sigmoid(REACH - x) / (2 * REACH)
        derivatives = ramp_slope / np.where(self.truth, -yes, no)
        curvatures = ramp_slope * ramp_slope / (yes * no)

        by_slope = weights @ (derivatives * scores).sum(axis=1)
        by_shift = weights @ derivatives
        gradient = _penalty_gradient(point) + np.append(by_slope, by_shift)

        shift_curvatures = weights @ curvatures + 1
        mixed = weights @ (curvatures * scores)
        slope_curvature = weights @ (curvatures * scores**2).sum(axis=1) + _RIDGE
        schur_complement = slope_curvature - mixed @ (mixed / shift_curvatures)
        slope_step = (gradient[0] - mixed @ (gradient[1:] / shift_curvatures)) / schur_complement
        return np.append(slope_step, (gradient[1:] - slope_step * mixed) / shift_curvatures)

    def losses(self) -> Floats:
        """Each row's log loss. It compares models."""
        return self._losses(*self.fitted())

    def _losses(self, slope: float, shifts: Floats) -> Floats:
        x = slope * self.scores + shifts
        return -np.log(ramp(np.where(self.truth, x, -x)) + _PROBABILITY_FLOOR).sum(axis=1)


def _penalty_gradient(point: Floats) -> Floats:
    shifts = point[1:]
    mean = shifts.mean()
    return np.append(_RIDGE * (point[0] - REACH), shifts - mean + _RIDGE * mean / len(point))


def best_thresholds(probabilities: Floats, weights: Floats) -> Floats:
    """The thresholds with the highest sum of micro and macro F1, if these probabilities are true.

    One more label gains in an F1 if its probability is above half of that F1. So each threshold is
    a mean of half the micro F1 and half the label's F1, weighted by how much one more label moves
    each.
    """
    n_labels = probabilities.shape[1]
    thresholds = np.full(n_labels, _FIRST_THRESHOLD)
    for _ in range(_THRESHOLD_ROUNDS):
        chosen = probabilities >= thresholds
        # Half of an F1 is its true positives over the sum of its true and predicted labels.
        hits = weights @ (probabilities * chosen)
        sizes = weights @ (probabilities + chosen) + 1e-300
        macro_share = sizes.sum() / (sizes.sum() + n_labels * sizes)
        thresholds = macro_share * hits / sizes + (1 - macro_share) * hits.sum() / sizes.sum()
        thresholds = thresholds.clip(min=LEAST_THRESHOLD)
    return thresholds


def _newton(
    loss: Callable[[Floats], float], step_at: Callable[[Floats], Floats], point: Floats
) -> Floats:
    """The point of least loss. A step is subtracted, and halved for as long as it does harm."""
    least = loss(point)
    for _ in range(_MOST_STEPS):
        step = step_at(point)
        reached = loss(point - step)
        while reached > least and abs(step).max() > _TOLERANCE:
            step /= 2
            reached = loss(point - step)
        point = point - step
        gain = least - reached
        least = reached
        if gain <= _TOLERANCE * least:
            break
    return point
