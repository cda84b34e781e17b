"""From texts to a matrix of counts, by the kernels of `fstcore.tokenising`, on threads."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fst._data.terms import Kind, Terms
from fst._util.checks import MAX_FEATURES, MAX_ROWS, check_limit
from fst._util.messages import option
from fst._util.sparse import csr, side_by_side
from fst._util.threads import ranges, run, shared_pool, thread_count
from fst._util.types import Array, Ints, Sparse
from fstcore import tokenising
from fstcore.lexicon import Full, Lexicon
from fstcore.texts import Texts

MAX_TERMS = 2**25
"""Distinct terms before `min_df`, at up to 280 bytes each. Single words may be `MAX_FEATURES`."""

_MAX_SURVEYS = 8  # each thread of a survey has a lexicon of its own
_PIECE = 2**22  # entries written at a time, where their number is not known
_KERNELS = {
    "words": tokenising.WORDS,
    "chars": tokenising.CHARS,
    "dna": tokenising.DNA,
    "dna-canonical": tokenising.CANONICAL_DNA,
}


def learn_terms(
    texts: Iterable[str], terms: Terms, min_df: int, n_jobs: int | None, dtype: type = np.float64
) -> tuple[Sparse, Array]:
    """Texts x terms, and the terms' names, sorted, for those in at least `min_df` texts."""
    copy, parts, names = _copied(texts, terms), [], []
    for kind in terms.kinds:
        X, own = _learn(copy, terms, kind, min_df, n_jobs, dtype, Lexicon.names)
        parts.append(X)
        names.append(prefix + own if (prefix := terms.prefix(kind)) else own)
    if len(parts) == 1:
        return parts[0], names[0]
    every = np.concatenate(names)
    order = np.argsort(every, kind="stable")
    return side_by_side(parts, order.argsort(), len(every), n_jobs), every[order]


class Learned:
    """Terms of one kind, as the kernels hold them. Counting other texts needs no names."""

    def __init__(self, terms: Terms, lexicon: Lexicon) -> None:
        self.terms, self._lexicon = terms, lexicon
        self.count = partial(_find, terms, [lexicon], None, lexicon.size)

    def names(self) -> Array:
        return self._lexicon.names(np.arange(self._lexicon.size))


def learn_unnamed(
    texts: Iterable[str], terms: Terms, min_df: int, n_jobs: int | None, dtype: type
) -> tuple[Sparse, Learned]:
    """As `learn_terms` for one kind, and for a caller who may never ask for the names."""
    [kind] = terms.kinds
    X, lexicon = _learn(_copied(texts, terms), terms, kind, min_df, n_jobs, dtype, Lexicon.take)
    return X, Learned(terms, lexicon)


def count_all(texts: Iterable[str], terms: Terms, n_jobs: int | None) -> tuple[Sparse, Lexicon]:
    """Texts x every term of one kind, in no order, and the terms as the kernels hold them."""
    [kind] = terms.kinds
    return _learn(_copied(texts, terms), terms, kind, 0, n_jobs, np.float64, lambda whole, _: whole)


def _learn(
    copy: Texts,
    terms: Terms,
    kind: Kind,
    min_df: int,
    n_jobs: int | None,
    dtype: type,
    keep: Callable[[Lexicon, Ints], Any],
) -> tuple[Sparse, Any]:
    """With a `min_df` of 0, the terms keep the numbers that they have in the lexicon."""
    spans = _shared_out(copy, min(thread_count(n_jobs), _MAX_SURVEYS))
    limit = MAX_FEATURES if kind == Kind() else MAX_TERMS
    lexicons = [Lexicon(limit) for _ in spans]
    tokenisers, parts = (
        [_tokeniser(terms, kind, own, surveys=True) for own in lexicons],
        range(len(spans)),
    )
    with shared_pool():
        try:
            held = run(lambda i: tokenisers[i].survey(copy, *spans[i]), parts, len(spans))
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
        kept = np.flatnonzero(rows >= min_df)
        kept = whole.sorted(kept) if min_df else kept
        columns = np.full(whole.size, -1, np.int32)
        columns[kept] = np.arange(len(kept))
        mine = [columns[at] for at in places]
        ends = np.cumsum([0, *(own[c >= 0].sum() for own, c in zip(held, mine, strict=True))])
        indptr = np.zeros(copy.size + 1, np.int64)
        indices = np.empty(int(ends[-1]), np.int32)
        values: Array = np.empty(len(indices), dtype)

        def write(i: int) -> None:
            (first, last), at = spans[i], slice(int(ends[i]), int(ends[i + 1]))
            tokenisers[i].adopt(mine[i], len(kept))
            tokenisers[i].count(copy, first, indptr[first + 1 : last + 1], indices[at], values[at])

        # Naming holds the GIL, so it comes last, while other threads still write.
        jobs: list[Any] = [*(partial(write, i) for i in parts), partial(keep, whole, kept)]
        result = run(lambda job: job(), jobs, len(spans))[-1]
    return _matrix(values, indices, indptr, len(kept)), result


