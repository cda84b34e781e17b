"""`Field`: a column of categories or numbers beside a text, and the terms that its cells give.

A row with such cells travels as one string, so that all which handles texts handles it too. Each
cell follows a `MARK`, and so does the text, which comes last.
"""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fst._data import MARK
from fst._util import cached_property
from fst._util.messages import listed, shown, spelled
from fst._util.sparse import csr
from fst._util.types import Sparse

LONGEST_CELL = 100
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_FORMATTED_NUMBER = re.compile(
    r"[-+]?(\d+([.,' ]\d{3})*[.,]\d+|\d{1,3}([' ]\d{3})+|[$€£¥] ?-?\d[\d.,' ]*|\d[\d.,' ]*[$€£¥])"
    r"|\(\d[\d.,]*\)|\d[\d.,]*-"
)


class FormattedNumber(ValueError):
    """The error for a cell such as "$1,200", which would otherwise pass for a category."""

    def __init__(self, name: str, cell: str, row: int) -> None:
        self.row = row
        self.cause = (
            f"the column {shown(name)} holds {shown(cell)}; write numbers without a currency or "
            "thousands separators, with a decimal point, and with any minus sign first"
        )
        super().__init__(f"in row {row}, {self.cause}")


@dataclass(frozen=True)
class Field:
    name: str
    categories: tuple[str, ...]
    """The values that are terms of their own, as they were most often spelled. "" is missing."""
    cuts: tuple[float, ...] = ()
    """Ascending. A field has these if it holds numbers."""

    @cached_property
    def ranges(self) -> list[tuple[float, float]]:
        """Each is from its low end to below its high end: two halves, their halves and so on."""
        return list(_halves([-math.inf, *self.cuts, math.inf]))

    @cached_property
    def terms(self) -> list[str]:
        """The names of its categories, and then those of its ranges."""
        of_categories = [f"{self.name}={value or '(missing)'}" for value in self.categories]
        return of_categories + [self._name_of_range(low, high) for low, high in self.ranges]

    def places_of(self, cell: str) -> list[int]:
        """The places among the `terms` of those that a cell gives. A new category gives none."""
        key = self.key_of(cell)
        place = self._place_of_key.get(key)
        places = [] if place is None else [place]
        if isinstance(key, float):
            return places + self._places_by_interval[bisect_right(self.cuts, key)]
        return places

    def key_of(self, cell: str) -> str | float:
        return cell.lower() if self._has_codes else key_of(cell, among_numbers=bool(self.cuts))

    @cached_property
    def _has_codes(self) -> bool:
        return are_codes(self.categories)

    def _name_of_range(self, low: float, high: float) -> str:
        if low == -math.inf:
            return f"{self.name}<{spelled(high)}"
        if high == math.inf:
            return f"{self.name}>={spelled(low)}"
        return f"{self.name}={spelled(low)}..{spelled(high)}"

    @cached_property
    def _place_of_key(self) -> dict[str | float, int]:
        return {self.key_of(value): place for place, value in enumerate(self.categories)}

    @cached_property
    def _places_by_interval(self) -> list[list[int]]:
        ranges = list(enumerate(self.ranges, len(self.categories)))
        starts = [-math.inf, *self.cuts]
        return [[i for i, (low, high) in ranges if low <= start < high] for start in starts]


def _halves(bounds: list[float]) -> Iterator[tuple[float, float]]:
    if len(bounds) > 2:
        middle = len(bounds) // 2
        for half in bounds[: middle + 1], bounds[middle:]:
            yield half[0], half[-1]
            yield from _halves(half)


def key_of(cell: str, *, among_numbers: bool = False) -> str | float:
    """What is equal for two spellings of a value. Among numbers, a word such as NA is missing."""
    if _NUMBER.fullmatch(cell) and math.isfinite(number := float(cell)):
        return number
    if among_numbers and not re.search("[0-9]", cell):
        return ""
    return cell.lower()


def are_codes(values: Sequence[str]) -> bool:
    """Whether some of these distinct values would be one number, as the versions 1.1 and 1.10."""
    return len(set(map(key_of, values))) < len(values)


def is_formatted_number(cell: str) -> bool:
    return bool(_FORMATTED_NUMBER.fullmatch(cell)) and not _NUMBER.fullmatch(cell)


def joined_rows(texts: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    """Each text with its cells."""
    cleaned = [_clean_cells(name, cells) for name, cells in columns.items()]
    plain_texts = (text.replace(MARK, " ") for text in texts)
    return [MARK + MARK.join(row) for row in zip(*cleaned, plain_texts, strict=True)]


def _clean_cells(name: str, cells: Sequence[str]) -> list[str]:
    cleaned = {}
    for cell in dict.fromkeys(cells):
        plain = " ".join(unicodedata.normalize("NFKC", cell).split())[:LONGEST_CELL]
        plain = plain.replace("\N{MINUS SIGN}", "-")
        if is_formatted_number(plain):
            raise FormattedNumber(name, cell, cells.index(cell))
        cleaned[cell] = plain
    return list(map(cleaned.__getitem__, cells))


def split_rows(rows: Sequence[str], names: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """The texts of some `joined_rows`, and the cells of each column. A row may be cut short."""
    if not all(row.startswith(MARK) for row in rows):
        raise ValueError(
            f"the model needs the columns {listed(names)} beside each text; give a data frame, a "
            "list of dicts or a file that has them"
        )
    width = len(names) + 2
    padded = [(row.split(MARK) + [""] * width)[:width] for row in rows]
    _, *columns, texts = ([cells[i] for cells in padded] for i in range(width))
    return texts, columns


def terms_of(fields: Sequence[Field]) -> list[str]:
    return [term for field in fields for term in field.terms]


def count_cells(fields: Sequence[Field], columns: list[list[str]], dtype: type) -> Sparse:
    """Rows x the `terms_of` the fields."""
    places_by_column = []
    width = 0
    for field, cells in zip(fields, columns, strict=True):
        places = {cell: [width + i for i in field.places_of(cell)] for cell in set(cells)}
        places_by_column.append(map(places.__getitem__, cells))
        width += len(field.terms)
    rows = [list(chain.from_iterable(row)) for row in zip(*places_by_column, strict=True)]
    indices = np.fromiter(chain.from_iterable(rows), np.int32)
    return csr(np.ones(len(indices), dtype), indices, np.cumsum([0, *map(len, rows)]), width)
