"""A file of labels: a table that is joined by row name, or a list that goes by position."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fst._read.formats.choice import FORMATS, plain_format
from fst._read.formats.splitting import find_separator, parsed
from fst._read.job import Job
from fst._read.labels import LABEL_NAMES, clean, cleaned, marked, split_cells, unquote
from fst._read.options import ReadOptions
from fst._read.roles.column import TEXT_NAMES, Column, find, matching
from fst._read.roles.label import given_label, guessed_label, label_columns
from fst._read.sheet import Declared, Request
from fst._read.source import FileError, Source, opened
from fst._util.messages import Notes, listening, note, option, shown
from fst._util.types import Array


class Labels(NamedTuple):
    y: Array
    ids: Array
    groups: Array | None = None
    places: dict[str, int] | None = None
    """The row of each name. None if the labels go by position."""
    heading: str | None = None
    """That of the labels, if it is worth remembering."""
    columns: tuple[str, ...] = ()
    """Those of 0 and 1, if each label has one."""


class LabelTable:
    """The file is read at once. How to take it is settled by the names of the data's rows."""

    def __init__(self, job: Job) -> None:
        self._job, options = job, job.options
        self._lines: list[str] = []
        self._columns: list[Array] = []
        """Each with its heading, or what may be one, as its first cell."""
        self._fault: FileError | None = None
        self.is_plainly_a_table = True
        encoding = options.labels_encoding or options.encoding
        with opened(options.labels, encoding, "labels_encoding") as file, listening(Notes()):
            self._name = file.name
            kind = plain_format(file, None) if file.head and not file.is_folder else None
            if kind in ("parquet", "jsonl"):
                self._read(file, kind, ReadOptions(encoding=encoding))
            else:
                self._read_text(file)

    def _read_text(self, file: Source) -> None:
        self._lines = lines = [text for _, text in file.filled_lines()]
        lines = lines[1:] if lines and lines[0].lower().startswith("sep=") else lines
        if not (mark := find_separator(lines, set(), "")):
            rows = [[*text.split(None, 1), ""][:2] for text in lines]
            self._columns = [cleaned(column) for column in zip(*rows, strict=True)]
            self._columns *= any(row[1] for row in rows)
            self.is_plainly_a_table = False
            return
        try:
            self._read(file, "csv", ReadOptions(separator=mark))
        except FileError as fault:  # a list's labels may hold separators too
            self._fault, self._columns = (
                fault,
                [cleaned([row[0] for row in parsed(lines, mark) if row])],
            )
        firsts = self._columns[0].tolist() if self._columns else []
        options = self._job.options
        is_keyed = len(set(firsts)) == len(firsts) > 2
        self.is_plainly_a_table = (
            bool(options.label or options.label_columns) or mark == "\t" or is_keyed
        )

    def _read(self, file: Source, kind: str, options: ReadOptions) -> None:
        label = self._job.options.label or ""
        headings = LABEL_NAMES.union([label.lower()] * (not label.isdecimal() and bool(label)))
        sheet = FORMATS[kind].sheet(file, Request(options, headings=headings, has_loose_rows=True))
        if sheet is None:
            rows = parsed(self._lines[-1:], options.separator or ",")
            self._columns = [cleaned([cell]) for row in rows for cell in row]
            return
        columns = [[name] for name in sheet.header]
        for chunk in sheet.chunks([]):
            for at, column in enumerate(columns):
                column += map(_hashable, chunk.cells(at))
        self._columns = list(map(cleaned, columns))

    @cached_property
    def _keys(self) -> dict[int, set[str]]:
        """The cells of each column that could name rows."""
        cells = [set(column[1:].tolist()) - {""} for column in self._columns]
        sizes = [np.count_nonzero(column[1:] != "") for column in self._columns]
        return {
            at: own | {self._columns[at][0]}
            for at, own in enumerate(cells)
            if not at or len(own) == sizes[at] > 0
        }

    def has_name(self, name: str) -> bool:
        return any(name in cells for cells in self._keys.values())

    def naming_column(self, free: Sequence[Column]) -> int | None:
        """The column of the data by which its rows are to be joined, if any could name them."""
        headings = {self._columns[at][0].casefold() for at in self._keys}

        def merit(column: Column) -> float:
            values = set(column.values)
            share = max(len(values & own) for own in self._keys.values()) / len(values)
            is_headed = bool(column.name) and column.name.casefold() in headings
            if column.is_numeric and not is_headed:  # counts may be like ids by chance
                is_first = column.at == 0 and share > 0.5
                return share * (not column.repeats and (is_first or share == 1 < len(values)))
            is_name = not column.repeats and not column.is_prose and self.is_plainly_a_table
            return 2 * share + is_headed + is_name / 1000 if share or is_name else is_headed

        likely = [
            c for c in free if not c.is_nested and c.name.lower() not in TEXT_NAMES and c.values
        ]
        likely = [
            c for c in likely if not c.is_numeric or not c.repeats or c.name.casefold() in headings
        ]
        best = max(likely, key=merit, default=None) if self._columns else None
        return best.at if best and merit(best) else None

    def labels(self, names: Array | None) -> Labels:
        """Given the names of the first rows, if they have any."""
        known = set() if names is None else set(names.tolist())
        is_table = self.is_plainly_a_table or any(known & own for own in self._keys.values())
        try:
            if not (is_table and self._columns):
                return self._of_list()
            if self._fault:
                raise self._fault
            return self._of_table(known)
        except FileError:
            raise
        except ValueError as error:
            raise FileError(f"{self._name}: {error}") from None

    def _of_list(self) -> Labels:
        labels, options = [clean(unquote(text)) for text in self._lines], self._job.options
        if options.label is not None and matching(options.label, labels[:1]):
            labels = labels[1:]
        elif self._job.learns:
            for name in ("label", "label_columns", "groups"):
                if getattr(options, name):
                    raise ValueError(f"this is a plain list, with no column for {option(name)}")
        cells = np.array(labels, object)
        return Labels(split_cells(cells, self._job.label_separator), cells)

    def _of_table(self, known: set[str]) -> Labels:
        job, columns, options = self._job, self._columns, self._job.options
        header = [column[0] for column in columns]
        key = max(self._keys, key=lambda at: len(known & self._keys[at]))
        is_numbered = str(options.label).isdecimal() and not matching(str(options.label), header)
        if not (has_header := header[key] not in known and not is_numbered):
            header = [str(n) for n in range(1, len(header) + 1)]
        group = None
        if options.groups and (job.learns or matching(options.groups, header)):
            group = find(options.groups, header, "groups")
        free = [
            Column(i, n, ())
            for i, n in enumerate(header)
            if i not in (key, group) and any(columns[i])
        ]
        if job.tests and len(free) == 1:  # the option may be for the training data alone
            job = replace(job, options=replace(options, label=None))
        declared = Declared(likely_labels=([column.name for column in free],), is_typed=True)
        marks = label_columns(header, declared, job)
        label = marks[0] if marks else given_label(header, {key}, declared, job)
        label = (
            guessed_label(free, header, declared, replace(job, like=None))
            if label is None
            else label
        )
        assert label is not None
        heading = header[label] if options.label is not None or len(free) > 1 or marks else None
        if heading is None and (known or (columns[label][1:] == columns[label][0]).any()):
            has_header = False  # if there is one, it is just a name that no row has
        ids, y, groups = (
            None if at is None else columns[at][has_header:] for at in (key, label, group)
        )
        assert ids is not None
        assert y is not None
        y, names = split_cells(y, job.label_separator), tuple(header[at] for at in marks)
        if marks:
            cells = {header[at]: columns[at][has_header:] for at in marks}
            y = marked(cells, lambda cause, row: ValueError(f"{cause}, for {shown(ids[row])}"))
            heading = None
        if len(columns[key]) == 1 and columns[key][0] not in known:
            raise ValueError("the table has a header, but no rows")
        where = f"the column {shown(header[label])} of" if has_header and not marks else "from"
        if not known:
            note(
                f"Labels are {where} {self._name}. The rows have no names to join by, so the table "
                "must be in their order."
            )
            return Labels(y, ids, groups, None, heading, names)
        note(f"Labels are {where} {self._name}, joined by name.")
        places: dict[str, int] = {}
        for at, name in enumerate(ids.tolist()):
            if name and y[first := places.setdefault(name, at)] != y[at]:
                if not (job.label_separator and isinstance(y[at], tuple)):
                    raise ValueError(
                        f"{shown(name)} has two labels: {shown(y[first])} and {shown(y[at])}; if a "
                        f"row may have several, set {option('label_separator')}"
                    )
                y[first] = tuple(dict.fromkeys(y[first] + y[at]))
        return Labels(y, ids, groups, places, heading, names)


def _hashable(cell: Any) -> Any:
    """A list of labels as a tuple, and any other nested cell as an empty one."""
    if isinstance(cell, list) and not any(isinstance(item, list | dict) for item in cell):
        return tuple(cell)
    return "" if isinstance(cell, list | dict) else cell
