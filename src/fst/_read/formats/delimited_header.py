"""The header of a CSV or TSV file: which row it is, and what it says about the columns."""

import re
from collections import Counter
from itertools import zip_longest

from fst._read.sheet import Metadata

_SURE_HEADINGS = frozenset(["label", "labels", "category", "text"])
"""Usual headings that are seldom a cell's value."""
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?")
_ORANGE_TYPE = re.compile(r"c(ontinuous)?|d(iscrete)?|s(tring)?|t(ime)?|text|")
_ORANGE_FLAG = re.compile(r"c(lass)?|m(eta)?|i(gnore)?|w(eight)?|\S+=\S*")


def find_header_row(rows: list[list[str]], likely_headings: set[str]) -> int:
    """The first row that is more than half full, or a later one that plainly is the header.

    `likely_headings` are in lower case.
    """
    rows = [[cell.strip().lower() for cell in cells] for cells in rows]
    n_filled = [sum(map(bool, cells)) for cells in rows]
    usual_width = Counter(filter(None, reversed(n_filled))).most_common(1)[0][0]
    first = next(
        i
        for i, cells in enumerate(rows)
        if 2 * n_filled[i] > usual_width or _heads_index_and_column(cells, usual_width)
    )
    if likely_headings.intersection(rows[first]):
        return first
    for i in range(first + 1, len(rows)):
        headings = likely_headings.intersection(rows[i])
        # Titles and export details can look like rows. Most end with an empty or a narrower row.
        is_after_gap = n_filled[i - 1] < min(n_filled[i], usual_width / 2 + 1)
        if headings and (is_after_gap or len(headings) > 1 or headings & _SURE_HEADINGS):
            above = [cells for cells in rows[first:i] if any(cells)]
            below = [cells for cells in rows[i + 1 :] if any(cells)]
            if not _is_data(rows[i], headings, above, below):
                return i
    return first


def _heads_index_and_column(cells: list[str], usual_width: int) -> bool:
    """Whether this row heads one column, beside an index without a heading."""
    return usual_width == len(cells) == 2 and not cells[0] and bool(cells[1])


def _is_data(
    cells: list[str], headings: set[str], above: list[list[str]], below: list[list[str]]
) -> bool:
    """Whether a row, some of whose cells look like `headings`, stands in the midst of a table."""
    if not below:
        return True
    are_numbers = _are_numbers(cells)
    if any(are_numbers) and are_numbers == _are_numbers(below[0]):
        return True
    # A supposed heading that recurs in its column is one of the column's values.
    for row in above[1:] + below:
        if row != cells and any(a == b and a in headings for a, b in zip_longest(cells, row)):
            return True
    # A column that has the same value above and below the row runs through it.
    cells_below = {(i, cell) for row in below for i, cell in enumerate(row) if cell}
    return any((i, cell) in cells_below for row in above[1:] for i, cell in enumerate(row))


def _are_numbers(cells: list[str]) -> list[bool]:
    return [bool(_NUMBER.fullmatch(cell)) for cell in cells]


def has_row_names(header: list[str], rows: list[list[str]], *, is_likely: bool) -> bool:
    """Whether each row starts with a name that has no heading, as R writes tables.

    Under two headings, a third cell is more often the rest of a text that holds a comma.
    """
    names = {cells[0] for cells in rows if len(cells) == len(header) + 1 and cells[-1].strip()}
    if not rows or len(names) != len(rows):
        return False
    is_plain = len(header) > 2 and len(rows) > 1 and not any(" " in name for name in names)
    return is_likely or is_plain


def orange_metadata(header: list[str], rows: list[list[str]]) -> Metadata | None:
    """What the two rows under the header say, if they are Orange's types and flags."""
    if len(rows) < 2:
        return None
    # A cell of several words lists a column's values, in place of its type.
    types = [cell.strip() for cell in rows[0] if " " not in cell.strip()]
    flags_by_column = [cell.split() for cell in rows[1]]
    flags = [flag for column_flags in flags_by_column for flag in column_flags]
    if not any(types) or not all(map(_ORANGE_TYPE.fullmatch, types)):
        return None
    if not all(map(_ORANGE_FLAG.fullmatch, flags)):
        return None
    if all(flags_by_column) and all(len(word) <= 1 for word in types + flags):
        return None  # Two full rows of single letters may well be data.
    initials = {
        name: {flag[0] for flag in column_flags if "=" not in flag}
        for name, column_flags in zip(header, flags_by_column, strict=False)
    }
    return Metadata(
        labels=tuple(name for name in initials if "c" in initials[name]),
        not_counts=frozenset(name for name in initials if initials[name]),
    )


def program_metadata(header: list[str]) -> Metadata:
    """The roles of the fixed first columns of mothur's and of featureCounts' tables."""
    if header[:3] == ["label", "Group", "numOtus"]:
        fixed = frozenset(header[:3])  # mothur's "label" is the distance cutoff.
        return Metadata(id="Group", not_counts=fixed, not_labels=fixed)
    if header[:6] == ["Geneid", "Chr", "Start", "End", "Strand", "Length"]:
        return Metadata(id="Geneid", not_counts=frozenset(header[:6]))
    return Metadata()
