"""`ClassCounts`: all that the models, scores and classifiers need to know of the data."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fst._data.cells import Cells, count_cells
from fst._data.cutting import NoTerms
from fst._data.dataset import Dataset
from fst._data.inputs import as_dataset
from fst._data.sample import Sample, draw
from fst._data.vocabulary import Vocabulary
from fst._util.arrays import as_labels, as_weights, whole_number
from fst._util.columns import WIDE, places_in
from fst._util.limits import MAX_COUNT
from fst._util.public import public
from fst._util.types import Array, Codes, Floats, Ints, Matrix, Sparse
from fst._util.wording import option


@public
class ClassCounts:
    """For each class: its rows, each feature's total, and the rows that hold each feature.

    These sums are all that the scores and classifiers need, and their memory follows the
    non-zeros and not the rows. Make them with `from_data` or `fst.count`. They are read-only.

    ``a + b`` lines up classes and feature names, and gives what one pass over all the rows would.
    ``a - b`` takes a part out again; a class that loses all its rows goes, and so does a sample.

    Examples
    --------
    >>> monday = fst.ClassCounts.from_data([[2, 1]], ["spam"], feature_names=["buy", "now"])
    >>> tuesday = fst.ClassCounts.from_data([[3, 1]], ["ham"], feature_names=["lunch", "now"])
    >>> both = monday + tuesday
    >>> both.classes.tolist(), both.feature_names.tolist()
    (['ham', 'spam'], ['buy', 'lunch', 'now'])
    >>> both.tokens.toarray()
    array([[0., 3., 1.],
           [2., 0., 1.]])
    """

    _omitted = 0
    """Empty features that a search has set aside. Smoothing still counts them."""

    def __init__(
        self,
        _classes: Array,
        _rows: Floats,
        _cells: Cells,
        _vocabulary: Vocabulary,
        _held: Ints | None = None,
        _sample: Sample | None = None,
        /,
    ) -> None:
        # `_cells` are those of the ascending features `_held`, or else of all.
        if not max(_cells.tokens.max(initial=0), _rows.max(initial=0)) <= MAX_COUNT:
            raise ValueError(f"a class's summed counts are past the limit of {MAX_COUNT:g}")
        self._classes, self._rows, self._vocabulary = _classes, _rows, _vocabulary
        self._held, self._packed = _settled(_cells, _held, _vocabulary.size)
        self._sample = _sample
        for array in (_classes, _rows, *self._packed):
            array.flags.writeable = False

    @classmethod
    def from_data(
        cls,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        feature_names: Iterable[Any] | None = None,
        sample: int | None = None,
        n_jobs: int | None = None,
    ) -> "ClassCounts":
        """Count rows by their labels, in one pass.

        Parameters
        ----------
        X : matrix or Dataset
            Counts, rows by features.
        y : array-like, optional
            A label for each row. A Dataset has its own.
        sample_weight : array-like, optional
            A weight for each row, which multiplies all that the row adds.
        feature_names : iterable of str, optional
            A name for each column. The default is those of a Dataset or a data frame.
        sample : int, optional
            Also keep a sample of at most this many distinct rows. With it the counts can be
            searched by the likelihood criterion, and smoothing can be tuned. 20,000 is a good size.
        n_jobs : int, optional
            The most threads to use. The default is every CPU.

        Examples
        --------
        >>> fst.ClassCounts.from_data([[2, 0], [1, 1], [0, 3]], ["a", "a", "b"], sample=100)
        <ClassCounts of 3 rows: 2 classes x 2 features, with a sample of 3 rows>
        """
        data = as_dataset(X, y, sample_weight=sample_weight, feature_names=feature_names)
        labels = as_labels(data.y, data.X.shape[0])
        weights = as_weights(data.sample_weight, data.X.shape[0])
        return cls._of(data.X, *labels, weights, data._vocabulary, n_jobs, sample)

    @classmethod
    def _of(
        cls,
        X: Matrix,
        classes: Array,
        codes: Codes,
        weights: Floats,
        vocabulary: Vocabulary,
        n_jobs: int | None,
        sample: int | None = None,
    ) -> "ClassCounts":
        """`from_data`, once all but the entries of X have been checked."""
        rows = np.bincount(codes, weights, len(classes)).astype(np.float64, copy=False)
        held, cells = count_cells(X, codes, len(classes), weights, n_jobs)
        drawn = None
        if sample is not None:
            limit = whole_number(sample, option("sample"), 2)
            drawn = draw(X, classes, codes, weights, vocabulary, limit, n_jobs)
        return cls(classes, rows, cells, vocabulary, held, drawn)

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
        return self._vocabulary.size

    @property
    def n_sampled(self) -> int:
        """The distinct rows in the sample, or 0 for counts without one."""
        return 0 if self._sample is None else len(self._sample.codes)

    @property
    def feature_names(self) -> Array | None:
        """A string for each feature, or None."""
        return self._vocabulary.names

    @property
    def tokens(self) -> Sparse:
        """Classes x features: the sum of each feature over the rows of each class."""
        return self._table(self._cells.tokens)

    @property
    def presence(self) -> Sparse:
        """Classes x features: the rows of each class in which each feature is not zero."""
        return self._table(self._cells.presence)

    @cached_property
    def _cells(self) -> Cells:
        """Those of every feature. Where most are empty, `_packed` costs far less."""
        return (
            self._packed if self._held is None else self._packed.spread(self._held, self.n_features)
        )

    @property
    def _packed_features(self) -> Ints:
        return np.arange(self.n_features) if self._held is None else self._held

    @cached_property
    def _lengths(self) -> Floats:
        """The tokens of each class."""
        return self._packed.by_class(self._packed.tokens, len(self._classes))

    def _table(self, values: Floats) -> Sparse:
        shape = len(self._classes), self.n_features
        return sparse.csc_array((values, self._cells.classes, self._cells.indptr), shape, copy=True)

    def _take(self, features: Array, *, sample: bool = True) -> "ClassCounts":
        """The counts of some features, in the order given."""
        if self._held is None:
            cells = self._packed.take(features)
        else:
            cells = self._packed.and_empty().take(
                places_in(features, self._held) % (len(self._held) + 1)
            )
        rows = self._sample.take(features) if sample and self._sample else None
        return ClassCounts(
            self._classes, self._rows, cells, self._vocabulary.take(features), None, rows
        )

    def _with(self, vocabulary: Vocabulary, sample: Sample | None) -> "ClassCounts":
        """The same counts with other names, or another sample."""
        return ClassCounts(self._classes, self._rows, self._packed, vocabulary, self._held, sample)

    def _weighted(self, factors: Floats) -> "ClassCounts":
        """As if the rows of each class weighed so many times more. The factors are above 0."""
        cells, sample = self._packed, self._sample
        own = factors[cells.classes]
        cells = cells._replace(tokens=cells.tokens * own, presence=cells.presence * own)
        sample = sample and replace(sample, weights=sample.weights * factors[sample.codes])
        rows = self._rows * factors
        return ClassCounts(self._classes, rows, cells, self._vocabulary, self._held, sample)

    def _frequent(self, min_df: int) -> Ints:
        """The features that occur in at least `min_df` (weighted) rows."""
        least = whole_number(min_df, option("min_df"), 1)
        return self._packed_features[
            frequent(self._packed.by_feature(self._packed.presence), least)
        ]

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        from fst._data.merging import add

        return add([self, other]) if isinstance(other, ClassCounts) else NotImplemented

    def __sub__(self, other: "ClassCounts") -> "ClassCounts":
        from fst._data.merging import subtract

        return subtract(self, other) if isinstance(other, ClassCounts) else NotImplemented

    def __getstate__(self) -> tuple[Any, ...]:
        parts = tuple(self._packed), self._vocabulary.state(), self._held
        return self._classes, self._rows, *parts, self._sample and self._sample.state()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        classes, rows, cells, vocabulary, held, sample = state
        parts = Cells(*cells), Vocabulary.restored(vocabulary), held, sample and Sample(**sample)
        ClassCounts.__init__(self, classes, rows, *parts)

    def __repr__(self) -> str:
        sample = f", with a sample of {self.n_sampled} rows" if self._sample else ""
        return (
            f"<ClassCounts of {self._rows.sum():g} rows: "
            f"{len(self._classes)} classes x {self.n_features} features{sample}>"
        )


def as_counts(data: Any, taker: str, n_jobs: int | None) -> ClassCounts:
    """Counts as they are, or those of a Dataset."""
    if isinstance(data, Dataset):
        return ClassCounts.from_data(data, n_jobs=n_jobs)
    if not isinstance(data, ClassCounts):
        raise ValueError(
            f"{taker} takes ClassCounts or a Dataset; for X and y, pass ClassCounts.from_data(X, y)"
        )
    return data


def require_something(counts: ClassCounts) -> None:
    if not counts.rows.any():
        raise ValueError("there is nothing to learn from: the weights of all rows are zero")
    if not counts.n_features:
        raise ValueError("there is nothing to learn from: the counts have no features")


def _settled(cells: Cells, held: Ints | None, size: int) -> tuple[Ints | None, Cells]:
    """The cells of just the features that have any, if those are few among many. Else of all."""
    if size >= WIDE:
        filled = np.flatnonzero(cells.indptr[1:] > cells.indptr[:-1])
        if 2 * len(filled) < size:
            indptr = np.append(cells.indptr[filled], cells.indptr[-1])
            return filled if held is None else held[filled], cells._replace(indptr=indptr)
    return None, cells if held is None else cells.spread(held, size)


def frequent(rows: Array, min_df: int) -> Ints:
    """The features to keep, given the (weighted) number of rows that hold each."""
    kept = np.flatnonzero(rows >= min_df * (1 - 1e-12))  # a sum of weights may fall just short
    if not len(kept):
        raise NoTerms(f"no feature occurs in {min_df} rows; lower {option('min_df')}")
    return kept
