"""What a column's heading and first cells say of it, and finding a column by name."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from fst._read.formats.numbers import BOOLEANS
from fst._read.labels import LABEL_HEADINGS, clean
from fst._util import cached_property
from fst._util.messages import listed, option, shown

TEXT_HEADINGS = frozenset(
    ["text", "body", "content", "document", "message", "review", "sentence", "tweet"]
)
ID_HEADING = re.compile(r"(?i:idx|index|row|rowid|(.*[ _.])?id)|.*[a-z](ID|Id)")
FEATURE_HEADING = re.compile(r"#? ?(otu|asv|(otu|asv|feature)[ _.]?id)", re.IGNORECASE)
"""What stands over the features' names in a table that has a feature in each row."""
_INDEX_HEADING = re.compile(r"unnamed: 0(\.\d+)?|__index_level_\d+__|\.{3}1", re.IGNORECASE)
"""What pandas and R call an index that had no name."""
_NUMBER_HEADING = re.compile(r"(?i:#|(.*[ _.])?(no\.?|nr\.?))|.*[a-z](No|Nr)|.* Number")
"""Headings such as "No." that often stand over ids, but also over nitric oxide or a copy number."""
# This is loose on purpose: a column of "1,5" or "3 kg" is to be refused, not passed over as words.
_LOOSE_NUMBER = re.compile(r"\W{0,2}\d[\d.,'\s]*+(?:[eE][-+]?\d+|[^\d\s]{0,4})")
_PLAIN_NUMBER = re.compile(r"[\d.,]+(e[-+]?\d+)?|true|false", re.IGNORECASE)
_MISSING = ("na", "n/a", "nan", "?")


class ColumnSample:
    """A column's position, its heading and its first cells."""

    def __init__(self, position: int, name: str, cells: Sequence[object]) -> None:
        self.position = position
        self.name = name
        self.cells = cells

    @cached_property
    def values(self) -> list[str]:
        """The cells that are filled, as clean text."""
        return _filled(self.cells)

    @property
    def n_distinct(self) -> int:
        return len(set(self.values))

    @property
    def repeats(self) -> bool:
        """Whether some value occurs twice."""
        return self.n_distinct < len(self.values)

    @property
    def has_label_heading(self) -> bool:
        return self.name.lower() in LABEL_HEADINGS

    @property
    def has_text_heading(self) -> bool:
        return self.name.lower() in TEXT_HEADINGS

    @property
    def has_id_heading(self) -> bool:
        return bool(ID_HEADING.fullmatch(self.name))

    @property
    def has_number_heading(self) -> bool:
        """Whether its heading is such as "Ticket No."."""
        return bool(_NUMBER_HEADING.fullmatch(self.name))

    @cached_property
    def is_nested(self) -> bool:
        """Whether its cells are lists or records."""
        return not {list, dict}.isdisjoint(map(type, self.cells))

    @property
    def fields(self) -> list[str]:
        """The dotted names of the fields of its first record, if it holds any."""
        record = next((cell for cell in self.cells if isinstance(cell, dict) and cell), {})
        return [f"{self.name}.{key}" for key in record]

    @property
    def has_lists(self) -> bool:
        """Whether its cells are lists, and none is a record."""
        return self.is_nested and dict not in set(map(type, self.cells))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers. Those it holds are checked later."""
        if self.has_text_heading:
            n_numbers = sum(bool(_PLAIN_NUMBER.fullmatch(value)) for value in self.values)
            return 2 * n_numbers > len(self.values)
        if any(_is_like_a_number(clean(cell)) for cell in self.cells):
            return not self.is_prose
        return all(value.lower() in _MISSING for value in self.values)

    @cached_property
    def is_mostly_numbers(self) -> bool:
        """Whether it has values, and at most half of the first are words."""
        first = _filled(self.cells[:30])
        n_words = sum(not _is_like_a_number(value) for value in first)
        return 2 * n_words <= len(first) and bool(first or self.values)

    @cached_property
    def is_prose(self) -> bool:
        """Whether half of its first values have several words."""
        first = _filled(self.cells[:9])
        n_phrases = sum(" " in value and not _LOOSE_NUMBER.fullmatch(value) for value in first)
        return 2 * n_phrases >= max(len(first), 1)

    @cached_property
    def is_id(self) -> bool:
        """Whether it names or numbers the rows. A count of the term "id" does neither."""
        if not self.name:
            return self.position == 0 or not self.values
        if _INDEX_HEADING.fullmatch(self.name):
            return True
        if not (self.has_id_heading or self.has_number_heading):
            return len(self.cells) >= 10 and self._is_consecutive
        if self.position != 0 and self.is_numeric and len(self.cells) < 10:
            # So few counts may differ by chance.
            return len(self.cells) >= 3 and self._is_consecutive
        if not self.values or self.repeats:
            return False
        return self.has_id_heading or not self.is_numeric or self._has_serial_numbers

    @property
    def _is_consecutive(self) -> bool:
        """Whether each cell is a whole number, one more than that above it."""
        first = clean(self.cells[0])
        if not first.isdecimal():
            return False
        numbered = enumerate(self.cells, int(first[:18]))
        return all(clean(cell) == str(number) for number, cell in numbered)

    @property
    def _has_serial_numbers(self) -> bool:
        """Whether its numbers ascend, or are all equally long, as those of tickets are."""
        sort_keys = [(len(value), value) for value in self.values]
        lengths = set(map(len, self.values))
        are_ascending = all(a < b for a, b in pairwise(sort_keys))
        return are_ascending or (len(lengths) == 1 and min(lengths) > 2)


def _filled(cells: Sequence[object]) -> list[str]:
    return [value for value in map(clean, cells) if value]


def _is_like_a_number(value: str) -> bool:
    return bool(_LOOSE_NUMBER.fullmatch(value)) or value.lower() in BOOLEANS


def listed_names(columns: Iterable[ColumnSample]) -> str:
    """The headings of some columns, for a message."""
    return listed(column.name for column in columns)


def refuse_unnamed(columns: Iterable[ColumnSample]) -> None:
    for column in columns:
        if not column.name:
            raise ValueError(f"column {column.position + 1} has no name in the header")


def columns_named(name: str, header: Sequence[str]) -> list[int]:
    """The positions of the columns of that name, in another letter case if need be."""
    if exact := [i for i, heading in enumerate(header) if heading == name]:
        return exact
    folded = clean(name).casefold()
    return [i for i, heading in enumerate(header) if clean(heading).casefold() == folded]


def find_column(name: str, header: Sequence[str], option_name: str) -> int:
    """The position of the one column that an option names."""
    found = columns_named(name, header)
    if len(found) != 1:
        fault = "several columns have that name" if found else "no column has that name"
        raise ValueError(f"{option(option_name)} is {shown(name)}, but {fault}: {listed(header)}")
    return found[0]
