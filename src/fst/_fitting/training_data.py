"""`TrainingData`: what a search or a classifier learns from, whichever way the caller gave it."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fst._data.cells import Cells, gather_cells, summed_cells, summed_in_steps
from fst._data.counts import ClassCounts, subtract
from fst._data.dataset import Dataset
from fst._data.inputs import as_dataset
from fst._data.labels import (
    WHOLE,
    MultiLabels,
    as_multilabels,
    is_multilabel,
    refuse_joined,
    separated,
    unused_separator,
)
from fst._data.lineages import refuse_joined_lineages, usual_spellings
from fst._data.sample import Sample, draw
from fst._data.vocabulary import Vocabulary
from fst._fitting.blocks import Blocks, LocalBlocks
from fst._fitting.rows import Rows
from fst._models.naive_bayes import Bernoulli, Multinomial, Rule
from fst._util import sparse
from fst._util.checks import (
    as_labels,
    as_rows,
    as_weights,
    by_label,
    check_entries,
)
from fst._util.messages import option, spelled
from fst._util.sparse import csr, take_columns, tidy
from fst._util.types import Array, Codes, Floats, Ints

_RARITY = 0.25
"""In a multi-label search, a label's rows are weighted by its size to minus this power."""


class Balance(NamedTuple):
    """What "balanced" needs beside its weighted counts. Each has a value for each class."""

    priors: Floats
    rest: Floats
    """The factor that is still needed to make all classes weigh the same."""


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Counts and, unless only counts were given, the rows that gave them.

    Of a large corpus, `rows` are a sample, and all the rows are `stored`. A change to the sample is
    then made to them too, whenever they are read.
    """

    counts: ClassCounts
    rows: Rows | None
    n_jobs: int | None
    balance: Balance | None = None
    is_damped: bool = False
    sample_copies: Codes | None = None
    """`Rows.copies` of the counts' sample, where there are no other rows."""
    notes: tuple[str, ...] = ()
    """What the user should know of these rows, in judging a model of them."""
    stored: Blocks[Rows] | None = None
    share_with_sample: float = 1.0
    """The share of the rows that are among `rows`, or stay in one fold with any of them."""

    @property
    def vocabulary(self) -> Vocabulary:
        return self.counts.vocabulary

    @property
    def has_rows(self) -> bool:
        return self.rows is not None or self.counts.n_sampled > 0

    @property
    def multilabels(self) -> MultiLabels | None:
        return self.rows.multilabels if self.rows else None

    def with_labels_read(self, separator: str | None, ranks: str | None = None) -> "TrainingData":
        """The data, with a vocabulary that says how later files' labels are to be read.

        Classes that plainly are sets of labels are refused, unless something says how to read them.
        """
        vocabulary = self.vocabulary
        multilabels = self.multilabels
        separator = separator or vocabulary.layout.label_separator
        ranks = ranks or vocabulary.layout.ranks
        if multilabels and not separator:
            separator = unused_separator(multilabels.classes)
        if not multilabels and separator not in (None, WHOLE):
            raise ValueError(f"{option('label_separator')} needs rows, which counts do not hold")
        if not (separator or ranks):
            refuse_joined(self.counts.classes.tolist())
        if ranks and not separator:
            refuse_joined_lineages(self.counts.classes.tolist(), ranks)
        read = self._by_lineage(ranks) if ranks and not multilabels else self
        if (separator, ranks) == (vocabulary.layout.label_separator, vocabulary.layout.ranks):
            return read
        vocabulary = vocabulary.with_layout(label_separator=separator, ranks=ranks)
        if read.stored:
            return read.with_classes(read.counts.classes, vocabulary, read.counts.rows)
        return replace(read, counts=read.counts.replaced(vocabulary, read.counts.sample))

    def _by_lineage(self, ranks: str) -> "TrainingData":
        """The data, with one class for all the spellings of a lineage."""
        counts = self.counts
        spellings = usual_spellings(counts.classes, counts.rows, ranks)
        if np.array_equal(spellings, counts.classes):
            return self
        classes, places = np.unique(spellings, return_inverse=True)
        codes = places.astype(np.int32)
        sizes = np.bincount(codes, counts.rows).astype(np.float64)
        recoded = self.with_rows(partial(_recoded, codes))
        if self.stored:
            return recoded.with_classes(classes, self.vocabulary, sizes)
        cells = counts.packed
        held, joined = gather_cells(
            counts.packed_features[cells.features()],
            codes[cells.classes],
            cells.tokens,
            cells.presence,
            (len(classes), counts.n_features),
        )
        sample = counts.sample and replace(counts.sample, codes=codes[counts.sample.codes])
        counts = ClassCounts(classes, sizes, joined, self.vocabulary, held, sample)
        return replace(recoded, counts=counts)

    def for_search(self) -> "TrainingData":
        """The data with one label a row. Rare labels weigh a little more, and so get terms."""
        if not (self.rows and self.rows.multilabels):
            return self
        single_label = self.with_rows(Rows.one_label_each)
        if self.balance:
            return single_label
        sizes = self.counts.rows
        factors = np.where(sizes, sizes, 1) ** -_RARITY
        return single_label._scaled(factors * sizes.sum() / (factors @ sizes))

    def sampled(self, most: int | None = None) -> Rows:
        """The rows, or a sample where there are more than `most`. Needs `has_rows`."""
        rows = self.rows
        counts = self.counts
        sample = counts.sample
        if rows is None:
            assert sample is not None
            rows = _rows_of(sample if most is None else sample.cut_to(most), counts)
        elif most is not None and len(rows.codes) > most:
            drawn = draw(
                rows.X, counts.classes, rows.codes, rows.weights, self.vocabulary, most, self.n_jobs
            )
            rows = _rows_of(drawn, counts)
        return _balanced(self.balance, rows)

    def blocks(self) -> Blocks[Rows]:
        """All the rows that there are to fit. Needs `has_rows`."""
        if self.stored is None:
            return LocalBlocks.of_one(self.sampled())
        return self.stored.then(partial(_balanced, self.balance))

    def with_rows(self, change: Callable[[Rows], Rows]) -> "TrainingData":
        """The data with a change to any rows that it has. Its counts stay as they are."""
        rows = self.rows and change(self.rows)
        return replace(self, rows=rows, stored=self.stored and self.stored.then(change))

    def recounted(self) -> "TrainingData":
        """The data with the counts that its rows now give. Their weights are as they were."""
        return self.with_classes(self.counts.classes, self.vocabulary, self.counts.rows)

    def with_classes(self, classes: Array, vocabulary: Vocabulary, sizes: Floats) -> "TrainingData":
        """The data, whose rows have these classes, features and `class_sizes`, counted anew."""
        assert self.rows
        if self.stored:
            return replace(self, counts=stored_counts(self.stored, classes, vocabulary, sizes))
        return replace(self, counts=_counted(self.rows, classes, vocabulary, self.n_jobs))

    def sample_alone(self) -> "TrainingData":
        """The data as if there were no stored rows beside those of the sample."""
        return replace(self, stored=None).recounted() if self.stored else self

    def take(self, features: Ints) -> "TrainingData":
        """The data of some features, in the order given."""
        narrow = self.with_rows(partial(_with_columns, features))
        return replace(narrow, counts=self.counts.take(features))

    def part(self, chosen: Ints) -> "TrainingData":
        """The data of some of the `sampled` rows.

        It has only the classes of those rows, unless it is multi-label. Where they are a sample,
        all that goes is its other rows, and any stored rows that stay with those.
        """
        if self.rows is None:
            return replace(self, counts=_without_sampled(self.counts, chosen), sample_copies=None)
        rows = self.rows.take(chosen)
        stored = self.stored
        if stored:
            assert self.rows.numbers is not None
            assert rows.numbers is not None
            stored = stored.then(partial(_without, np.setdiff1d(self.rows.numbers, rows.numbers)))
        part = TrainingData(self.counts, rows, self.n_jobs, stored=stored)
        classes = self.counts.classes
        sizes = class_sizes(stored or LocalBlocks.of_one(rows), len(classes))
        if not rows.multilabels:
            is_present = sizes > 0
            part = part.with_rows(partial(_recoded, (is_present.cumsum() - 1).astype(np.int32)))
            classes = classes[is_present]
            sizes = sizes[is_present]
        return part.with_classes(classes, self.vocabulary, sizes)

    def by_rows(self) -> "TrainingData":
        """The data with its matrix as CSR, from which rows can be taken quickly."""
        if self.rows is None:
            return self
        return replace(self, rows=replace(self.rows, X=sparse.csr_array(self.rows.X)))

    def weighted(self, class_weight: Any) -> "TrainingData":
        """The data, with the rows of each class weighted by a mapping, or "balanced".

        Balanced classes weigh the same in a mean. Their counts go only half way, by the square
        root. Two classes get equal priors, and more classes ever less so: with many, the rows that
        have few terms would all go to the rarest.
        """
        if class_weight is None:
            return self
        factors = class_factors(class_weight, self.counts)
        if not isinstance(class_weight, str):
            if self.multilabels:
                raise ValueError(
                    'a mapping as class_weight needs one label a row; give "balanced", or a weight '
                    "for each row"
                )
            return self._scaled(factors)
        sizes = self.counts.rows
        half_way = np.sqrt(factors) * sizes.sum() / (np.sqrt(factors) @ sizes)
        n_other_classes = max(int(np.count_nonzero(sizes)) - 1, 1)
        priors = sizes * factors ** (1 / n_other_classes)
        balance = Balance(priors / priors.sum(), factors / half_way)
        return replace(self._scaled(half_way), balance=balance)

    def with_priors(self, rule: Rule) -> Rule:
        """The rule, with the priors that balanced classes ask for if it goes by priors."""
        if self.balance and isinstance(rule, Multinomial | Bernoulli):
            return replace(rule, class_prior=self.balance.priors)
        return rule

    def evened(self) -> "TrainingData":
        """The data with all its `balance` in the weights, for a criterion that reads only those."""
        return self if self.balance is None else self._scaled(self.balance.rest)

    def _scaled(self, factors: Floats) -> "TrainingData":
        """The data, with the weight of each class multiplied by its factor."""
        data = TrainingData(self.counts, self.rows, self.n_jobs, stored=self.stored)
        data = data.with_rows(partial(_weighted, factors))
        if data.rows and (data.multilabels or data.stored):
            sizes = class_sizes(data.stored or LocalBlocks.of_one(data.rows), len(factors))
            return data.with_classes(self.counts.classes, self.vocabulary, sizes)
        return replace(data, counts=self.counts.weighted(factors))


