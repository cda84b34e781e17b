"""Step 1 for a `Corpus`: its rows are counted and stored, and a sample of them stays in memory.

docs/clusters.md describes the passes.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fst import _defaults
from fst._data.field_survey import FieldSurvey
from fst._data.survey import Survey
from fst._data.terms import Terms
from fst._data.tokenising import no_terms
from fst._data.vocabulary import Vocabulary
from fst._fitting.blocks import Blocks
from fst._fitting.copies import CopyFinder, Resemblance, marked
from fst._fitting.corpus import Corpus, scattered
from fst._fitting.rows import Rows
from fst._fitting.training_data import TrainingData, class_sizes, group_codes, stored_counts
from fst._util.sparse import csr
from fst._util.types import Array, Floats, Ints, Sparse


class TermRule(NamedTuple):
    """Which terms are learned from texts."""

    terms: Terms
    min_df: int
    most: int | None
    most_characters: int | None
    """So much of each text is surveyed, or with None all."""
    listed: list[str]
    """Terms that options name, which stay however rare they are."""


class Sampled(NamedTuple):
    """The blocks, whose rows have their `leaders`, and what is known of the sample."""

    blocks: Blocks[Rows]
    rates: Floats
    sample: Rows
    """It is yet to be tokenised, and has only the starts of its texts."""
    copies: Resemblance | None
    """Those among the sample, unless there are groups or no folds."""


class Storer:
    """Deals a corpus into blocks, and makes training data of them. `terms` are those of texts.

    `vocabulary` and `sampled` may run side by side. `stored` takes their results, and ends its use.
    """

    def __init__(self, corpus: Corpus, terms: Terms | None, n_jobs: int | None) -> None:
        self._census = corpus.census
        self._n_jobs = n_jobs
        self._n_entries = self._census.size * (_terms_of_a_character(terms) if terms else 1)
        self._blocks = corpus.blocks(self._n_entries)

    def vocabulary(self, rule: TermRule) -> tuple[Vocabulary, bool]:
        """The terms of the texts, and whether the rule's `most` has left any out."""
        starts = self._blocks.then(partial(_starts_of_texts, rule.most_characters))
        terms = rule.terms
        if columns := self._census.vocabulary.layout.features:
            fields = starts.summed(partial(FieldSurvey.of, columns), FieldSurvey.merged)
            terms = fields.terms(terms, rule.min_df)
        survey = starts.summed(partial(Survey.of, terms, rule.most), Survey.merged)
        names, is_cut_short = survey.names(rule.min_df, rule.listed)
        if not len(names):
            raise no_terms(rule.terms, rule.min_df)
        known = self._census.vocabulary
        return replace(known, size=len(names), keys=names, terms=terms), is_cut_short

    def sampled(
        self,
        sample: int | str | None,
        *,
        selects: bool,
        has_relative_weights: bool,
        has_folds: bool,
        is_taxonomy: bool,
    ) -> Sampled:
        """`sample` is the option of a search."""
        census = self._census
        if not census.largest_weight:
            raise ValueError("there is nothing to learn from: the weights of all rows are zero")
        blocks = self._blocks.then(_with_weight)
        if has_relative_weights and census.has_weights:
            blocks = _with_mean_weight_1(blocks, census.largest_weight)
        rates = self._sampling_rates(sample, selects=selects)
        drawn = blocks.then(partial(_drawn, rates)).then(Rows.with_short_texts).summed(Rows.joined)

        copies = None
        if not has_folds:
            blocks = blocks.then(lambda block: replace(block, leaders=block.numbers))
        elif drawn.groups is not None:
            blocks = blocks.then(partial(_following_groups, _leader_by_group(drawn)))
        else:
            finder = CopyFinder(drawn, self._n_jobs, is_taxonomy=is_taxonomy)
            copies = finder.resemblance
            following = partial(
                _following_copies, finder, _numbers(drawn), _may_lead(drawn, copies)
            )
            blocks = blocks.then(following).kept()
        return Sampled(blocks, rates, drawn, copies)

    def stored(self, sampled: Sampled, vocabulary: Vocabulary) -> TrainingData:
        census = self._census
        del self._blocks  # This frees their file.
        tokenising = replace(vocabulary)  # The table of terms that it makes goes with this copy.
        if census.are_texts:
            tokenising.count([], 1)  # Otherwise each thread would make that table.
        compact = sampled.blocks.then(partial(_tokenised, tokenising)).then(_compact).kept()
        del tokenising
        n_following = compact.then(partial(_n_following, _numbers(sampled.sample))).summed(sum)
        rows = _expanded(compact.then(partial(_drawn, sampled.rates)).summed(Rows.joined))
        rows = replace(rows, groups=group_codes(sampled.sample.groups, len(rows.codes)))

        stored = compact.then(_expanded)
        multilabels = census.multilabels
        classes = multilabels.counted_classes() if multilabels else census.classes
        counts = stored_counts(stored, classes, vocabulary, class_sizes(compact, len(classes)))
        share = n_following / census.n_rows
        return TrainingData(counts, rows, self._n_jobs, stored=stored, share_with_sample=share)

    def _sampling_rates(self, sample: int | str | None, *, selects: bool) -> Floats:
        """The chance that a row of each class is in the sample."""
        n_rows = self._census.n_rows
        size: float = _defaults.sample_rows(selects=selects, row_entries=self._n_entries / n_rows)
        if sample is not None:
            size = n_rows if isinstance(sample, str) else max(sample, size)
        return _defaults.sampling_rates(self._census.sizes_by_code, size / n_rows)


