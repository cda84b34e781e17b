"""Lists of features: what ``fst select -o`` writes, and --start, --keep and --barred read."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset, as_subset
from fst._data.terms import one_spelling_in_any_case
from fst._models.selection import Selection
from fst._store import load
from fst._store.archive import is_saved
from fst._util.messages import cell, listed, note, option, printable, shown, visible
from fst._util.types import Ints

_UNFINISHED = "# unfinished"

_Spelling: TypeAlias = Callable[[str], str]
"""A way in which a file may write a feature's name."""


def as_lines(names: list[str], *, finished: bool) -> list[str]:
    """The lines of a list of features. If the search was interrupted, the first line says so."""
    lines = list(map(_quoted_if_needed, names))
    return lines if finished else [_UNFINISHED, *lines]


def read_features(path: str, data: Dataset | ClassCounts, *, lenient: bool) -> Subset:
    """The features of the data that a file names. If `lenient`, the data need not have them all."""
    vocabulary = data.vocabulary
    if is_saved(path):
        selection = load(path, Selection)
        if selection.names is None:
            return as_subset(Subset(selection.n_features, selection.features), vocabulary.size)
        names = selection.names
        spellings: list[_Spelling] = [str]
    else:
        names, spellings = _read_names(path)
    if vocabulary.is_numbered:
        columns = vocabulary.find([name.strip().strip('"') for name in names])
    else:
        columns = _find(names, vocabulary.spell(np.arange(vocabulary.size)), spellings, path)
    unknown = [name.strip() for name, column in zip(names, columns, strict=True) if column < 0]
    if lenient:  # A stop list holds in any letter case.
        alike = vocabulary.find_in_any_case(unknown)
        columns = np.append(columns, alike)
        found = set(map(one_spelling_in_any_case, vocabulary.spell(alike)))
        unknown = [name for name in unknown if one_spelling_in_any_case(name) not in found]
    if unknown and (not lenient or len(unknown) == len(names)):
        reason = f", after {option('min_df')}" if getattr(data, "min_df", 1) > 1 else ""
        raise ValueError(f"{path}: the data has no feature named {listed(unknown)}{reason}")
    if unknown:
        note(f"{path}: the data has no feature for {len(unknown):,} of the {len(names):,} names.")
    return Subset(vocabulary.size, columns[columns >= 0])


def _find(names: list[str], features: list[str], spellings: list[_Spelling], path: str) -> Ints:
    """The column of each name, or -1, by the first spelling that has it.

    In a list that may have been typed, a name that is not found is tried without its padding.
    """
    attempts = [names]
    if _quoted_if_needed in spellings:
        attempts.append([name.strip() for name in names])
    columns = np.full(len(names), -1)
    for attempt in attempts:
        for spelling in spellings:
            wanted = {name for name, column in zip(attempt, columns, strict=True) if column < 0}
            if not wanted:
                return columns
            column_of: dict[str, int] = {}
            for column, written in enumerate(map(spelling, features)):
                if written not in wanted:
                    continue
                if written in column_of:
                    raise ValueError(
                        f"{path}: {shown(written)} could be two features; use a .json list"
                    )
                column_of[written] = column
            found = [column_of.get(name, -1) for name in attempt]
            columns = np.where(columns < 0, found, columns)
    return columns


def _read_names(path: str) -> tuple[list[str], list[_Spelling]]:
    """The names in a text file, and the ways in which such a file may spell a name."""
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeError:
        raise ValueError(f"{path}: a list of features must be UTF-8 text") from None
    if path.lower().endswith(".json") or text.startswith('{"'):
        return _json_names(text, path), [str]
    if table_header := re.match(r"feature([,\t])name\1", text):
        rows = csv.DictReader(io.StringIO(text), delimiter=table_header[1])
        return [row["name"] for row in rows if row["name"]], [cell, str]
    lines = text.removeprefix(_UNFINISHED + "\n").split("\n")
    names = [line for line in lines if line.strip()]
    return names, [_quoted_if_needed, printable, _quoted, visible]


def _json_names(text: str, path: str) -> list[str]:
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}: this is not valid JSON: {error}") from None
    except RecursionError:
        raise ValueError(f"{path}: this JSON is nested too deeply to be a list of names") from None
    names = content.get("names") if isinstance(content, dict) else content
    if not isinstance(names, list) or any(isinstance(name, list | dict) for name in names):
        raise ValueError(f'{path}: JSON must be a list of names, or have one as "names"')
    return list(map(str, names))


def _quoted_if_needed(name: str) -> str:
    """A name, in double quotes where it could be misread, as when it ends with a space."""
    looks_like_syntax = name.startswith(('"', '{"', _UNFINISHED, "feature,"))
    if not name or name != name.strip() or looks_like_syntax:
        return _quoted(name)
    return printable(name)


def _quoted(name: str) -> str:
    escaped = printable(name).replace('"', '""')
    return f'"{escaped}"'
