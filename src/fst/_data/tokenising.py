"""From texts to a matrix of counts, by the kernels of `fstcore.tokenising`, on threads."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from fst._data.terms import Kind, Terms, text_of
from fst._util.checks import MAX_FEATURES, MAX_ROWS, check_limit
from fst._util.messages import option
from fst._util.sparse import csr, renumbered, side_by_side
from fst._util.threads import ranges, run, shared_pool, thread_count
from fst._util.types import Array, Ints, Sparse
from fstcore import tokenising
from fstcore.lexicon import Full, Lexicon
from fstcore.phrases import Phrases
from fstcore.texts import Texts

KnownTerms: TypeAlias = Lexicon | Phrases

MAX_TERMS = 2**25
"""Distinct terms before `min_df`, at up to 280 bytes each. Single words may be `MAX_FEATURES`."""

_MAX_SURVEYS = 8
"""The most threads that collect terms. It is low because each needs a whole lexicon."""
_PIECE = 2**22
"""The entries that are written at a time, where their number is not known."""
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
    parts = []
    names = []
    if terms.fields:
        texts, of_fields, field_terms = _fields_apart(texts, terms, dtype)
        parts.append(of_fields)
        names.append(np.array(field_terms, object))
    copy = _copied(texts, terms)
    for kind in terms.kinds:
        X, kind_names = _learn(copy, terms, kind, min_df, n_jobs, dtype, Lexicon.names)
        prefix = terms.prefix(kind)
        parts.append(X)
        names.append(prefix + kind_names if prefix else kind_names)
    if len(parts) == 1:
        return parts[0], names[0]
    every = np.concatenate(names)
    order = np.argsort(every, kind="stable")
    return side_by_side(parts, order.argsort(), len(every), n_jobs), every[order]


def _fields_apart(
    rows: Iterable[str], terms: Terms, dtype: type
) -> tuple[list[str], Sparse, list[str]]:
    """The texts of rows that have fields, the counts of the fields' terms, and their names."""
    from fst._data.fields import count_cells, split_rows, terms_of

    texts, columns = split_rows(list(rows), [field.name for field in terms.fields])
    return texts, count_cells(terms.fields, columns, dtype), terms_of(terms.fields)


class Learned:
    """Terms of one kind, as the kernels hold them. Counting other texts needs no names."""

    def __init__(self, terms: Terms, lexicon: Lexicon) -> None:
        self.terms = terms
        self._lexicon = lexicon
        self.count = partial(_find, terms, [lexicon], None, lexicon.size)

    def names(self) -> Array:
        return self._lexicon.names(np.arange(self._lexicon.size))


def learn_unnamed(
    texts: Iterable[str], terms: Terms, min_df: int, n_jobs: int | None, dtype: type
) -> tuple[Sparse, Learned]:
    """Texts x terms of one kind, as from `learn_terms`, and the terms without their names yet."""
    [kind] = terms.kinds
    X, lexicon = _learn(_copied(texts, terms), terms, kind, min_df, n_jobs, dtype, Lexicon.take)
    return X, Learned(terms, lexicon)


def count_all(texts: Iterable[str], terms: Terms, n_jobs: int | None) -> tuple[Sparse, Lexicon]:
    """Texts x every term of one kind, in no order, and the terms as the kernels hold them."""
    [kind] = terms.kinds
    return _learn(_copied(texts, terms), terms, kind, 0, n_jobs, np.float64, lambda whole, _: whole)


def surveyed(texts: list[str], terms: Terms, lexicons: list[Lexicon]) -> list[Array]:
    """Add the texts' terms to the lexicon of their kind. Gives how many texts hold each."""
    copy = _copied(list(map(text_of, texts)) if terms.fields else texts, terms)
    frequencies = []
    for kind, lexicon in zip(terms.kinds, lexicons, strict=True):
        with refusing_too_many(terms, lexicon):
            tokeniser = _tokeniser(terms, kind, lexicon, surveys=True)
            frequencies.append(tokeniser.survey(copy, 0, copy.size))
    return frequencies