def _terms_of_a_character(terms: Terms) -> float:
    """A rough number of the distinct terms in a text, for each of its characters."""
    of_one_length = {"words": 0.15, "chars": 0.5}
    return sum(
        of_one_length.get(kind.name, 1) * (kind.longest - kind.shortest + 1) for kind in terms.kinds
    )


def _starts_of_texts(n_characters: int | None, block: Rows) -> list[str]:
    assert block.texts is not None
    return [text[:n_characters] for text in block.texts.tolist()]


def _with_weight(block: Rows) -> Rows:
    return block if block.weights.all() else block.take(np.flatnonzero(block.weights))


def _with_mean_weight_1(blocks: Blocks[Rows], largest: float) -> Blocks[Rows]:
    """Only the ratios of the weights then count. Equal ones become exactly 1."""
    sums = blocks.then(lambda block: np.array([(block.weights / largest).sum(), len(block.codes)]))
    total, n_rows = sums.summed(lambda parts: np.sum(list(parts), axis=0))
    mean = total / n_rows
    return blocks.then(lambda block: replace(block, weights=block.weights / largest / mean))


def _drawn(rates: Floats, block: Rows) -> Rows:
    """The block's rows of the sample. They are chosen by their numbers."""
    # Negative numbers keep this choice apart from that of the blocks.
    rows = block.take(np.flatnonzero(scattered(-1 - _numbers(block)) < rates[block.codes]))
    return replace(rows, stands_for=1 / rates[rows.codes])


def _tokenised(vocabulary: Vocabulary, block: Rows) -> Rows:
    if block.texts is None:
        return block
    return replace(block, X=vocabulary.count(block.texts.tolist(), 1))


def _compact(block: Rows) -> Rows:
    """The block without what training no longer needs. Small counts take one byte each."""
    X = block.X
    if X.data.max(initial=0) < 256:
        small = X.data.astype(np.uint8)
        X = _with_values(X, small) if np.array_equal(small, X.data) else X
    return replace(block, X=X, groups=None, texts=None)


def _expanded(block: Rows) -> Rows:
    return replace(block, X=_with_values(block.X, block.X.data.astype(np.float64, copy=False)))


def _with_values(X: Sparse, values: Floats) -> Sparse:
    X = csr(values, X.indices, X.indptr, X.shape[1])
    X.has_canonical_format = True
    return X


# Which row of the sample each stored row stays with: its leader. If row 7 is in the sample, and
# rows 90 and 512 are its retweets, then all three have the leader 7. A fold that holds out row 7
# learns from none of them. A row that follows no other leads itself.


def _numbers(rows: Rows) -> Ints:
    assert rows.numbers is not None
    return rows.numbers


def _n_following(sample: Ints, block: Rows) -> int:
    assert block.leaders is not None
    return int(np.isin(block.leaders, sample).sum())


def _leader_by_group(sample: Rows) -> dict[object, int]:
    assert sample.groups is not None
    return dict(zip(sample.groups.tolist(), _numbers(sample).tolist(), strict=True))


def _following_groups(leader_by_group: dict[object, int], block: Rows) -> Rows:
    assert block.groups is not None
    leaders = map(leader_by_group.get, block.groups.tolist(), _numbers(block).tolist())
    return replace(block, leaders=np.fromiter(leaders, np.int64, len(block.codes)))


def _may_lead(sample: Rows, copies: Resemblance) -> Array:
    """Copies that the folds keep apart, as they make up most of a class, have no followers."""
    in_folds = marked(sample, copies)[0].copies
    is_apart = copies.near != (np.arange(len(sample.codes)) if in_folds is None else in_folds)
    return ~np.isin(copies.near, copies.near[is_apart])


def _following_copies(finder: CopyFinder, sample: Ints, may_lead: Array, block: Rows) -> Rows:
    """`sample` has the numbers of its rows."""
    originals = finder.originals(block.with_short_texts())
    numbers = _numbers(block)
    follows = (originals >= 0) & may_lead[originals] & ~np.isin(numbers, sample)
    return replace(block, leaders=np.where(follows, sample[originals], numbers))
