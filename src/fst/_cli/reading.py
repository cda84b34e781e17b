"""The flags of the input, and reading training data, test data and saved counts with them."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from fst._cli.flags import INPUT, Decorator, Section, bundle, declared_flag, flag, refuse
from fst._cli.messages import progress
from fst._read import training_files
from fst._read.job import Job
from fst._read.options import ReadOptions
from fst._read.reading import read_for
from fst._results.overview import described, sizes
from fst._util.messages import note

if TYPE_CHECKING:
    from fst import ClassCounts, Dataset

_USED_WITH_COUNTS = "min_df", "terms", "label_separator", "ranks"
_USED_WITH_FEATURE_NAMES = "feature_names", "first_id", "encoding"


class InputFlags:
    """The options of `fst.read`, and those of the test data."""

    def __init__(
        self,
        *,
        min_df: int | None = None,
        test: str | None = None,
        test_labels: str | None = None,
        test_encoding: str | None = None,
        validation: str | None = None,
        validation_labels: str | None = None,
        allow_missing: bool = False,
        **options: Any,
    ) -> None:
        if test is None:
            refuse({"test_labels": test_labels, "test_encoding": test_encoding}, "without --test")
        if validation is None:
            refuse({"validation_labels": validation_labels}, "without --validation")
        self.validation = validation
        self.validation_labels = validation_labels
        self.min_df = min_df
        self.test = test
        self.test_labels = test_labels
        self.test_encoding = test_encoding
        self.allow_missing = allow_missing
        self.options = ReadOptions(**options)

    @property
    def has_other_rows(self) -> bool:
        return self.test is not None or self.validation is not None

    def given(self) -> dict[str, Any]:
        """The arguments for `fst.read`."""
        given = self.options.given()
        if self.min_df:
            given["min_df"] = self.min_df
        return given


def _one_column(_context: Any, _flag: Any, names: tuple[str, ...]) -> str | None:
    if len(set(names)) > 1:
        raise click.BadParameter("it names one column; for a column a label, see --label-columns")
    return names[0] if names else None


_TEST_FLAGS = (
    flag(
        Section.EVERYDAY,
        "--test",
        type=INPUT,
        metavar="DATA",
        help="Other labelled rows, on which to measure the accuracy.",
    ),
    flag(
        Section.INPUT,
        "--test-labels",
        type=INPUT,
        metavar="FILE",
        help="As --labels, for the test data.",
    ),
    flag(
        Section.INPUT,
        "--test-encoding",
        metavar="NAME",
        help="The encoding of the test data. [default: --encoding]",
    ),
)
_VALIDATION_FLAGS = (
    flag(
        Section.MODEL,
        "--validation",
        type=INPUT,
        metavar="DATA",
        help="Labelled rows to hold out in place of folds, such as the latest week's.",
    ),
    flag(
        Section.INPUT,
        "--validation-labels",
        type=INPUT,
        metavar="FILE",
        help="As --labels, for the validation data.",
    ),
)
_ALLOW_MISSING = flag(
    Section.INPUT,
    "--allow-missing",
    is_flag=True,
    help="Label rows even if they lack half of the model's evidence.",
)


def input_flags(
    *, test: bool = False, validation: bool = False, min_df: bool = True, predicts: bool = False
) -> Decorator:
    """Gives a command its `InputFlags`. One with no use for --min-df hides it, and must say why."""
    flags = []
    for declared in fields(ReadOptions):
        # A second --label is refused, as whoever gives one means that rows have several labels.
        more = {"multiple": True, "callback": _one_column} if declared.name == "label" else {}
        flags.append(declared_flag(declared, Section.INPUT, **more))
    flags.append(
        flag(
            Section.INPUT,
            "--min-df",
            type=click.IntRange(1),
            metavar="N",
            hidden=not min_df,
            help="Keep only features that are in at least N rows. "
            "[default: 1, but train and evaluate choose]",
        )
    )
    if test:
        flags += _TEST_FLAGS
    if validation:
        flags += _VALIDATION_FLAGS
    if test or predicts:
        flags.append(_ALLOW_MISSING)
    return bundle("inputs", InputFlags, *flags)


@dataclass(frozen=True)
class CommandData:
    """What a command learns from, the JSON fields that describe it, and test rows like it."""

    training: "Dataset | ClassCounts"
    sizes: dict[str, Any]
    test: "Dataset | None" = None


def read_data(
    path: str,
    inputs: InputFlags,
    n_jobs: int | None,
    *,
    takes_counts: bool = True,
    to_train: bool = False,
) -> CommandData:
    """Rows in memory or saved counts, and the test rows.

    `to_train` says that training will choose the terms of texts.
    """

    def read_rows() -> "Dataset":
        job = Job(inputs.options, n_jobs=n_jobs, tokenises_later=to_train)
        return read_for(path, job, inputs.min_df or 1)

    training, its_sizes = read_training(path, inputs, read_rows, takes_counts=takes_counts)
    test = None
    if inputs.test is not None:
        with progress("Reading"):
            test = training_files.read_test(
                inputs.test,
                training,
                inputs.options,
                n_jobs,
                "test",
                inputs.allow_missing,
                labels=inputs.test_labels,
                encoding=inputs.test_encoding,
            )
    return CommandData(training, its_sizes, test)


def read_training(
    path: str, inputs: InputFlags, read_rows: Callable[[], Any], *, takes_counts: bool = True
) -> tuple[Any, dict[str, Any]]:
    """Saved counts, or else what `read_rows` gives, and the JSON fields that describe them."""
    training_files.check_apart(path, inputs.test, "test")
    training_files.check_apart(path, inputs.validation, "validation")
    training_files.check_apart(inputs.validation, inputs.test, "test", "validation")
    if takes_counts and training_files.is_saved(path):
        _refuse_unused_with_counts(inputs, path)
        training: Any = training_files.read_counts(
            path, inputs.options, inputs.min_df, has_test=inputs.has_other_rows
        )
    else:
        with progress("Reading"):
            training = read_rows()
    its_sizes = sizes(training)
    shown = dict(its_sizes)
    if not shown["n_features"]:
        del shown["n_features"]  # Training has yet to choose the terms.
    note(f"{'Standard input' if path == '-' else path}: {described(shown)}.")
    return training, its_sizes


def _refuse_unused_with_counts(inputs: InputFlags, path: str) -> None:
    given = inputs.given()
    reason = f"with the saved counts in {path}"
    if not inputs.has_other_rows:  # Otherwise any option may be meant for the test data.
        used = set(_USED_WITH_COUNTS)
        if "feature_names" in given:
            used.update(_USED_WITH_FEATURE_NAMES)
        refuse(given, reason, [name for name in given if name not in used])
    refuse(given, reason, ["groups"])
    refuse(given, "with saved counts; for test data it is --test-labels", ["labels"])
