"""Checks on the roles that a table's columns were given, which catch a table of another layout."""

import re
from collections.abc import Iterable
from itertools import combinations

from fst._read.options import ReadOptions
from fst._read.roles.column import ColumnSample, listed_names, refuse_unnamed
from fst._util.messages import note, option, shown


def refuse_nested_text(texts: Iterable[ColumnSample]) -> None:
    for column in texts:
        if column.is_nested:
            raise ValueError(
                f"the column {shown(column.name)} holds several values in a row, but must hold "
                "one text"
            )


def check_header(
    label: ColumnSample | None,
    guessed_text: ColumnSample | None,
    counts: list[ColumnSample],
    options: ReadOptions,
) -> None:
    """Refuse a first row that is data, or that lacks the name of a feature."""
    is_vouched_for = options.label is not None or (guessed_text and guessed_text.has_text_heading)
    if not is_vouched_for and _is_header_like_data(label, guessed_text, counts):
        raise ValueError(
            "the first row looks like data, but must be a header that names the columns; "
            f"if there is none, set {option('no_header')}; if it is one, name a column with "
            f"{option('text' if guessed_text and not label else 'label')}"
        )
    refuse_unnamed(counts)


def _is_header_like_data(
    label: ColumnSample | None, text: ColumnSample | None, counts: list[ColumnSample]
) -> bool:
    if label and label.name in label.values and not label.has_label_heading:
        return True
    words = text.name.lower().split() if text else []
    most_words = 3 if label or "text" in words else 1
    if len(words) > most_words:
        return True
    return bool(counts) and all(re.fullmatch(r"\d+\.\d+|0", column.name) for column in counts)


def refuse_long_table(
    unused: list[ColumnSample], ids_and_groups: list[ColumnSample], counts: list[ColumnSample]
) -> None:
    """Refuse a long table: one with a row for each pair of a sample and a feature."""
    words = [column for column in unused if not column.is_numeric]
    repeating = [column for column in words + ids_and_groups if column.repeats]
    pairs = [(a, b) for a, b in combinations(repeating, 2) if a in words or b in words]
    if len(counts) == 1:  # The first rows may all be of one sample.
        constant = [column for column in repeating if column.n_distinct == 1]
        pairs += [(a, b) for a in constant for b in words if not b.repeats]
    for a, b in pairs:
        is_key = len(set(zip(a.cells, b.cells, strict=True))) == len(a.cells)
        has_few_counts = len(counts) == 1 or len(counts) < min(a.n_distinct, b.n_distinct)
        if is_key and has_few_counts:
            to_ignore = b if b in words else a
            raise ValueError(
                f"the table seems to have a row for each pair of {shown(a.name)} and "
                f"{shown(b.name)}; pivot it, so that a sample has one row and a feature one "
                f"column, or if {listed_names(counts)} are the features, set "
                f"{option('ignore')} to {shown(to_ignore.name)}"
            )


def note_doubtful_counts(counts: list[ColumnSample], label_heading: str | None) -> None:
    """Tell of counts that behave like an id, or are called like a code of the label."""
    all_different = [
        column for column in counts if len(set(column.cells)) == len(column.cells) >= 10
    ]
    doubtful = []
    are_exceptions = len(all_different) < 4 and 2 * len(all_different) < len(counts)
    if are_exceptions:
        doubtful = [
            column
            for column in all_different
            if len(column.cells) >= 20 and all(map(str.isdecimal, column.values))
        ]
    doubtful += [
        column for column in all_different if column.has_number_heading and column not in doubtful
    ]
    if label_heading:
        code = re.compile(re.escape(label_heading) + r"[ _.]?(id|code|num|no)", re.IGNORECASE)
        doubtful += [column for column in counts if code.fullmatch(column.name)]
    if doubtful:
        note(
            f"Read as counts, but perhaps ids or codes: {listed_names(doubtful)}. "
            f"If so, set {option('ignore')}."
        )
