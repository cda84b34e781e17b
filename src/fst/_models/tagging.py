"""The probability of each of several labels, and the cut at which it is given.

docs/answers.md has the formulas.
"""

from typing import NamedTuple

import numpy as np

from fst._models.logistic import fit_logistic, log_losses
from fst._util.columns import csr
from fst._util.types import Array, Floats

USUAL_SLOPE, LEAST_CUT = 3.0, 0.1
_LEAST_SLOPE = 0.1
_ROUNDS = 8  # of the cuts, which settle in fewer


class TagScores(NamedTuple):
    """A model's uncalibrated scores for rows that it had not seen, as rows x labels."""

    scores: Floats
    truth: Array
    weights: Floats

    def log_odds(self) -> tuple[float, Floats]:
        """The slope and each label's shift that turn a score into log odds.

        The shifts are drawn towards each other, so that a rare label borrows from the others.
        """
        (n_rows, n), size = self.scores.shape, self.scores.size
        values, columns = np.ones((n_rows, n, 3)), np.zeros((n_rows, n, 3), np.int32)
        values[:, :, 0], columns[:, :, 1], columns[:, :, 2] = self.scores, 1, np.arange(2, n + 2)
        X = csr(values.ravel(), columns.ravel(), np.arange(0, 3 * size + 1, 3), n + 2)
        weights, start = np.repeat(self.weights / self.weights.mean(), n), np.zeros(n + 2)
        start[0] = USUAL_SLOPE
        found = fit_logistic(X, self.truth.ravel(), weights, 1.0, start)
        slope = max(float(found[0]), _LEAST_SLOPE)
        return slope, found[1] + found[2:] + (found[0] - slope) * self.scores.mean(axis=0)

    def losses(self) -> Floats:
        """Each row's log loss. It compares models."""
        slope, shifts = self.log_odds()
        return log_losses(slope * self.scores + shifts, self.truth).sum(axis=1)


def best_cuts(shares: Floats, weights: Floats) -> Floats:
    """The cuts with the highest sum of micro and macro F1, if these probabilities are true.

    One more label gains in an F1 if its probability is above half of that F1. So each cut is a mean
    of half the micro F1 and half the label's own, weighted by how much one more label moves each.
    """
    n, cuts = shares.shape[1], np.full(shares.shape[1], 0.3)
    for _ in range(_ROUNDS):
        chosen = shares >= cuts
        hits, sizes = weights @ (shares * chosen), weights @ (shares + chosen) + 1e-300
        own = sizes.sum() / (sizes.sum() + n * sizes)
        cuts = (own * hits / sizes + (1 - own) * hits.sum() / sizes.sum()).clip(min=LEAST_CUT)
    return cuts
