"""Lists of features: what ``fst select -o`` writes, and --start, --keep and --barred read."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset, as_subset
from fst._models.selection import Selection
from fst._store import load
from fst._store.archive import is_saved
from fst._util.messages import cell, listed, note, option, printable, shown, visible

_UNFINISHED = "# unfinished"

Spelling = Callable[[str], str]


def as_lines(names: list[str], *, finished: bool) -> list[str]:
    """One name a line."""
    return [_UNFINISHED] * (not finished) + list(map(_quoted, names))


def read_features(path: str, data: Dataset | ClassCounts, *, lenient: bool) -> Subset:
    """The features of the data that a file names. If `lenient`, the data need not have them all."""
    vocabulary, spellings = data.vocabulary, [str]
    if not is_saved(path):
        names, spellings = _names(path)  # type: ignore[assignment]
    elif (found := load(path, Selection)).names is None:
        return as_subset(Subset(found.n_features, found.features), vocabulary.size)
    else:
        names = found.names
    if vocabulary.is_numbered:
        columns = vocabulary.find([name.strip().strip('"') for name in names])
    else:
        columns = _find(names, vocabulary.spell(np.arange(vocabulary.size)), spellings, path)  # type: ignore[arg-type]
    if unknown := [name.strip() for name, at in zip(names, columns, strict=True) if at < 0]:
        if not lenient or len(unknown) == len(names):
            why = f", after {option('min_df')}" if getattr(data, "min_df", 1) > 1 else ""
            raise ValueError(f"{path}: the data has no feature named {listed(unknown)}{why}")
        note(f"{path}: the data has no feature for {len(unknown):,} of the {len(names):,} names.")
    return Subset(vocabulary.size, columns[columns >= 0])


def _find(names: list[str], known: list[str], spellings: list[Spelling], path: str) -> np.ndarray:
    """Each name by the first spelling that has it, and in a typed list then without its padding."""
    columns, is_typed = np.full(len(names), -1), _quoted in spellings
    trims: list[Spelling] = [str, str.strip]
    for trim in trims[: 1 + is_typed]:
        for spelling in spellings:
            if not (
                open_ := {trim(name) for name, at in zip(names, columns, strict=True) if at < 0}
            ):
                return columns
            places: dict[str, int] = {}
            for column, written in enumerate(map(spelling, known)):
                if written in open_ and places.setdefault(written, column) != column:
                    raise ValueError(
                        f"{path}: {shown(written)} could be two features; use a .json list"
                    )
            found = [places.get(trim(name), -1) for name in names]
            columns = np.where(columns < 0, found, columns)
    return columns


def _names(path: str) -> tuple[list[str], list[Spelling]]:
    """The names in a text file, and the ways in which such a file may spell a name."""
    try:
        raw = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        text = io.TextIOWrapper(io.BytesIO(raw), "utf-8-sig").read()
        is_json = path.lower().endswith(".json") or text.startswith('{"')
        report = json.loads(text) if is_json else None
    except UnicodeError:
        raise ValueError(f"{path}: a list of features must be UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}: this is not valid JSON: {error}") from None
    except RecursionError:
        raise ValueError(f"{path}: this JSON is nested too deeply to be a list of names") from None
    if is_json:
        names = report.get("names") if isinstance(report, dict) else report
        if not isinstance(names, list) or any(isinstance(name, list | dict) for name in names):
            raise ValueError(f'{path}: JSON must be a list of names, or have one as "names"')
        return list(map(str, names)), [str]
    if heading := re.match(r"feature([,\t])name\1", text):
        rows = csv.DictReader(io.StringIO(text), delimiter=heading[1])
        return [row["name"] for row in rows if row["name"]], [cell, str]
    lines = text.removeprefix(_UNFINISHED + "\n").split("\n")
    return [line for line in lines if line.strip()], [_quoted, printable, _always_quoted, visible]


def _quoted(name: str) -> str:
    """In double quotes where it could be misread, as when it begins or ends with a space."""
    is_plain = name == name.strip() != "" and not name.startswith(
        ('"', '{"', _UNFINISHED, "feature,")
    )
    return printable(name) if is_plain else _always_quoted(name)


def _always_quoted(name: str) -> str:
    return '"{}"'.format(printable(name).replace('"', '""'))
