"""A bounded sample of rows that merges exactly, in any order.

A row's place follows from a hash of its label, weight and counts, so every shard ranks it alike.
Equal rows are held once, with their number. docs/formulas.md has the rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fst._data.vocabulary import Vocabulary
from fst._util import sparse
from fst._util.messages import spelled
from fst._util.sparse import take_columns, tidy, without_empty_columns
from fst._util.threads import ranges, run, thread_count
from fst._util.types import Array, Codes, Floats, Ints, Matrix, Sparse
from fstcore import hashing

FLOOR = 20
"""So many rows of each class are kept before the further rows of any class."""


@dataclass(frozen=True, eq=False)
class Sample:
    """At most `limit` distinct rows, by class and then by hash."""

    limit: int
    X: Sparse
    codes: Codes
    weights: Floats
    copies: Ints
    hashes: Array

    def stands_for(self, class_sizes: Floats) -> Floats:
        """The number of rows of its weight that each stands for, in classes of these sizes."""
        sampled = np.bincount(self.codes, self.weights * self.copies, len(class_sizes))
        return self.copies * class_sizes[self.codes] / sampled[self.codes]

    def cut_to(self, limit: int) -> "Sample":
        """The sample that a lower limit would have given."""
        return self if limit >= len(self.codes) else joined([replace(self, limit=limit)])

    def take(self, features: Array) -> "Sample":
        return replace(self, X=tidy(take_columns(self.X, features)))

    def rows(self, at: Ints) -> "Sample":
        parts: Any = self.X, self.codes, self.weights, self.copies, self.hashes
        return Sample(self.limit, *(part[at] for part in parts))

    def state(self) -> dict[str, Any]:
        return dict(vars(self))


def draw(
    X: Matrix,
    classes: Array,
    codes: Codes,
    weights: Floats,
    vocabulary: Vocabulary,
    limit: int,
    n_jobs: int | None,
) -> Sample:
    """The sample of a checked matrix."""
    X = sparse.csr_array(X)
    used, narrow = without_empty_columns(X)
    features = vocabulary.hashes(np.arange(X.shape[1]) if used is None else used)
    labels = hashing.of_names(list(map(spelled, classes.tolist())))[codes]

    def hash_rows(span: tuple[int, int]) -> Array:
        first, last = span
        at = slice(first, last)
        indptr = narrow.indptr[first : last + 1]
        return hashing.of_rows(
            indptr, narrow.indices, narrow.data, features, labels[at], weights[at]
        )

    threads = thread_count(n_jobs, 2 * X.nnz)
    hashes = np.concatenate(run(hash_rows, ranges(X.indptr, threads), threads))
    rows = np.flatnonzero(_may_stay(hashes, codes, len(classes), limit, weights > 0))
    chosen, copies = _first(hashes[rows], codes[rows], np.ones(len(rows), np.int64), limit)
    rows = rows[chosen]
    return Sample(limit, tidy(X[rows]), codes[rows], weights[rows], copies, hashes[rows])


def joined(parts: Sequence[Sample]) -> Sample:
    """One pass's sample, at the least limit, from samples with the same features and classes."""
    codes, weights, copies, hashes = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("codes", "weights", "copies", "hashes")
    )
    limit = min(part.limit for part in parts)
    rows, copies = _first(hashes, codes, copies, limit)
    X = sparse.vstack([part.X for part in parts], "csr")[rows]
    return Sample(limit, tidy(X), codes[rows], weights[rows], copies, hashes[rows])


def _may_stay(hashes: Array, codes: Codes, n_classes: int, limit: int, counted: Array) -> Array:
    """A mask that spares sorting most rows by class: those past the `limit` lowest hashes go."""
    ordered = np.sort(hashes[counted])
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(ordered) else ordered
    if len(distinct) <= limit:
        return counted
    low = counted & (hashes <= distinct[limit])
    firsts = np.unique(hashes[low], return_index=True)[1]
    is_short = np.bincount(codes[low][firsts], minlength=n_classes) < FLOOR
    return low | (counted & is_short[codes])


def _first(hashes: Array, codes: Codes, copies: Ints, limit: int) -> tuple[Ints, Ints]:
    """The rows that stay, by class and hash, and the copies of each."""
    _, rows, which = np.unique(hashes, return_index=True, return_inverse=True)
    copies = np.bincount(which, copies, len(rows)).astype(np.int64)
    by_class = np.argsort(codes[rows], kind="stable")
    classes = codes[rows][by_class]
    ranks = np.empty(len(rows), np.int64)
    ranks[by_class] = np.arange(len(rows)) - classes.searchsorted(classes)
    stays = np.zeros(len(rows), bool)
    stays[np.argsort(ranks.clip(max=FLOOR).astype(np.int8), kind="stable")[:limit]] = True
    chosen = by_class[stays[by_class]]
    return rows[chosen], copies[chosen]