# Changes to rows. A cluster is sent these functions, so they hold no more than they need.


def _recoded(codes: Codes, rows: Rows) -> Rows:
    return replace(rows, codes=codes[rows.codes])


def _with_columns(features: Ints, rows: Rows) -> Rows:
    return replace(rows, X=take_columns(rows.X, features))


def _weighted(factors: Floats, rows: Rows) -> Rows:
    return replace(rows, weights=rows.weights * factors[rows.codes])


def _balanced(balance: Balance | None, rows: Rows) -> Rows:
    if balance is None:
        return rows
    rest = balance.rest[rows.codes]
    return replace(rows, stands_for=rest if rows.stands_for is None else rest * rows.stands_for)


def _without(leaders: Ints, rows: Rows) -> Rows:
    assert rows.leaders is not None
    return rows.take(np.flatnonzero(~np.isin(rows.leaders, leaders)))


def _rows_of(sample: Sample, counts: ClassCounts) -> Rows:
    return Rows(sample.X, sample.codes, sample.weights, sample.stands_for(counts.rows))


def class_sizes(blocks: Blocks[Rows], n_classes: int) -> Floats:
    """The weight of each class's rows."""

    def of_block(block: Rows) -> Floats:
        at, codes = block.multilabels.pairs() if block.multilabels else (..., block.codes)
        return np.bincount(codes, block.weights[at], n_classes).astype(np.float64)

    return blocks.then(of_block).summed(partial(reduce, np.add))


