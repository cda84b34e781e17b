"""Step 1: tokenise the data, count it by class, and drop its rare features."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset, with_texts
from fst._data.inputs import tokenised
from fst._data.lineages import with_first_ranks
from fst._data.subset import Subset
from fst._data.survey import is_most_frequent
from fst._data.terms import as_terms, without_gaps
from fst._fitting.copies import Resemblance, among_texts, with_copies_marked
from fst._fitting.corpus import Corpus
from fst._fitting.damping import damped, normalizing, search_unit
from fst._fitting.training_data import TrainingData, as_training_data, class_factors
from fst._models.selection import Selection
from fst._results.depth import depth_notes
from fst._search.constraints import Constraints, lists_by_name
from fst._search.options import SearchOptions, given_for_search
from fst._search.previous import Previous
from fst._util.checks import as_weights, by_label
from fst._util.messages import option
from fst._util.threads import meanwhile, thread_count
from fst._workflow.options import ModelOptions, filled, is_naive_bayes
from fst._workflow.storing import Storer, TermRule
from fst._workflow.terms import (
    TrainingSource,
    chosen_min_df,
    chosen_terms,
    has_several_labels,
    is_taxonomy,
    most_features,
    term_rule,
    texts_in,
    truncated,
)
from fst._workflow.validation import Validation, as_validation

Options = TypeVar("Options", bound=SearchOptions)


class _Counted(NamedTuple):
    """The source with the terms of the options, counted by class."""

    data: TrainingData
    texts: list[str] | None
    """Those of the data's rows in memory."""
    copies: Resemblance | None
    min_df: int
    """The features of fewer rows have been dropped already."""
    is_cut_short: bool = False
    """Whether `max_features` has dropped any."""


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """The data of a training run."""

    source: TrainingSource
    """What the caller gave."""
    options: ModelOptions
    """Those given, and the values that preparing has settled."""
    data: TrainingData
    kept: Subset | None = None
    """The source's columns that `min_df` left, or None for all."""
    constraints: Constraints
    fold_constraints: Constraints
    """The constraints without those that may have seen a fold's held-out rows."""
    is_taxonomy: bool
    validation: Validation | None = None


def prepare(
    source: TrainingSource,
    options: ModelOptions,
    *,
    selects: bool,
    previous: Previous | None = None,
    validation: Any = None,
) -> Prepared:
    """`selects` says whether a search will follow. `validation` is that of `train`."""
    source = with_ranks_limited(source, options)
    options = filled(
        options, ranks=source.vocabulary.layout.ranks, max_ranks=source.vocabulary.layout.max_ranks
    )
    options = replace(options, terms=chosen_terms(source, options))
    options = replace(options, min_df=chosen_min_df(source, options))

    is_a_taxonomy = is_taxonomy(source, options)
    has_folds = validation is None
    if isinstance(source, Corpus):
        counted = _stored(
            source, options, selects=selects, has_folds=has_folds, is_taxonomy=is_a_taxonomy
        )
    else:
        counted = _in_memory(source, options, has_folds=has_folds, is_taxonomy=is_a_taxonomy)
    data = _with_labels_read(counted.data, counted.texts, options)
    held_out = (
        None
        if validation is None
        else as_validation(
            validation, data, counted.texts, options.ranks, is_taxonomy=is_a_taxonomy
        )
    )

    if selects and previous is None and not is_naive_bayes(options):
        options = _with_stable(data, options)
    constraints, fold_constraints = _constraints(data, options, previous if selects else None)
    if previous is not None:
        previous.require_classes(data.counts)
    if options.class_weight is not None:
        class_factors(options.class_weight, data.counts)  # This refuses an unknown label.
    if isinstance(options.precision, Mapping):  # A slip in a label must not cost a long fit.
        by_label(options.precision, data.counts.classes, option("precision"), default=0.0)
    options = replace(options, **lists_by_name(options, data.vocabulary))

    kept, is_cut_short = _frequent(data.counts, counted.min_df, source, options)
    if kept is not None:
        kept = kept | constraints.start | constraints.keep
        columns = np.asarray(kept)
        data = data.take(columns)
        held_out = held_out and held_out.narrowed(columns)
        constraints = constraints.narrowed(columns)
        fold_constraints = fold_constraints.narrowed(columns)

    if held_out:
        data = replace(data.by_rows(), notes=held_out.notes)
    else:
        data = with_copies_marked(data, counted.copies)
    if (is_cut_short or counted.is_cut_short) and options.max_features is None:
        note = (
            f"Only the {data.vocabulary.size:,} terms that are in the most texts were kept; "
            f"see {option('max_features')}."
        )
        data = replace(data, notes=(*data.notes, note))
    if not is_naive_bayes(options):
        data = replace(
            data, notes=(*data.notes, *depth_notes(data, normalizes=_normalizes(options)))
        )
    return Prepared(
        source=source,
        options=options,
        data=data,
        kept=kept,
        constraints=constraints,
        fold_constraints=fold_constraints,
        is_taxonomy=is_a_taxonomy,
        validation=held_out,
    )


