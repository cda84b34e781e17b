"""Step 1: tokenise the data, count it by class, and drop its rare features."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset, is_untokenised
from fst._data.inputs import check_terms, tokenised
from fst._data.labels import has_several
from fst._data.subset import Subset
from fst._data.terms import are_sequences, as_terms
from fst._fitting.splits import with_copies
from fst._fitting.training_data import TrainingData, as_training_data, class_factors
from fst._models.selection import Selection
from fst._search.constraints import Constraints, lists_by_name
from fst._search.options import given_for_search, lists_features
from fst._search.previous import Previous
from fst._util.checks import as_labels
from fst._workflow.options import ModelOptions, filled, is_naive_bayes


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """The data of a training run, for one choice of `terms` and `min_df`."""

    source: Dataset | ClassCounts
    """What the caller gave, from which other choices can be prepared."""
    options: ModelOptions
    """Those given, and the values that preparing has settled."""
    alternatives: dict[str, list[Any]] = field(default_factory=dict)
    """Other values of `terms` and `min_df` that are worth a try."""
    data: TrainingData
    kept: Subset | None = None
    """The source's columns that `min_df` left, or None for all."""
    constraints: Constraints
    fold_constraints: Constraints
    """The constraints without those that may have seen a fold's held-out rows."""


def prepare(
    source: Dataset | ClassCounts,
    options: ModelOptions,
    *,
    selects: bool,
    previous: Previous | None = None,
) -> Prepared:
    """`selects` says whether a search will follow."""
    options = filled(options, ranks=source.vocabulary.ranks)
    terms, *other_terms = _terms_to_try(source, options, selects=selects)
    min_df, *other_min_dfs = _min_dfs_to_try(source, options, terms, selects=selects)
    options = replace(options, terms=terms, min_df=min_df)

    counted = _counted(source, options)
    data = _training_data(counted, options)
    is_inherited = previous is not None and "class_weight" in previous.inherited
    if options.class_weight is not None and not is_inherited:  # That may name former classes.
        class_factors(options.class_weight, data.counts)  # This refuses an unknown label.
    if selects and previous is None and _is_stable(data, options):
        options = replace(options, stable=True)
    constraints, fold_constraints = _constraints(data, options, previous if selects else None)
    options = replace(options, **lists_by_name(options, data.vocabulary))

    kept = None
    if min_df > (counted.min_df if isinstance(counted, Dataset) else 1):
        frequent = Subset(data.counts.n_features, data.counts.frequent(min_df))
        kept = frequent | constraints.start | constraints.keep
        columns = np.asarray(kept)
        data = data.take(columns)
        constraints = constraints.narrowed(columns)
        fold_constraints = fold_constraints.narrowed(columns)
    return Prepared(
        source=source,
        options=options,
        alternatives={"terms": other_terms, "min_df": other_min_dfs},
        data=with_copies(data, texts_in(source)),
        kept=kept,
        constraints=constraints,
        fold_constraints=fold_constraints,
    )


def texts_in(source: Dataset | ClassCounts) -> list[str] | None:
    return source.texts if isinstance(source, Dataset) else None


def _terms_to_try(
    source: Dataset | ClassCounts, options: ModelOptions, *, selects: bool
) -> list[Any]:
    """The usual kind first. It is None for data that is not text."""
    if options.terms is not None:
        return [str(as_terms(options.terms))]
    present = source.vocabulary.terms
    texts = texts_in(source)
    as_it_is = [str(present) if present else None]
    if texts is None or not isinstance(source, Dataset):
        return as_it_is
    has_lists = lists_features(options)
    if not is_untokenised(source) and (has_lists or not source.has_usual_terms):
        return as_it_is
    if not (present.is_dna if present else are_sequences(texts)):
        return _defaults.text_terms(selects=selects, lists_features=has_lists)
    is_multilabel = has_several(source.y, options.label_separator)
    return _defaults.sequence_terms(
        selects=selects,
        lists_features=has_lists,
        has_ranks=options.ranks is not None,
        n_rows=len(texts),
        n_classes=0 if is_multilabel else len(as_labels(source.y, len(texts))[0]),
    )


def _min_dfs_to_try(
    source: Dataset | ClassCounts, options: ModelOptions, terms: str | None, *, selects: bool
) -> list[int]:
    """The usual value first."""
    if not isinstance(source, Dataset):
        return [options.min_df or 1]
    if options.min_df is not None or source.min_df > 1:
        return [max(options.min_df or 1, source.min_df)]
    if source.texts is None or as_terms(terms).is_dna:
        return [1]
    return _defaults.text_min_dfs(
        selects=selects,
        n_texts=source.X.shape[0],
        is_naive_bayes=is_naive_bayes(options),
        is_weighted=source.sample_weight is not None,
    )


def _counted(source: Dataset | ClassCounts, options: ModelOptions) -> Dataset | ClassCounts:
    """The source with the terms of the options."""
    has_other_terms = options.terms != str(source.vocabulary.terms)
    if isinstance(source, Dataset) and has_other_terms and source.texts is not None:
        # Rare terms are dropped at once, unless a list of features may name one of them.
        min_df = 1 if lists_features(options) else options.min_df or 1
        return tokenised(source, as_terms(options.terms), min_df, options.n_jobs)
    check_terms(options.terms, source.vocabulary)
    return source


def _training_data(counted: Dataset | ClassCounts, options: ModelOptions) -> TrainingData:
    separator = options.label_separator
    data = as_training_data(counted, options.n_jobs, multilabel=True, label_separator=separator)
    data = data.with_labels_read(separator, options.ranks)
    texts = texts_in(counted)
    if options.ranks and data.rows and texts and as_terms(options.terms).is_dna:
        # The calibration of a taxonomy simulates reads from the sequences.
        data = replace(data, rows=replace(data.rows, texts=np.array(texts, object)))
    return data


def _is_stable(data: TrainingData, options: ModelOptions) -> bool:
    """Whether the default is stability selection. It is only for tables, if the search is open."""
    if data.rows is None or data.vocabulary.terms or is_naive_bayes(options):
        return False
    if given_for_search(options).keys() - {"keep", "barred"}:
        return False
    return _defaults.is_stable(n_rows=len(data.rows.codes), n_features=data.vocabulary.size)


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
