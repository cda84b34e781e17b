"""`ClassCounts`: all that the models, scores and classifiers need to know of the data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fst._data.cells import Cells, count_cells, gather_cells, less
from fst._data.sample import Sample, draw, joined
from fst._data.tokenising import NoTerms
from fst._data.vocabulary import Vocabulary, merged
from fst._util import cached_property, public, sparse
from fst._util.checks import (
    MAX_CLASSES,
    MAX_COUNT,
    as_labels,
    as_weights,
    check_limit,
    whole_number,
)
from fst._util.messages import option, warn
from fst._util.sparse import WIDE, in_use, places_in, renumbered
from fst._util.types import Array, Codes, Floats, Ints, Matrix, Sparse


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

    omitted = 0
    """The number of empty features that a search has set aside. Smoothing still counts them."""

    def __init__(
        self,
        classes: Array,
        rows: Floats,
        cells: Cells,
        vocabulary: Vocabulary,
        held: Ints | None = None,
        sample: Sample | None = None,
        /,
    ) -> None:
        """The cells are those of the ascending features `held`, or else of all features."""
        if not max(cells.tokens.max(initial=0), rows.max(initial=0)) <= MAX_COUNT:
            raise ValueError(f"a class's summed counts are past the limit of {MAX_COUNT:g}")
        self._classes = classes
        self._rows = rows
        self.vocabulary = vocabulary
        self.held, self.packed = _compressed(cells, held, vocabulary.size)
        self.sample = sample
        for array in (classes, rows, *self.packed):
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
        from fst._data.inputs import as_dataset  # Loading a model has no need of it.

        data = as_dataset(X, y, sample_weight=sample_weight, feature_names=feature_names)
        classes, codes = as_labels(data.y, data.X.shape[0])
        weights = as_weights(data.sample_weight, data.X.shape[0])
        return cls.of_rows(data.X, classes, codes, weights, data.vocabulary, n_jobs, sample)

    @classmethod
    def of_rows(
        cls,
        X: Matrix,
        classes: Array,
        codes: Codes,
        weights: Floats,
        vocabulary: Vocabulary,
        n_jobs: int | None,
        sample: int | None = None,
    ) -> Self:
        """The sums of rows of which all but the entries of X have been checked."""
        rows = np.bincount(codes, weights, len(classes)).astype(np.float64, copy=False)
        held, cells = count_cells(X, codes, len(classes), weights, n_jobs)
        drawn = None
        if sample is not None:
            limit = whole_number(sample, option("sample"), 2)
            drawn = draw(X, classes, codes, weights, vocabulary, limit, n_jobs)
        return cls(classes, rows, cells, vocabulary, held, drawn)

    _count_cells: Callable[[], Cells]

    @classmethod
    def deferred(
        cls, classes: Array, rows: Floats, vocabulary: Vocabulary, count: Callable[[], Cells]
    ) -> Self:
        """Counts whose cells are made only if they are asked for."""
        counts = cls.__new__(cls)
        counts._classes = classes
        counts._rows = rows
        counts._count_cells = count
        counts.vocabulary = vocabulary
        counts.held = counts.sample = None
        return counts

    @cached_property
    def packed(self) -> Cells:
        """The cells of the `packed_features`. Only `deferred` counts begin without them."""
        return self._count_cells()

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
        return self.vocabulary.size

    @cached_property
    def cells(self) -> Cells:
        """The cells of every feature. Where most are empty, `packed` costs far less."""
        return self.packed if self.held is None else self.packed.spread(self.held, self.n_features)

    @property
    def packed_features(self) -> Ints:
        return np.arange(self.n_features) if self.held is None else self.held

    @cached_property
    def lengths(self) -> Floats:
        """The tokens of each class."""
        return self.packed.by_class(self.packed.tokens, len(self._classes))

    def take(self, features: Array, *, sample: bool = True) -> Self:
        """The counts of some features, in the order given."""
        if self.held is None:
            cells = self.packed.take(features)
        else:
            # A feature that is not held has the place -1, which wraps round to the empty one.
            places = places_in(features, self.held) % (len(self.held) + 1)
            cells = self.packed.and_empty().take(places)
        taken_sample = self.sample.take(features) if sample and self.sample else None
        vocabulary = self.vocabulary.take(features)
        return type(self)(self._classes, self._rows, cells, vocabulary, None, taken_sample)

    def replaced(self, vocabulary: Vocabulary, sample: Sample | None) -> Self:
        """The same counts with other names, or another sample."""
        return type(self)(self._classes, self._rows, self.packed, vocabulary, self.held, sample)

    def weighted(self, factors: Floats) -> Self:
        """The counts if each class's rows weighed so many times more. The factors are above 0."""
        cell_factors = factors[self.packed.classes]
        cells = self.packed._replace(
            tokens=self.packed.tokens * cell_factors, presence=self.packed.presence * cell_factors
        )
        sample = self.sample
        if sample is not None:
            sample = replace(sample, weights=sample.weights * factors[sample.codes])
        rows = self._rows * factors
        return type(self)(self._classes, rows, cells, self.vocabulary, self.held, sample)

    def frequent(self, min_df: int) -> Ints:
        """The features that occur in at least `min_df` (weighted) rows."""
        least = whole_number(min_df, option("min_df"), 1)
        return self.packed_features[frequent(self.packed.by_feature(self.packed.presence), least)]

    @property
    def n_sampled(self) -> int:
        """The distinct rows in the sample, or 0 for counts without one."""
        return 0 if self.sample is None else len(self.sample.codes)

    @property
    def feature_names(self) -> Array | None:
        """A string for each feature, or None."""
        return self.vocabulary.names

    @property
    def tokens(self) -> Sparse:
        """Classes x features: the sum of each feature over the rows of each class."""
        return self._table(self.cells.tokens)

    @property
    def presence(self) -> Sparse:
        """Classes x features: the rows of each class in which each feature is not zero."""
        return self._table(self.cells.presence)

    def _table(self, values: Floats) -> Sparse:
        shape = len(self._classes), self.n_features
        return sparse.csc_array((values, self.cells.classes, self.cells.indptr), shape, copy=True)

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        return add([self, other]) if isinstance(other, ClassCounts) else NotImplemented

    def __sub__(self, other: "ClassCounts") -> "ClassCounts":
        return subtract(self, other) if isinstance(other, ClassCounts) else NotImplemented

    def __getstate__(self) -> tuple[Any, ...]:
        cells = tuple(self.packed)
        sample = None if self.sample is None else self.sample.state()
        return self._classes, self._rows, cells, self.vocabulary.state(), self.held, sample

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        classes, rows, cells, vocabulary, held, sample = state
        vocabulary = Vocabulary.restored(vocabulary)
        sample = Sample(**sample) if sample else None
        ClassCounts.__init__(self, classes, rows, Cells(*cells), vocabulary, held, sample)

    def __repr__(self) -> str:
        sample = f", with a sample of {self.n_sampled} rows" if self.sample else ""
        return (
            f"<ClassCounts of {self._rows.sum():g} rows: "
            f"{len(self._classes)} classes x {self.n_features} features{sample}>"
        )


