"""The header of a CSV or TSV file: which row it is, and what it says about the columns."""

import re
from collections import Counter
from itertools import zip_longest

from fst._read.formats.delimited_rows import NumberedRow, is_number
from fst._read.sheet import FormatRequest, Metadata, named_width
from fst._util.messages import listed, option

_ORANGE_TYPE = re.compile(r"c(ontinuous)?|d(iscrete)?|s(tring)?|t(ime)?|text|")
_ORANGE_FLAG = re.compile(r"c(lass)?|m(eta)?|i(gnore)?|w(eight)?|\S+=\S*")


def find_header_row(
    top_rows: list[NumberedRow], padded_lines: set[int], request: FormatRequest
) -> int:
    """The first row that is no title. A later one takes its place only if there is no doubt.

    In the `padded_lines`, a space follows a separator, as it does in a title that holds a comma.
    """
    lines, written = zip(*top_rows, strict=True)
    rows = [[cell.strip().lower() for cell in cells] for cells in written]
    n_filled = [sum(map(bool, cells)) for cells in rows]
    usual_width = Counter(filter(None, reversed(n_filled))).most_common(1)[0][0]
    first = next(
        i
        for i, cells in enumerate(rows)
        if 2 * n_filled[i] > usual_width or _heads_index_and_columns(cells, usual_width)
    )
    named = request.named_headings
    if request.options.transpose or (named and named.issubset(rows[first])):
        return first
    if not named and request.likely_headings.intersection(rows[first]):
        return first

    # Export details, such as a date and an author, can fill a row as a header does.
    for i in range(first + 1, len(rows)):
        headings = set(request.likely_headings.intersection(rows[i]))
        above = [cells for cells in rows[first:i] if any(cells)]
        below = [cells for cells in rows[i + 1 :] if any(cells)]
        is_set_off = n_filled[i - 1] == 0 and 0 not in n_filled[i + 1 : i + 2]
        may_be_header = n_filled[i] >= usual_width and bool(headings or is_set_off)
        starts_columns = may_be_header and _starts_a_column(rows[i], above, below)
        if not (headings or starts_columns) or not named <= headings:
            continue
        if _is_data(rows[i], headings, above, below):
            continue
        is_only_first_padded = lines[first] in padded_lines and lines[i] not in padded_lines
        is_under_prose = i == first + 1 and is_only_first_padded
        is_plain = len(headings) > 1 and (is_set_off or is_under_prose)
        if headings and (named or is_plain or _is_no_table(above, below)):
            return i
        if is_set_off or starts_columns or len(headings) > 1:
            raise ValueError(
                f"the header could be line {lines[first]} ({listed(written[first])}) or line "
                f"{lines[i]} ({listed(written[i])}); say which with {option('header_line')}"
            )
    return first


def _starts_a_column(cells: list[str], above: list[list[str]], below: list[list[str]]) -> bool:
    """Whether some column holds only numbers, or only values that recur, from below this row on."""
    for at, column in enumerate(zip(*below, strict=False)):
        earlier = [row[at] for row in (*above[1:], cells) if at < len(row)]
        if all(_are_numbers(list(column))):
            if len(column) > 1 and all(earlier) and not any(_are_numbers(earlier)):
                return True
        elif min(Counter(column).values()) > 1 and set(column).isdisjoint(earlier):
            return True
    return False


def _heads_index_and_columns(cells: list[str], usual_width: int) -> bool:
    """Whether this row heads the last columns, after an index without headings."""
    return len(cells) == usual_width and not cells[0] and bool(cells[-1])


def _is_no_table(above: list[list[str]], below: list[list[str]]) -> bool:
    """Whether the rows above cannot be the header and the first rows of those below."""
    if has_row_names(above[0], above[1:] + below, is_likely=False):
        return False
    usual_reach = Counter(map(named_width, below)).most_common(1)[0][0]
    return named_width(above[0]) < usual_reach or any(len(cells) < usual_reach for cells in above)


def is_repeat_of_header(header: list[str], rows: list[list[str]]) -> bool | None:
    """Whether a row that equals the header repeats it, by the other rows. None if they do not tell.

    A heading cannot be a value among numbers. It is one if another row has it in that column.
    """
    columns = zip_longest(*(cells for cells in rows if cells != header), fillvalue="")
    is_a_value = False
    for heading, cells in zip(header, columns, strict=False):
        values = [cell.strip().lower() for cell in cells if cell.strip()]
        if values and all(_are_numbers(values)) and not is_number(heading):
            return True
        is_a_value = is_a_value or (bool(heading) and heading in cells)
    return False if is_a_value else None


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
    return list(map(is_number, cells))


def has_row_names(header: list[str], rows: list[list[str]], *, is_likely: bool) -> bool:
    """Whether each row starts with a name that has no heading, as R writes tables.

    Under two headings, a third cell is more often the rest of a text that holds a comma.
    """
    names = {cells[0] for cells in rows if len(cells) == len(header) + 1 and cells[-1].strip()}
    if not rows or len(names) != len(rows):
        return False
    is_plain = len(header) > 2 and len(rows) > 1 and not any(" " in name for name in names)
    return is_likely or is_plain


def orange_metadata(header: list[str], rows: list[list[str]], *, is_tab: bool) -> Metadata | None:
    """What the two rows under the header say, if they are Orange's types and flags.

    Unless the file has Orange's own suffix, it must spell out a type, since a letter may be data.
    """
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
    if not is_tab and {"continuous", "discrete", "string"}.isdisjoint(types):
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
