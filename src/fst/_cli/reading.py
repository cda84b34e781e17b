"""The input options, and reading training data, test data and saved counts with them."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import click

import fst
from fst._cli.messages import note, notes, progress
from fst._cli.options import INPUT, Decorator, bundle, refuse
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._read.formats.registry import FORMATS
from fst._read.options import Options
from fst._read.reading import read_with
from fst._results.overview import check_test, described, has_names, sizes
from fst._store.archive import is_saved


@dataclass(frozen=True)
class Reading:
    """The options of `fst.read`, and those of the test data. None where not given."""

    label: str | None = None
    text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    groups: str | None = None
    id: str | None = None
    terms: str | None = None
    min_df: int | None = None
    labels: str | None = None
    feature_names: str | None = None
    first_id: int | None = None
    gene_names: str | None = None
    layer: str | None = None
    transpose: bool = False
    no_header: bool = False
    separator: str | None = None
    quotes: bool | None = None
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
            if value not in (None, ())
            and (value is not False or name == "quotes")
            and name not in ("test", "test_labels", *but)
        }


def _option(name: str, metavar: str, help: str, kind: Any = str, **more: Any) -> Decorator:
    return click.option(name, metavar=metavar, help=help, type=kind, **more)


def input_options(*, test: bool = False, min_df: bool = True) -> Decorator:
    """Gives a command a `Reading`. One that has no use for --min-df hides it, and must say why."""
    options = [
        _option("--test", "DATA", "Held-out rows on which to measure accuracy.", INPUT),
        _option("--test-labels", "FILE", "As --labels, for the test data.", INPUT),
    ] * test + [
        _option(
            "--label",
            "COLUMN",
            "The column of labels: in DATA, its obs, or --labels. [default: found from the header]",
        ),
        _option(
            "--text",
            "COLUMN",
            "The column of raw text. May be repeated. [default: found from the header]",
            multiple=True,
        ),
        _option(
            "--ignore",
            "COLUMN",
            "A column or class folder to leave out. May be repeated.",
            multiple=True,
        ),
        _option("--groups", "COLUMN", "The column of groups, such as patients. It is no feature."),
        _option("--id", "COLUMN", "The column of row names, or none. [default: found]"),
        _option(
            "--terms",
            "KIND",
            "How text is cut: words, chars (substrings), dna or dna-canonical, perhaps with "
            "lengths as in chars:3-6, or several as in chars+words. [default: chosen in train and "
            "evaluate, else words; dna-canonical for sequences]",
        ),
        _option(
            "--min-df",
            "N",
            "Keep only features that occur in N rows or more. [default: chosen in train and "
            "evaluate, else 1]",
            click.IntRange(1),
            hidden=not min_df,
        ),
        _option("--labels", "FILE", "A table of row names and labels, or one label a line.", INPUT),
        _option("--feature-names", "FILE", "One name a line, for numbered features.", INPUT),
        _option("--first-id", "0|1", "The svmlight id that has the first name.", int),
        _option("--gene-names", "KIND", "symbols or ids for 10x; a column of var for .h5ad."),
        _option("--layer", "NAME", "The layer of an .h5ad with the counts, or raw. [default: X]"),
        click.option("--transpose", is_flag=True, help="The samples are in columns."),
        click.option("--no-header", is_flag=True, help="Columns have no names; call them 1, 2, 3."),
        _option(
            "--separator", "MARK", "Between cells: a character, tab or space. [default: found]"
        ),
        click.option(
            "--quotes/--no-quotes",
            default=None,
            help="Double quotes enclose cells, or are plain text. [default: found]",
        ),
        _option("--format", "NAME", f"{', '.join(FORMATS)}. [default: by suffix or content]"),
        _option("--encoding", "NAME", "Of text files. [default: utf-8]"),
    ]
    return bundle("reading", Reading, *options)


@dataclass(frozen=True)
class Data:
    """What a command learns from, the JSON fields that describe it, and test rows like it."""

    training: Dataset | ClassCounts
    sizes: dict[str, Any]
    test: Dataset | None = None


def read_data(
    path: str, reading: Reading, n_jobs: int | None, *, counts: bool = True, to_train: bool = False
) -> Data:
    """Rows or, with `counts`, perhaps saved counts; and the test rows."""
    training: Dataset | ClassCounts
    if counts and is_saved(path):
        training = _read_counts(path, reading)
    else:
        with progress("Reading"):
            options = Options(**reading.given("min_df"), for_training=to_train, n_jobs=n_jobs)
            training = read_with(path, options, reading.min_df or 1)
        notes(training.notes)
    data = Data(training, sizes(training))
    note(f"{path if path != '-' else 'Standard input'}: {described(data.sizes)}.")
    return (
        data if reading.test is None else replace(data, test=_read_test(reading, training, n_jobs))
    )


def _read_counts(path: str, reading: Reading) -> ClassCounts:
    given = reading.given()
    own = ["min_df", *["feature_names", "first_id", "encoding"] * ("feature_names" in given)]
    if reading.test is None:
        refuse(reading.given(*own, "terms"), f"with the saved counts in {path}")
    refuse({"groups": reading.groups}, f"with the saved counts in {path}")
    refuse({"labels": reading.labels}, "with saved counts; for test data it is --test-labels")
    counts = fst.merge(path)
    if has_names(counts, reading.terms) and reading.test is not None:
        own = ["min_df"]  # the file of names is then for the test data
    return fst.merge(counts, notify=note, **{name: given[name] for name in own if name in given})


def _read_test(reading: Reading, training: Dataset | ClassCounts, n_jobs: int | None) -> Dataset:
    assert reading.test is not None
    given = replace(reading, labels=reading.test_labels).given("min_df")
    with progress("Reading"):
        test = read_with(reading.test, Options(**given, like=training, n_jobs=n_jobs, shared=True))
    notes(test.notes)
    check_test(training, test)
    return test