def require_something(counts: ClassCounts) -> None:
    if not counts.rows.any():
        raise ValueError("there is nothing to learn from: the weights of all rows are zero")
    if not counts.n_features:
        raise ValueError("there is nothing to learn from: the counts have no features")


def _compressed(cells: Cells, held: Ints | None, size: int) -> tuple[Ints | None, Cells]:
    """The cells of just the features that have any, if those are few among many. Else of all."""
    if size >= WIDE:
        filled = np.flatnonzero(cells.indptr[1:] > cells.indptr[:-1])
        if 2 * len(filled) < size:
            indptr = np.append(cells.indptr[filled], cells.indptr[-1])
            features = filled if held is None else held[filled]
            return features, cells._replace(indptr=indptr)
    if held is not None:
        cells = cells.spread(held, size)
    return None, cells


def frequent(rows: Array, min_df: int) -> Ints:
    """The features to keep, given the (weighted) number of rows that hold each."""
    kept = np.flatnonzero(rows >= min_df * (1 - 1e-12))  # A sum of weights may fall just short.
    if not len(kept):
        raise NoTerms(f"no feature occurs in {min_df} rows; lower {option('min_df')}")
    return kept


def add(parts: Sequence[ClassCounts], within: Vocabulary | None = None) -> ClassCounts:
    """The counts that one pass over all the parts' rows would give, `within` these features."""
    vocabulary = within or merged([part.vocabulary for part in parts])
    labelled = [part.classes for part in parts if len(part.classes)] or [parts[0].classes]
    if len({classes.dtype.kind in "biuf" for classes in labelled}) > 1:
        raise ValueError("cannot combine counts whose labels are numbers with ones that are text")
    classes = np.unique(np.concatenate(labelled))
    check_limit(len(classes), MAX_CLASSES, "classes")
    rows = np.zeros(len(classes))
    entries = []
    for part in parts:
        features, codes = _places(part, classes, vocabulary)
        rows[codes] += part.rows
        cells = part.packed
        entries.append((features, codes[cells.classes], cells.tokens, cells.presence))
    features, codes, tokens, presence = map(np.concatenate, zip(*entries, strict=True))
    held, cells = gather_cells(features, codes, tokens, presence, (len(classes), vocabulary.size))
    sample = _sample(parts, classes, vocabulary)
    return ClassCounts(classes, rows, cells, vocabulary, held, sample)


