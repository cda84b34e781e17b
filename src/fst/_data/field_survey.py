"""Learning each `Field`'s categories and ranges from the training rows, in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from fst._data.fields import Field, are_codes, key_of, split_rows
from fst._data.terms import Terms
from fst._util.messages import spelled

MOST_RANGES = 32
"""The narrowest ranges of a column of numbers. They hold about equally many rows.

16 do as well where the classes' odds change smoothly, but worse where a sharp limit parts them.
"""
_FEWEST_ROWS_OF_A_RANGE = 10
_MOST_VALUES = 100_000
"""Of a column. Beyond that, the rarest categories are forgotten and the numbers are thinned."""


def with_fields(terms: Terms, names: Sequence[str], rows: list[str], min_df: int) -> Terms:
    """The terms with the fields of these names, if there are any, as the rows show them."""
    return FieldSurvey.of(names, [rows]).terms(terms, min_df) if names else terms


class FieldSurvey:
    """How many rows have each word and each number, in each of some columns."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._words: list[Counter[str]] = [Counter() for _ in names]
        self._numbers: list[Counter[float]] = [Counter() for _ in names]
        self._spellings: list[Counter[str]] = [Counter() for _ in names]
        """Those of the numbers, for as long as they are few."""
        self._is_thinned = [False] * len(names)

    @classmethod
    def of(cls, names: Sequence[str], parts: Iterable[list[str]]) -> Self:
        survey = cls(names)
        for rows in parts:
            for i, cells in enumerate(split_rows(rows, names)[1]):
                for cell, n_rows in Counter(cells).items():
                    key = key_of(cell)
                    if isinstance(key, float):
                        survey._numbers[i][key] += n_rows
                        survey._spellings[i][cell.lower().removesuffix(".0")] += n_rows
                    else:
                        survey._words[i][cell] += n_rows
            survey._shrink()
        return survey

    @classmethod
    def merged(cls, parts: Iterable[Self]) -> Self:
        whole = None
        for part in parts:
            whole = whole or cls(part._names)
            for i, is_thinned in enumerate(part._is_thinned):
                whole._words[i].update(part._words[i])
                whole._numbers[i].update(part._numbers[i])
                whole._spellings[i].update(part._spellings[i])
                whole._is_thinned[i] |= is_thinned
            whole._shrink()
        assert whole
        return whole

    def terms(self, of_texts: Terms, min_df: int) -> Terms:
        fields = tuple(self._field(i, min_df) for i in range(len(self._names)))
        return replace(of_texts, fields=fields)

    def _field(self, i: int, min_df: int) -> Field:
        words = self._words[i]
        numbers = self._numbers[i]
        codes = self._codes(i, min_df)
        if codes:
            numbers = Counter()
        cuts = _cuts(numbers) if len(numbers) > len(words.keys() - {""}) else ()
        rows_by_key: Counter[str | float] = Counter()
        spellings: dict[str | float, str] = {}
        for word, n_rows in sorted(words.items(), key=lambda pair: (-pair[1], pair[0])):
            key = key_of(word, among_numbers=bool(cuts))
            rows_by_key[key] += n_rows
            spellings.setdefault(key, word if key else "")

        # Whole numbers that recur may be codes, such as those of shops, and so are categories too.
        may_be_codes = 2 * len(numbers) <= numbers.total() and all(map(float.is_integer, numbers))
        if not cuts or (may_be_codes and len(numbers) > len(cuts) + 1 and not self._is_thinned[i]):
            rows_by_key.update(numbers)
            spellings |= {number: spelled(number) for number in numbers}
        categories = [spellings[key] for key, n_rows in rows_by_key.items() if n_rows >= min_df]
        return Field(self._names[i], tuple(sorted(categories + codes)), cuts)

    def _codes(self, i: int, min_df: int) -> list[str]:
        """A column's numbers as they are spelled, if they recur and only that tells some apart."""
        spellings = self._spellings[i]
        if self._is_thinned[i] or 2 * len(spellings) > spellings.total():
            return []
        common = [cell for cell, n_rows in spellings.items() if n_rows >= min_df]
        return common if are_codes(common) else []

    def _shrink(self) -> None:
        for i, numbers in enumerate(self._numbers):
            if len(self._words[i]) > _MOST_VALUES:
                self._words[i] = Counter(dict(self._words[i].most_common(_MOST_VALUES // 2)))
            if len(numbers) > _MOST_VALUES:
                self._numbers[i] = _thinned(numbers, _MOST_VALUES // 10)
                self._is_thinned[i] = True
            if self._is_thinned[i] or len(self._spellings[i]) > 2 * _MOST_VALUES:
                self._spellings[i].clear()


def _thinned(numbers: Counter[float], size: int) -> Counter[float]:
    """About `size` of the numbers, each of which also stands for some just below it."""
    values = sorted(numbers)
    ends = np.cumsum([numbers[value] for value in values])
    kept = np.unique(ends.searchsorted(np.linspace(0, ends[-1], size + 1)[1:]))
    n_rows = np.diff(ends[kept], prepend=0).tolist()
    return Counter({values[i]: n for i, n in zip(kept.tolist(), n_rows, strict=True)})


def _cuts(numbers: Counter[float]) -> tuple[float, ...]:
    """Where the narrowest ranges meet: between all values if they are few, else at quantiles."""
    values = sorted(numbers)
    n_ranges = min(max(numbers.total() // _FEWEST_ROWS_OF_A_RANGE, 4), MOST_RANGES)
    lasts = list(range(len(values) - 1))
    if len(values) > n_ranges:
        ends = np.cumsum([numbers[value] for value in values])
        quantiles = ends.searchsorted(np.linspace(0, ends[-1], n_ranges + 1)[1:-1])
        lasts = np.unique(quantiles.clip(max=len(values) - 2)).tolist()
    return tuple(_round_number_between(values[i], values[i + 1]) for i in lasts)


def _round_number_between(low: float, high: float) -> float:
    """A number above `low` and at most `high`, with as few digits as will do."""
    roundings = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((number for number in roundings if low < number <= high), high)
