"""The input options, and reading training data, test data and saved files with them."""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import click

from fst._cli.messages import note, progress
from fst._cli.options import INPUT, Decorator, bundle, refuse
from fst._cli.text import counted
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.names import spell
from fst._io.counting import drop_rare
from fst._io.formats.registry import FORMATS
from fst._io.options import Options
from fst._io.reading import read_with
from fst._io.saved.store import is_saved, load
from fst._io.shards import is_numbered, with_names
from fst._search.selection import Selection
from fst._util.types import Ints


@dataclass(frozen=True)
class Reading:
    """The options of `fst.read`, and those of the test data. None where not given."""

    label: str | None = None
    text: str | None = None
    ignore: tuple[str, ...] = ()
    min_df: int | None = None
    labels: str | None = None
    feature_names: str | None = None
    first_id: int | None = None
    transpose: bool = False
    format: str | None = None
    encoding: str | None = None
    test: str | None = None
    test_labels: str | None = None

    def __post_init__(self) -> None:
        if self.test is None:
            refuse({"test_labels": self.test_labels}, "without --test")

    def given(self, *but: str) -> dict[str, Any]:
        """The arguments for `fst.read`."""
        return {
            name: value
            for name, value in asdict(self).items()
            if value not in (None, ()) and name not in ("test", "test_labels", *but)
        }


def _option(name: str, metavar: str, help: str, kind: Any = str, **more: Any) -> Decorator:
    return click.option(name, metavar=metavar, help=help, type=kind, **more)


def input_options(*, test: bool = False, min_df: bool = True) -> Decorator:
    """Gives a command a `Reading`. One that has no use for --min-df hides it, and must say why."""
    options = [
        _option("--test", "DATA", "Held-out rows on which to measure accuracy.", INPUT),
        _option("--test-labels", "FILE", "As --labels, for the test data.", INPUT),
    ] * test + [
        _option("--label", "COLUMN", "The column of labels. [default: found, if plain]"),
        _option("--text", "COLUMN", "The column of raw text. [default: found, if plain]"),
        _option("--ignore", "COLUMN", "A column to leave out. May be repeated.", multiple=True),
        _option(
            "--min-df",
            "N",
            "Keep only features that occur in N rows or more. [default: 1]",
            click.IntRange(1),
            hidden=not min_df,
        ),
        _option("--labels", "FILE", "One label a line, for the rows of a matrix.", INPUT),
        _option("--feature-names", "FILE", "One name a line, for numbered features.", INPUT),
        _option("--first-id", "0|1", "The svmlight id that has the first name.", int),
        click.option("--transpose", is_flag=True, help="The matrix is features x rows."),
        _option("--format", "NAME", f"{', '.join(FORMATS)}. [default: by suffix or content]"),
        _option("--encoding", "NAME", "Of text files. [default: utf-8]"),
    ]
    return bundle("reading", Reading, *options)


class Training(NamedTuple):
    """What a command learns from. Saved counts come without `rows`."""

    counts: ClassCounts
    rows: Dataset | None

    def names(self, features: Ints) -> list[str]:
        """Those of some features; where counts have no names, their columns."""
        names = self.counts._names
        return spell(features if names is None else names[features]).tolist()


class Data(NamedTuple):
    training: Training
    test: Dataset | None


def read_data(path: str, reading: Reading, threads: int | None) -> Data:
    """Rows or saved counts, and the test rows, aligned to them."""
    if is_saved(path):
        training = _read_counts(path, reading)
    else:
        options = Options(**reading.given("min_df"), n_jobs=threads)
        rows = _read_rows(path, options, reading.min_df or 1)
        training = Training(rows._counts(threads), rows)
    note(f"{path if path != '-' else 'Standard input'}: {described(training.counts)}.")
    return Data(training, None if reading.test is None else _read_test(reading, training, threads))


def _read_rows(path: str, options: Options, min_df: int = 1) -> Dataset:
    require_rows(path)
    with progress("Reading"):
        rows = read_with(path, options, min_df)
    for line in rows.notes:
        note(line)
    return rows


def require_rows(path: str) -> None:
    if is_saved(path):
        raise ValueError(f"{path} holds {_kind(load(path))}, but rows of data are needed here")


def load_saved(path: str, wanted: str) -> Any:
    """The content of a saved file, which must be "counts", "a selection" or "a classifier"."""
    if (kind := _kind(thing := load(path))) != wanted:
        raise ValueError(f"{path} holds {kind}, not {wanted}")
    return thing


def described(counts: ClassCounts) -> str:
    sizes = (counts.rows.sum(), "row"), (counts.n_features, "feature"), (len(counts.rows), "class")
    return ", ".join(counted(*size) for size in sizes)


def sizes(counts: ClassCounts) -> dict[str, Any]:
    """The JSON fields that describe training data."""
    rows = float(counts.rows.sum())
    return {
        "n_rows": int(rows) if rows.is_integer() else rows,
        "n_features": counts.n_features,
        "n_classes": len(counts.classes),
    }


def _kind(thing: Any) -> str:
    if isinstance(thing, ClassCounts | Selection):
        return "counts" if isinstance(thing, ClassCounts) else "a selection"
    return "a classifier" if hasattr(thing, "predict") else "a feature selector"


def _read_counts(path: str, reading: Reading) -> Training:
    counts = load_saved(path, "counts")
    naming = reading.feature_names is not None and is_numbered(counts)
    used = ("min_df", "feature_names", "first_id", "encoding") if naming else ("min_df",)
    if reading.test is None:
        refuse(reading.given(*used), f"with the saved counts in {path}")
    refuse({"labels": reading.labels}, "with saved counts; for test data it is --test-labels")
    if naming:
        options = Options(**reading.given("min_df"))
        counts = with_names(counts, path, options, note, assume=True)
    return Training(drop_rare(counts, reading.min_df or 1), None)


def _read_test(reading: Reading, training: Training, threads: int | None) -> Dataset:
    assert reading.test is not None
    given = replace(reading, labels=reading.test_labels).given("min_df")
    shared = training.rows is not None or training.counts._origin.ids is not None
    test = _read_rows(
        reading.test, Options(**given, like=training.counts, n_jobs=threads, shared=shared)
    )
    if test.y is None:
        raise ValueError(
            f"{reading.test}: test data needs a label in every row; "
            "see --label, or --test-labels for a matrix"
        )
    return test