def _places(part: ClassCounts, classes: Array, vocabulary: Vocabulary) -> tuple[Ints, Array]:
    """Where the feature of each of a part's cells, and each of its classes, stand in a whole."""
    features = part.vocabulary.places_in(vocabulary, part.packed_features)
    codes = np.searchsorted(classes, part.classes).astype(np.int32)
    return np.repeat(features, np.diff(part.packed.indptr)), codes


def _sample(parts: Sequence[ClassCounts], classes: Array, vocabulary: Vocabulary) -> Sample | None:
    samples = []
    for part in parts:
        if sample := part.sample:
            used, indices = in_use(sample.X.indices, part.n_features)
            places = part.vocabulary.places_in(vocabulary, used)
            codes = np.searchsorted(classes, part.classes).astype(np.int32)[sample.codes]
            X = renumbered(sample.X, places[indices], vocabulary.size)
            samples.append(replace(sample, X=X, codes=codes))
    if samples and any(part.sample is None and part.rows.any() for part in parts):
        warn(
            "some of the counts have no sample of rows, so their sum has none; "
            f"count every part with {option('sample')} to keep one"
        )
        return None
    return joined(samples) if samples else None


def subtract(whole: ClassCounts, part: ClassCounts) -> ClassCounts:
    """`whole` less `part`. Its features stay; a class that loses all its rows goes."""
    merged([whole.vocabulary, part.vocabulary])  # This refuses features that cannot be lined up.
    if not set(part.classes.tolist()) <= set(whole.classes.tolist()):
        raise ValueError("cannot subtract counts that have a class which these lack")
    features, codes = _places(part, whole.classes, whole.vocabulary)
    whole_cells, part_cells = whole.packed, part.packed
    at = _cells_in(whole, features, codes[part_cells.classes])
    if (at < 0).any():
        raise ValueError("cannot subtract counts of a feature that these lack in that class")
    rows = _less(whole.rows, codes, part.rows)
    tokens = _less(whole_cells.tokens, at, part_cells.tokens)
    presence = _less(whole_cells.presence, at, part_cells.presence)
    stays = (rows > 0) | (whole.rows == 0)
    held = (tokens > 0) | (presence > 0)
    if (held & ~stays[whole_cells.classes]).any():
        raise ValueError("cannot subtract all the rows of a class but not all of its counts")
    cells = Cells(
        np.append(0, held.cumsum())[whole_cells.indptr],
        (stays.cumsum() - 1).astype(np.int32)[whole_cells.classes[held]],
        tokens[held],
        presence[held],
    )
    return ClassCounts(whole.classes[stays], rows[stays], cells, whole.vocabulary, whole.held)


def is_part(part: ClassCounts, whole: ClassCounts) -> bool:
    """Whether counts with the same classes and features could be of some of the whole's rows."""
    cells = part.packed
    at = _cells_in(whole, part.packed_features[cells.features()], cells.classes)
    if (at < 0).any():
        return False
    pairs = (part.rows, whole.rows), (cells.tokens, whole.packed.tokens[at])
    return all((amounts <= totals * (1 + 1e-9)).all() for amounts, totals in pairs)


def _cells_in(counts: ClassCounts, features: Ints, codes: Array) -> Ints:
    """The position of the cell of each pair of a feature and a class, or -1."""
    cells = counts.packed
    n_classes = len(counts.classes)
    keys = counts.packed_features[cells.features()] * n_classes + cells.classes
    return places_in(features * n_classes + codes, keys)


def _less(totals: Floats, at: Ints, amounts: Floats) -> Floats:
    """`totals` less `amounts` at the positions `at`."""
    taken = np.bincount(at, amounts, len(totals))
    if less(taken.astype(np.float64), totals).any():
        raise ValueError("cannot subtract counts that are larger than these")
    return less(totals, taken)
