"""What a column's heading and first cells say of it, and finding a column by name."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from fst._read.formats.numbers import TRUTHS
from fst._read.labels import clean
from fst._util.messages import listed, option, shown

TEXT_NAMES = frozenset(
    ["text", "body", "content", "document", "message", "review", "sentence", "tweet"]
)
_INDEX_NAME = re.compile(r"unnamed: 0(\.\d+)?|__index_level_\d+__|\.{3}1", re.IGNORECASE)
"""What pandas and R call an index that had no name."""
ID_NAME = re.compile(r"(?i:idx|index|row|rowid|(.*[ _.])?id)|.*[a-z](ID|Id)")
FEATURE_HEADING = re.compile(r"#? ?(otu|asv|(otu|asv|feature)[ _.]?id)", re.IGNORECASE)
_NUMBER_NAME = re.compile(r"(?i:#|(.*[ _.])?(no\.?|nr\.?))|.*[a-z](No|Nr)|.* Number")
"""These are the names of ids, but also of nitric oxide and of a copy number."""
# Loose on purpose: a column of "1,5" or "3 kg" is to be refused, not passed over as words.
_NUMBER = re.compile(r"\W{0,2}\d[\d.,'\s]*+(?:[eE][-+]?\d+|[^\d\s]{0,4})")
_PLAIN_NUMBER = re.compile(r"[\d.,]+(e[-+]?\d+)?|true|false", re.IGNORECASE)
_MISSING = ("na", "n/a", "nan", "?")


class Column:
    def __init__(self, at: int, name: str, cells: Sequence[object]) -> None:
        self.at, self.name, self.cells = at, name, cells

    @cached_property
    def values(self) -> list[str]:
        return [value for value in map(clean, self.cells) if value]

    @cached_property
    def is_nested(self) -> bool:
        """Whether its cells are lists or records."""
        return not {list, dict}.isdisjoint(map(type, self.cells))

    @property
    def has_lists(self) -> bool:
        return self.is_nested and dict not in set(map(type, self.cells))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant to hold numbers. Those it holds are checked later."""
        if self.name.lower() in TEXT_NAMES:
            return 2 * sum(map(bool, map(_PLAIN_NUMBER.fullmatch, self.values))) > len(self.values)
        if any(_NUMBER.fullmatch(v) or v.lower() in TRUTHS for v in map(clean, self.cells)):
            return not self.is_prose
        return all(value.lower() in _MISSING for value in self.values)

    @cached_property
    def is_mostly_numbers(self) -> bool:
        """Whether at most half of its first values are words."""
        first = [value for value in map(clean, self.cells[:30]) if value]
        words = sum(not _NUMBER.fullmatch(v) and v.lower() not in TRUTHS for v in first)
        return 2 * words <= len(first) and bool(first or self.values)

    @cached_property
    def is_prose(self) -> bool:
        """Whether half of its first cells have several words."""
        first = [value for value in map(clean, self.cells[:9]) if value]
        return 2 * sum(" " in v and not _NUMBER.fullmatch(v) for v in first) >= max(len(first), 1)

    @property
    def repeats(self) -> bool:
        return len(set(self.values)) < len(self.values)

    @property
    def is_named_like_a_number(self) -> bool:
        return bool(_NUMBER_NAME.fullmatch(self.name))

    @cached_property
    def is_id(self) -> bool:
        """Whether it names or numbers the rows. A count of the term "id" does neither."""
        if not self.name:
            return self.at == 0 or not self.values
        if _INDEX_NAME.fullmatch(self.name):
            return True
        cells, is_sure = self.cells, bool(ID_NAME.fullmatch(self.name))
        named = is_sure or self.is_named_like_a_number
        if named and (self.at == 0 or not self.is_numeric or len(cells) >= 10):
            is_distinct = bool(self.values) and not self.repeats
            return is_distinct and (is_sure or not self.is_numeric or self._are_serials)
        if len(cells) < (3 if named else 10) or not (first := clean(cells[0])).isdecimal():
            return False
        return all(clean(cell) == str(n) for n, cell in enumerate(cells, int(first[:18])))

    @property
    def _are_serials(self) -> bool:
        """Whether its numbers ascend, or are all equally long, as those of tickets are."""
        keys = [(len(value), value) for value in self.values]
        sizes = {size for size, _ in keys}
        return all(a < b for a, b in pairwise(keys)) or (len(sizes) == 1 and min(sizes) > 2)


def matching(name: str, header: Sequence[str]) -> list[int]:
    """The columns of that name, in another letter case if need be."""
    return [i for i, column in enumerate(header) if column == name] or [
        i for i, column in enumerate(header) if clean(column).casefold() == clean(name).casefold()
    ]


def find(name: str, header: Sequence[str], what: str) -> int:
    """The column that the option `what` names."""
    if len(found := matching(name, header)) != 1:
        fault = "several columns have that name" if found else "no column has that name"
        raise ValueError(f"{option(what)} is {shown(name)}, but {fault}: {listed(header)}")
    return found[0]
