"""`Records`: rows as their file has them, so that they can be copied to an output unchanged."""

import base64
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

from fst._util.types import Ints

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_PUNCTUATION = re.compile(r"[\s:,]*")


class Records(ABC):
    """A column is asked for by its name, which for JSON and Arrow may be a dotted one."""

    names: list[str]

    @abstractmethod
    def take(self, rows: Ints) -> Self: ...

    @abstractmethod
    def values(self, name: str) -> list[Any]:
        """A column as Python's values."""

    @abstractmethod
    def with_constants(self, columns: Mapping[str, str]) -> Self:
        """The rows with further fields, each of one value."""

    def has(self, name: str) -> bool:
        return name in self.names

    def present(self) -> list[str]:
        """The fields that any of these rows has."""
        return self.names

    def json_values(self, name: str) -> Sequence[str | None]:
        """A column as JSON. None is for a row that lacks the field."""
        return list(map(as_json, self.values(name)))

    def cells(self, name: str) -> list[Any]:
        """A column for CSV. Text is a string, and a number is not, so that only text is guarded."""
        return [_as_cell(value) for value in self.values(name)]


@dataclass(frozen=True)
class CellRecords(Records):
    """The rows of a delimited file, or what any other format has beside its counts."""

    names: list[str]
    rows: Sequence[Sequence[Any]]
    separator: str = ","

    def take(self, rows: Ints) -> Self:
        return replace(self, rows=[self.rows[row] for row in rows.tolist()])

    def with_constants(self, columns: Mapping[str, str]) -> Self:
        rows = [[*cells[: len(self.names)], *columns.values()] for cells in self.rows]
        return replace(self, names=[*self.names, *columns], rows=rows)

    def values(self, name: str) -> list[Any]:
        if name not in self.names:  # It is that of another file.
            return [None] * len(self.rows)
        position = self.names.index(name)
        return [cells[position] for cells in self.rows]


@dataclass(frozen=True)
class JsonRecords(Records):
    """`names` are the keys of the file's first rows. Later rows may have others."""

    names: list[str]
    texts: list[str]
    """Each row's object as it is written, in one line."""
    parsed: list[dict[str, Any]]
    is_array: bool

    def take(self, rows: Ints) -> Self:
        places = rows.tolist()
        texts = [self.texts[row] for row in places]
        return replace(self, texts=texts, parsed=[self.parsed[row] for row in places])

    def with_constants(self, columns: Mapping[str, str]) -> Self:
        texts = []
        for text, record in zip(self.texts, self.parsed, strict=True):
            added = {name: value for name, value in columns.items() if name not in record}
            members = text.strip()[1:-1].strip(), as_json(added)[1:-1]
            texts.append("{" + ", ".join(filter(None, members)) + "}")
        parsed = [{**columns, **record} for record in self.parsed]
        return replace(self, names=[*self.names, *columns], texts=texts, parsed=parsed)

    def has(self, name: str) -> bool:
        """Of a dotted name only the start is checked, as rows may differ in their fields."""
        return any(name == key or name.startswith(f"{key}.") for key in self.names)

    def present(self) -> list[str]:
        return list(dict.fromkeys(key for record in self.parsed for key in record))

    def json_values(self, name: str) -> Sequence[str | None]:
        return [_written_value(text, name) for text in self.texts]

    def values(self, name: str) -> list[Any]:
        return [None if text is None else json.loads(text) for text in self.json_values(name)]

    def cells(self, name: str) -> list[Any]:
        return list(map(_json_as_cell, self.json_values(name)))


@dataclass(frozen=True)
class ArrowRecords(Records):
    batch: Any

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return self.batch.schema.names

    def take(self, rows: Ints) -> Self:
        return replace(self, batch=self.batch.take(rows))

    def with_constants(self, columns: Mapping[str, str]) -> Self:
        import pyarrow

        batch = self.batch
        for name, value in columns.items():
            batch = batch.append_column(name, pyarrow.repeat(value, batch.num_rows))
        return replace(self, batch=batch)

    def has(self, name: str) -> bool:
        return self.column(name) is not None

    def column(self, name: str) -> Any:
        return nested_column(self.names, self.batch.columns, name)

    def values(self, name: str) -> list[Any]:
        import pyarrow

        column = self.column(name)
        if column is None:
            return [None] * self.batch.num_rows
        if pyarrow.types.is_timestamp(column.type):  # Python's own has no nanoseconds.
            column = column.cast(pyarrow.large_string())
        return column.to_pylist()


def nested_column(names: list[str], columns: list[Any], wanted: str) -> Any:
    """The column of a name such as "meta.topic", among Arrow's columns. None if there is none."""
    import pyarrow

    for name, column in zip(names, columns, strict=True):
        if name == wanted:
            return column
        if wanted.startswith(f"{name}.") and pyarrow.types.is_struct(column.type):
            fields = [field.name for field in column.type]
            return nested_column(fields, column.flatten(), wanted[len(name) + 1 :])
    return None


def as_json(value: Any) -> str:
    """Strict JSON, in which a number that is not finite is null, and bytes are base64."""
    if isinstance(value, str):
        return _ENCODER.encode(value)
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else "null"
    if isinstance(value, dict):
        members = (f"{as_json(str(key))}: {as_json(item)}" for key, item in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_json, value)) + "]"
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, bytes):
        value = base64.b64encode(value).decode()
    return _ENCODER.encode(value)


class Verbatim:
    """A cell that is no text, such as a number, as it is to be written."""

    def __init__(self, written: str) -> None:
        self._written = written

    def __str__(self) -> str:
        return self._written


def _as_cell(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    return _json_as_cell(as_json(value))


def _json_as_cell(text: str | None) -> Any:
    if text in (None, "null"):
        return None
    return json.loads(text) if text and text[0] == '"' else Verbatim(str(text))


def _written_value(text: str, name: str) -> str | None:
    """The value of a key, or of a dotted name, just as an object's text has it."""
    if not text.lstrip().startswith("{"):
        return None
    members = dict(_members(text))
    if name in members:
        return members[name]
    for key, value in members.items():
        if name.startswith(f"{key}."):
            return _written_value(value, name[len(key) + 1 :])
    return None


def _members(text: str) -> Iterator[tuple[str, str]]:
    """The keys of a sound JSON object, each with the text of its value."""

    def after_punctuation(at: int) -> int:
        punctuation = _PUNCTUATION.match(text, at)
        assert punctuation
        return punctuation.end()

    at = after_punctuation(text.index("{") + 1)
    while text[at] != "}":
        key, at = _DECODER.raw_decode(text, at)
        start = after_punctuation(at)
        _, at = _DECODER.raw_decode(text, start)
        yield key, text[start:at]
        at = after_punctuation(at)
