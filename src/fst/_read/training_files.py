"""What a command learns from and tests on: a file of rows or of saved counts, and a test file."""

import os
from dataclasses import replace
from typing import Any

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import check_terms
from fst._fitting.training_data import as_training_data
from fst._read.job import Job
from fst._read.merge import merge
from fst._read.options import ReadOptions
from fst._read.reading import read_for
from fst._read.source import FileError
from fst._results.overview import check_test
from fst._store import as_model
from fst._store.archive import is_saved as is_saved
from fst._util.files import identity
from fst._util.messages import option


def check_apart(used: str | None, path: str | None, role: str, used_as: str = "training") -> None:
    """Refuse held-out data that is the data already `used`, lies in its folder, or holds it."""
    if used is None or path is None or "-" in (used, path):
        return
    paths = [os.path.realpath(used), os.path.realpath(path)]
    if identity(used) == identity(path) or os.path.commonpath(paths) in paths:
        raise ValueError(
            f"the {role} data {path} is also {used_as} data, so its accuracy would be too good; "
            "give other rows, or let `fst evaluate` hold some out"
        )


def read_training(
    path: str,
    options: ReadOptions,
    min_df: int | None,
    n_jobs: int | None,
    *,
    to_train: bool,
    previous: Any,
) -> Dataset:
    """The rows of a file. `to_train` says that training will choose the terms of its texts.

    Where the options are silent, the file is read as that of a `previous` classifier was.
    """
    earlier = None
    if previous is not None:
        earlier = as_model(previous).vocabulary
        options = options.filled(earlier)
    job = Job(options, purpose="train" if to_train else "read", n_jobs=n_jobs, previous=earlier)
    return read_for(path, job, min_df or 1)


def read_counts(
    path: str, options: ReadOptions, min_df: int | None, *, has_test: bool
) -> ClassCounts:
    """Saved counts, with the names, the `min_df` and the separators of the options."""
    counts = merge(path)
    check_terms(options.terms, counts.vocabulary)
    arguments: dict[str, Any] = {"min_df": min_df or 1}
    names_are_for_test = has_test and not counts.vocabulary.is_numbered
    if options.feature_names is not None and not names_are_for_test:
        arguments["feature_names"] = options.feature_names
        arguments["first_id"] = options.first_id
        arguments["encoding"] = options.encoding
    data = as_training_data(merge(counts, **arguments), None)
    return data.with_labels_read(options.label_separator, options.ranks).counts


def read_test(
    path: str,
    training: Dataset | ClassCounts,
    options: ReadOptions,
    n_jobs: int | None,
    role: str,
    allow_missing: bool,
    *,
    labels: str | None,
    encoding: str | None = None,
) -> Dataset:
    """Test or validation rows with the training data's features, and read by its `options`."""
    options = replace(
        options,
        labels=labels,
        encoding=encoding or options.encoding,
        feature_names_encoding=options.feature_names_encoding or options.encoding,
    )
    try:
        test = read_for(path, Job(options, training, "test", n_jobs, allow_missing))
    except FileError as error:
        if role != "test":
            raise
        raise FileError(str(error).replace(option("encoding"), "--test-encoding")) from None
    check_test(training, test, role)
    return test
