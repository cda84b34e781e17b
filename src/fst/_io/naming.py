"""From batches to datasets: names for numbered features, and alignment to training features."""

from dataclasses import replace
from functools import cached_property
from itertools import repeat

import numpy as np

from fst._data.dataset import Dataset
from fst._data.names import positions, spell
from fst._data.origin import Origin
from fst._io.batch import Batch, Ids, csr, moved
from fst._io.lists import read_names
from fst._io.options import Options, option, shown
from fst._io.source import Source
from fst._util.types import Array, Ints


class Namer:
    """Names the columns of one file's batches."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options, self._like = source, options, options.like
        path = options.feature_names
        self._given = None if path is None else read_names(path, source)
        self._first = options.first_id
        self._places: tuple[Array, Ints] | None = None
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

    def columns(self, ids: Ids, width: int) -> tuple[Ints, Array]:
        """The ids of the features of numbered data, and their names."""
        if self._given is None:
            numbers = np.arange(ids.first, width)
            return numbers, numbers
        first, size = int(self._first or 0), len(self._given)
        if width > first + size or ids.first < first or (ids.complete and width != size):
            have = f"{width:,} features" if ids.complete else f"ids {ids.first} to {width - 1}"
            start = "" if ids.complete else f", from id {first}"
            raise self._source.error(
                f"the data has {have}, but {self._options.feature_names} has {size:,} names{start}"
            )
        return np.arange(first, first + size), self._given

    def numbered_origin(self, ids: Ids, width: int) -> Origin:
        """That of numbered data."""
        numbers = None if self._given is None else self.columns(ids, width)[0]
        return Origin(ids=numbers, width=width if ids.complete else None)

    def dataset(self, batch: Batch) -> Dataset:
        """The batch, which is used up, with its final columns and the notes since the last."""
        X, names, like = batch.X, batch.names, self._like
        origin = Origin(batch.tokeniser, self._source.label, self._source.text)
        if isinstance(names, Ids) and self._goes_by_id(names):
            places = self._by_id(names, X.shape[1])
        else:
            if isinstance(names, Ids):
                origin = self.numbered_origin(names, X.shape[1])
                ids, names = self.columns(names, X.shape[1])
                if len(ids) and ids[0]:
                    X.indices -= 1
                X = csr(X.data, X.indices, X.indptr, len(ids))
            if like is None:
                return Dataset(X, batch.y, batch.weights, self.notes(), names, origin)
            places = self._by_name(names, batch)
        X = moved(X, places, len(like._names))
        if self._is_first and not X.nnz:
            self._source.note("The first rows hold none of the training features.")
        self._is_first = False
        origin = replace(like._origin, tokeniser=batch.tokeniser or like._origin.tokeniser)
        return Dataset(X, batch.y, batch.weights, self.notes(), like._names, origin)

    def notes(self) -> tuple[str, ...]:
        """The notes not yet handed out."""
        notes, self._source.notes = self._source.notes, []
        return tuple(notes)

    @cached_property
    def _names_as_in_training(self) -> bool:
        """Whether the training file was svmlight, and had these names for its ids."""
        origin = self._options.origin
        if self._given is None or origin.ids is None or origin.width is not None:
            return False
        lines = positions(self._like._names, self._given)
        firsts = (0, 1) if self._options.first_id is None else [self._options.first_id]
        return lines.min() >= 0 and any(np.array_equal(lines + n, origin.ids) for n in firsts)

    def _goes_by_id(self, ids: Ids) -> bool:
        if self._given is None:
            return self._like is not None
        return self._names_as_in_training and not ids.complete

    def _by_id(self, ids: Ids, width: int) -> Ints:
        origin = self._options.origin
        known = self._like._names if origin.ids is None else origin.ids
        if known.dtype == object:  # an id must not be taken for the term that is spelled like it
            raise self._source.error(
                "the features are numbered, but those of the training data have names; "
                f"give {option('feature_names')}"
            )
        if ids.complete and known.max(initial=-1) >= width:
            raise self._source.error(
                f"there are {width:,} features, but the training data has a feature {known.max()}"
            )
        if origin.width is not None and (
            width > origin.width or (ids.complete and width < origin.width)
        ):
            has = f"{width:,} features" if ids.complete else f"the id {width - 1}"
            raise self._source.error(
                f"it has {has}, but the training matrix had {origin.width:,}, numbered from 0"
            )
        if ids.complete == (origin.width is None):
            self._source.note("Ids are matched to the columns of a matrix, which count from 0.")
        width = min(width, known.max(initial=-1) + 1)
        places = np.full(width + 1, -1)
        held = (known >= ids.first) & (known < width)
        places[known[held]] = np.flatnonzero(held)
        return places

    def _by_name(self, names: Array, batch: Batch) -> Ints:
        of_text = self._options.origin.tokeniser
        if batch.tokeniser and self._like._names.dtype != object and not of_text:
            raise self._source.error("this is text, but the training features are numbered")
        if self._places is None or self._places[0] is not names:
            found = map(self._positions.get, spell(names).tolist(), repeat(-1))
            places = np.fromiter(found, np.int64, len(names))
            # Some texts may well lack all the terms that were selected from others.
            if self._is_first and not (batch.tokeniser and of_text) and not (places >= 0).any():
                raise self._source.error("none of the features is among those of the training data")
            if self._is_first and not batch.tokeniser:
                absent = np.setdiff1d(np.arange(len(self._positions)), places)
                if len(absent):
                    example = shown(self._like._names[absent[0]])
                    self._source.note(f"Absent training features, such as {example}, count as 0.")
            self._places = names, places
        return self._places[1]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(spell(self._like._names).tolist())}
