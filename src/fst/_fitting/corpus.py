"""`Corpus`: labelled rows that are too many for memory, in the order in which they came."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from fst import _defaults
from fst._data.dataset import Dataset, of_texts, with_texts
from fst._data.labels import MultiLabels, as_multilabels, is_multilabel, separated
from fst._data.names import are_same
from fst._data.vocabulary import Vocabulary, merged
from fst._fitting.blocks import Blocks, LocalBlocks
from fst._fitting.rows import Rows
from fst._fitting.training_data import group_codes
from fst._util import sparse
from fst._util.checks import MAX_CLASSES, as_labels, as_weights, check_entries, check_limit
from fst._util.sparse import csr, in_use, renumbered, tidy
from fst._util.threads import ranges
from fst._util.types import Array, Floats, Ints, Matrix

_RUNS_OF_A_BLOCK = 128
"""A block is made of at least so many runs of consecutive rows, from all over the corpus."""
_ONE_LABEL = "one"
_EXCERPT_ROWS = 2000
_LEAST_EXCERPT_ROWS = 100
_EXCERPT_SIZE = 2**20


def row_sizes(texts: list[str] | None, X: Matrix) -> Ints:
    """1 for each row, and 1 for each of its characters, or else of its values that are not 0."""
    if texts is not None:
        return 1 + np.fromiter(map(len, texts), np.int64, len(texts))
    if not sparse.issparse(X):
        return 1 + np.count_nonzero(X, axis=1)
    if X.format == "csr":
        return 1 + np.diff(X.indptr)
    return 1 + np.bincount(X.indices, minlength=X.shape[0])


def scattered(numbers: Ints) -> Floats:
    """For each number, one from 0 to 1 that seems random, but is always the same (SplitMix64)."""
    bits = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


class Census(NamedTuple):
    """What one pass over the parts of a corpus tells."""

    part_rows: list[int]
    size: int
    """The sum of the `row_sizes`."""
    are_texts: bool
    vocabulary: Vocabulary
    classes: Array
    class_sizes: Floats
    """The rows of each class, whatever their weights."""
    n_without_label: int
    form: str | None
    """That of `MultiLabels`, or None for one label a row."""
    total_weight: float
    largest_weight: float
    notes: tuple[str, ...]
    has_0_and_1: bool
    """That of `as_multilabels`."""

    @classmethod
    def of(cls, part: Dataset, *, has_0_and_1: bool) -> Self:
        labels = _labels_of(part, has_0_and_1)
        n_rows = part.X.shape[0]
        weights = as_weights(part.sample_weight, n_rows)
        texts = part.texts
        return cls(
            part_rows=[n_rows],
            size=int(row_sizes(texts, part.X).sum()),
            are_texts=texts is not None,
            vocabulary=part.vocabulary,
            classes=labels.classes,
            class_sizes=labels.marks.sum(axis=0),
            n_without_label=int(np.count_nonzero(np.diff(labels.marks.indptr) == 0)),
            form=None if labels.form == _ONE_LABEL else labels.form,
            total_weight=float(weights.sum()),
            largest_weight=float(weights.max()),
            notes=part.notes,
            has_0_and_1=has_0_and_1,
        )

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return reduce(cls._and, parts)

    def _and(self, other: Self) -> Self:
        if self.are_texts != other.are_texts:
            raise ValueError("some parts hold texts, and others counts")
        if len({self.form, other.form} - {None}) > 1:
            raise _MixedForms("some rows have lists of labels, and others lists of 0 and 1")
        classes = _all_classes(self.classes, other.classes)
        class_sizes = np.zeros(len(classes))
        for part in self, other:
            class_sizes[_places(part.classes, classes)] += part.class_sizes
        is_same = self.vocabulary is other.vocabulary
        return self._replace(
            part_rows=self.part_rows + other.part_rows,
            size=self.size + other.size,
            vocabulary=self.vocabulary if is_same else merged([self.vocabulary, other.vocabulary]),
            classes=classes,
            class_sizes=class_sizes,
            n_without_label=self.n_without_label + other.n_without_label,
            form=self.form or other.form,
            total_weight=self.total_weight + other.total_weight,
            largest_weight=max(self.largest_weight, other.largest_weight),
            notes=tuple(dict.fromkeys(self.notes + other.notes)),
        )

    @property
    def n_rows(self) -> int:
        return sum(self.part_rows)

    def first_rows(self) -> list[int]:
        """The number of each part's first row, and then that of all the rows."""
        return [0, *accumulate(self.part_rows)]

    @property
    def has_weights(self) -> bool:
        return not (self.largest_weight == 1 and self.total_weight == self.n_rows)

    @property
    def multilabels(self) -> MultiLabels | None:
        """Those of no rows, if a row may have several labels."""
        if self.form is None:
            return None
        return MultiLabels(self.classes, sparse.csr_array((0, len(self.classes))), self.form)

    @property
    def sizes_by_code(self) -> Floats:
        """The `class_sizes`, and for several labels that of the rows without any."""
        return np.append(self.class_sizes, self.n_without_label) if self.form else self.class_sizes

    def rows_of(self, part: Dataset, first_row: int) -> Rows:
        """A part with the classes and the features of the whole. Texts are yet to be tokenised."""
        n_rows = part.X.shape[0]
        labels = _labels_of(part, self.has_0_and_1)
        marks = labels.marks
        codes = _places(labels.classes, self.classes).astype(np.int32)[marks.indices]
        multilabels = None
        if self.form:
            marks = csr(marks.data, codes, marks.indptr, len(self.classes))
            multilabels = MultiLabels(self.classes, marks, self.form)
            codes = multilabels.rarest(self.sizes_by_code)

        X = part.X
        texts = part.texts
        if texts is None:
            X = tidy(X)
            if not are_same(part.vocabulary.keys, self.vocabulary.keys):
                used, places = in_use(X.indices, X.shape[1])
                columns = part.vocabulary.places_in(self.vocabulary, used).astype(np.int32)
                X = renumbered(X, columns[places], self.vocabulary.size)
        return Rows(
            X,
            codes,
            as_weights(part.sample_weight, n_rows),
            groups=part.groups,
            multilabels=multilabels,
            texts=None if texts is None else np.array(texts, object),
            numbers=np.arange(first_row, first_row + n_rows),
        )