class TermFinder:
    """Looks for just the terms with these names."""

    def __init__(self, terms: Terms, names: list[str]) -> None:
        self._terms, self._width = terms, len(names)
        self._lexicons: list[Lexicon] = []
        self._columns: list[Array] = []
        for kind in terms.kinds:
            own, start = terms.columns(kind, names), len(terms.prefix(kind))
            self._lexicons.append(Lexicon(len(own)))
            self._lexicons[-1].extend([names[i][start:] for i in own], kind.is_dna)
            self._columns.append(np.array(own, np.int32))

    def count(self, texts: Iterable[str], n_jobs: int | None, dtype: type) -> Sparse:
        places = np.concatenate(self._columns) if len(self._lexicons) > 1 else None
        return _find(self._terms, self._lexicons, places, self._width, texts, n_jobs, dtype)

    def tokenisers(self) -> Iterator[tokenising.Tokeniser]:
        """For one thread: one for each kind, which gives the columns among all the names."""
        kinds = zip(self._terms.kinds, self._lexicons, self._columns, strict=True)
        for kind, lexicon, columns in kinds:
            tokeniser = _tokeniser(self._terms, kind, lexicon, surveys=False)
            tokeniser.adopt(columns, self._width)
            yield tokeniser


def _find(
    terms: Terms,
    lexicons: list[Lexicon],
    columns: Ints | None,
    width: int,
    texts: Iterable[str],
    n_jobs: int | None,
    dtype: type,
) -> Sparse:
    """`columns` are those of the lexicons' terms, end to end, if there are several kinds."""
    copy, pairs = _copied(texts, terms), zip(terms.kinds, lexicons, strict=True)
    parts = [_find_kind(copy, terms, kind, lexicon, n_jobs, dtype) for kind, lexicon in pairs]
    return parts[0] if columns is None else side_by_side(parts, columns, width, n_jobs)


def _find_kind(
    copy: Texts, terms: Terms, kind: Kind, lexicon: Lexicon, n_jobs: int | None, dtype: type
) -> Sparse:
    spans = _shared_out(copy, n_jobs)
    indptr, offsets = np.zeros(copy.size + 1, np.int64), copy.offsets()

    def write(span: tuple[int, int]) -> list[tuple[Array, Array]]:
        tokeniser, (first, last) = _tokeniser(terms, kind, lexicon, surveys=False), span
        pieces: list[tuple[Array, Array]] = []
        while first < last or not pieces:
            most = 2 * int(offsets[last] - offsets[first]) * (kind.longest - kind.shortest + 1)
            room = min(most, (last - first) * lexicon.size, _PIECE + lexicon.size)
            indices = np.empty(room, np.int32)
            values: Array = np.empty(room, dtype)
            rows, size = tokeniser.count(copy, first, indptr[first + 1 : last + 1], indices, values)
            pieces.append((values[:size], indices[:size]))
            first += rows
        return pieces

    pieces = [piece for own in run(write, spans, len(spans)) for piece in own]
    values, indices = map(np.concatenate, zip(*pieces, strict=True))
    return _matrix(values, indices, indptr, lexicon.size)


def _tokeniser(
    terms: Terms, kind: Kind, lexicon: Lexicon, *, surveys: bool
) -> tokenising.Tokeniser:
    kernel = _KERNELS[kind.name]
    if kind.name == "words" and not terms.normalizes:
        kernel = tokenising.MARKED_WORDS if terms.keeps_marks else tokenising.SPLIT_WORDS
    return tokenising.Tokeniser(kernel, kind.shortest, kind.longest, lexicon, surveys)


def _copied(texts: Iterable[str], terms: Terms) -> Texts:
    """The kernels' copy of the texts."""
    room = sum(map(len, texts)) + len(texts) if isinstance(texts, list) else 0
    copy = Texts(texts, terms.lower, room)
    check_limit(copy.size, MAX_ROWS, "texts")
    check_limit(int(np.diff(copy.offsets()).max(initial=0)), 2**31, "bytes in one text")
    return copy


def _shared_out(copy: Texts, n_jobs: int | None) -> list[tuple[int, int]]:
    """A range of the texts for each thread."""
    offsets = copy.offsets()
    return ranges(offsets, thread_count(n_jobs, 4 * int(offsets[-1])))


def _matrix(values: Array, indices: Array, sizes: Ints, width: int) -> Sparse:
    X = csr(values, indices, sizes.cumsum(), width)
    X.has_canonical_format = True
    return X


class NoTerms(ValueError):
    """No feature is left."""


def no_terms(terms: Terms, min_df: int) -> NoTerms:
    """The error for texts that leave no term."""
    if min_df > 1:
        return NoTerms(f"no term occurs in {min_df} texts; lower {option('min_df')}")
    if terms.is_dna:
        least = min(kind.shortest for kind in terms.kinds)
        return NoTerms(f"no sequence has {least} bases (A, C, G, T or U) in a row")
    hint = f"; a word has two or more letters, so try {option('terms')} chars"
    return NoTerms(f"no text has a term{hint if terms.kinds[0].name == 'words' else ''}")


def is_list_of_strings(X: Any) -> bool:
    """Whether X is texts that need no conversion or check. There is at least one."""
    return type(X) is list and set(map(type, X)) == {str}
