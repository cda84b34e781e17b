"""The folds of a cross-validation."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np

from fst._util.arrays import whole_number
from fst._util.types import Array, Codes, Floats, Ints, Matrix


def splits(
    cv: Any, X: Matrix, classes: Array, codes: Codes, weights: Floats
) -> Iterator[tuple[Ints, Ints]]:
    """The training rows and the held-out rows of each fold, without the rows of weight 0.

    `cv` is a number of folds, a scikit-learn splitter, or an iterable of such pairs. For a number,
    rows are sorted by class and dealt round the folds; with too few rows each is its own fold.
    """
    if isinstance(cv, Integral):
        yield from _dealt(whole_number(cv, "cv", 2), codes, weights)
        return
    if isinstance(cv, str | bytes) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a number of folds, a splitter or a list of (train, test) rows, not {cv!r}"
        )
    pair = None
    for pair in cv.split(X, classes[codes]) if hasattr(cv, "split") else cv:
        try:
            train, test = pair
        except (TypeError, ValueError):
            raise ValueError("each fold of cv must be a pair of (train, test) rows") from None
        yield _rows(train, weights), _rows(test, weights)
    if pair is None:
        raise ValueError("cv gave no folds; a generator of folds can be used only once")


def _dealt(n_folds: int, codes: Codes, weights: Floats) -> Iterator[tuple[Ints, Ints]]:
    rows = np.flatnonzero(weights)
    n_folds = min(n_folds, len(rows))
    fold_of = np.empty(len(rows), np.int64)
    fold_of[np.argsort(codes[rows], kind="stable")] = np.arange(len(rows)) % n_folds
    for fold in range(n_folds):
        yield rows[fold_of != fold], rows[fold_of == fold]


def _rows(given: Any, weights: Floats) -> Ints:
    rows, n = np.asarray(given), len(weights)
    if rows.dtype == bool and rows.shape == (n,):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or (
        rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n)
    ):
        raise ValueError(f"the folds of cv must hold row numbers from 0 to {n - 1}")
    rows = rows.astype(np.int64)
    return rows[weights[rows] > 0]
