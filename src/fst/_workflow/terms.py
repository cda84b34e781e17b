"""Which terms training learns from texts: the facts on which `fst._defaults` decides that."""

from collections.abc import Collection
from typing import TypeAlias

import numpy as np

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import check_terms
from fst._data.labels import has_several
from fst._data.terms import are_sequences, as_terms
from fst._fitting.corpus import Corpus
from fst._search.options import FEATURE_LISTS, lists_features
from fst._util.checks import as_labels
from fst._workflow.options import ModelOptions, is_naive_bayes
from fst._workflow.storing import TermRule

TrainingSource: TypeAlias = Dataset | ClassCounts | Corpus

_TEXTS_TO_MEASURE = 200
_LONGEST_WORD = 15
"""A longer run without a space is rather a sentence, in a script such as Chinese or Thai."""


def texts_in(source: TrainingSource) -> list[str] | None:
    """Of a corpus, just some."""
    if isinstance(source, Corpus):
        return source.excerpt.texts
    return source.texts if isinstance(source, Dataset) else None


def chosen_terms(source: TrainingSource, options: ModelOptions) -> str | None:
    """None for data that is not text."""
    if options.terms is not None:
        return str(as_terms(options.terms))
    present = source.vocabulary.terms
    texts = texts_in(source)
    has_lists = lists_features(options)
    if isinstance(source, ClassCounts) or texts is None:
        return str(present) if present else None
    if present and (not source.has_usual_terms or (has_lists and source.vocabulary.size)):
        return str(present)
    if present.is_dna if present else are_sequences(texts):
        return _defaults.sequence_terms(
            is_taxonomy=has_lists or _has_taxonomic_labels(source, options)
        )
    if has_lists:
        return _defaults.PLAIN_TEXT_TERMS
    some = texts[:: len(texts) // _TEXTS_TO_MEASURE + 1]
    lengths = [sum(1 < len(word) <= _LONGEST_WORD for word in text.split()) for text in some]
    usual_words = float(np.median(lengths or [0]))
    n_characters = source.census.size if isinstance(source, Corpus) else sum(map(len, texts))
    return _defaults.text_terms(usual_words=usual_words, n_characters=n_characters)


def chosen_min_df(source: TrainingSource, options: ModelOptions) -> int:
    """Unless the caller says otherwise, only the rare terms of a refined model's texts go."""
    if isinstance(source, ClassCounts):
        return options.min_df or 1
    if options.min_df is not None or source.min_df > 1:
        return max(options.min_df or 1, source.min_df)
    texts = texts_in(source)
    if texts is None or as_terms(options.terms).is_dna or is_naive_bayes(options):
        return 1
    n_characters = sum(map(len, truncated(texts, _most_characters(texts)) or texts))
    if isinstance(source, Corpus):
        n_characters = n_characters * source.census.n_rows // len(texts)
    return _defaults.min_df(n_characters=n_characters)


def most_features(source: TrainingSource, options: ModelOptions) -> int | None:
    is_open = texts_in(source) is not None and not is_naive_bayes(options)
    return options.max_features or (_defaults.MAX_FEATURES if is_open else None)


def term_rule(source: TrainingSource, options: ModelOptions) -> TermRule | None:
    """None if the source has its features already. The options have their terms and `min_df`."""
    vocabulary = source.vocabulary
    texts = texts_in(source)
    if texts is None or (vocabulary.size and options.terms == str(vocabulary.terms)):
        check_terms(options.terms, vocabulary)
        return None
    terms = as_terms(options.terms)
    takes_whole_texts = terms.is_dna or is_naive_bayes(options)
    return TermRule(
        terms,
        # Rare terms are dropped at once, unless a list of features may name one of them.
        min_df=1 if lists_features(options) else options.min_df or 1,
        most=most_features(source, options),
        most_characters=None if takes_whole_texts else _most_characters(texts),
        listed=_listed_terms(options),
    )


def _listed_terms(options: ModelOptions) -> list[str]:
    listed: list[str] = []
    for name in FEATURE_LISTS:
        given = getattr(options, name)
        names = getattr(given, "names", given)  # A Selection has names.
        if isinstance(names, Collection):
            listed += [term for term in names if term and isinstance(term, str)]
    return listed


def truncated(texts: list[str], most_characters: int | None) -> list[str] | None:
    """The texts without the ends of those that are longer. None if none is."""
    if most_characters is None or max(map(len, texts), default=0) <= most_characters:
        return None
    return [text[:most_characters] for text in texts]


def is_taxonomy(source: TrainingSource, options: ModelOptions) -> bool:
    is_dna = options.terms is not None and as_terms(options.terms).is_dna
    return is_dna and _has_taxonomic_labels(source, options)


def has_several_labels(source: TrainingSource, options: ModelOptions) -> bool:
    if isinstance(source, Corpus):
        return source.census.form is not None
    return isinstance(source, Dataset) and has_several(source.y, options.label_separator)


def _has_taxonomic_labels(source: TrainingSource, options: ModelOptions) -> bool:
    if has_several_labels(source, options):
        return False
    if isinstance(source, ClassCounts):
        n_rows = round(source.rows.sum())
        n_classes = len(source.classes)
    elif isinstance(source, Corpus):
        n_rows = source.census.n_rows
        n_classes = len(source.census.classes)
    else:
        n_rows = source.X.shape[0]
        n_classes = len(as_labels(source.y, n_rows)[0])
    has_ranks = options.ranks is not None
    return _defaults.is_taxonomy(has_ranks=has_ranks, n_rows=n_rows, n_classes=n_classes)


def _most_characters(texts: list[str]) -> int:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return _defaults.most_characters(usual_characters=np.median(lengths) if texts else 0)
