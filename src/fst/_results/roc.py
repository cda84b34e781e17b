"""`Roc`: the area under the ROC curve of two classes, from rows that come in batches."""

import numpy as np

from fst._util.types import Array, Floats

_MOST_EXACT = 2**20
"""Past so many distinct probabilities they are rounded, so that memory does not follow the rows."""
_STEPS_OF_LOG_ODDS = 128
"""In each unit of the log odds, rounding leaves so many values."""


class Roc:
    def __init__(self) -> None:
        self._probabilities = [np.empty(0)]
        self._weights = [np.empty((2, 0))]
        """Beside each probability, the weight of its rows in either class."""
        self._size = 0
        self._rounds = False

    def add(self, probabilities: Floats, truth: Array, weights: Floats) -> None:
        """Add some rows. `truth` is 0 or 1, and the probabilities are those of class 1."""
        self._probabilities.append(probabilities)
        self._weights.append(weights * np.array([truth == 0, truth == 1]))
        self._size += len(weights)
        if self._size > 2 * _MOST_EXACT:
            self._merge()

    def area(self) -> float | None:
        """The chance that a row of class 1 is ranked above one of class 0. None without both."""
        self._merge()
        negatives, positives = self._weights[0]
        if not (negatives.any() and positives.any()):
            return None
        beaten = negatives.cumsum() - negatives / 2
        return float((positives / positives.sum()) @ (beaten / negatives.sum()))

    def _merge(self) -> None:
        """Leave one entry for each distinct probability, in ascending order."""
        probabilities = np.concatenate(self._probabilities)
        self._rounds = self._rounds or len(np.unique(probabilities)) > _MOST_EXACT
        if self._rounds:
            probabilities = _rounded(probabilities)
        distinct, places = np.unique(probabilities, return_inverse=True)
        by_class = np.concatenate(self._weights, axis=1)
        self._probabilities = [distinct]
        self._weights = [np.array([np.bincount(places, w, len(distinct)) for w in by_class])]
        self._size = len(distinct)


def _rounded(probabilities: Floats) -> Floats:
    inside = probabilities.clip(1e-300, 1 - 1e-16)
    log_odds = np.log(inside) - np.log1p(-inside)
    return 1 / (1 + np.exp(-np.round(log_odds * _STEPS_OF_LOG_ODDS) / _STEPS_OF_LOG_ODDS))