def stored_counts(
    stored: Blocks[Rows], classes: Array, vocabulary: Vocabulary, sizes: Floats
) -> ClassCounts:
    """The counts of texts are deferred, as training often needs only those of the damped rows."""
    counts = stored.then(partial(_plain_counts, len(classes), vocabulary.size))
    if vocabulary.terms:
        cells = counts.then(lambda block: block.cells)
        return ClassCounts.deferred(classes, sizes, vocabulary, partial(cells.summed, summed_cells))
    total = counts.summed(_summed_counts)  # This skips a table's empty columns, which may be most.
    return ClassCounts(classes, sizes, total.packed, vocabulary, total.held)


def _plain_counts(n_classes: int, n_features: int, block: Rows) -> ClassCounts:
    """Those whose classes and features have only numbers."""
    return _counted(block, np.arange(n_classes), Vocabulary(n_features), 1)


def _summed_counts(parts: Iterable[ClassCounts]) -> ClassCounts:
    return summed_in_steps(parts, operator.add, lambda part: len(part.packed.classes))


def _counted(rows: Rows, classes: Array, vocabulary: Vocabulary, n_jobs: int | None) -> ClassCounts:
    if rows.multilabels is None:
        return ClassCounts.of_rows(rows.X, classes, rows.codes, rows.weights, vocabulary, n_jobs)
    # A product counts each row for each of its labels, and makes no copies of it.
    check_entries(rows.X)
    at, codes = rows.multilabels.pairs()
    weights = rows.weights[at]
    labelling = sparse.csr_array((weights, (codes, at)), (len(classes), len(rows.codes)))
    X = tidy(rows.X)
    presence = (labelling @ csr(np.ones(X.nnz), X.indices, X.indptr, X.shape[1])).tocsc()
    tokens = labelling @ X
    if tokens.nnz != presence.nnz:
        raise ValueError("some weights times their rows' values are too small to be told from 0")
    indptr = presence.indptr.astype(np.int64)
    cell_classes = presence.indices.astype(np.int32, copy=False)
    cells = Cells(indptr, cell_classes, tokens.tocsc().data, presence.data)
    sizes = np.bincount(codes, weights, len(classes)).astype(np.float64)
    return ClassCounts(classes, sizes, cells, vocabulary)


