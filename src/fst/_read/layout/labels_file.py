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
from fst._read.layout.column import ColumnSample, columns_named, find_column
from fst._read.layout.label_column import given_label, guess_label, indicator_columns
from fst._read.options import ReadOptions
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
        self._key: int | None = None
        """The column by which rows are joined, once `join_column` has found it."""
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
            self._columns = self._read_table(
                file, "csv", ReadOptions(separator=separator, repeated_header=False)
            )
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
        named = frozenset([label] if label else [])
        request = FormatRequest(
            options,
            likely_headings=headings,
            named_headings=headings - LABEL_HEADINGS,
            columns=named,
            has_loose_rows=True,
        )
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
        """The column of the data by which its rows are to be joined, if any could name them.

        That is one with the heading of a key of ours, or else one that holds our names.
        """
        usable = [c for c in free if c.values and not (c.is_nested or c.has_text_heading)]
        pairs = [(column, key) for column in usable for key in self._key_columns]
        by_heading = [
            (column, key)
            for column, key in pairs
            if column.name and column.name.casefold() == self._columns[key][0].casefold()
        ]
        by_names = [(column, key) for column, key in pairs if self._holds_names(column, key)]
        joins = by_heading or by_names
        if not joins:
            return None
        entries = [self._entries(column, key) for column, key in joins]
        for other, (column, _) in zip(entries, joins, strict=True):
            if ((other != entries[0]) & (other >= 0) & (entries[0] >= 0)).any():
                raise ValueError(
                    f"the rows could be joined to {self._name} by {shown(joins[0][0].name)} or by "
                    f"{shown(column.name)}, with different labels; name one with {option('id')}"
                )
        column, self._key = joins[int(np.argmax([(found >= 0).sum() for found in entries]))]
        return column.position

    def _holds_names(self, column: ColumnSample, key: int) -> bool:
        names = self._key_columns[key]
        if not column.is_numeric:
            return not names.isdisjoint(column.values)
        if column.repeats:
            return False
        # Counts may be like names by chance, so numbers must be an id, or come first and all fit.
        if column.is_id:
            return not names.isdisjoint(column.values)
        return column.position == 0 and names.issuperset(column.values)

    def _entries(self, column: ColumnSample, key: int) -> Array:
        """The entry that a key gives each of a column's first rows, or -1."""
        entry_of = {name: entry for entry, name in enumerate(self._columns[key].tolist()) if name}
        return np.array([entry_of.get(clean(cell), -1) for cell in column.cells])

    def _key_for(self, data_names: set[str]) -> int:
        """Our column that holds the most of these names."""
        if self._key is not None:
            return self._key
        n_found = {key: len(data_names & names) for key, names in self._key_columns.items()}
        best, *rivals = (key for key, n in n_found.items() if n == max(n_found.values()))
        if self._job.options.id:
            headings = [self._columns[key][0] for key in (best, *rivals)]
            for place in columns_named(self._job.options.id, headings):
                return (best, *rivals)[place]
        for rival in rivals if n_found[best] > 1 else ():
            if not np.array_equal(self._columns[best][1:], self._columns[rival][1:]):
                raise ValueError(
                    f"the columns {best + 1} and {rival + 1} could both name the rows, with "
                    "different labels; remove one"
                )
        return best

    def _refuse_by_position(self, names: list[str], *, has_columns: bool) -> None:
        """Refuse to ignore names that are numbers, as a column or an index might hold them."""
        if self._job.options.id == "none" or len(set(names)) < len(names):
            return
        numberings = [list(map(str, range(first, first + len(names)))) for first in (0, 1)]
        is_shuffled = any(set(names) == set(numbers) for numbers in numberings)
        if names not in numberings and (is_shuffled or (has_columns and names[-1].isdecimal())):
            raise ValueError(
                f"this table names its rows, as {shown(names[-1])}, but no column of the data "
                f"plainly has those names; name that column with {option('id')}, or set it to none "
                "to go by position"
            )

    def labels(self, row_names: Array | None, *, has_columns: bool = False) -> ListedLabels:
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
            listed = self._as_table(data_names)
            if not data_names:
                self._refuse_by_position(listed.row_names.tolist(), has_columns=has_columns)
            return listed
        except FileError:
            raise
        except ValueError as error:
            raise FileError(f"{self._name}: {error}") from None

    def _as_list(self) -> ListedLabels:
        options = self._job.options
        labels = [clean(unquote(text)) for text in self._lines]
        if options.label is not None and columns_named(options.label, labels[:1]):
            labels = labels[1:]
        elif self._job.sets_features:
            for name in ("label", "label_columns", "groups"):
                if getattr(options, name):
                    raise ValueError(f"this is a plain list, with no column for {option(name)}")
        cells = np.array(labels, object)
        return ListedLabels(y=split_cells(cells, self._job.label_separator), row_names=cells)

    def _as_table(self, data_names: set[str]) -> ListedLabels:
        options = self._job.options
        columns = self._columns
        key = self._key_for(data_names)
        header = [column[0] for column in columns]
        label_name = str(options.label)
        is_label_numbered = label_name.isdecimal() and not columns_named(label_name, header)
        has_header = header[key] not in data_names and not is_label_numbered
        if not has_header:
            header = [str(number) for number in range(1, len(header) + 1)]

        groups = None
        if options.groups and (self._job.sets_features or columns_named(options.groups, header)):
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
        if "label" in job.borrowed and len(free) == 1:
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
