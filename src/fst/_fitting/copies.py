"""Copies and near-copies of rows, which would flatter a model if a fold kept them apart."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst import _defaults
from fst._data.terms import Terms, are_sequences, as_terms, have_few_spaces
from fst._data.tokenising import count_all, learn_terms
from fst._data.vocabulary import Vocabulary
from fst._fitting.rows import Rows
from fst._fitting.training_data import TrainingData
from fst._util import sparse
from fst._util.messages import counted
from fst._util.sparse import renumbered, tidy, without_empty_columns
from fst._util.types import Array, Codes, Ints, Matrix, Sparse
from fstcore import hashing, minhash

_SLIGHT = 1e-3
"""The weight of what a model cannot learn from: a feature of one row, or of all."""
_FEWEST_TO_SHOW = 10
"""Fewer copies in a sample may seem to be most of their class just by chance."""


class Resemblance(NamedTuple):
    """For each row, the first one that it copies, and the first that it copies or nearly copies.

    An empty row copies none.
    """

    exact: Codes
    near: Codes


def among_texts(texts: list[str], n_jobs: int | None, *, is_taxonomy: bool) -> Resemblance:
    """A taxonomy's references have no near-copies: new reads will resemble them just as closely."""
    numbers: dict[str, int] = {}
    keys = np.array([numbers.setdefault(text.strip(), len(numbers)) for text in texts])
    exact = _first_equal(keys, keys == numbers.get("", -1))
    if is_taxonomy:
        return Resemblance(exact, exact)
    return _resemblance(exact, _term_sets(texts, n_jobs))


def among_rows(X: Matrix) -> Resemblance:
    X = tidy(without_empty_columns(X)[1])
    return _resemblance(_first_equal(_row_hashes(X), np.diff(X.indptr) == 0), X)


def with_copies_marked(data: TrainingData, of_texts: Resemblance | None = None) -> TrainingData:
    """The data with its rows as CSR, and their copies marked unless the caller gave groups."""
    data = data.by_rows()
    if not data.has_rows or (data.rows and data.rows.groups is not None):
        return data
    rows = data.sampled()
    rows, n_near_copies = marked(rows, of_texts or among_rows(rows.X))
    data = replace(data, rows=rows) if data.rows else replace(data, sample_copies=rows.copies)
    if not n_near_copies:
        return data
    note = (
        f"Near-copies stayed in one fold with the rows that they resemble: "
        f"{counted(n_near_copies, 'row')} of {'a sample of ' if data.stored else ''}"
        f"{len(rows.codes):,}."
    )
    return replace(data, notes=(*data.notes, note))


def marked(rows: Rows, resemblance: Resemblance) -> tuple[Rows, int]:
    """The rows with their `copies`, and the number of those that are near-copies but no copies.

    Rows that make up most of their class stay apart, as it could otherwise never be both learned
    and tested.
    """
    exact, near = resemblance
    apart = np.arange(len(rows.codes), dtype=np.int32)
    exact = np.where(_share_of_class(exact, rows) < 1, exact, apart)
    copies = np.where(_share_of_class(near, rows) <= 0.5, near, exact)
    if np.array_equal(copies, apart):
        return rows, 0
    return replace(rows, copies=copies), int(np.count_nonzero(copies != exact))


def _resemblance(exact: Codes, X: Sparse) -> Resemblance:
    near = np.arange(len(exact), dtype=np.int32)
    distinct = np.flatnonzero(exact == near)
    near[distinct] = distinct[_leaders(X if len(distinct) == len(near) else X[distinct])]
    return Resemblance(exact, near[exact])


def _row_hashes(X: Sparse) -> Array:
    n_rows, n_features = X.shape
    features = np.arange(n_features, dtype=np.uint64)
    labels = np.zeros(n_rows, np.uint64)
    return hashing.of_rows(X.indptr, X.indices, X.data, features, labels, np.ones(n_rows))


def _first_equal(keys: Array, is_empty: Array) -> Codes:
    """For each row, the first one with its key."""
    _, first_rows, codes = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(is_empty, np.arange(len(keys)), first_rows[codes]).astype(np.int32)


