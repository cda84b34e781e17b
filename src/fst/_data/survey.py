"""`Survey`: how many texts hold each term, in bounded memory however many texts there are."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from fst._data.terms import Terms
from fst._data.tokenising import lexicon_for, refusing_too_many, surveyed
from fst._util.types import Array, Ints
from fstcore.lexicon import Lexicon


class Survey:
    """The terms of some texts, of which at last the `most` frequent are wanted, or with None all.

    Whenever it holds three times that many, it forgets all but the most frequent two thirds.
    """

    def __init__(self, terms: Terms, most: int | None) -> None:
        self._terms = terms
        self._most = most
        self._lexicons = [lexicon_for(kind) for kind in terms.kinds]
        self._frequencies = [np.zeros(0, np.int64) for _ in terms.kinds]

    @classmethod
    def of(cls, terms: Terms, most: int | None, parts: Iterable[list[str]]) -> Self:
        survey = cls(terms, most)
        for texts in parts:
            for i, frequencies in enumerate(surveyed(texts, terms, survey._lexicons)):
                survey._add(i, slice(None), frequencies)
            survey._forget_rare_terms()
        return survey

    @classmethod
    def merged(cls, parts: Iterable[Self]) -> Self:
        whole = None
        for part in parts:
            whole = whole or cls(part._terms, part._most)
            for i, lexicon in enumerate(whole._lexicons):
                with refusing_too_many(whole._terms, lexicon):
                    whole._add(i, lexicon.absorb(part._lexicons[i]), part._frequencies[i])
            whole._forget_rare_terms()
        assert whole
        return whole

    def names(self, min_df: int, listed: list[str]) -> tuple[Array, bool]:
        """The wanted terms of at least `min_df` texts, sorted, and whether there were more.

        The `listed` terms stay too, if any text has them. Nothing can be added afterwards.
        """
        frequencies = np.concatenate(self._frequencies)
        n_frequent = int(np.count_nonzero(frequencies >= min_df))
        n_kept = min(n_frequent, self._most or n_frequent)
        names = []
        kinds = zip(self._terms.kinds, self._lexicons, self._most_frequent(n_kept), strict=True)
        for kind, lexicon, kept in kinds:
            prefix = self._terms.prefix(kind)
            of_kind = [listed[i].removeprefix(prefix) for i in self._terms.columns(kind, listed)]
            n_met = lexicon.size
            numbers = lexicon.extend(of_kind, kind.is_dna)
            kept = np.append(kept, np.setdiff1d(numbers[numbers < n_met], kept))
            kind_names = lexicon.names(lexicon.sorted(kept))
            names.append(prefix + kind_names if prefix else kind_names)
        names += [np.array(field.terms, object) for field in self._terms.fields]
        every = names[0] if len(names) == 1 else np.sort(np.concatenate(names), kind="stable")
        return every, n_kept < n_frequent

    def _add(self, kind: int, places: Array | slice, frequencies: Array) -> None:
        """Add to the frequencies of some terms, which the kind's lexicon has by now."""
        grown = np.zeros(self._lexicons[kind].size, np.int64)
        grown[: len(self._frequencies[kind])] = self._frequencies[kind]
        grown[places] += frequencies
        self._frequencies[kind] = grown

    def _forget_rare_terms(self) -> None:
        if self._most and sum(map(len, self._frequencies)) > 3 * self._most:
            for i, kept in enumerate(self._most_frequent(2 * self._most)):
                limit = self._lexicons[i].limit
                self._lexicons[i] = self._lexicons[i].take(kept)
                self._lexicons[i].limit = limit
                self._frequencies[i] = self._frequencies[i][kept]

    def _most_frequent(self, size: int) -> list[Ints]:
        """The numbers of so many terms in all, for each kind."""
        is_kept = is_most_frequent(np.concatenate(self._frequencies), size)
        ends = np.cumsum([len(frequencies) for frequencies in self._frequencies])
        return [np.flatnonzero(of_kind) for of_kind in np.split(is_kept, ends[:-1])]

    def __getstate__(self) -> tuple[Any, ...]:
        names = [lexicon.names(np.arange(lexicon.size)).tolist() for lexicon in self._lexicons]
        return self._terms, self._most, names, self._frequencies

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._terms, self._most, names, self._frequencies = state
        self._lexicons = []
        for kind, kind_names in zip(self._terms.kinds, names, strict=True):
            lexicon: Lexicon = lexicon_for(kind)
            lexicon.extend(kind_names, kind.is_dna)
            self._lexicons.append(lexicon)


def is_most_frequent(frequencies: Array, size: int) -> Array:
    """A mask of the `size` highest frequencies. Of equal ones, the first come first."""
    if not 0 < size < len(frequencies):
        return np.full(len(frequencies), size > 0)
    least = np.partition(frequencies, -size)[-size]
    is_kept = frequencies > least
    n_left = size - np.count_nonzero(is_kept)
    is_kept[np.flatnonzero(frequencies == least)[:n_left]] = True
    return is_kept
