"""`ClassCounts`: all that the models, scores and classifiers need to know of the data."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fst._data.cells import Cells, count_cells, gather_cells, less
from fst._data.names import as_names, column_names, positions, shown_names, union
from fst._data.origin import UNKNOWN, Origin, common_origin
from fst._util.arrays import as_labels, as_matrix, as_weights
from fst._util.limits import MAX_CLASSES, MAX_COUNT, check_limit
from fst._util.types import Array, Floats, Ints, Matrix, Sparse


class ClassCounts:
    """Rows, tokens and presence by class. Memory follows the non-zeros. Read-only.

    Make one with `from_data`. ``a + b`` and ``a - b`` line up classes and feature names.
    """

    def __init__(
        self,
        _classes: Array,
        _rows: Floats,
        _cells: Cells,
        _names: Array | None = None,
        _origin: Origin = UNKNOWN,
        /,
    ) -> None:
        if not max(_cells.tokens.max(initial=0), _rows.max(initial=0)) <= MAX_COUNT:
            raise ValueError(f"a class's summed counts are past the limit of {MAX_COUNT:g}")
        self._classes, self._rows, self._cells = _classes, _rows, _cells
        self._names, self._origin = _names, _origin
        for array in (_classes, _rows, *_cells):
            array.flags.writeable = False

    @classmethod
    def from_data(
        cls,
        X: Matrix,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        feature_names: Iterable[Any] | None = None,
        n_jobs: int | None = None,
    ) -> "ClassCounts":
        """Count X by the labels y, in one pass. A data frame's columns name the features."""
        if feature_names is None:
            feature_names = column_names(X)
        X = as_matrix(X)
        classes, codes = as_labels(y, X.shape[0])
        weights = as_weights(sample_weight, X.shape[0])
        names = None if feature_names is None else as_names(feature_names, X.shape[1])
        rows = np.bincount(codes, weights, len(classes)).astype(np.float64, copy=False)
        return cls(classes, rows, count_cells(X, codes, len(classes), weights, n_jobs), names)

    @property
    def classes(self) -> Array:
        """The labels, sorted."""
        return self._classes

    @property
    def rows(self) -> Floats:
        """The (weighted) number of rows in each class."""
        return self._rows

    @property
    def n_features(self) -> int:
        """The number of features, all-zero ones included."""
        return self._cells.n_features

    @property
    def feature_names(self) -> Array | None:
        """A string for each feature, or None."""
        return None if self._names is None else self._spelled

    @property
    def tokens(self) -> Sparse:
        """Classes x features: the sum of each feature over the rows of each class."""
        return self._table(self._cells.tokens)

    @property
    def presence(self) -> Sparse:
        """Classes x features: the rows of each class in which each feature is not zero."""
        return self._table(self._cells.presence)

    @cached_property
    def _spelled(self) -> Array:
        assert self._names is not None
        return shown_names(self._names)

    @cached_property
    def _lengths(self) -> Floats:
        """The tokens of each class."""
        return self._cells.by_class(self._cells.tokens, len(self._classes))

    def _table(self, values: Floats) -> Sparse:
        shape = len(self._classes), self.n_features
        return sparse.csc_array((values, self._cells.classes, self._cells.indptr), shape, copy=True)

    def _take(self, features: Array) -> "ClassCounts":
        """The counts of some features, in the order given."""
        names = None if self._names is None else self._names[features]
        cells = self._cells.take(features)
        return ClassCounts(self._classes, self._rows, cells, names, self._origin.take(features))

    def _named(self, names: Array | None, origin: Origin = UNKNOWN) -> "ClassCounts":
        """The same counts with other names, as in `fst._data.names`."""
        return ClassCounts(self._classes, self._rows, self._cells, names, origin)

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        return merge([self, other]) if isinstance(other, ClassCounts) else NotImplemented

    def __sub__(self, other: "ClassCounts") -> "ClassCounts":
        return _subtract(self, other) if isinstance(other, ClassCounts) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return ClassCounts, (self._classes, self._rows, self._cells, self._names, self._origin)

    def __repr__(self) -> str:
        return (
            f"<ClassCounts of {self._rows.sum():g} rows: "
            f"{len(self._classes)} classes x {self.n_features} features>"
        )


