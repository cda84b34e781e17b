"""The folds of a cross-validation."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from fst._fitting.training_data import Rows, TrainingData
from fst._util import sparse
from fst._util.checks import whole_number
from fst._util.messages import counted, listed, option, spelled, warn
from fst._util.sparse import without_empty_columns
from fst._util.types import Array, Floats, Ints
from fstcore import hashing


def splits(cv: Any, rows: Rows, classes: Array) -> Iterator[tuple[Ints, Ints]]:
    """The training rows and the held-out rows of each fold, without the rows of weight 0.

    `cv` is a number of folds, a scikit-learn splitter, or an iterable of such pairs. For a number,
    rows, or their groups or copies, are sorted by class and dealt round the folds; with too few,
    each is its own fold.
    """
    if isinstance(cv, Integral):
        rows = rows if rows.groups is not None else replace(rows, groups=rows.copies)
        yield from _dealt(whole_number(cv, option("cv"), 2), rows)
        return
    if isinstance(cv, str | bytes) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a number of folds, a splitter or a list of (train, test) rows, not {cv!r}"
        )
    pair, groups = None, () if rows.groups is None else (rows.groups,)
    for pair in cv.split(rows.X, classes[rows.codes], *groups) if hasattr(cv, "split") else cv:
        try:
            train, test = pair
        except (TypeError, ValueError):
            raise ValueError("each fold of cv must be a pair of (train, test) rows") from None
        train, test = _rows(train, rows.weights), _rows(test, rows.weights)
        if groups and np.isin(groups[0][test], groups[0][train]).any():
            raise ValueError(
                "cv puts rows of one group on both sides of a fold; give a number of folds, or a "
                "splitter for groups such as GroupKFold"
            )
        yield train, test
    if pair is None:
        raise ValueError("cv gave no folds; a generator of folds can be used only once")


def with_copies(training: TrainingData, texts: list[str] | None = None) -> TrainingData:
    """With its rows as CSR, and marked where they are equal, or where their `texts` are.

    Empty rows stay apart. So do the rows of a class that has only one distinct row, which could
    otherwise never be both learned and tested.
    """
    training = training.by_rows()
    if (rows := training.rows) is None or rows.groups is not None:
        return training
    n = len(rows.codes)
    if texts is None:
        X, ones = without_empty_columns(rows.X)[1], np.ones(n)
        features, labels = np.arange(X.shape[1], dtype=np.uint64), np.zeros(n, np.uint64)
        keys = hashing.of_rows(X.indptr, X.indices, X.data, features, labels, ones)
        is_alone = X.sum(axis=1) == 0
    else:
        places: dict[str, int] = {"": 0}
        tidied = (" ".join(text.lower().split()) for text in texts)
        keys = np.array([places.setdefault(text, len(places)) for text in tidied])
        is_alone = keys == 0
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    distinct = np.bincount(np.unique(rows.codes.astype(np.int64) * n + which) // n)
    copies = np.where(is_alone | (distinct[rows.codes] == 1), np.arange(n), firsts[which])
    if np.array_equal(copies, np.arange(n)):
        return training
    return replace(training, rows=replace(rows, copies=copies.astype(np.int32)))


def check_groups(training: TrainingData, least: Any = 2) -> None:
    """Refuse fewer groups than `least`, if that is a number, and warn of a class in one group."""
    rows, classes = training.rows, training.counts.classes
    if rows is None or rows.groups is None:
        return
    members = _members(rows)
    n_groups = int(np.count_nonzero(np.diff(members.indptr)))
    if n_groups < (int(least) if isinstance(least, Integral) else 2):
        cure = f"; set {option('cv')} to {n_groups} or less" if n_groups > 1 else ""
        raise ValueError(
            f"the rows lie in {counted(n_groups, 'group')}, but each fold needs its own{cure}"
        )
    if len(lone := classes[np.bincount(members.indices, minlength=len(classes)) == 1]):
        warn(
            f"each of these classes lies in one group, so it cannot be predicted while that group "
            f"is held out: {listed(map(spelled, lone.tolist()))}"
        )


def _members(rows: Rows) -> Any:
    """Groups x classes: how many rows with weight each has."""
    assert rows.groups is not None
    at = np.flatnonzero(rows.weights)
    shape = rows.groups.max(initial=0) + 1, rows.codes.max(initial=0) + 1
    return sparse.csr_array((np.ones(len(at)), (rows.groups[at], rows.codes[at])), shape)


def _dealt(n_folds: int, rows: Rows) -> Iterator[tuple[Ints, Ints]]:
    counted = np.flatnonzero(rows.weights)
    if rows.groups is None:
        units, order = counted, counted[np.argsort(rows.codes[counted], kind="stable")]
    else:  # by its largest class, and then from the largest group down
        members, units = _members(rows), rows.groups[counted].astype(np.int64)
        sizes = members.sum(axis=1)
        filled, entries = np.flatnonzero(sizes), members.tocoo()  # SciPy's argmax loops in Python
        largest = entries.col[np.lexsort((-entries.data, entries.row))[members.indptr[filled]]]
        order = filled[np.lexsort((-sizes[filled], largest))]
    n_folds = min(n_folds, len(order))
    fold_of = np.empty(order.max(initial=0) + 1, np.int64)
    fold_of[order] = np.arange(len(order)) % max(n_folds, 1)
    fold_of = fold_of[units]
    for fold in range(n_folds):
        yield counted[fold_of != fold], counted[fold_of == fold]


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
