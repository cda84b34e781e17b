"""From batches to datasets: names for numbered features, and alignment to training features."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fst._data.dataset import Dataset
from fst._data.names import as_array, positions
from fst._data.vocabulary import Vocabulary
from fst._read.batch import Batch, Ids
from fst._read.lists import read_names
from fst._read.options import Options
from fst._read.source import Source
from fst._util.columns import csr
from fst._util.types import Array
from fst._util.wording import option, shown


class Namer:
    """Names the columns of one file's batches."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._given, self._first = None, options.first_id
        if options.feature_names is not None:
            self._given, first = read_names(options.feature_names, source, options)
            self._first = first if self._first is None else self._first
        self._is_first = True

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
            raise self._source.error(
                f"the data {doubt}, so the first feature name could belong to id 0 or to id 1; "
                f"say which with {option('first_id')}"
            )
        self._source.note(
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
            raise self._source.error(
                f"the data has {have}, but {self._options.feature_names} has {size:,} names{start}"
            )
        return Vocabulary(size, self._given, ids=np.arange(first, first + size), width=stated)

    def dataset(self, batch: Batch) -> Dataset:
        """The batch, which is used up, with its final columns and the notes since the last."""
        X, names, trained = batch.X, batch.names, self._options.trained
        beside = batch.groups, batch.row_names
        by_id = isinstance(names, Ids) and self._goes_by_id(names)
        if not isinstance(names, Ids):
            own = vocabulary_of(batch, self._source)
        elif by_id:
            own = Vocabulary(
                X.shape[1], range(X.shape[1]), width=X.shape[1] if names.complete else None
            )
            if names.complete == (trained.width is None):
                self._source.note("Ids are matched to the columns of a matrix, which count from 0.")
        else:
            own = self.numbered(names, X.shape[1])
            X.indices -= int(own.numbers(np.arange(min(own.size, 1))).sum())
            X = csr(X.data, X.indices, X.indptr, own.size)
        if self._options.like is None:
            return Dataset(X, batch.y, batch.weights, self.notes(), own, *beside)
        X = trained.align(X, own, by_id=by_id)
        if self._is_first and not (by_id or batch.terms):
            absent = np.flatnonzero(own.find(self._trained_names) < 0)
            if len(absent):
                example = shown(trained.spell(absent[:1])[0])
                self._source.note(
                    f"Absent training features, such as {example}, count as 0: "
                    f"{len(absent):,} of {trained.size:,}."
                )
        if self._is_first and not X.nnz and not self._options.predicting:
            self._source.note("The first rows hold none of the training features.")
        self._is_first = False
        vocabulary = (
            replace(trained, terms=batch.terms) if batch.terms and not trained.terms else trained
        )
        return Dataset(X, batch.y, batch.weights, self.notes(), vocabulary, *beside)

    def notes(self) -> tuple[str, ...]:
        """The notes not yet handed out."""
        notes, self._source.notes = self._source.notes, []
        return tuple(notes)

    @property
    def _trained_names(self) -> Array:
        assert self._options.trained.keys is not None
        return as_array(self._options.trained.keys)

    @cached_property
    def _names_as_in_training(self) -> bool:
        """Whether the training file was svmlight, and had these names for its ids."""
        trained = self._options.trained
        if self._given is None or trained.ids is None or trained.width is not None:
            return False
        lines = positions(self._trained_names, self._given)
        firsts = (0, 1) if self._first is None else [self._first]
        return lines.min() >= 0 and any(np.array_equal(lines + n, trained.ids) for n in firsts)

    def _goes_by_id(self, ids: Ids) -> bool:
        if self._given is None:
            return self._options.like is not None
        return self._names_as_in_training and not ids.complete


def vocabulary_of(batch: Batch, source: Source) -> Vocabulary:
    """That of a batch whose features have names."""
    assert not isinstance(batch.names, Ids)
    label, text, layer, left_out, _ = source.choices
    size = len(batch.names)
    return Vocabulary(size, batch.names, batch.terms, None, None, label, text, layer, left_out)