def _without_sampled(counts: ClassCounts, kept: Ints) -> ClassCounts:
    """The counts less the rows of their sample, but for those `kept`, which are the new sample."""
    sample = counts.sample
    assert sample is not None
    gone = sample.rows(np.setdiff1d(np.arange(counts.n_sampled), kept))
    weights = gone.weights * gone.copies
    gone_counts = ClassCounts.of_rows(
        gone.X, counts.classes, gone.codes, weights, counts.vocabulary, None
    )
    rest = subtract(counts, gone_counts)
    sample = sample.rows(kept)
    codes = rest.classes.searchsorted(counts.classes).astype(np.int32)[sample.codes]
    return rest.replaced(rest.vocabulary, replace(sample, codes=codes))


def class_factors(class_weight: Any, counts: ClassCounts) -> Floats:
    """The weight of each class. "balanced" gives all the same total, and keeps the sum of all."""
    rows = counts.rows
    if isinstance(class_weight, str) and class_weight == "balanced":
        if not rows.any():
            raise ValueError("classes cannot be balanced: the weights of all rows are zero")
        mean_size = rows[rows > 0].mean()
        return mean_size / np.where(rows, rows, mean_size)
    if not hasattr(class_weight, "items"):
        raise ValueError(
            f'class_weight must be "balanced" or a mapping from labels, not {class_weight!r}'
        )
    factors = np.asarray(by_label(dict(class_weight.items()), counts.classes, "class_weight", 1.0))
    if factors.dtype.kind not in "iuf" or not ((factors > 0) & (factors < np.inf)).all():
        raise ValueError("the weights in class_weight must be finite numbers above 0")
    return factors.astype(np.float64)


def for_classes_of(class_weight: Any, part: ClassCounts) -> Any:
    """`class_weight` for some of the rows, which may lack a class that it names."""
    if not hasattr(class_weight, "items"):
        return class_weight
    present = set(map(spelled, part.classes.tolist()))
    return {label: weight for label, weight in class_weight.items() if spelled(label) in present}


def as_training_data(
    source: Dataset | ClassCounts,
    n_jobs: int | None,
    *,
    multilabel: bool = False,
    label_separator: str | None = None,
) -> TrainingData:
    """Count what `as_source` gives. With `multilabel`, a row may have several labels."""
    if isinstance(source, ClassCounts):
        return TrainingData(source, None, n_jobs)
    X = source.X
    n_rows = X.shape[0]
    y = separated(source.y, label_separator)
    multilabels = None
    if multilabel and is_multilabel(y):
        X = as_rows(X)
        multilabels = as_multilabels(y, n_rows)
        if not multilabels.marks.nnz:
            raise ValueError("no row has a label")
        classes = multilabels.counted_classes()
        codes = multilabels.rarest()
    else:
        classes, codes = as_labels(y, n_rows)
    weights = as_weights(source.sample_weight, n_rows)
    groups = group_codes(source.groups, n_rows)
    rows = Rows(X, codes, weights, groups=groups, multilabels=multilabels)
    return TrainingData(_counted(rows, classes, source.vocabulary, n_jobs), rows, n_jobs)


def group_codes(groups: Any, n_rows: int) -> Codes | None:
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but X has {n_rows} rows")
    try:
        return as_labels(groups, n_rows, most=n_rows)[1]
    except ValueError:
        raise ValueError(
            "each row needs a group, and groups must be all text or all numbers"
        ) from None


def as_source(
    X: Any,
    y: Any = None,
    *,
    sample_weight: ArrayLike | None = None,
    groups: Any = None,
    feature_names: Iterable[Any] | None = None,
    **conversion: Any,
) -> Dataset | ClassCounts:
    """What training starts from: counts as they are, and anything else by `as_dataset`."""
    if not isinstance(X, ClassCounts):
        return as_dataset(
            X,
            y,
            sample_weight=sample_weight,
            groups=groups,
            feature_names=feature_names,
            **conversion,
        )
    if y is not None or sample_weight is not None:
        raise ValueError("counts already hold their labels and weights; pass them alone")
    if groups is not None:
        raise ValueError(f"{option('groups')} needs rows, which counts do not hold")
    if feature_names is None:
        return X
    return X.replaced(Vocabulary.named(feature_names, X.n_features), X.sample)
