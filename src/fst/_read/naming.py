"""From batches to datasets: names for numbered features, and alignment to training features."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from fst._data.annotated import told_apart
from fst._data.dataset import Absent, Dataset
from fst._data.names import as_array, as_names, positions
from fst._data.vocabulary import Vocabulary
from fst._read.batch import Batch, Ids
from fst._read.formats.name_lists import read_names
from fst._read.job import Job
from fst._read.labels import as_given
from fst._read.source import FileError, opened
from fst._util.messages import listed, note, option, shown
from fst._util.sparse import csr
from fst._util.types import Array


def best_names(offered: Callable[[], dict[str, list[str]]], job: Job) -> Array:
    """Of the ways in which a file names its features: the option's, else that of training."""
    kinds, asked = offered(), job.options.gene_names
    kind = usual = next(iter(kinds))
    if asked is not None and asked in kinds:
        kind = asked
    elif asked is not None and not job.tests and list(kinds) != [""]:
        known = listed(filter(None, kinds)) or "none"
        raise ValueError(f"{option('gene_names')} is {shown(asked)}, but the file has {known}")
    elif not job.learns:
        kind = max(kinds, key=lambda own: len(set(job.trained.find(kinds[own]).tolist()) - {-1}))
    elif usual and kinds[usual] != kinds[other := list(kinds)[1]]:
        note(
            f"Features have names such as {shown(kinds[usual][0])}; for such as "
            f"{shown(kinds[other][0])}, set {option('gene_names')} to {other}."
        )
    return np.array(told_apart(kinds[kind]), object)


class Namer:
    """Names the columns of one file's batches. `name` is that file's, for messages."""

    def __init__(self, name: object, job: Job) -> None:
        self._name, self._job, options = name, job, job.options
        self._given, self._first = None, options.first_id
        if options.feature_names is not None:
            encoding = options.feature_names_encoding or options.encoding
            with opened(options.feature_names, encoding, "feature_names_encoding") as file:
                kinds, first = read_names(file)
                self._given = as_names(names := best_names(lambda: kinds, job), len(names))
            self._first = first if self._first is None else self._first
        self._is_first = True
        self._absent: Absent | None = None

    @property
    def unsettled(self) -> bool:
        """Whether it is still open which id the first name belongs to."""
        return self._given is not None and self._first is None and not self._names_as_in_training

    def settle(self, ids: Ids, width: int, *, assume: bool) -> None:
        """Decide that from the ids in use. Where they do not tell, `assume` 1 or refuse."""
        assert self._given is not None
        self._first = ids.first
        if ids.first == 0 or width > len(self._given):
            return
        doubt = f"uses neither id 0 nor id {len(self._given)}"
        if not assume:
            raise FileError(
                f"{self._name}: the data {doubt}, so the first feature name could belong to id 0 "
                f"or to id 1; say which with {option('first_id')}"
            )
        note(
            f"The file {doubt}, so the first feature name was given to id 1. "
            f"If it belongs to id 0, set {option('first_id')} to 0."
        )

    def numbered(self, ids: Ids, width: int) -> Vocabulary:
        """The features of numbered data. Their ids are consecutive."""
        stated = width if ids.complete else None
        if self._given is None:
            return Vocabulary(max(width - ids.first, 0), range(ids.first, width), width=stated)
        first, size = 0 if ids.complete else int(self._first or 0), len(self._given)
        if width > first + size or ids.first < first or (ids.complete and width != size):
            have = f"{width:,} features" if ids.complete else f"ids {ids.first} to {width - 1}"
            start = "" if ids.complete else f", from id {first}"
            raise FileError(
                f"{self._name}: the data has {have}, "
                f"but {self._job.options.feature_names} has {size:,} names{start}"
            )
        return Vocabulary(size, self._given, ids=np.arange(first, first + size), width=stated)

    def dataset(self, batch: Batch) -> Dataset:
        """The batch, which is used up, with its final columns."""
        X, names, trained = batch.X, batch.names, self._job.trained
        beside = batch.groups, batch.row_names
        by_id = isinstance(names, Ids) and self._goes_by_id(names)
        if not isinstance(names, Ids):
            own = vocabulary_of(batch)
        elif by_id:
            own = Vocabulary(
                X.shape[1], range(X.shape[1]), width=X.shape[1] if names.complete else None
            )
            if names.complete == (trained.width is None):
                note("Ids are matched to the columns of a matrix, which count from 0.")
        else:
            own = _with_labelling(self.numbered(names, X.shape[1]), batch)
            X.indices -= int(own.numbers(np.arange(min(own.size, 1))).sum())
            X = csr(X.data, X.indices, X.indptr, own.size)
        if self._job.learns:
            return Dataset(X, as_given(batch.y), batch.weights, (), own, *beside)
        X = trained.align(X, own, by_id=by_id)
        absent = None
        if not (by_id or batch.terms or batch.choices.has_sparse_names):
            absent = self._absent = self._absent or Absent.of(trained, own)
        if absent and self._is_first:
            note(absent.described())
        if self._is_first and not X.nnz and not self._job.predicts:
            note("The first rows hold none of the training features.")
        self._is_first = False
        vocabulary = (
            replace(trained, terms=batch.terms) if batch.terms and not trained.terms else trained
        )
        return Dataset(
            X,
            as_given(batch.y),
            batch.weights,
            (),
            vocabulary,
            *beside,
            absent=None if self._job.allows_missing else absent,
        )

    @property
    def _trained_names(self) -> Array:
        assert self._job.trained.keys is not None
        return as_array(self._job.trained.keys)

    @cached_property
    def _names_as_in_training(self) -> bool:
        """Whether the training file was svmlight, and had these names for its ids."""
        trained = self._job.trained
        if self._given is None or trained.ids is None or trained.width is not None:
            return False
        lines = positions(self._trained_names, self._given)
        firsts = (0, 1) if self._first is None else [self._first]
        return lines.min() >= 0 and any(np.array_equal(lines + n, trained.ids) for n in firsts)

    def _goes_by_id(self, ids: Ids) -> bool:
        if self._given is None:
            return not self._job.learns
        return self._names_as_in_training and not ids.complete


def vocabulary_of(batch: Batch) -> Vocabulary:
    """That of a batch whose features have names."""
    assert not isinstance(batch.names, Ids)
    label, text, layer, left_out, *_ = batch.choices
    size = len(batch.names)
    own = Vocabulary(size, batch.names, batch.terms, None, None, label, text, layer, left_out)
    return _with_labelling(own, batch)


def _with_labelling(vocabulary: Vocabulary, batch: Batch) -> Vocabulary:
    names = "label_separator", "label_columns", "ranks"
    return replace(vocabulary, **{name: getattr(batch.choices, name) for name in names})
