"""`Selection`: what a search found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from fst._data.subset import Subset
from fst._util.types import Ints


class SubsetsBySize(Mapping[int, Subset]):
    """A subset for each size, in memory that follows the search's steps and not their sizes.

    `log` lists features as they entered or left. The subset of a size holds those that occur an
    odd number of times in ``log[:ends[size]]``.
    """

    def __init__(self, n_features: int, log: Ints, ends: dict[int, int]) -> None:
        self._n_features, self._log, self._ends = n_features, log, ends

    def __getitem__(self, size: int) -> Subset:
        features, times = np.unique(self._log[: self._ends[size]], return_counts=True)
        return Subset(self._n_features, features[times % 2 == 1])

    def __contains__(self, size: object) -> bool:
        return size in self._ends

    def __iter__(self) -> Iterator[int]:
        return iter(self._ends)

    def __len__(self) -> int:
        return len(self._ends)

    def __repr__(self) -> str:
        return f"<subsets of {len(self)} sizes>"


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection:
    """The result of `fst.select` or `fst.search`."""

    features: Ints
    """The chosen columns, ascending, from 0."""
    value: float
    """The criterion's value of them; NaN if the search stopped before it had valued a subset."""
    finished: bool
    """False if the search stopped early. Then the size may differ from k."""
    names: list[str] | None = field(repr=False)
    """The chosen features' names, if the data had names."""
    criterion: str
    search: str
    n_features: int
    """How many features there were to choose from."""
    subsets: SubsetsBySize = field(repr=False)
    """For each size that the search visited, ascending, the best `Subset` that it saw."""
    values: dict[int, float] = field(repr=False)
    """The values of those subsets, by size."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search. `selection` is the best so far."""

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self.selection = selection
