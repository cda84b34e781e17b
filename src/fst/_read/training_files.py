"""What a command learns from and tests on: a file of rows or of saved counts, and a test file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset, with_texts
from fst._data.inputs import as_test_data, check_terms
from fst._fitting.corpus import Corpus
from fst._fitting.training_data import as_training_data
from fst._models.report import Report
from fst._read.corpus import PartReader
from fst._read.job import Job
from fst._read.merge import merge
from fst._read.options import ReadOptions
from fst._read.reading import read_for
from fst._read.source import FileError
from fst._results.overview import check_test
from fst._results.tally import report_on
from fst._store import as_model as as_model
from fst._store.archive import is_saved as is_saved
from fst._util.files import PathLike, identity
from fst._util.messages import Notes, listening, noting, option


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


def training_job(
    options: ReadOptions, n_jobs: int | None, previous: Any = None, *, is_shard: bool = False
) -> Job:
    """Where the options are silent, files are read as those of a `previous` classifier were."""
    job = Job(options, n_jobs=n_jobs, tokenises_later=True, is_shard=is_shard)
    if previous is None:
        return job
    earlier = as_model(previous).vocabulary
    borrowed = frozenset(ReadOptions().filled(earlier).given())
    return replace(job, options=options.filled(earlier), previous=earlier.layout, borrowed=borrowed)


def untokenised(data: Any) -> Any:
    """A Dataset of texts without its counts, so that they are learned as those of any texts are."""
    texts = data.texts if isinstance(data, Dataset) else None
    if texts is None:
        return data
    no_terms = data.vocabulary.take(np.arange(0))
    return with_texts(replace(data, X=np.empty((len(texts), 0)), vocabulary=no_terms), texts)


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
    path: PathLike,
    training: Dataset | ClassCounts | Corpus,
    options: ReadOptions,
    n_jobs: int | None,
    role: str,
    allow_missing: bool = False,
    *,
    labels: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Test or validation rows with the training data's features, and read by its `options`."""
    job = _test_job(training, options, n_jobs, allow_missing, labels, encoding)
    with _as_test_errors(role):
        test = read_for(path, job)
    check_test(training, test, role)
    return test


class FileToTestOn:
    """Test rows of any size. Their start is checked at once, and a long file is read again later.

    The arguments are those of `read_test`.
    """

    def __init__(
        self,
        path: str,
        training: Dataset | ClassCounts | Corpus,
        options: ReadOptions,
        n_jobs: int | None,
        allow_missing: bool,
        *,
        labels: str | None,
        encoding: str | None,
    ) -> None:
        self._path = path
        self._job = _test_job(training, options, n_jobs, allow_missing, labels, encoding)
        self._rows: Dataset | None = None
        with _as_test_errors("test"), noting():
            reader = PartReader([path], self._job)
            can_read_again = os.path.isfile(path) or os.path.isdir(path)
            if reader.is_small or not can_read_again:
                self._rows = reader.whole()
            check_test(training, self._rows or next(reader.parts()), "test")

    def report(self, classifier: Any) -> Report:
        model = as_model(classifier)
        with _as_test_errors("test"), listening(Notes()):
            parts: Iterable[Dataset] = [self._rows] if self._rows else []
            if not self._rows:
                parts = PartReader([self._path], replace(self._job, like=model)).parts()
            matched = partial(
                as_test_data, trained=model.vocabulary, evidence=lambda: model.evidence
            )
            return report_on(model, map(matched, parts), self._job.n_jobs)


def _test_job(
    training: Any,
    options: ReadOptions,
    n_jobs: int | None,
    allow_missing: bool,
    labels: str | None,
    encoding: str | None,
) -> Job:
    options = replace(
        options,
        labels=labels,
        encoding=encoding or options.encoding,
        feature_names_encoding=options.feature_names_encoding or options.encoding,
    )
    borrowed = frozenset(options.given()) - {"labels"}
    return Job(options, training, n_jobs, allows_missing=allow_missing, borrowed=borrowed)


@contextmanager
def _as_test_errors(role: str) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        if role != "test":
            raise
        raise FileError(str(error).replace(option("encoding"), "--test-encoding")) from None
