"""Checks on the roles that a table's columns were given, which catch a table of another layout."""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations

from fst._data.vocabulary import Layout
from fst._read.job import Job
from fst._read.layout.column import ColumnSample, columns_named, listed_names, refuse_unnamed
from fst._read.options import ReadOptions
from fst._util.messages import listed, note, option, shown

_IF_NO_PART = f"If it is no part of the table, leave it out with {option('ignore')}"


def refuse_nested(columns: Iterable[ColumnSample], wanted: str) -> None:
    for column in columns:
        if column.is_nested:
            advice = (
                f"; name a field of it, such as {listed(column.fields)}" if column.fields else ""
            )
            if f"{column.name}.0" in column.fields:
                advice = '; if pandas wrote this JSON, give to_json orient="records"'
            raise ValueError(
                f"the column {shown(column.name)} holds several values in a row, but must hold "
                f"{wanted}{advice}"
            )


def refuse_record_of_labels(label: ColumnSample) -> None:
    if label.fields:
        raise ValueError(
            f"the column {shown(label.name)} holds a list or a record, but must hold labels; name "
            f"one of its fields with {option('label')}, or those of 0 and 1 with "
            f"{option('label_columns')}: {listed(label.fields)}"
        )


def refuse_shared_headings(positions: Iterable[int], header: Sequence[str]) -> None:
    """Refuse a column with a role that could not be found again by its heading."""
    for position in positions:
        name = header[position]
        if header.index(name) != position or (name and header.count(name) > 1):
            raise ValueError(f"several columns have the name {shown(name)}; rename all but one")


def require_columns(shared: Layout, header: Sequence[str], job: Job) -> None:
    """Refuse a part of a folder that lacks a column of the other parts."""
    wanted = dict.fromkeys(shared.text, "the text") | dict.fromkeys(shared.features, "a feature")
    if job.needs_labels and job.options.labels is None:
        wanted |= dict.fromkeys(filter(None, [shared.label, *shared.label_columns]), "the labels")
    for name, role in wanted.items():
        if not columns_named(name, header):
            raise ValueError(
                f"this part lacks the column {shown(name)}, in which the others have {role}; it "
                f"has {listed(header)}. {_IF_NO_PART}"
            )


def require_same_counts(shared: Layout, layout: Layout) -> None:
    for name in sorted(set(shared.counts).symmetric_difference(layout.counts)):
        has, lacks = ("this part", "another") if name in layout.counts else ("another part", "this")
        raise ValueError(
            f"{has} has counts in the column {shown(name)}, and {lacks} has not; to count them as "
            f"0 there, give the files to count one by one. {_IF_NO_PART}"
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
