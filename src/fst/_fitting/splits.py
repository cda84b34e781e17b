"""The folds of a cross-validation."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from fst._fitting.rows import Rows
from fst._fitting.training_data import TrainingData
from fst._util import sparse
from fst._util.checks import whole_number
from fst._util.messages import counted, listed, option, spelled, warn
from fst._util.types import Array, Floats, Ints, Sparse


def splits(cv: Any, rows: Rows, classes: Array) -> Iterator[tuple[Ints, Ints]]:
    """The training rows and the held-out rows of each fold, without the rows of weight 0.

    `cv` is a number of folds, a scikit-learn splitter, or an iterable of such pairs. For a number,
    rows, or their groups or copies, are sorted by class and dealt round the folds; with too few,
    each is its own fold.
    """
    if isinstance(cv, Integral):
        if rows.groups is None:
            rows = replace(rows, groups=rows.copies)
        yield from _dealt(whole_number(cv, option("cv"), 2), rows)
        return
    if isinstance(cv, str | bytes) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a number of folds, a splitter or a list of (train, test) rows, not {cv!r}"
        )
    if not hasattr(cv, "split"):
        pairs = cv
    elif rows.groups is None:
        pairs = cv.split(rows.X, classes[rows.codes])
    else:
        pairs = cv.split(rows.X, classes[rows.codes], rows.groups)
    pair = None
    for pair in pairs:
        try:
            train, test = pair
        except (TypeError, ValueError):
            raise ValueError("each fold of cv must be a pair of (train, test) rows") from None
        train = _checked_rows(train, rows.weights)
        test = _checked_rows(test, rows.weights)
        if rows.groups is not None and np.isin(rows.groups[test], rows.groups[train]).any():
            raise ValueError(
                "cv puts rows of one group on both sides of a fold; give a number of folds, or a "
                "splitter for groups such as GroupKFold"
            )
        yield train, test
    if pair is None:
        raise ValueError("cv gave no folds; a generator of folds can be used only once")


def check_groups(training: TrainingData, least: Any = 2) -> None:
    """Refuse fewer groups than `least`, if that is a number, and warn of a class in one group."""
    rows = training.rows
    classes = training.counts.classes
    if rows is None or rows.groups is None:
        return
    members = _members(rows)
    n_groups = int(np.count_nonzero(np.diff(members.indptr)))
    if n_groups < (int(least) if isinstance(least, Integral) else 2):
        cure = f"; set {option('cv')} to {n_groups} or less" if n_groups > 1 else ""
        raise ValueError(
            f"the rows lie in {counted(n_groups, 'group')}, but each fold needs its own{cure}"
        )
    lone = classes[np.bincount(members.indices, minlength=len(classes)) == 1]
    if len(lone):
        warn(
            f"each of these classes lies in one group, so it cannot be predicted while that group "
            f"is held out: {listed(map(spelled, lone.tolist()))}"
        )


def _members(rows: Rows) -> Sparse:
    """Groups x classes: how many rows with weight each has."""
    assert rows.groups is not None
    at = np.flatnonzero(rows.weights)
    shape = rows.groups.max(initial=0) + 1, rows.codes.max(initial=0) + 1
    return sparse.csr_array((np.ones(len(at)), (rows.groups[at], rows.codes[at])), shape)


def _dealt(n_folds: int, rows: Rows) -> Iterator[tuple[Ints, Ints]]:
    """Stratified folds. What is dealt round them, a unit, is a row or a whole group."""
    weighted = np.flatnonzero(rows.weights)
    if rows.groups is None:
        unit_of_row = weighted
        order = weighted[np.argsort(rows.codes[weighted], kind="stable")]
    else:
        unit_of_row = rows.groups[weighted].astype(np.int64)
        order = _groups_in_order(rows)
    n_folds = min(n_folds, len(order))
    fold_of_unit = np.empty(order.max(initial=0) + 1, np.int64)
    fold_of_unit[order] = np.arange(len(order)) % max(n_folds, 1)
    fold_of_row = fold_of_unit[unit_of_row]
    for fold in range(n_folds):
        yield weighted[fold_of_row != fold], weighted[fold_of_row == fold]


def _groups_in_order(rows: Rows) -> Ints:
    """The groups that have rows: by their largest class, and then from the largest group down."""
    members = _members(rows)
    sizes = members.sum(axis=1)
    groups = np.flatnonzero(sizes)
    # This sort stands in for SciPy's argmax, which loops in Python.
    entries = members.tocoo()
    largest_first = np.lexsort((-entries.data, entries.row))
    largest_class = entries.col[largest_first[members.indptr[groups]]]
    return groups[np.lexsort((-sizes[groups], largest_class))]


def _checked_rows(given: Any, weights: Floats) -> Ints:
    """One side of a caller's fold as row numbers, without the rows of weight 0."""
    rows = np.asarray(given)
    n_rows = len(weights)
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    are_row_numbers = rows.size == 0 or (
        rows.dtype.kind in "iu" and rows.min() >= 0 and rows.max() < n_rows
    )
    if rows.ndim != 1 or not are_row_numbers:
        raise ValueError(f"the folds of cv must hold row numbers from 0 to {n_rows - 1}")
    rows = rows.astype(np.int64)
    return rows[weights[rows] > 0]