def merge(parts: Sequence[ClassCounts]) -> ClassCounts:
    """The counts that one pass over all the parts' rows would give."""
    labelled = [part.classes for part in parts if len(part.classes)] or [parts[0].classes]
    if len({classes.dtype.kind in "biuf" for classes in labelled}) > 1:
        raise ValueError("cannot combine counts whose labels are numbers with ones that are text")
    classes = np.unique(np.concatenate(labelled))
    check_limit(len(classes), MAX_CLASSES, "classes")
    names = _merged_names(parts)
    same = all(part._names is names or np.array_equal(part._names, names) for part in parts)  # type: ignore[arg-type]
    origin = common_origin([part._origin for part in parts], same_features=same)
    rows = np.zeros(len(classes))
    entries = []
    for part in parts:
        features, codes = _places(part, classes, names)
        rows[codes] += part.rows
        cells = part._cells
        entries.append(
            (features[cells.features()], codes[cells.classes], cells.tokens, cells.presence)
        )
    features, codes, tokens, presence = map(np.concatenate, zip(*entries, strict=True))
    shape = len(classes), parts[0].n_features if names is None else len(names)
    cells = gather_cells(features, codes, tokens, presence, shape)
    return ClassCounts(classes, rows, cells, names, origin)


def _merged_names(parts: Sequence[ClassCounts]) -> Array | None:
    named = [part._names for part in parts if part._names is not None]
    if len(named) == len(parts):
        _require_one_width(p._origin.width for p in parts if p._origin.ids is None)
        return union(named)
    if named:
        raise ValueError("cannot combine counts that have feature names with counts that do not")
    _require_one_width(part.n_features for part in parts)
    return None


def _require_one_width(matrices: Iterable[int | None]) -> None:
    if len(widths := sorted({width for width in matrices if width is not None})) > 1:
        raise ValueError(
            f"cannot combine counts of {widths[0]} and {widths[-1]} features without feature names"
        )


def _places(part: ClassCounts, classes: Array, names: Array | None) -> tuple[Ints, Ints]:
    """Where a part's features and classes stand in a table that has them all."""
    codes = np.searchsorted(classes, part.classes)
    if part._names is None or names is None or np.array_equal(part._names, names):
        return np.arange(part.n_features), codes
    return positions(part._names, names), codes


def _subtract(whole: ClassCounts, part: ClassCounts) -> ClassCounts:
    """`whole` less `part`. Its features stay; a class that loses all its rows goes."""
    _merged_names([whole, part])
    if not set(part.classes.tolist()) <= set(whole.classes.tolist()):
        raise ValueError("cannot subtract counts that have a class which these lack")
    features, codes = _places(part, whole.classes, whole._names)
    mine, theirs, n_classes = whole._cells, part._cells, len(whole.classes)
    keys = np.append(mine.features() * n_classes + mine.classes, np.iinfo(np.int64).max)
    their_keys = features[theirs.features()] * n_classes + codes[theirs.classes]
    at = np.searchsorted(keys, their_keys)
    if (keys[at] != their_keys).any():
        raise ValueError("cannot subtract counts of a feature that these lack in that class")
    rows = _less(whole.rows, codes, part.rows)
    tokens, presence = (
        _less(mine.tokens, at, theirs.tokens),
        _less(mine.presence, at, theirs.presence),
    )
    stays = (rows > 0) | (whole.rows == 0)
    held = (tokens > 0) | (presence > 0)
    if (held & ~stays[mine.classes]).any():
        raise ValueError("cannot subtract all the rows of a class but not all of its counts")
    cells = Cells(
        np.append(0, held.cumsum())[mine.indptr],
        (stays.cumsum() - 1).astype(np.int32)[mine.classes[held]],
        tokens[held],
        presence[held],
    )
    return ClassCounts(whole.classes[stays], rows[stays], cells, whole._names, whole._origin)


def _less(totals: Floats, at: Ints, amounts: Floats) -> Floats:
    """`totals` less `amounts` at the positions `at`."""
    taken = np.bincount(at, amounts, len(totals))
    if less(taken.astype(np.float64), totals).any():
        raise ValueError("cannot subtract counts that are larger than these")
    return less(totals, taken)
