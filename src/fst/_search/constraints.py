"""`Constraints`: the options `start`, `keep` and `barred`, as subsets of the data's features."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from fst import _defaults
from fst._data.subset import Subset, as_subset
from fst._data.terms import PREFIX
from fst._data.vocabulary import Vocabulary
from fst._models.selection import Selection
from fst._search.options import FEATURE_LISTS, SearchOptions
from fst._search.previous import Previous
from fst._util.sparse import places_in
from fst._util.types import Ints


@dataclass(frozen=True)
class Constraints:
    start: Subset
    keep: Subset
    barred: Subset
    previous: Previous | None = None
    """A model whose features are the `start`, and stay unless others are clearly better."""

    @classmethod
    def of(
        cls, options: SearchOptions, vocabulary: Vocabulary, previous: Previous | None = None
    ) -> Self:
        start = _as_subset(options.start, vocabulary, needs="all")
        keep = _as_subset(options.keep, vocabulary, needs="all")
        barred = _barred(options.barred, vocabulary, previous) - (start | keep)
        barred |= _as_subset(options.barred, vocabulary, needs="none")
        if previous:
            start = previous.among(vocabulary) - barred
        return cls(start, keep, barred, previous)

    @property
    def n_free(self) -> int:
        """How many features may be chosen."""
        return self.barred.n_features - len(self.barred)

    def narrowed(self, columns: Ints) -> Self:
        """The same constraints, for data that has only some of the columns."""

        def among_columns(subset: Subset) -> Subset:
            places = places_in(np.asarray(subset), columns)
            return Subset(len(columns), places[places >= 0])

        return replace(
            self,
            start=among_columns(self.start),
            keep=among_columns(self.keep),
            barred=among_columns(self.barred),
        )

    def for_size(self, k: int, search: str) -> Self:
        """If `k` leaves out no feature, the search starts from all, and so has nowhere to go."""
        if k == self.n_free and search != "dynamic":
            return replace(self, start=~self.barred)
        return self

    def usual_sizes(self, search: str) -> list[int]:
        """Those of the default sizes that the search can reach, or else the nearest size."""
        least = len(self.keep)
        most = self.n_free or 1
        if self.start and "backward" in search:
            most = len(self.start | self.keep)
        elif self.start:
            least = len(self.start | self.keep)
        sizes = [size for size in _defaults.SIZES if least <= size <= most]
        return sizes or [least if least > _defaults.SIZES[-1] else most]

    def and_all(self, sizes: Iterable[int]) -> list[int | None]:
        """The sizes, and all the features. That is None, unless some are barred."""
        every = max(self.n_free, 1) if self.barred else None
        return [*(size for size in sizes if size < self.n_free), every]


def lists_by_name(options: SearchOptions, vocabulary: Vocabulary) -> dict[str, Any]:
    """The lists of features, with names for columns. Later data may have them in other columns."""
    if vocabulary.keys is None:
        return {}
    lists = {}
    for option_name in FEATURE_LISTS:
        features = getattr(options, option_name)
        if isinstance(features, Iterable) and not isinstance(features, str):
            names = [feature for feature in features if isinstance(feature, str)]
            columns = [feature for feature in features if not isinstance(feature, str)]
            lists[option_name] = names + vocabulary.spell(np.array(columns, np.int64))
    return lists


def _barred(features: Any, vocabulary: Vocabulary, previous: Previous | None) -> Subset:
    """The barred features in any letter case, and the terms in which their words would come back.

    Of a stop list the data need have only some names, and none if the list is inherited.
    """
    inherited = previous.inherited if previous else frozenset()
    names = []
    if isinstance(features, Iterable) and not isinstance(features, Subset):
        given = [features] if isinstance(features, str) else features
        names = [feature for feature in given if isinstance(feature, str)]
    barred = Subset(vocabulary.size, vocabulary.find_in_any_case(names))

    terms = vocabulary.terms
    kinds = {kind.name for kind in terms.kinds} if terms else set()
    if "words" in kinds:
        barred |= _as_subset(features, vocabulary, needs="none")
        barred |= _holding(vocabulary.spell(np.asarray(barred)), vocabulary)
    elif "chars" in kinds and "terms" in inherited:  # The caller did not ask for substrings.
        barred |= _holding(names, vocabulary)
    is_lenient = bool(barred) or "barred" in inherited
    return barred | _as_subset(features, vocabulary, needs="none" if is_lenient else "some")


def _holding(names: list[str], vocabulary: Vocabulary) -> Subset:
    """The substrings of the names that are single words, and the runs of words that hold one."""
    words = {name for name in names if name and " " not in name and not name.startswith(PREFIX)}
    if not words:
        return Subset(vocabulary.size)
    columns = vocabulary.finder.count_texts(sorted(words), 1, np.float64).indices.tolist()
    for column, name in enumerate(vocabulary.spell(np.arange(vocabulary.size))):
        if not name.startswith(PREFIX) and not words.isdisjoint(name.split(" ")):
            columns.append(column)
    return Subset(vocabulary.size, np.unique(np.array(columns, np.int64)))


def _as_subset(
    features: Any, vocabulary: Vocabulary, *, needs: Literal["all", "some", "none"]
) -> Subset:
    """Features given as columns, names or a selection. The data `needs` so many of the names."""
    if isinstance(features, Selection):
        by_name = vocabulary.keys is not None and features.names is not None
        features = features.names if by_name else Subset(features.n_features, features.features)
    if isinstance(features, Subset) or not isinstance(features, Iterable):
        return as_subset(() if features is None else features, vocabulary.size)

    given: list[Any] = [features] if isinstance(features, str) else list(features)
    names = [feature for feature in given if isinstance(feature, str)]
    columns = [feature for feature in given if not isinstance(feature, str)]
    if not names:
        return Subset(vocabulary.size, columns)
    if vocabulary.keys is None:
        raise ValueError(
            "features are given by name, but the data has no feature names; give their columns"
        )
    found = vocabulary.find(names)
    lacks_any = (found < 0).any()
    lacks_all = (found < 0).all() and not columns
    if (needs == "all" and lacks_any) or (needs == "some" and lacks_all):
        raise ValueError(f"the data has no feature named {names[found.argmin()]!r}")
    return Subset(vocabulary.size, found[found >= 0]) | Subset(vocabulary.size, columns)
