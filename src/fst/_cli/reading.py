"""The input options, and reading training data, test data and saved counts with them."""

import os
from dataclasses import Field, dataclass, fields, replace
from typing import Any

import click

import fst
from fst._cli.messages import progress
from fst._cli.options import INPUT, Decorator, bundle, refuse
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.vocabulary import Vocabulary
from fst._fitting.training_data import as_training_data
from fst._read.job import Job
from fst._read.options import ReadOptions
from fst._read.reading import read_for
from fst._read.source import FileError
from fst._results.overview import check_test, described, has_names, sizes
from fst._store.archive import is_saved
from fst._util.files import identity
from fst._util.messages import flag_of, note, option
from fst._util.options import declaration_of

_BESIDE = ("min_df", "test", "test_labels", "test_encoding", "allow_missing")
_OF_COUNTS = ("terms", "label_separator", "ranks")
_KINDS = {"FILE": INPUT, "0|1": int}


class Reading:
    """The options of `fst.read`, and those of the test data. None where not given."""

    def __init__(self, **given: Any) -> None:
        own = (given.pop(name, None) for name in _BESIDE)
        self.min_df, self.test, self.test_labels, self.test_encoding, self.allow_missing = own
        if self.test is None:
            beside = {"test_labels": self.test_labels, "test_encoding": self.test_encoding}
            refuse(beside, "without --test")
        self.options = ReadOptions(
            **{name: value for name, value in given.items() if value is not None}
        )

    def given(self) -> dict[str, Any]:
        """The arguments for `fst.read`."""
        return self.options.given() | ({"min_df": self.min_df} if self.min_df else {})


def _one_column(_context: Any, _option: Any, names: tuple[str, ...]) -> str | None:
    if len(set(names)) > 1:
        raise click.BadParameter("it names one column; for a column a label, see --label-columns")
    return names[0] if names else None


def _option(name: str, value: str | None, help: str, default: Any = None, **more: Any) -> Decorator:
    """As a field of `ReadOptions` describes it."""
    flag = flag_of(name)
    if value is None:
        flag += f"/--no-{name}" * (default is None)
        return click.option(flag, name, is_flag=True, default=default, help=help)
    if name == "label":
        more |= {"multiple": True, "callback": _one_column}
    more = {"type": _KINDS.get(value, str), "multiple": default == ()} | more
    return click.option(flag, name, metavar=value, help=help, **more)


def _declared_option(declared: Field[Any]) -> Decorator:
    declaration = declaration_of(declared)
    help = declaration.help
    if declaration.repeats:
        help += " May be repeated."
    if declaration.shown_default:
        help += f" [default: {declaration.shown_default}]"
    return _option(declared.name, declaration.metavar, help, declared.default)


def input_options(*, test: bool = False, min_df: bool = True, missing: bool = False) -> Decorator:
    """Gives a command a `Reading`. One that has no use for --min-df hides it, and must say why."""
    options = [
        _option("test", "DATA", "Held-out rows on which to measure accuracy.", type=INPUT),
        _option("test_labels", "FILE", "As --labels, for the test data."),
        _option("test_encoding", "NAME", "That of the test data. [default: --encoding]"),
    ] * test
    help = "Label rows even if they lack half of the model's evidence."
    options += [_option("allow_missing", None, help, False)] * (test or missing)
    help = "Keep only features in N rows or more. [default: chosen in train and evaluate, else 1]"
    options.append(_option("min_df", "N", help, type=click.IntRange(1), hidden=not min_df))
    options += map(_declared_option, fields(ReadOptions))
    return bundle(
        "reading", Reading, *options, names=[*_BESIDE, *(f.name for f in fields(ReadOptions))]
    )


@dataclass(frozen=True)
class Data:
    """What a command learns from, the JSON fields that describe it, and test rows like it."""

    training: Dataset | ClassCounts
    sizes: dict[str, Any]
    test: Dataset | None = None


def read_data(
    path: str,
    reading: Reading,
    n_jobs: int | None,
    *,
    counts: bool = True,
    to_train: bool = False,
    previous: Vocabulary | None = None,
) -> Data:
    """Rows or, with `counts`, perhaps saved counts; and the test rows.

    Where the options are silent, rows are read as those of a `previous` model were.
    """
    training: Dataset | ClassCounts
    if reading.test is not None:
        _check_apart(path, reading.test)
    if counts and is_saved(path):
        training = _read_counts(path, reading)
    else:
        with progress("Reading"):
            options = reading.options.filled(previous) if previous else reading.options
            job = Job(options, None, "train" if to_train else "read", n_jobs, previous=previous)
            training = read_for(path, job, reading.min_df or 1)
    data = Data(training, sizes(training))
    note(f"{path if path != '-' else 'Standard input'}: {described(data.sizes)}.")
    return (
        data if reading.test is None else replace(data, test=_read_test(reading, training, n_jobs))
    )


def _check_apart(training: str, test: str) -> None:
    """Refuse test data that is the training data, lies in its folder, or holds it."""
    if "-" in (training, test):
        return
    a, b = map(os.path.realpath, (training, test))
    if identity(training) == identity(test) or os.path.commonpath([a, b]) in (a, b):
        raise ValueError(
            f"the test data {test} is also training data, so its accuracy would be too good; "
            "give other rows, or let `fst evaluate` hold some out"
        )


def _read_counts(path: str, reading: Reading) -> ClassCounts:
    given, options, reason = reading.given(), reading.options, f"with the saved counts in {path}"
    own = ["min_df", *["feature_names", "first_id", "encoding"] * ("feature_names" in given)]
    if reading.test is None:
        refuse(
            {name: value for name, value in given.items() if name not in (*own, *_OF_COUNTS)},
            reason,
        )
    refuse({"groups": options.groups}, reason)
    refuse({"labels": options.labels}, "with saved counts; for test data it is --test-labels")
    counts = fst.merge(path)
    if has_names(counts, options.terms) and reading.test is not None:
        own = ["min_df"]  # the file of names is then for the test data
    counts = fst.merge(counts, **{name: given[name] for name in own if name in given})
    return (
        as_training_data(counts, None)
        .with_labels_read(options.label_separator, options.ranks)
        .counts
    )


def _read_test(reading: Reading, training: Dataset | ClassCounts, n_jobs: int | None) -> Dataset:
    options = reading.options
    options = replace(
        options,
        labels=reading.test_labels,
        encoding=reading.test_encoding or options.encoding,
        feature_names_encoding=options.feature_names_encoding or options.encoding,
    )
    try:
        with progress("Reading"):
            job = Job(options, training, "test", n_jobs, bool(reading.allow_missing))
            test = read_for(reading.test, job)
    except FileError as error:
        raise FileError(str(error).replace(option("encoding"), "--test-encoding")) from None
    check_test(training, test)
    return test