def lexicon_for(kind: Kind) -> Lexicon:
    return Lexicon(MAX_FEATURES if kind == Kind() else MAX_TERMS)


@contextmanager
def refusing_too_many(terms: Terms, lexicon: Lexicon) -> Iterator[None]:
    try:
        yield
    except Full:
        raise ValueError(
            f"the texts have more than {lexicon.limit:,} distinct terms, which is the limit; "
            f"choose shorter ones than {terms} with {option('terms')}"
        ) from None


def _learn(
    copy: Texts,
    terms: Terms,
    kind: Kind,
    min_df: int,
    n_jobs: int | None,
    dtype: type,
    keep: Callable[[Lexicon, Ints], Any],
) -> tuple[Sparse, Any]:
    """Texts x terms of one kind, and what `keep` makes of the lexicon and the terms that stay.

    With a `min_df` of 0, the terms keep the numbers that they have in the lexicon.
    """
    spans = _shared_out(copy, min(thread_count(n_jobs), _MAX_SURVEYS))
    lexicons = [lexicon_for(kind) for _ in spans]
    tokenisers = [_tokeniser(terms, kind, lexicon, surveys=True) for lexicon in lexicons]
    parts = range(len(spans))
    with shared_pool():
        whole = lexicons[0]
        with refusing_too_many(terms, whole):
            rows_by_part = run(lambda i: tokenisers[i].survey(copy, *spans[i]), parts, len(spans))
            places: list[Any] = [slice(whole.size), *map(whole.absorb, lexicons[1:])]
        rows = np.zeros(whole.size, np.int64)
        for part_rows, at in zip(rows_by_part, places, strict=True):
            rows[at] += part_rows
        kept = np.flatnonzero(rows >= min_df)
        if min_df:
            kept = whole.sorted(kept)
        columns = np.full(whole.size, -1, np.int32)
        columns[kept] = np.arange(len(kept))
        columns_by_part = [columns[at] for at in places]
        n_entries = [rows_by_part[i][columns_by_part[i] >= 0].sum() for i in parts]
        ends = np.cumsum([0, *n_entries])
        indptr = np.zeros(copy.size + 1, np.int64)
        indices = np.empty(int(ends[-1]), np.int32)
        values: Array = np.empty(len(indices), dtype)

        def write(i: int) -> None:
            first, last = spans[i]
            at = slice(int(ends[i]), int(ends[i + 1]))
            tokenisers[i].adopt(columns_by_part[i], len(kept))
            tokenisers[i].count(copy, first, indptr[first + 1 : last + 1], indices[at], values[at])

        # Naming holds the GIL, so it comes last, while other threads still write.
        jobs: list[Any] = [*(partial(write, i) for i in parts), partial(keep, whole, kept)]
        result = run(lambda job: job(), jobs, len(spans))[-1]
    return _matrix(values, indices, indptr, len(kept)), result


