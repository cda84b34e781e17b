"""From texts to a matrix of counts, by the kernels of `fstcore.cutting`, on threads."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from fst._data.terms import PLAIN_PATTERN, Terms
from fst._util.columns import csr
from fst._util.limits import MAX_FEATURES, MAX_ROWS, check_limit
from fst._util.threads import ranges, run, shared_pool, thread_count
from fst._util.types import Array, Ints, Sparse
from fst._util.wording import option
from fstcore import cutting
from fstcore.lexicon import Full, Lexicon
from fstcore.texts import Texts

MAX_TERMS = 2**25
"""Distinct terms before `min_df`, at about 60 bytes each. Single words may be `MAX_FEATURES`."""

_MAX_SURVEYS = 8  # each thread of a survey has a lexicon of its own
_PIECE = 2**22  # entries written at a time, where their number is not known
_KERNELS = {
    "words": cutting.WORDS,
    "chars": cutting.CHARS,
    "dna": cutting.DNA,
    "dna-canonical": cutting.CANONICAL_DNA,
}

Finder = Callable[[Iterable[str], int | None, type], Sparse]
"""Counts known terms in texts, given `n_jobs` and the type of a count."""


def learn_terms(
    texts: Iterable[str], terms: Terms, min_df: int, n_jobs: int | None
) -> tuple[Sparse, Array]:
    """Texts x terms, and the terms' names, sorted, for those in at least `min_df` texts."""
    return _learn(texts, terms, min_df, n_jobs, np.float64, Lexicon.names)


class Learned:
    """The terms of some texts, as the kernels hold them. Counting other texts needs no names."""

    def __init__(self, terms: Terms, lexicon: Lexicon) -> None:
        self.terms, self._lexicon = terms, lexicon
        self.count: Finder = partial(_find, terms, lexicon)

    def names(self) -> Array:
        return self._lexicon.names(np.arange(self._lexicon.size))


def learn_unnamed(
    texts: Iterable[str], terms: Terms, min_df: int, n_jobs: int | None, dtype: type
) -> tuple[Sparse, Learned]:
    """As `learn_terms`, for a caller who may never ask for the names."""
    X, lexicon = _learn(texts, terms, min_df, n_jobs, dtype, Lexicon.take)
    return X, Learned(terms, lexicon)


def _learn(
    texts: Iterable[str],
    terms: Terms,
    min_df: int,
    n_jobs: int | None,
    dtype: type,
    keep: Callable[[Lexicon, Ints], Any],
) -> tuple[Sparse, Any]:
    copy, spans = _shared_out(texts, min(thread_count(n_jobs), _MAX_SURVEYS))
    limit = MAX_FEATURES if terms == Terms(pattern=terms.pattern) else MAX_TERMS
    lexicons = [Lexicon(limit) for _ in spans]
    cutters, parts = [_cutter(terms, own, surveys=True) for own in lexicons], range(len(spans))
    with shared_pool():
        try:
            held = run(lambda i: cutters[i].survey(copy, *spans[i]), parts, len(spans))
            whole = lexicons[0]
            places: list[Any] = [slice(whole.size), *map(whole.absorb, lexicons[1:])]
        except Full:
            raise ValueError(
                f"the texts have more than {limit:,} distinct terms, which is the limit; "
                f"choose shorter ones than {terms} with {option('terms')}"
            ) from None
        rows = np.zeros(whole.size, np.int64)
        for own, at in zip(held, places, strict=True):
            rows[at] += own
        kept = whole.sorted(np.flatnonzero(rows >= min_df))
        columns = np.full(whole.size, -1, np.int32)
        columns[kept] = np.arange(len(kept))
        mine = [columns[at] for at in places]
        ends = np.cumsum([0, *(own[c >= 0].sum() for own, c in zip(held, mine, strict=True))])
        indptr = np.zeros(copy.size + 1, np.int64)
        indices = np.empty(int(ends[-1]), np.int32)
        values: Array = np.empty(len(indices), dtype)

        def write(i: int) -> None:
            (first, last), at = spans[i], slice(int(ends[i]), int(ends[i + 1]))
            cutters[i].adopt(mine[i], len(kept))
            cutters[i].count(copy, first, indptr[first + 1 : last + 1], indices[at], values[at])

        # Naming holds the GIL, so it comes last, while other threads still write.
        jobs: list[Any] = [*(partial(write, i) for i in parts), partial(keep, whole, kept)]
        result = run(lambda job: job(), jobs, len(spans))[-1]
    return _matrix(values, indices, indptr, len(kept)), result


