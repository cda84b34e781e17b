"""The file that the option `labels` names: a table to join by row name, or a list in row order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst._read.formats.choice import FORMATS, evident_format
from fst._read.formats.delimited_rows import find_separator, split_leniently
from fst._read.job import Job
from fst._read.labels import (
    LABEL_HEADINGS,
    clean,
    clean_labels,
    labels_of_indicators,
    split_cells,
    unquote,
)
from fst._read.options import ReadOptions
from fst._read.roles.column import ColumnSample, columns_named, find_column
from fst._read.roles.label_column import given_label, guess_label, indicator_columns
from fst._read.sheet import FormatRequest, Metadata
from fst._read.source import FileError, Source, opened
from fst._util import cached_property
from fst._util.messages import Notes, listening, note, option, shown
from fst._util.types import Array


class ListedLabels(NamedTuple):
    """The entries of a file of labels, in its order."""

    y: Array
    row_names: Array
    groups: Array | None = None
    entry_of_name: dict[str, int] | None = None
    """The entry for each row name, or None if the labels go by position."""
    heading: str | None = None
    """The heading of the labels, if it is worth remembering."""
    label_columns: tuple[str, ...] = ()
    """The headings of the columns of 0 and 1, if each label has one."""


class LabelsFile:
    """A file of labels, which is read at once.

    Whether it is a list or a table, and whether it has a header, shows only beside the names of the
    data's rows. So that is left to `labels`.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._lines: list[str] = []
        """The file taken as a list."""
        self._columns: list[Array] = []
        """The file taken as a table. Each column begins with its heading, or what may be one."""
        self._table_error: FileError | None = None
        self._is_plainly_a_table = True
        encoding = job.options.labels_encoding or job.options.encoding
        with opened(job.options.labels, encoding, "labels_encoding") as file, listening(Notes()):
            self._name = file.name
            format_name = evident_format(file, None) if file.head and not file.is_folder else None
            if format_name in ("parquet", "jsonl"):
                self._columns = self._read_table(file, format_name, ReadOptions(encoding=encoding))
            else:
                self._read_text(file)

    def _read_text(self, file: Source) -> None:
        self._lines = [text for _, text in file.filled_lines()]
        lines = self._lines
        if lines and lines[0].lower().startswith("sep="):
            lines = lines[1:]
        separator = find_separator(lines, set(), usual="")
        if not separator:
            self._columns = _split_at_first_blank(lines)
            self._is_plainly_a_table = False
            return
        try:
            self._columns = self._read_table(file, "csv", ReadOptions(separator=separator))
        except FileError as error:  # It may yet be a list, whose labels hold separators.
            self._table_error = error
            rows = split_leniently(lines, separator)
            self._columns = [clean_labels([cells[0] for cells in rows if cells])]
        first_cells = self._columns[0].tolist() if self._columns else []
        has_key = len(set(first_cells)) == len(first_cells) > 2
        is_column_named = bool(self._job.options.label or self._job.options.label_columns)
        self._is_plainly_a_table = is_column_named or separator == "\t" or has_key

    def _read_table(self, file: Source, format_name: str, options: ReadOptions) -> list[Array]:
        headings = LABEL_HEADINGS
        label = self._job.options.label
        if label and not label.isdecimal():
            headings |= {label.lower()}
        request = FormatRequest(options, likely_headings=headings, has_loose_rows=True)
        sheet = FORMATS[format_name].sheet(file, request)
        if sheet is None:  # The file has at most one row, which was taken for a header.
            rows = split_leniently(self._lines[-1:], options.separator or ",")
            return [clean_labels([cell]) for cells in rows for cell in cells]
        columns = [[heading] for heading in sheet.header]
        for chunk in sheet.chunks([]):
            for position, column in enumerate(columns):
                column += map(_hashable, chunk.cells(position))
        return list(map(clean_labels, columns))

    @cached_property
    def _key_columns(self) -> dict[int, set[str]]:
        """The cells of each column that could name rows: the first, and those without repeats."""
        keys = {}
        for position, column in enumerate(self._columns):
            values = set(column[1:].tolist()) - {""}
            n_filled = np.count_nonzero(column[1:] != "")
            if position == 0 or len(values) == n_filled > 0:
                keys[position] = values | {column[0]}
        return keys

    def has_row_name(self, name: str) -> bool:
        return any(name in names for names in self._key_columns.values())

    def join_column(self, free: Sequence[ColumnSample]) -> int | None:
        """The column of the data by which its rows are to be joined, if any could name them."""
        if not self._columns:
            return None
        key_headings = {self._columns[position][0].casefold() for position in self._key_columns}
        best = None
        best_merit = 0.0
        for column in free:
            if column.is_nested or column.has_text_heading or not column.values:
                continue
            if column.is_numeric and column.repeats and column.name.casefold() not in key_headings:
                continue
            merit = self._join_merit(column, key_headings)
            if merit > best_merit:
                best = column.position
                best_merit = merit
        return best

    def _join_merit(self, column: ColumnSample, key_headings: set[str]) -> float:
        """How likely a column of the data is to hold this file's row names. 0 means not at all."""
        values = set(column.values)
        share_found = max(len(values & names) for names in self._key_columns.values()) / len(values)
        has_key_heading = bool(column.name) and column.name.casefold() in key_headings
        if column.is_numeric and not has_key_heading:  # Counts may be like ids by chance.
            is_index = column.position == 0 and share_found > 0.5
            is_all_found = share_found == 1 and len(values) > 1
            return share_found if not column.repeats and (is_index or is_all_found) else 0
        merit = 2 * share_found
        if has_key_heading:
            merit += 1
        if self._is_plainly_a_table and not column.repeats and not column.is_prose:
            merit += 0.001
        return merit

    def labels(self, row_names: Array | None) -> ListedLabels:
        """The file's entries, given the names of the data's first rows, if they have any."""
        data_names = set() if row_names is None else set(row_names.tolist())
        is_table = self._is_plainly_a_table or any(
            data_names & names for names in self._key_columns.values()
        )
        try:
            if not (is_table and self._columns):
                return self._as_list()
            if self._table_error:
                raise self._table_error
            return self._as_table(data_names)
        except FileError:
            raise
        except ValueError as error:
            raise FileError(f"{self._name}: {error}") from None

    def _as_list(self) -> ListedLabels:
        options = self._job.options
        labels = [clean(unquote(text)) for text in self._lines]
        if options.label is not None and columns_named(options.label, labels[:1]):
            labels = labels[1:]
        elif self._job.learns:
            for name in ("label", "label_columns", "groups"):
                if getattr(options, name):
                    raise ValueError(f"this is a plain list, with no column for {option(name)}")
        cells = np.array(labels, object)
        return ListedLabels(y=split_cells(cells, self._job.label_separator), row_names=cells)

    def _as_table(self, data_names: set[str]) -> ListedLabels:
        options = self._job.options
        columns = self._columns
        key = max(self._key_columns, key=lambda i: len(data_names & self._key_columns[i]))
        header = [column[0] for column in columns]
        label_name = str(options.label)
        is_label_numbered = label_name.isdecimal() and not columns_named(label_name, header)
        has_header = header[key] not in data_names and not is_label_numbered
        if not has_header:
            header = [str(number) for number in range(1, len(header) + 1)]

        groups = None
        if options.groups and (self._job.learns or columns_named(options.groups, header)):
            groups = find_column(options.groups, header, "groups")
        free = [
            ColumnSample(position, name, cells=())
            for position, name in enumerate(header)
            if position not in (key, groups) and any(columns[position])
        ]
        label, indicators = self._label_columns(header, key, free)
        # The heading of the only column that could be the label has decided nothing.
        has_heading_decided = options.label is not None or len(free) > 1 or bool(indicators)
        if not has_heading_decided and (data_names or columns[label][0] in columns[label][1:]):
            has_header = False  # If there is one, it is just a name that no row has.
        if has_header:
            columns = [column[1:] for column in columns]

        row_names = columns[key]
        if indicators:
            y = labels_of_indicators(
                {header[position]: columns[position] for position in indicators},
                lambda cause, row: ValueError(f"{cause}, for {shown(row_names[row])}"),
            )
        else:
            y = split_cells(columns[label], self._job.label_separator)
        if len(self._columns[key]) == 1 and self._columns[key][0] not in data_names:
            raise ValueError("the table has a header, but no rows")

        origin = f"from {self._name}"
        if has_header and not indicators:
            origin = f"the column {shown(header[label])} of {self._name}"
        if data_names:
            note(f"Labels are {origin}, joined by name.")
        else:
            note(
                f"Labels are {origin}. The rows have no names to join by, so the table must be in "
                "their order."
            )
        return ListedLabels(
            y=y,
            row_names=row_names,
            groups=None if groups is None else columns[groups],
            entry_of_name=self._index_by_name(row_names, y) if data_names else None,
            heading=header[label] if has_heading_decided and not indicators else None,
            label_columns=tuple(header[position] for position in indicators),
        )

    def _label_columns(
        self, header: list[str], key: int, free: list[ColumnSample]
    ) -> tuple[int, list[int]]:
        """The column of labels, and the columns of 0 and 1, of which it is then the first."""
        job = self._job
        if job.tests and len(free) == 1:  # The option may be for the training data alone.
            job = replace(job, options=replace(job.options, label=None))
        metadata = Metadata(likely_labels=([column.name for column in free],), is_typed=True)
        if indicators := indicator_columns(header, metadata, job):
            return indicators[0], indicators
        label = given_label(header, {key}, metadata, job)
        if label is None:
            # Unlike new data, this file must have labels, so it is asked as training data is.
            label = guess_label(free, header, metadata, replace(job, like=None))
        assert label is not None
        return label, []

    def _index_by_name(self, row_names: Array, y: Array) -> dict[str, int]:
        """The first entry of each name. In `y`, that entry gains the labels of the later ones."""
        entry_of_name: dict[str, int] = {}
        for entry, name in enumerate(row_names.tolist()):
            if not name:
                continue
            first = entry_of_name.setdefault(name, entry)
            if y[first] == y[entry]:
                continue
            if not (self._job.label_separator and isinstance(y[entry], tuple)):
                raise ValueError(
                    f"{shown(name)} has two labels: {shown(y[first])} and {shown(y[entry])}; if a "
                    f"row may have several, set {option('label_separator')}"
                )
            y[first] = tuple(dict.fromkeys(y[first] + y[entry]))
        return entry_of_name


def _split_at_first_blank(lines: list[str]) -> list[Array]:
    """Two columns, of each line's first word and its rest, or none if no line has a rest."""
    rows = [text.split(None, 1) for text in lines]
    rests = [words[1] if len(words) > 1 else "" for words in rows]
    if not any(rests):
        return []
    return [clean_labels([words[0] for words in rows]), clean_labels(rests)]


def _hashable(cell: Any) -> Any:
    """A list of labels as a tuple, and any other nested cell as an empty one."""
    if isinstance(cell, list) and not any(isinstance(item, list | dict) for item in cell):
        return tuple(cell)
    return "" if isinstance(cell, list | dict) else cell
