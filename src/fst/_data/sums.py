"""`Sums`: how `ClassCounts` are held, and what only our own code does with them."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fst._data.cells import Cells, count_cells
from fst._data.sample import Sample, draw
from fst._data.tokenising import NoTerms
from fst._data.vocabulary import Vocabulary
from fst._util.checks import MAX_COUNT, whole_number
from fst._util.messages import option
from fst._util.sparse import WIDE, places_in
from fst._util.types import Array, Codes, Floats, Ints, Matrix


class Sums:
    """The cells are those of the ascending features `held`, or else of all."""

    omitted = 0
    """Empty features that a search has set aside. Smoothing still counts them."""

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
        if not max(cells.tokens.max(initial=0), rows.max(initial=0)) <= MAX_COUNT:
            raise ValueError(f"a class's summed counts are past the limit of {MAX_COUNT:g}")
        self._classes, self._rows, self.vocabulary = classes, rows, vocabulary
        self.held, self.packed = _packed(cells, held, vocabulary.size)
        self.sample = sample
        for array in (classes, rows, *self.packed):
            array.flags.writeable = False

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
        """Those of every feature. Where most are empty, `packed` costs far less."""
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
            cells = self.packed.and_empty().take(
                places_in(features, self.held) % (len(self.held) + 1)
            )
        rows = self.sample.take(features) if sample and self.sample else None
        return type(self)(
            self._classes, self._rows, cells, self.vocabulary.take(features), None, rows
        )

    def replaced(self, vocabulary: Vocabulary, sample: Sample | None) -> Self:
        """The same counts with other names, or another sample."""
        return type(self)(self._classes, self._rows, self.packed, vocabulary, self.held, sample)

    def weighted(self, factors: Floats) -> Self:
        """As if the rows of each class weighed so many times more. The factors are above 0."""
        cells, sample = self.packed, self.sample
        own = factors[cells.classes]
        cells = cells._replace(tokens=cells.tokens * own, presence=cells.presence * own)
        sample = sample and replace(sample, weights=sample.weights * factors[sample.codes])
        rows = self._rows * factors
        return type(self)(self._classes, rows, cells, self.vocabulary, self.held, sample)

    def frequent(self, min_df: int) -> Ints:
        """The features that occur in at least `min_df` (weighted) rows."""
        least = whole_number(min_df, option("min_df"), 1)
        return self.packed_features[frequent(self.packed.by_feature(self.packed.presence), least)]


def _packed(cells: Cells, held: Ints | None, size: int) -> tuple[Ints | None, Cells]:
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
