"""A logistic regression of few coefficients on many rows, by Newton's method."""

import numpy as np

from fst._util import sparse
from fst._util.types import Array, Floats, Matrix

_MOST_STEPS, _TOLERANCE = 50, 1e-6


def log_sigmoid(log_odds: Floats) -> Floats:
    return -np.logaddexp(0, -log_odds)


def sigmoid(log_odds: Floats) -> Floats:
    return np.exp(log_sigmoid(log_odds))


def log_losses(log_odds: Floats, truth: Array) -> Floats:
    return -log_sigmoid(np.where(truth, log_odds, -log_odds))


def fit_logistic(X: Matrix, truth: Array, weights: Floats, ridge: float, start: Floats) -> Floats:
    """The coefficients with the least weighted log loss, plus `ridge` / 2 times their squared
    distance from `start`."""
    from scipy.sparse.linalg import spsolve

    X, point = sparse.csr_array(X), start
    penalty = sparse.csr_array((np.full(len(start), ridge), np.diag_indices(len(start))))

    def loss(point: Floats) -> float:
        return weights @ log_losses(X @ point, truth) + ridge / 2 * ((point - start) ** 2).sum()

    least = loss(point)
    for _ in range(_MOST_STEPS):
        shares = sigmoid(X @ point)
        gradient = X.T @ (weights * (shares - truth)) + ridge * (point - start)
        curvature = X.T @ X.multiply((weights * shares * (1 - shares))[:, None]) + penalty
        step = spsolve(curvature.tocsc(), gradient)
        while (gain := gradient @ step) > _TOLERANCE * least and (
            new := loss(point - step)
        ) > least:
            step /= 2
        if gain <= _TOLERANCE * least:
            break
        point, least = point - step, new
    return point