def as_for_training(data: TrainingData, options: Options) -> tuple[TrainingData, Options]:
    """The data and the options under which a search chooses a table's features as `train` does.

    A criterion that the caller names, or gives parameters, gets the values as they are.
    """
    is_given = options.criterion is not None or options.criterion_params is not None
    if is_given or data.vocabulary.terms or not data.has_rows:
        return data.weighted(options.class_weight), options
    options = _with_stable(data, options)
    if options.stable:
        data = with_copies_marked(data)
    data = data.weighted(options.class_weight)
    unit = search_unit(data, is_stable=bool(options.stable))
    return damped(data, normalizing(data, unit=unit)), options


def with_ranks_limited(source: TrainingSource, options: ModelOptions) -> TrainingSource:
    """The source with its lineages cut to `max_ranks`. It remembers that, for later labels."""
    most = options.max_ranks
    if most is None or most == source.vocabulary.layout.max_ranks:
        return source
    ranks = options.ranks or source.vocabulary.layout.ranks
    if ranks is None or has_several_labels(source, options):
        raise ValueError(f"{option('max_ranks')} has no use without {option('ranks')}")
    if not isinstance(source, Dataset):
        raise ValueError(f"{option('max_ranks')} needs rows; give it when you count them")
    vocabulary = source.vocabulary.with_layout(ranks=ranks, max_ranks=most)
    return replace(source, y=with_first_ranks(source.y, ranks, most), vocabulary=vocabulary)


def with_plain_terms(corpus: Dataset | Corpus, min_df: int, n_jobs: int | None) -> Dataset | Corpus:
    """The rows with the terms that `fst.read` gives them, so that options can name those."""
    terms = corpus.vocabulary.terms
    if not (isinstance(corpus, Corpus) and corpus.census.are_texts and terms):
        return corpus
    rule = TermRule(terms, min_df, _defaults.MAX_FEATURES, None, [])
    vocabulary, _ = Storer(corpus, terms, n_jobs).vocabulary(rule)
    return replace(corpus, census=corpus.census._replace(vocabulary=vocabulary), min_df=min_df)


def _in_memory(
    source: Dataset | ClassCounts, options: ModelOptions, *, has_folds: bool, is_taxonomy: bool
) -> _Counted:
    texts = texts_in(source)

    @cache
    def find_copies() -> Resemblance | None:
        has_groups = isinstance(source, Dataset) and source.groups is not None
        if not texts or has_groups or not has_folds:
            return None
        return among_texts(texts, options.n_jobs, is_taxonomy=is_taxonomy)

    # The search for near-copies fills the time in which tokenising can use only one thread.
    with meanwhile(find_copies, thread_count(options.n_jobs, sum(map(len, texts or ())))):
        counted = _tokenised(source, options)
        if isinstance(counted, Dataset) and not is_naive_bayes(options):
            counted = _with_relative_weights(counted)
        data = as_training_data(
            counted, options.n_jobs, multilabel=True, label_separator=options.label_separator
        )
    min_df = counted.min_df if isinstance(counted, Dataset) else 1
    return _Counted(data, texts, find_copies(), min_df)


def _tokenised(source: Dataset | ClassCounts, options: ModelOptions) -> Dataset | ClassCounts:
    """The source with the terms of the options."""
    rule = term_rule(source, options)
    texts = texts_in(source)
    if rule is None or texts is None or not isinstance(source, Dataset):
        return source
    starts = truncated(texts, rule.most_characters)
    if starts is None:
        return tokenised(source, rule.terms, rule.min_df, options.n_jobs)
    learned = tokenised(with_texts(source, starts), rule.terms, rule.min_df, options.n_jobs)
    return with_texts(replace(learned, X=learned.vocabulary.count(texts, options.n_jobs)), texts)


