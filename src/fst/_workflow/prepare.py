"""Step 1: tokenise the data, count it by class, and drop its rare features."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset, is_untokenised, with_texts
from fst._data.inputs import check_terms, tokenised
from fst._data.labels import has_several
from fst._data.subset import Subset
from fst._data.terms import are_sequences, as_terms, without_gaps
from fst._fitting.copies import Resemblance, among_texts, with_copies_marked
from fst._fitting.damping import damped, normalizing, search_unit
from fst._fitting.training_data import TrainingData, as_training_data, class_factors
from fst._models.selection import Selection
from fst._results.depth import depth_notes
from fst._search.constraints import Constraints, lists_by_name
from fst._search.options import SearchOptions, given_for_search, lists_features
from fst._search.previous import Previous
from fst._util.checks import as_labels, as_weights
from fst._util.threads import meanwhile, thread_count
from fst._workflow.options import ModelOptions, filled, is_naive_bayes
from fst._workflow.validation import Validation, as_validation

Options = TypeVar("Options", bound=SearchOptions)

_TEXTS_TO_MEASURE = 200
_LONGEST_WORD = 15
"""A longer run without a space is rather a sentence, in a script such as Chinese or Thai."""


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """The data of a training run."""

    source: Dataset | ClassCounts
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
    source: Dataset | ClassCounts,
    options: ModelOptions,
    *,
    selects: bool,
    previous: Previous | None = None,
    validation: Any = None,
) -> Prepared:
    """`selects` says whether a search will follow. `validation` is that of `train`."""
    options = filled(options, ranks=source.vocabulary.ranks)
    options = replace(options, terms=_terms(source, options))
    options = replace(options, min_df=_min_df(source, options))

    # The search for near-copies fills the time in which tokenising can use only one thread.
    find_copies = cache(
        lambda: _copies_among_texts(source, options) if validation is None else None
    )
    work = sum(map(len, texts_in(source) or ()))
    with meanwhile(find_copies, thread_count(options.n_jobs, work)):
        counted = _counted(source, options)
        data = _training_data(counted, options)
    is_taxonomy = _is_taxonomy(source, options)
    held_out = (
        None
        if validation is None
        else as_validation(
            validation, data, texts_in(source), options.ranks, is_taxonomy=is_taxonomy
        )
    )

    if selects and previous is None and not is_naive_bayes(options):
        options = _with_stable(data, options)
    constraints, fold_constraints = _constraints(data, options, previous if selects else None)
    if previous is not None:
        previous.require_classes(data.counts)
    if options.class_weight is not None:
        class_factors(options.class_weight, data.counts)  # This refuses an unknown label.
    options = replace(options, **lists_by_name(options, data.vocabulary))

    kept = None
    if (options.min_df or 1) > (counted.min_df if isinstance(counted, Dataset) else 1):
        frequent = Subset(data.counts.n_features, data.counts.frequent(options.min_df or 1))
        kept = frequent | constraints.start | constraints.keep
        columns = np.asarray(kept)
        data = data.take(columns)
        held_out = held_out and held_out.narrowed(columns)
        constraints = constraints.narrowed(columns)
        fold_constraints = fold_constraints.narrowed(columns)

    if held_out:
        data = replace(data.by_rows(), notes=held_out.notes)
    else:
        data = with_copies_marked(data, find_copies())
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
        is_taxonomy=is_taxonomy,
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


def texts_in(source: Dataset | ClassCounts) -> list[str] | None:
    return source.texts if isinstance(source, Dataset) else None


def _copies_among_texts(source: Dataset | ClassCounts, options: ModelOptions) -> Resemblance | None:
    texts = texts_in(source)
    has_groups = isinstance(source, Dataset) and source.groups is not None
    if not texts or has_groups:
        return None
    return among_texts(texts, options.n_jobs, is_taxonomy=_is_taxonomy(source, options))


def _terms(source: Dataset | ClassCounts, options: ModelOptions) -> str | None:
    """None for data that is not text."""
    if options.terms is not None:
        return str(as_terms(options.terms))
    present = source.vocabulary.terms
    texts = texts_in(source)
    as_it_is = str(present) if present else None
    if texts is None or not isinstance(source, Dataset):
        return as_it_is
    has_lists = lists_features(options)
    if not is_untokenised(source) and (has_lists or not source.has_usual_terms):
        return as_it_is
    if present.is_dna if present else are_sequences(texts):
        return _defaults.sequence_terms(
            is_taxonomy=has_lists or _has_taxonomic_labels(source, options)
        )
    if has_lists:
        return _defaults.PLAIN_TEXT_TERMS
    some = texts[:: len(texts) // _TEXTS_TO_MEASURE + 1]
    lengths = [sum(1 < len(word) <= _LONGEST_WORD for word in text.split()) for text in some]
    usual_words = float(np.median(lengths or [0]))
    return _defaults.text_terms(usual_words=usual_words, n_characters=sum(map(len, texts)))


def _is_taxonomy(source: Dataset | ClassCounts, options: ModelOptions) -> bool:
    is_dna = options.terms is not None and as_terms(options.terms).is_dna
    return is_dna and _has_taxonomic_labels(source, options)


def _has_taxonomic_labels(source: Dataset | ClassCounts, options: ModelOptions) -> bool:
    if isinstance(source, ClassCounts):
        n_rows = round(source.rows.sum())
        n_classes = len(source.classes)
    elif has_several(source.y, options.label_separator):
        return False
    else:
        n_rows = source.X.shape[0]
        n_classes = len(as_labels(source.y, n_rows)[0])
    has_ranks = options.ranks is not None
    return _defaults.is_taxonomy(has_ranks=has_ranks, n_rows=n_rows, n_classes=n_classes)


def _min_df(source: Dataset | ClassCounts, options: ModelOptions) -> int:
    """Unless the caller says otherwise, only the rare terms of a refined model's texts go."""
    if not isinstance(source, Dataset):
        return options.min_df or 1
    if options.min_df is not None or source.min_df > 1:
        return max(options.min_df or 1, source.min_df)
    texts = source.texts
    if texts is None or as_terms(options.terms).is_dna or is_naive_bayes(options):
        return 1
    return _defaults.min_df(n_characters=sum(map(len, _truncated(texts) or texts)))


