"""Newton's method, and a logistic regression of few coefficients by it."""

from collections.abc import Callable

import numpy as np

from fst._util.types import Array, Floats

_MOST_STEPS, _TOLERANCE = 50, 1e-6


def sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds.clip(min=-700)))


def descend(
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


def fit_logistic(X: Floats, truth: Array, weights: Floats, ridge: float) -> Floats:
    """The coefficients with the least weighted log loss, plus `ridge` / 2 times their squares."""

    def loss(point: Floats) -> float:
        losses = np.logaddexp(0, np.where(truth, -1, 1) * (X @ point))
        return float(weights @ losses + ridge / 2 * point @ point)

    def step_at(point: Floats) -> Array:
        shares = sigmoid(X @ point)
        curvature = X.T * (weights * shares * (1 - shares)) @ X + ridge * np.eye(len(point))
        return np.linalg.solve(curvature, (weights * (shares - truth)) @ X + ridge * point)

    return descend(loss, step_at, np.zeros(X.shape[1]))
