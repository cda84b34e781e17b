"""From batches to datasets: names for numbered features, and alignment to training features."""

from functools import cached_property
from itertools import repeat

import numpy as np

from fst._files.batch import Batch, Ids, csr, moved
from fst._files.dataset import Dataset
from fst._files.lists import read_names
from fst._files.options import Options, option, shown
from fst._files.source import Source
from fst._names import positions, spell
from fst._types import Array, Ints


class Namer:
    """Names the columns of one file's batches."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options, self._like = source, options, options.like
        path = options.feature_names
        self._given = None if path is None else read_names(path, source)
        self._first = options.first_id
        self._places: tuple[Array, Ints] | None = None
        self._overlaps = False

    @property
    def unsettled(self) -> bool:
        """Whether it is still open which id the first name belongs to."""
        return self._given is not None and self._first is None and self._training_ids is None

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

    def dataset(self, batch: Batch) -> Dataset:
        """The batch, which is used up, with its final columns and the notes since the last."""
        X, names, ids, like = batch.X, batch.names, None, self._like
        width = X.shape[1] if isinstance(names, Ids) and names.complete else None
        if isinstance(names, Ids) and self._training_ids is not None:
            places = self._by_id(names, X.shape[1])
        else:
            if isinstance(names, Ids):
                ids, names = self.columns(names, X.shape[1])
                if len(ids) and ids[0]:
                    X.indices -= 1
                X = csr(X.data, X.indices, X.indptr, len(ids))
            if like is None:
                ids = None if ids is names else ids
                return Dataset(
                    X, batch.y, batch.weights, self.notes(), names, batch.tokeniser, ids, width
                )
            places = self._by_name(names, batch, numbered=ids is names)
        self._overlaps = self._overlaps or bool((places >= 0).any())
        X, ids = moved(X, places, len(like._names)), getattr(like, "_ids", None)
        tokeniser = batch.tokeniser or like._tokeniser
        return Dataset(
            X,
            batch.y,
            batch.weights,
            self.notes(),
            like._names,
            tokeniser,
            ids,
            self._training_width,
        )

    def notes(self) -> tuple[str, ...]:
        """The notes not yet handed out."""
        notes, self._source.notes = self._source.notes, []
        return tuple(notes)

    def check_overlap(self) -> None:
        """Refuse a file whose batches so far had no training feature."""
        if self._like is not None and not self._overlaps:
            raise self._source.error("none of the features is among those of the training data")

    @property
    def _training_width(self) -> int | None:
        return getattr(self._like, "_width", None)

    @cached_property
    def _training_ids(self) -> Ints | None:
        """The training features' ids, if they are known and this file's ids mean the same."""
        like, given = self._like, self._given
        if like is None:
            return None
        ids = getattr(like, "_ids", None)
        if given is None:
            return like._names if ids is None and like._names.dtype != object else ids
        if ids is not None and self._first is None:
            lines = positions(like._names, given)
            if lines.min() >= 0 and any(np.array_equal(lines + first, ids) for first in (0, 1)):
                return ids
        return None

    def _by_id(self, ids: Ids, width: int) -> Ints:
        known = self._training_ids
        assert known is not None
        if ids.complete and known.max(initial=-1) >= width:
            raise self._source.error(
                f"there are {width:,} features, but the training data has a feature {known.max()}"
            )
        if ids.complete and self._training_width not in (None, width):
            raise self._source.error(
                f"it has {width:,} features, but the training matrix had {self._training_width:,}"
            )
        if ids.complete and self._training_width is None and width > known.max(initial=-1) + 1:
            self._source.note("The columns are matched by position; the last ones go unused.")
        width = min(width, known.max(initial=-1) + 1)
        places = np.full(width + 1, -1)
        held = (known >= ids.first) & (known < width)
        places[known[held]] = np.flatnonzero(held)
        return places

    def _by_name(self, names: Array, batch: Batch, *, numbered: bool) -> Ints:
        # An id must not be taken for the term that is spelled like it.
        if numbered:
            raise self._source.error(
                "the features are numbered, but those of the training data have names; "
                f"give {option('feature_names')}"
            )
        if batch.tokeniser and self._like._names.dtype != object and not self._like._tokeniser:
            raise self._source.error("this is text, but the training features are numbered")
        if self._places is None or self._places[0] is not names:
            found = map(self._positions.get, spell(names).tolist(), repeat(-1))
            places = np.fromiter(found, np.int64, len(names))
            if self._places is None and not batch.tokeniser:
                absent = np.setdiff1d(np.arange(len(self._positions)), places)
                if len(absent):
                    example = shown(self._like._names[absent[0]])
                    self._source.note(f"Absent training features, such as {example}, count as 0.")
            self._places = names, places
        return self._places[1]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(spell(self._like._names).tolist())}