def _truncated(texts: list[str]) -> list[str] | None:
    """The texts without the ends of those that are far longer than the rest. None if none is."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    most = _defaults.most_characters(usual_characters=np.median(lengths) if texts else 0)
    return [text[:most] for text in texts] if lengths.max(initial=0) > most else None


def _counted(source: Dataset | ClassCounts, options: ModelOptions) -> Dataset | ClassCounts:
    """The source with the terms of the options."""
    texts = texts_in(source)
    has_the_terms = options.terms == str(source.vocabulary.terms)
    if texts is None or has_the_terms or not isinstance(source, Dataset):
        check_terms(options.terms, source.vocabulary)
        return source
    # Rare terms are dropped at once, unless a list of features may name one of them.
    min_df = 1 if lists_features(options) else options.min_df or 1
    terms = as_terms(options.terms)
    starts = None if terms.is_dna or is_naive_bayes(options) else _truncated(texts)
    if starts is None:
        return tokenised(source, terms, min_df, options.n_jobs)
    learned = tokenised(with_texts(source, starts), terms, min_df, options.n_jobs)
    return with_texts(replace(learned, X=learned.vocabulary.count(texts, options.n_jobs)), texts)


def _training_data(counted: Dataset | ClassCounts, options: ModelOptions) -> TrainingData:
    if isinstance(counted, Dataset) and not is_naive_bayes(options):
        counted = _with_relative_weights(counted)
    separator = options.label_separator
    data = as_training_data(counted, options.n_jobs, multilabel=True, label_separator=separator)
    data = data.with_labels_read(separator, options.ranks)
    texts = texts_in(counted)
    if options.ranks and data.rows and texts and as_terms(options.terms).is_dna:
        # The calibration of a taxonomy simulates reads from the sequences.
        sequences = np.array(list(map(without_gaps, texts)), object)
        data = replace(data, rows=replace(data.rows, texts=sequences))
    return data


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
    if data.rows is None or data.vocabulary.terms:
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
