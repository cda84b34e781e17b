"""Frames of texts, categories and numbers: pandas', Polars' and Arrow's, or a list of dicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fst._data.dataset import Dataset, of_texts
from fst._data.fields import is_formatted_number, joined_rows
from fst._data.terms import have_few_spaces
from fst._data.vocabulary import Layout
from fst._util.checks import COLLECTIONS, column_names, is_missing
from fst._util.messages import listed, note, option, shown, spelled

_STRING_TYPES = ("object", "str", "large_string", "categor", "enum", "dictionary")
"""How the names of the types begin that may hold strings."""


def is_table_of_texts(X: Any) -> bool:
    """Whether X is a list of dicts, or a frame of several columns of which one holds words."""
    if _are_records(X):
        return True
    table = _Table(X)
    if len(table.names) < 2:
        return False
    types = X.schema.types if hasattr(X, "column_names") else X.dtypes
    columns = (
        table.values(name)
        for name, kind in zip(table.names, types, strict=True)
        if str(kind).lower().startswith(_STRING_TYPES)
    )
    return any(_is_word(value) for values in columns for value in values[:1000])


def dataset_of_table(X: Any, text: Sequence[str] = (), features: Sequence[str] = ()) -> Dataset:
    """Rows that are yet to be tokenised. Unless some columns are named, all are used."""
    if not features and not text:
        text, features = _inferred_roles(X)
    elif not text:
        text, _ = _inferred_roles(X, needs_text=False)
        text = [name for name in text if name not in features]
    layout = Layout(text=tuple(text), features=tuple(features))
    data = of_texts(rows_of_table(X, layout))
    notes = [f"Text is from {listed(text)}."] if text else []
    notes += [f"Further features are from {listed(features)}."] if features else []
    for sentence in notes:
        note(sentence)
    return replace(data, vocabulary=replace(data.vocabulary, layout=layout), notes=tuple(notes))


def rows_of_table(X: Any, layout: Layout) -> list[str]:
    """Each row as one string. The columns are found by name, and others may hold anything."""
    table = _Table(X)
    names = table.names
    text = layout.text
    if not (text or layout.features):
        raise ValueError(f"X has the columns {listed(names)}; pass the column of texts")
    by_folded = {name.casefold(): name for name in names}
    found = {
        name: name if table.has(name) else by_folded.get(name.casefold())
        for name in (*text, *layout.features)
    }
    if lacking := [name for name, its in found.items() if its is None]:
        raise ValueError(f"X lacks the columns {listed(lacking)}; it has {listed(names)}")
    cells = {name: _cells(table, str(its)) for name, its in found.items()}
    n_rows = len(next(iter(cells.values())))
    texts = list(map("\n".join, zip(*map(cells.__getitem__, text), strict=True))) or [""] * n_rows
    if not layout.features:
        return texts
    return joined_rows(texts, {name: cells[name] for name in layout.features})


def _inferred_roles(X: Any, *, needs_text: bool = True) -> tuple[list[str], list[str]]:
    """The columns of texts, and the others. Strings are categories if they are words that recur."""
    table = _Table(X)
    names = table.names
    strings = {}
    for name in names:
        values = [value for value in table.values(name) if isinstance(value, str) and value.strip()]
        if any(_is_word(value) and not is_formatted_number(value) for value in values):
            strings[name] = values
    text = [name for name, values in strings.items() if not _are_categories(values)]
    has_prose = any(_is_prose(strings[name]) for name in text)
    if needs_text and not has_prose and len(strings) < len(names):
        raise ValueError(
            f"X has words in {listed(strings)}, but no column of texts. For counts, leave those "
            f"out. For categories and numbers, name them with {option('feature')} of fst.train"
        )
    return text, [name for name in names if name not in text]


def _are_categories(values: list[str]) -> bool:
    n_distinct = len(set(values))
    if not _is_prose(values):
        return n_distinct < len(values)
    return 2 * n_distinct <= len(values) and max(len(value.split()) for value in set(values)) <= 3


def _is_prose(values: list[str]) -> bool:
    n_phrases = sum(" " in value.strip() for value in values)
    return 2 * n_phrases >= len(values) or have_few_spaces(values)


def _is_word(value: object) -> bool:
    if not isinstance(value, str):
        return False
    try:
        float(value)
    except ValueError:
        return bool(value.strip())
    return False


def _cells(table: "_Table", name: str) -> list[str]:
    cells = []
    for row, value in enumerate(table.values(name)):
        if isinstance(value, str):
            cells.append(value)
        elif not isinstance(value, COLLECTIONS) and is_missing(value):
            cells.append("")
        elif hasattr(value, "__float__") and not isinstance(value, COLLECTIONS):
            cells.append(spelled(value))
        elif hasattr(value, "closed_left"):  # an interval, from pandas.cut
            cells.append(str(value))
        else:
            raise ValueError(
                f"the column {shown(name)} holds a {type(value).__name__} in row {row}, but must "
                "hold texts, categories or numbers; convert it, or leave it out"
            )
    return cells


def _are_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and bool(X) and all(isinstance(row, Mapping) for row in X)


class _Table:
    """The columns of a frame or of a list of dicts, by name. Numbered ones go by their digits."""

    def __init__(self, X: Any) -> None:
        self._X = X
        self._are_records = _are_records(X)
        if self._are_records:
            keys = list(dict.fromkeys(key for row in X for key in row if isinstance(key, str)))
        else:
            keys = column_names(X) or list(getattr(X, "columns", ()))
        self.names = list(map(str, keys))
        self._key_of = {str(key): key for key in reversed(keys)}

    def has(self, name: str) -> bool:
        """Whether there is such a column, or one that a dotted name could lead into."""
        return name in self._key_of or self._outer(name) is not None

    def values(self, name: str) -> list[Any]:
        if name not in self._key_of:
            return self._nested_values(name)
        if self._are_records:
            return [row.get(name) for row in self._X]
        column = self._X[self._key_of[name]]
        if hasattr(column, "columns"):
            raise ValueError(f"several columns of X have the name {shown(name)}")
        return column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()

    def _outer(self, name: str) -> str | None:
        return next((other for other in self.names if name.startswith(f"{other}.")), None)

    def _nested_values(self, name: str) -> list[Any]:
        outer = self._outer(name)
        assert outer is not None
        records = _Table([cell if isinstance(cell, Mapping) else {} for cell in self.values(outer)])
        inner = name[len(outer) + 1 :]
        if not records.has(inner):
            raise ValueError(f"the column {shown(outer)} of X has no field {shown(inner)}")
        return records.values(inner)