def _term_sets(texts: list[str], n_jobs: int | None) -> Sparse:
    """Texts x terms, with 1 where a text has a term."""
    terms = _telling_terms(texts)
    X, lexicon = count_all(texts, terms, n_jobs)
    return _without_numbers(X, _is_number(terms, lexicon.names, X.shape[1]))


def _telling_terms(texts: list[str]) -> Terms:
    """Words, wherever there are words."""
    if are_sequences(texts):
        return as_terms("dna-canonical:10")
    return as_terms("chars:3" if have_few_spaces(texts) else "words")


def _is_number(terms: Terms, names_of: Callable[[Ints], Any], size: int) -> Array:
    if str(terms) != "words":
        return np.zeros(size, bool)
    return np.fromiter(map(str.isdigit, names_of(np.arange(size))), bool, size)


def _without_numbers(X: Sparse, is_number: Array) -> Sparse:
    """X as 0 and 1. A number, such as a ticket's, is left out, unless its text has nothing else."""
    X.data[:] = 1
    if not is_number.any():
        return X
    is_kept = ~is_number[X.indices] | np.repeat(X @ ~is_number == 0, np.diff(X.indptr))
    return renumbered(X, np.where(is_kept, X.indices, -1), X.shape[1])


class CopyFinder:
    """Finds the row of a sample that each other row copies, or nearly copies.

    Of texts, it knows just the terms of the sample.
    """

    def __init__(self, sample: Rows, n_jobs: int | None, *, is_taxonomy: bool) -> None:
        self._size = len(sample.codes)
        self._place_of_text: dict[str, int] = {}
        self._vocabulary = None
        self._X = None
        if sample.texts is None:
            self.resemblance = among_rows(sample.X)
            """That of the sample's own rows."""
            self._X = sample.X
            return
        texts = sample.texts.tolist()
        self._place_of_text = {text.strip(): i for i, text in enumerate(texts) if text.strip()}
        exact = among_texts(texts, n_jobs, is_taxonomy=True).exact
        self.resemblance = Resemblance(exact, exact)
        if not is_taxonomy:
            terms = _telling_terms(texts)
            X, names = learn_terms(texts, terms, 1, n_jobs)
            self._vocabulary = Vocabulary(len(names), names, terms)
            self._is_number = _is_number(terms, names.take, len(names))
            self._X = _without_numbers(X, self._is_number)
            self.resemblance = _resemblance(exact, self._X)

    def originals(self, rows: Rows) -> Ints:
        """For each row, the place of one in the sample that it resembles, or -1."""
        if rows.texts is None:
            near = among_rows(sparse.vstack([self._X, rows.X], "csr")).near[self._size :]
            return np.where(near < self._size, near, -1)
        texts = rows.texts.tolist()
        exact = np.array([self._place_of_text.get(text.strip(), -1) for text in texts], np.int64)
        if self._vocabulary is None:
            return exact
        X = _without_numbers(self._vocabulary.count(texts, 1), self._is_number)
        near = _leaders(sparse.vstack([self._X, X], "csr"))[self._size :]
        return np.where((exact < 0) & (near < self._size), near, exact)


def _leaders(X: Sparse) -> Codes:
    """For each row, the first that it nearly copies. A feature counts the more, the rarer it is."""
    n_holders = np.bincount(X.indices, minlength=X.shape[1])
    rarities = np.log((X.shape[0] + 1) / n_holders.clip(min=1))
    weights = np.where(n_holders < 2, _SLIGHT, rarities.clip(min=_SLIGHT))
    return minhash.leaders(
        X.indptr.astype(np.int64),
        X.indices.astype(np.int32, copy=False),
        X.data,
        weights.astype(np.float32),
        _defaults.NEAR_COPY,
        # Of n rows, some two share 2 ln n by chance, and more as features come together.
        3 * np.log(X.shape[0] + 1),
    )


def _share_of_class(groups: Codes, rows: Rows) -> Array:
    """For each row, the share of its class's rows that are known to be in its group."""
    codes = rows.codes
    pairs = codes.astype(np.int64) * len(codes) + groups
    _, places, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    shares = sizes[places] / np.bincount(codes)[codes]
    if rows.stands_for is None:
        return shares
    return np.where((sizes[places] >= _FEWEST_TO_SHOW) | (rows.stands_for <= 1), shares, 0)
