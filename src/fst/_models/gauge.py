"""`Gauge`: how sure each rank of a read's lineage is.

A softmax only compares the classes with each other, so it cannot tell that a read is of none of
them. The gauge is a logistic regression for each rank, on signs that also say how well the best
class fits. docs/answers.md has the formulas.
"""

from typing import NamedTuple

import numpy as np

from fst._data.lineages import Tree
from fst._models.linear import Model
from fst._models.logistic import fit_logistic, sigmoid
from fst._util.types import Array, Codes, Floats, Matrix

N_SIGNS = 4
_PAIRS = np.triu_indices(N_SIGNS + 1)
N_TERMS = len(_PAIRS[0])
_RIDGE = 0.1


def signs_of(model: Model, X: Matrix, best: Codes, scores: Floats, tree: Tree) -> Floats:
    """Rows x ranks x signs, from the uncalibrated scores. The last is the log of the length."""
    lengths = (model.scaling.damped(X) @ (model.totals > 0)).clip(min=1)
    top, prior = scores[np.arange(len(best)), best], model.weights.intercepts[best]
    signs = np.empty((len(best), tree.depth, N_SIGNS))
    signs[:, :, 1:] = np.column_stack([(top - prior) / lengths, prior, np.log(lengths)])[:, None]
    for rank, nodes in enumerate(tree.nodes.T):
        rival = scores.max(axis=1, where=nodes != nodes[best, None], initial=-np.inf)
        signs[:, rank, 0] = np.log1p(np.where(rival > -np.inf, top - rival, 0) / np.sqrt(lengths))
    return signs


class Gauge(NamedTuple):
    """Each has a line for each rank."""

    low: Floats
    high: Floats
    """The range of each sign in fitting. Beyond it, the nearest value is taken."""
    coefficients: Floats

    @classmethod
    def fitted(cls, signs: Floats, is_right: Array, weights: Floats) -> "Gauge":
        """`is_right` is rows x ranks."""
        gauge = cls(signs.min(axis=0), signs.max(axis=0), np.zeros((signs.shape[1], N_TERMS)))
        terms, weights = gauge._terms(signs), weights / weights.mean()
        for rank, line in enumerate(gauge.coefficients):
            line[:] = fit_logistic(terms[:, rank], is_right[:, rank], weights, _RIDGE)
        return gauge

    def confidences(self, signs: Floats) -> Floats:
        """Rows x ranks. No rank is surer than the one above it."""
        shares = sigmoid((self._terms(signs) * self.coefficients).sum(axis=2))
        shortness = np.exp(signs[:, :, -1] - self.low[:, -1]).clip(max=1)
        return np.minimum.accumulate(shares * shortness, axis=1)

    def _terms(self, signs: Floats) -> Floats:
        """1, the signs scaled to lie from -1 to 1, and the products of two."""
        middle, half = (self.high + self.low) / 2, (self.high - self.low) / 2
        scaled = (signs.clip(self.low, self.high) - middle) / half.clip(min=1e-6)
        own = np.concatenate([np.ones((*signs.shape[:2], 1)), scaled], axis=2)
        return own[:, :, _PAIRS[0]] * own[:, :, _PAIRS[1]]
