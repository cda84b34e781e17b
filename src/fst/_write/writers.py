"""A `Writer` for each format of text: one label a line, CSV, and JSON Lines."""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fst._read.records import JsonRecords, Records, as_json
from fst._results.columns import class_heading, free_name, with_free_names
from fst._results.predictions import AnsweredRows, Predictions
from fst._util.messages import cell, disarmed, listed, option, printable, shown, spelled

ALL = "all"
"""What `copy` has in place of names."""

Write = Callable[[str], object]


class Writer(ABC):
    """Writes the rows of some predictions, after the fields to `copy` from their records."""

    def __init__(self, predictions: Predictions, copy: Sequence[str]) -> None:
        self.predictions = predictions
        self.reserved: Sequence[str] = ()
        self._copy = copy
        self._names: list[str] | None = None

    @abstractmethod
    def write(self, block: AnsweredRows) -> None:
        """It is called at least once, if need be with no rows."""

    def finish(self) -> None:  # noqa: B027
        """Called after the last block."""

    def _copied_names(self, records: Records | None) -> list[str]:
        """Those of the first block, which hold for all."""
        if self._names is None:
            self._names = names_to_copy(self._copy, records)
        return self._names

    def _refuse_further_fields(self, records: Records | None) -> None:
        """For a table, whose header has been written."""
        if ALL in self._copy and records is not None:
            further = [name for name in records.present() if name not in (self._names or ())]
            if further:
                raise ValueError(
                    f"a later row has the field {shown(further[0])}, which the first rows lack; "
                    f"name those of the first rows with {option('copy')}, or write JSON Lines"
                )


def names_to_copy(copy: Sequence[str], records: Records | None) -> list[str]:
    """The fields that the option stands for. It refuses one that the records lack."""
    if records is None:
        return []
    names = list(records.names) if ALL in copy else []
    if len(set(names)) < len(names):
        raise ValueError(f"{option('copy')} needs columns with distinct names: {listed(names)}")
    for name in copy:
        if name != ALL and not records.has(name):
            raise ValueError(
                f"{option('copy')} is {shown(name)}, but no column has that name: "
                f"{listed(records.names)}"
            )
    return list(dict.fromkeys([*names, *(name for name in copy if name != ALL)]))


def label_cell(label: Any, separator: str | None) -> str:
    """One label, several or none, as text."""
    if isinstance(label, list):
        return (separator or ";").join(map(spelled, label))
    return "" if label is None else spelled(label)


def guarded(cells: Iterable[Any], guard: Callable[[str], str] = cell) -> list[Any]:
    return [guard(item) if isinstance(item, str) else item for item in cells]


def as_csv(rows: Iterable[Iterable[Any]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


class TableWriter(Writer):
    """CSV or TSV. `is_plain` gives people the words first, and bare labels if that is all."""

    def __init__(
        self,
        predictions: Predictions,
        copy: Sequence[str],
        write: Write,
        separator: str,
        *,
        is_plain: bool = False,
    ) -> None:
        super().__init__(predictions, copy)
        self._write = write
        self._separator = separator
        self._is_plain = is_plain

    def write(self, block: AnsweredRows) -> None:
        is_first = self._names is None
        names = self._copied_names(block.records)
        self._refuse_further_fields(block.records)
        answers = self.predictions.columns(block.rows, words_first=self._is_plain)
        separator = self.predictions.model.vocabulary.layout.label_separator
        if self._is_plain and not names and dict(answers).keys() <= {"prediction", "ranks"}:
            labels = (label_cell(row["label"], separator) for row in block.rows)
            self._write("".join(printable(label) + "\n" for label in labels))
            return
        if self.predictions.model.is_multilabel:
            labels_at = [name for name, _ in answers].index("prediction")
            answers[labels_at][1][:] = [label_cell(row["label"], separator) for row in block.rows]
        if taken := [*names, *self.reserved]:
            answers = with_free_names(answers, taken)

        columns = [guarded(block.records.cells(name), disarmed) for name in names]
        columns += [guarded(cells) for _, cells in answers]
        rows: list[Iterable[Any]] = list(zip(*columns, strict=True))
        if is_first:  # The header comes only now, when the data has proved readable.
            rows.insert(0, guarded([*names, *(name for name, _ in answers)]))
        text = as_csv(rows, self._separator)
        self._write(text if "\r" not in text else _with_returns_quoted(rows, self._separator))


def _with_returns_quoted(rows: list[Iterable[Any]], separator: str) -> str:
    """The `csv` module may quote a carriage return only if its lines end with one."""
    lines = []
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


class JsonLinesWriter(Writer):
    """An object for each row, in a line of its own or in one array.

    A row of JSON that is copied whole stays as it was written, and just gains fields at its end.
    """

    def __init__(
        self, predictions: Predictions, copy: Sequence[str], write: Write, *, is_array: bool = False
    ) -> None:
        super().__init__(predictions, copy)
        self._write = write
        self._is_array = is_array
        self._has_rows = False
        self._headings = {"label": "prediction"}
        if (code := predictions.wanted.class_code) is not None:
            self._headings["class_probability"] = class_heading(predictions.model, code)

    def write(self, block: AnsweredRows) -> None:
        records = block.records
        names = self._copied_names(records)
        if ALL in self._copy and records is not None:
            names = list(dict.fromkeys([*records.names, *names]))
        taken = {*names, *self.reserved}
        if isinstance(records, JsonRecords) and ALL in self._copy:
            starts = [text.strip()[1:-1].strip() for text in records.texts]
            keys_by_row: Sequence[Any] = records.parsed
        else:
            starts = _members_by_row(records, names) if names else [""] * len(block.rows)
            keys_by_row = [()] * len(block.rows)

        if not block.rows:
            return
        columns = [self._members(key, block.rows, taken, keys_by_row) for key in block.rows[0]]
        openings = [f"{{{start}, " if start else "{" for start in starts]
        answers = map(", ".join, zip(*columns, strict=True))
        objects = [f"{opening}{rest}}}" for opening, rest in zip(openings, answers, strict=True)]
        if self._is_array:
            self._write((",\n" if self._has_rows else "[\n") + ",\n".join(objects))
        else:
            self._write("\n".join(objects) + "\n")
        self._has_rows = True

    def _members(
        self, key: str, rows: list[Any], taken: set[str], keys_by_row: Sequence[Any]
    ) -> list[str]:
        """One field of the answers as each row's object has it, under a name that the row lacks."""
        values = [row[key] for row in rows]
        if key == "probabilities":
            classes = list(map(spelled, self.predictions.classes))
            values = [dict(zip(classes, value, strict=True)) for value in values]
        name = free_name(self._headings.get(key, key), taken)
        usual = as_json(name)
        names = (as_json(free_name(name, keys)) if name in keys else usual for keys in keys_by_row)
        return [f"{name}: {as_json(value)}" for name, value in zip(names, values, strict=True)]

    def finish(self) -> None:
        if self._is_array:
            self._write("\n]\n" if self._has_rows else "[]\n")


def _members_by_row(records: Records, names: list[str]) -> list[str]:
    """For each row, the text of these fields as an object has them."""
    keys = list(map(as_json, names))
    return [
        ", ".join(f"{key}: {value}" for key, value in zip(keys, values, strict=True) if value)
        for values in zip(*map(records.json_values, names), strict=True)
    ]
