"""Files that list features: what `select -o` writes, and --start, --keep and --barred read."""

import csv
import io
import json
import re
from collections.abc import Callable

import click
import numpy as np

from fst._cli.inputs import Training, load_saved
from fst._cli.messages import note
from fst._cli.output import STYLES, Output, Report, save, suffix
from fst._cli.text import cell, printable
from fst._data.subset import Subset, as_subset
from fst._io.labels import unquote
from fst._io.options import listed
from fst._io.saved.store import is_saved
from fst._search.selection import Selection

_UNFINISHED = "# unfinished"


def write_features(path: str, found: Selection, report: Report) -> None:
    """As the suffix says: JSON, a table, one name a line, or else a saved `Selection`."""
    if suffix(path) in (*STYLES, "txt"):
        lines = [_UNFINISHED] * (not found.finished) + report.json["names"]
        Output(path=path).write(report._replace(text=lines))
    else:
        save(found, path)


def read_features(path: str, training: Training, *, lenient: bool) -> Subset:
    """The features that a file names. If `lenient`, the data need not have all of them."""
    n = training.counts.n_features
    if not is_saved(path):
        names, spelling = _names(path)
    elif (found := load_saved(path, "a selection")).names is None:
        return as_subset(Subset(found.n_features, found.features), n)
    else:
        names, spelling = found.names, str
    columns = {spelling(name): column for column, name in enumerate(training.names(np.arange(n)))}
    if unknown := [name for name in names if name not in columns]:
        if not lenient or len(unknown) == len(names):
            raise ValueError(f"{path}: the data has no feature named {listed(unknown)}")
        note(f"{path}: the data has no feature for {len(unknown):,} of the {len(names):,} names.")
    return Subset(n, np.unique(np.array([columns[m] for m in names if m in columns], np.int64)))


def _names(path: str) -> tuple[list[str], Callable[[str], str]]:
    """The names in a text file, and how such a file spells a name."""
    try:
        with click.open_file(path, encoding="utf-8-sig") as file:
            text = file.read()
        report = json.loads(text) if suffix(path) == "json" or text.startswith('{"') else None
    except UnicodeError:
        raise ValueError(f"{path}: a list of features must be UTF-8 text") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}: this is not valid JSON: {error}") from None
    if report is not None:
        if not isinstance(
            names := report.get("names") if isinstance(report, dict) else report, list
        ):
            raise ValueError(f'{path}: JSON must be a list of names, or have one as "names"')
        return list(map(str, names)), str
    if heading := re.match(r"feature([,\t])name\1", text):
        rows = csv.DictReader(io.StringIO(text), delimiter=heading[1])
        return [row["name"] for row in rows if row["name"]], cell
    lines = text.removeprefix(_UNFINISHED + "\n").split("\n")
    return [name for line in lines if (name := unquote(line.strip()))], printable
