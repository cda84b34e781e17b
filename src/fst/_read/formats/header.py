"""Which of the first rows of a CSV or TSV file is the header."""

import re
from collections import Counter
from itertools import zip_longest

from fst._read.sheet import Declared

_PLAIN = frozenset(["label", "labels", "category", "text"])
"""Usual headings that are seldom a cell's value."""
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?")
_ORANGE_TYPE = re.compile(r"c(ontinuous)?|d(iscrete)?|s(tring)?|t(ime)?|text|")
_ORANGE_FLAG = re.compile(r"c(lass)?|m(eta)?|i(gnore)?|w(eight)?|\S+=\S*")


def header_row(rows: list[list[str]], known: set[str]) -> int:
    """The first row that is more than half full, or a later one that plainly is the header.

    `known` are likely headings, in lower case.
    """
    rows = [[cell.strip().lower() for cell in cells] for cells in rows]
    sizes = [sum(map(bool, cells)) for cells in rows]
    usual = Counter(filter(None, reversed(sizes))).most_common(1)[0][0]
    first = next(
        i for i, size in enumerate(sizes) if 2 * size > usual or _is_indexed(rows[i], usual)
    )
    if known.intersection(rows[first]):
        return first
    for i in range(first + 1, len(rows)):
        # Titles and export details can look like rows. Most end with an empty or a narrower row.
        found, after_gap = known.intersection(rows[i]), sizes[i - 1] < min(sizes[i], usual / 2 + 1)
        if found and (after_gap or len(found) > 1 or found & _PLAIN):
            above, below = (
                [row for row in part if any(row)] for part in (rows[first:i], rows[i + 1 :])
            )
            if not _is_data(rows[i], found, above, below):
                return i
    return first


def _is_indexed(cells: list[str], usual: int) -> bool:
    """Whether this heads one column, beside an index without a heading."""
    return usual == len(cells) == 2 and not cells[0] and bool(cells[1])


def _is_data(
    cells: list[str], headings: set[str], above: list[list[str]], below: list[list[str]]
) -> bool:
    """Whether a row with cells like `headings` stands in the midst of a table."""
    numbers, others = _numbers(cells), [*above[1:], *below]
    if not below or (any(numbers) and numbers == _numbers(below[0])):
        return True
    if any(
        row != cells and a == b in headings for row in others for a, b in zip_longest(cells, row)
    ):
        return True
    later = {(i, cell) for row in below for i, cell in enumerate(row) if cell}
    return any(entry in later for row in above[1:] for entry in enumerate(row))


def _numbers(cells: list[str]) -> list[bool]:
    return [bool(_NUMBER.fullmatch(cell)) for cell in cells]


def has_row_names(header: list[str], rows: list[list[str]], *, is_likely: bool) -> bool:
    """Whether each row starts with a name that has no heading, as R writes tables.

    Under two headings, a third cell is more often a text that was cut at a comma.
    """
    names = {cells[0] for cells in rows if len(cells) == len(header) + 1 and cells[-1].strip()}
    is_plain = len(header) > 2 and len(rows) > 1 and not any(" " in name for name in names)
    return len(names) == len(rows) > 0 and (is_likely or is_plain)


def orange_roles(header: list[str], rows: list[list[str]]) -> Declared | None:
    """What the two rows under the header say, if they are Orange's types and flags."""
    if len(rows) < 2:
        return None
    types, flags = [cell.strip() for cell in rows[0]], [cell.split() for cell in rows[1]]
    keywords = [cell for cell in types if " " not in cell]  # the others list a column's values
    words = [word for cell in flags for word in cell]
    if not (
        any(keywords)
        and all(map(_ORANGE_TYPE.fullmatch, keywords))
        and all(map(_ORANGE_FLAG.fullmatch, words))
        and (any(len(word) > 1 for word in [*keywords, *words]) or not all(flags))
    ):
        return None
    marks = {
        n: {w[0] for w in cell if "=" not in w} for n, cell in zip(header, flags, strict=False)
    }
    labels = [name for name, own in marks.items() if "c" in own]
    return Declared(tuple(labels)).beside(name for name in marks if marks[name])


def program_roles(header: list[str]) -> Declared:
    """What the fixed first columns of mothur's and of featureCounts' tables are."""
    if header[:3] == ["label", "Group", "numOtus"]:  # its "label" is the distance cutoff
        return Declared(id="Group", aside=frozenset(header[:3]), not_labels=frozenset(header[:3]))
    if header[:6] == ["Geneid", "Chr", "Start", "End", "Strand", "Length"]:
        return Declared(id="Geneid").beside(header[:6])
    return Declared()