class _MixedForms(ValueError):
    """Some parts' lists of labels seem to be the rows of a matrix, and others do not."""


def census_of(parts: Blocks[Dataset]) -> Census:
    try:
        census = parts.then(partial(Census.of, has_0_and_1=False)).summed(Census.total)
    except _MixedForms:  # A part may have just the labels 0 and 1, and as many in each row.
        census = parts.then(partial(Census.of, has_0_and_1=True)).summed(Census.total)
    if not census.class_sizes.any():
        raise ValueError("no row has a label")
    return census


@dataclass(frozen=True, eq=False)
class Corpus:
    """Each part is a Dataset with texts and no columns, or else with counts of its own features."""

    parts: Blocks[Dataset]
    census: Census
    excerpt: Dataset
    """Some of the rows, from all over the corpus, without their labels."""
    min_df: int = 1
    has_usual_terms: bool = False
    """These two are as in a Dataset."""

    @classmethod
    def of_parts(cls, parts: Blocks[Dataset], census: Census, *, has_usual_terms: bool) -> Self:
        n_rows = census.n_rows
        share = min(_EXCERPT_ROWS / n_rows, _EXCERPT_SIZE / census.size)
        step = min(math.ceil(1 / share), max(n_rows // _LEAST_EXCERPT_ROWS, 1))
        every_nth = partial(_every_nth, census, census.first_rows(), step)
        rows = parts.dealt(lambda _: [0], every_nth, Rows.joined).summed(Rows.joined)
        if rows.texts is None:
            excerpt = Dataset(rows.X, None, None, (), census.vocabulary)
        else:
            without_terms = Vocabulary(0, layout=census.vocabulary.layout)
            excerpt = replace(of_texts(rows.texts.tolist()), vocabulary=without_terms)
        return cls(parts, census, excerpt, has_usual_terms=has_usual_terms)

    @property
    def vocabulary(self) -> Vocabulary:
        """It has no features if the terms of texts are yet to be learned."""
        return self.census.vocabulary

    def blocks(self, n_entries: float) -> Blocks[Rows]:
        """The rows, which will have about so many entries, in blocks that are all alike.

        Which block a row is in follows from its number alone, and not from the parts.
        """
        n_rows = self.census.n_rows
        n_blocks = min(self.parts.n_blocks_for(n_entries / _defaults.BLOCK_ENTRIES), n_rows)
        run_length = max(n_rows // (_RUNS_OF_A_BLOCK * n_blocks), 1)
        dealer = _Dealer(self.census, n_blocks, run_length)
        return self.parts.dealt(dealer.targets, dealer.split, Rows.joined)


def as_corpus(data: Dataset, separator: str | None, n_jobs: int | None) -> Corpus | None:
    """Rows in memory as a corpus, so that training does not copy them. None if they are few."""
    texts = data.texts
    X: Matrix = data.X if texts is None else np.empty((len(texts), 0))
    n_rows = X.shape[0]
    if sparse.issparse(X) and X.format == "csc":
        check_entries(X)  # Its indices are about to be counted.
    sizes = row_sizes(texts, X)
    if not _defaults.is_large(size=int(sizes.sum()), n_rows=n_rows, are_texts=texts is not None):
        return None
    check_entries(X)
    if sparse.issparse(X):
        X = sparse.csr_array(X)

    y = separated(data.y, separator)
    if is_multilabel(y):
        y = as_multilabels(y, n_rows)
    else:
        classes, codes = as_labels(y, n_rows)
        y = classes[codes]
    weights = as_weights(data.sample_weight, n_rows)
    groups = group_codes(data.groups, n_rows)
    spans = ranges(np.append(0, sizes.cumsum()), int(sizes.sum()) // _defaults.PART_SIZE + 1)

    def part(place: int) -> Dataset:
        at = slice(*spans[place])
        some = Dataset(X[at], y[at], weights[at], (), data.vocabulary)
        some = replace(some, groups=None if groups is None else groups[at])
        return some if texts is None else with_texts(some, texts[at])

    parts = LocalBlocks(part, len(spans), n_jobs)
    census = census_of(parts)
    corpus = Corpus.of_parts(parts, census, has_usual_terms=data.has_usual_terms)
    return replace(corpus, min_df=data.min_df)


class _Dealer:
    """Deals runs of rows round the blocks. Each round starts at a block that seems random."""

    def __init__(self, census: Census, n_blocks: int, run_length: int) -> None:
        self._census = census
        self._bounds = census.first_rows()
        self._n_blocks = n_blocks
        self._run_length = run_length

    def targets(self, place: int) -> list[int]:
        first, end = self._bounds[place : place + 2]
        runs = np.arange(first // self._run_length, (end - 1) // self._run_length + 1)
        return np.unique(self._block_of(runs)).tolist()

    def split(self, place: int, part: Dataset) -> list[Rows]:
        first, end = self._bounds[place : place + 2]
        rows = self._census.rows_of(part, first)
        blocks = self._block_of(np.arange(first, end) // self._run_length)
        order = np.argsort(blocks, kind="stable")
        bounds = [0, *(np.flatnonzero(np.diff(blocks[order])) + 1).tolist(), len(order)]
        return [rows.take(order[start:stop]) for start, stop in pairwise(bounds)]

    def _block_of(self, runs: Ints) -> Ints:
        starts = scattered(runs // self._n_blocks) * self._n_blocks
        return (runs + starts.astype(np.int64)) % self._n_blocks


def _every_nth(
    census: Census, first_rows: list[int], step: int, place: int, part: Dataset
) -> list[Rows]:
    first = first_rows[place]
    rows = census.rows_of(part, first)
    return [rows.take(np.arange(-first % step, len(rows.codes), step)).with_short_texts()]


def _labels_of(part: Dataset, has_0_and_1: bool) -> MultiLabels:
    """A part's labels as a table of marks, even if it has only one a row."""
    n_rows = part.X.shape[0]
    if isinstance(part.y, MultiLabels):
        return part.y
    if is_multilabel(part.y):
        return as_multilabels(part.y, n_rows, has_0_and_1=has_0_and_1)
    classes, codes = as_labels(part.y, n_rows)
    marks = csr(np.ones(n_rows), codes, np.arange(n_rows + 1), len(classes))
    return MultiLabels(classes, marks, _ONE_LABEL)


def _all_classes(some: Array, others: Array) -> Array:
    if not len(some) or not len(others) or np.array_equal(some, others):
        return some if len(some) else others
    if (some.dtype.kind in "biuf") != (others.dtype.kind in "biuf"):
        raise ValueError("the labels must be all text or all numbers")
    classes = np.union1d(some, others)
    check_limit(len(classes), MAX_CLASSES, "classes")
    return classes


def _places(some: Array, classes: Array) -> Ints:
    """The columns of a frame of labels are not sorted, but then every part has them all."""
    return np.arange(len(some)) if len(some) in (0, len(classes)) else classes.searchsorted(some)