class TermFinder:
    """A counter that looks for just the terms with these names."""

    def __init__(self, terms: Terms, names: list[str]) -> None:
        self._terms = terms
        self._width = len(names)
        self._lexicons: list[KnownTerms] = []
        self._columns: list[Array] = []
        for kind in terms.kinds:
            columns = terms.columns(kind, names)
            own = names if len(columns) == len(names) else [names[i] for i in columns]
            if prefix := terms.prefix(kind):
                own = [name.removeprefix(prefix) for name in own]
            self._lexicons.append(_known(kind, own))
            self._columns.append(np.array(columns, np.int32))
        self._has_others = len(terms.kinds) > 1 or bool(terms.fields)
        column_of = {name: column for column, name in enumerate(names)} if terms.fields else {}
        field_terms = (term for field in terms.fields for term in field.terms)
        self._field_columns = np.array([column_of.get(term, -1) for term in field_terms], np.int32)

    def count(self, rows: Iterable[str], n_jobs: int | None, dtype: type) -> Sparse:
        if not self._terms.fields:
            return self.count_texts(rows, n_jobs, dtype)
        texts, X, _ = _fields_apart(rows, self._terms, dtype)
        of_fields = renumbered(X, self._field_columns[X.indices], self._width)
        return (self.count_texts(texts, n_jobs, dtype) + of_fields).astype(dtype, copy=False)

    def count_texts(self, texts: Iterable[str], n_jobs: int | None, dtype: type) -> Sparse:
        """As `count`, for texts without the cells of any fields."""
        places = np.concatenate(self._columns) if self._has_others else None
        return _find(self._terms, self._lexicons, places, self._width, texts, n_jobs, dtype)

    def tokenisers(self) -> Iterator[tokenising.Tokeniser]:
        """One thread's tokenisers, one for each kind. They give the columns among all the names."""
        kinds = zip(self._terms.kinds, self._lexicons, self._columns, strict=True)
        for kind, lexicon, columns in kinds:
            tokeniser = _tokeniser(self._terms, kind, lexicon, surveys=False)
            if self._has_others:
                tokeniser.adopt(columns, self._width)
            yield tokeniser


def _known(kind: Kind, names: list[str]) -> KnownTerms:
    if kind.name == "words" and kind.longest > 1:
        return Phrases(names)
    lexicon = Lexicon(len(names))
    lexicon.extend(names, kind.is_dna)
    return lexicon


def _find(
    terms: Terms,
    lexicons: list[KnownTerms],
    columns: Ints | None,
    width: int,
    texts: Iterable[str],
    n_jobs: int | None,
    dtype: type,
) -> Sparse:
    """Texts x known terms. For several kinds, `columns` are those of all lexicons, end to end."""
    copy = _copied(texts, terms)
    pairs = zip(terms.kinds, lexicons, strict=True)
    parts = [_find_kind(copy, terms, kind, lexicon, n_jobs, dtype) for kind, lexicon in pairs]
    return parts[0] if columns is None else side_by_side(parts, columns, width, n_jobs)


def _find_kind(
    copy: Texts,
    terms: Terms,
    kind: Kind,
    lexicon: KnownTerms,
    n_jobs: int | None,
    dtype: type,
) -> Sparse:
    spans = _shared_out(copy, n_jobs)
    indptr = np.zeros(copy.size + 1, np.int64)
    offsets = copy.offsets()

    def write(span: tuple[int, int]) -> list[tuple[Array, Array]]:
        first, last = span
        tokeniser = _tokeniser(terms, kind, lexicon, surveys=False)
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

    pieces = [piece for span_pieces in run(write, spans, len(spans)) for piece in span_pieces]
    values, indices = map(np.concatenate, zip(*pieces, strict=True))
    return _matrix(values, indices, indptr, lexicon.size)


def _tokeniser(
    terms: Terms, kind: Kind, lexicon: KnownTerms, *, surveys: bool
) -> tokenising.Tokeniser:
    kernel = _KERNELS[kind.name]
    if kind.name == "words" and not terms.normalizes:
        kernel = tokenising.MARKED_WORDS if terms.keeps_marks else tokenising.SPLIT_WORDS
    return tokenising.Tokeniser(kernel, kind.shortest, kind.longest, lexicon, surveys)


def _copied(texts: Iterable[str], terms: Terms) -> Texts:
    """The kernels' copy of the texts."""
    room = sum(map(len, texts)) + len(texts) if isinstance(texts, list) else 0
    copy = Texts(texts, terms.lower, terms.skipped, room)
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
    message = "no text has a term"
    if terms.kinds[0].name == "words":
        message += f"; a word has two or more letters, so try {option('terms')} chars"
    return NoTerms(message)


def is_list_of_strings(X: Any) -> bool:
    """Whether X is texts that need no conversion or check. There is at least one."""
    return type(X) is list and set(map(type, X)) == {str}