def finder(terms: Terms, names: list[str]) -> Finder:
    """A function that looks for just these terms."""
    if terms.pattern not in (None, PLAIN_PATTERN) or not terms.lowercase:
        return partial(_find_matches, terms, {name: i for i, name in enumerate(names)})
    lexicon = Lexicon(len(names))
    lexicon.extend(names, terms.is_dna)
    return partial(_find, terms, lexicon)


def _find(
    terms: Terms, lexicon: Lexicon, texts: Iterable[str], n_jobs: int | None, dtype: type
) -> Sparse:
    copy, spans = _shared_out(texts, n_jobs)
    indptr, offsets = np.zeros(copy.size + 1, np.int64), copy.offsets()

    def write(span: tuple[int, int]) -> list[tuple[Array, Array]]:
        cutter, (first, last) = _cutter(terms, lexicon, surveys=False), span
        pieces: list[tuple[Array, Array]] = []
        while first < last or not pieces:
            most = 2 * int(offsets[last] - offsets[first]) * (terms.longest - terms.shortest + 1)
            room = min(most, (last - first) * lexicon.size, _PIECE + lexicon.size)
            indices = np.empty(room, np.int32)
            values: Array = np.empty(room, dtype)
            rows, size = cutter.count(copy, first, indptr[first + 1 : last + 1], indices, values)
            pieces.append((values[:size], indices[:size]))
            first += rows
        return pieces

    pieces = [piece for own in run(write, spans, len(spans)) for piece in own]
    values, indices = map(np.concatenate, zip(*pieces, strict=True))
    return _matrix(values, indices, indptr, lexicon.size)


def _find_matches(
    terms: Terms, columns: dict[str, int], texts: Iterable[str], _n_jobs: int | None, dtype: type
) -> Sparse:
    """For a pattern that the kernels do not know, which the first format of saved files allows."""
    matches = re.compile(terms.pattern or PLAIN_PATTERN).findall
    lines = (matches(text.lower() if terms.lowercase else text) for text in texts)
    rows = [[columns[word] for word in words if word in columns] for words in lines]
    indices = np.array([column for row in rows for column in row], np.int32)
    X = csr(np.ones(len(indices), dtype), indices, np.cumsum([0, *map(len, rows)]), len(columns))
    X.sum_duplicates()
    return X


def _cutter(terms: Terms, lexicon: Lexicon, *, surveys: bool) -> cutting.Cutter:
    kind = cutting.SPLIT_WORDS if terms.pattern else _KERNELS[terms.kind]
    return cutting.Cutter(kind, terms.shortest, terms.longest, lexicon, surveys)


def _shared_out(texts: Iterable[str], n_jobs: int | None) -> tuple[Texts, list[tuple[int, int]]]:
    """The kernels' copy of the texts, and a range of them for each thread."""
    copy = Texts(texts, sum(map(len, texts)) + len(texts) if isinstance(texts, list) else 0)
    offsets = copy.offsets()
    check_limit(copy.size, MAX_ROWS, "texts")
    check_limit(int(np.diff(offsets).max(initial=0)), 2**31, "bytes in one text")
    return copy, ranges(offsets, thread_count(n_jobs, 4 * int(offsets[-1])))


def _matrix(values: Array, indices: Array, sizes: Ints, width: int) -> Sparse:
    X = csr(values, indices, sizes.cumsum(), width)
    X.has_canonical_format = True
    return X


def no_terms(terms: Terms, min_df: int) -> ValueError:
    """The error for texts that leave no term."""
    if min_df > 1:
        return ValueError(f"no term occurs in {min_df} texts; lower {option('min_df')}")
    if terms.is_dna:
        return ValueError(f"no sequence has {terms.shortest} bases (A, C, G, T or U) in a row")
    hint = f"; a word has two or more letters, so try {option('terms')} chars"
    return ValueError(f"no text has a term{hint if terms.kind == 'words' else ''}")