def _stored(
    corpus: Corpus, options: ModelOptions, *, selects: bool, has_folds: bool, is_taxonomy: bool
) -> _Counted:
    rule = term_rule(corpus, options)
    vocabulary = corpus.vocabulary
    terms = rule.terms if rule else vocabulary.terms
    storer = Storer(corpus, terms if corpus.census.are_texts else None, options.n_jobs)
    learn_terms = cache(lambda: storer.vocabulary(rule) if rule else (vocabulary, False))

    # The survey of the terms can use only one thread, so the sample is drawn beside it.
    with meanwhile(learn_terms, thread_count(options.n_jobs)):
        sampled = storer.sampled(
            options.sample,
            selects=selects,
            has_relative_weights=not is_naive_bayes(options),
            has_folds=has_folds,
            is_taxonomy=is_taxonomy,
        )
    learned, is_cut_short = learn_terms()
    texts = sampled.sample.texts
    return _Counted(
        storer.stored(sampled, learned),
        None if texts is None else texts.tolist(),
        sampled.copies,
        rule.min_df if rule else corpus.min_df,
        is_cut_short,
    )


def _with_labels_read(
    data: TrainingData, texts: list[str] | None, options: ModelOptions
) -> TrainingData:
    data = data.with_labels_read(options.label_separator, options.ranks)
    if options.ranks and data.rows and texts and as_terms(options.terms).is_dna:
        if data.vocabulary.layout.features:
            raise ValueError(
                f"{option('feature')} has no use with the {option('ranks')} of sequences"
            )
        # The calibration of a taxonomy simulates reads from the sequences.
        sequences = np.array(list(map(without_gaps, texts)), object)
        data = replace(data, rows=replace(data.rows, texts=sequences))
    return data


def _frequent(
    counts: ClassCounts, min_df_so_far: int, source: TrainingSource, options: ModelOptions
) -> tuple[Subset | None, bool]:
    """The features that `min_df` and `max_features` leave, and whether the second drops any.

    They are None if neither has anything left to do.
    """
    min_df = options.min_df or 1
    most = most_features(source, options) or counts.n_features
    if min_df <= min_df_so_far and most >= counts.n_features:
        return None, False
    features = counts.frequent(min_df if min_df > min_df_so_far else 1)
    if len(features) <= most:
        return Subset(counts.n_features, features), False
    cells = counts.take(features, sample=False).cells
    is_kept = is_most_frequent(cells.by_feature(cells.presence), most)
    return Subset(counts.n_features, features[is_kept]), True


def _normalizes(options: ModelOptions) -> bool:
    if options.normalize is not None:
        return options.normalize
    return _defaults.normalizes(names_naive_bayes=False, gives_unit=options.unit is not None)


def _with_relative_weights(data: Dataset) -> Dataset:
    """The rows with a mean weight of 1, so that only the ratios of their weights count."""
    if data.sample_weight is None:
        return data
    weights = as_weights(data.sample_weight, data.X.shape[0])
    if not weights.any():
        return data
    weights = weights / weights.max()  # Equal weights become exactly 1.
    return replace(data, sample_weight=weights / weights[weights > 0].mean())


def _with_stable(data: TrainingData, options: Options) -> Options:
    """The options with stability selection, if that suits the table and the search is open."""
    if data.rows is None or data.stored or data.vocabulary.terms:
        return options
    if given_for_search(options).keys() - {"keep", "barred"}:
        return options
    n_in_use = int(np.count_nonzero(np.diff(data.counts.packed.indptr)))
    is_stable = _defaults.is_stable(n_rows=len(data.rows.codes), n_features=n_in_use)
    return replace(options, stable=True) if is_stable else options


def _constraints(
    data: TrainingData, options: ModelOptions, previous: Previous | None
) -> tuple[Constraints, Constraints]:
    """Those for all rows, and those for a fold."""
    unseen = replace(
        options,
        start=None if isinstance(options.start, Selection) else options.start,
        keep=None if isinstance(options.keep, Selection) else options.keep,
    )
    return (
        Constraints.of(options, data.vocabulary, previous),
        Constraints.of(unseen, data.vocabulary, previous and previous._replace(features=None)),
    )
