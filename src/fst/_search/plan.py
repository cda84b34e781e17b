"""`Plan`: the options of a search, checked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from fst import criteria
from fst._data.subset import Subset, as_subset
from fst._data.vocabulary import Vocabulary
from fst._fitting.golden_section import BOUNDS
from fst._fitting.training_data import TrainingData
from fst._models.selection import Selection
from fst._scoring.scores import SCORES
from fst._search.renewing import Previous
from fst._search.search import procedure_of
from fst._util.checks import flag, moderate_number, positive_number, whole_number
from fst._util.messages import option
from fst._util.sparse import places_in
from fst._util.types import Ints

CRITERIA = tuple(dict.fromkeys(["likelihood", "bhattacharyya", *SCORES]))
SAMPLE_SIZE = 50_000
"""Rows by which the likelihood judges by default. docs/benchmarks.md has the reason."""

Features = Iterable[int | str] | Selection | None

LISTS = "start", "keep", "barred"
_PARAMETERS = {
    "likelihood": ("alpha", "beta", "epsilon"),
    "bhattacharyya": ("alpha", "priors"),
    "estimator": ("cv", "scoring"),
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """See `fst.select`. What can be checked without the data is checked when it is made."""

    criterion: Any = None
    criterion_params: Mapping[str, Any] | None = None
    search: str = "forward"
    delta: int | None = None
    start: Features | Subset = None
    keep: Features | Subset = None
    barred: Features | Subset = None
    time_limit: float | None = None
    sample: int | str | None = None
    stable: bool | None = None
    previous: Previous | None = None
    """A model whose features are the `start`, and stay unless others are clearly better."""
    is_draft: bool | None = None
    """Whether the subset only stands in for the real one, while other settings are chosen."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Plan":
        """From those of a caller's options that are a search's."""
        return cls(**{f.name: options[f.name] for f in fields(cls) if f.name in options})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        own = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
        return (
            own if self.search != Plan.search else {n: v for n, v in own.items() if n != "search"}
        )

    def __post_init__(self) -> None:
        for name in LISTS:
            if isinstance(features := getattr(self, name), Iterator):  # each fold reads it anew
                object.__setattr__(self, name, list(features))
        procedure_of(self.search, self.delta)
        if self.stable is not None and flag(self.stable, "stable") and self.is_ready_made:
            raise ValueError(f"{option('stable')} needs the name of a criterion, or a classifier")
        has_start = not isinstance(self.start, Subset | None)
        if self.previous and (self.stable or has_start or self.search != Plan.search):
            raise ValueError(
                f"{option('previous')} has its own search, with no start and no votes; leave out "
                f"{option('search')}, {option('start')} and {option('stable')}"
            )
        if self.time_limit is not None:
            positive_number(self.time_limit, option("time_limit"))
        if self.sample is not None and self.sample != "all":
            whole_number(self.sample, f'{option("sample")}, unless "all",', 2)
        if not (
            self.criterion is None or self.is_ready_made or self.kind in (*CRITERIA, "estimator")
        ):
            raise ValueError(
                f"unknown criterion {self.criterion!r}; choose from {', '.join(CRITERIA)}"
            )
        if not isinstance(self.criterion_params, Mapping | None):
            raise ValueError("criterion_params must be a mapping, such as {'alpha': 0.5}")
        allowed = (
            _PARAMETERS.get(self.kind or "", ())
            if self.criterion
            else ("priors", *_PARAMETERS["likelihood"])
        )
        for name, value in (self.criterion_params or {}).items():
            if name not in allowed:
                takes = f"takes only {', '.join(allowed)}" if allowed else "takes none"
                raise ValueError(
                    f"{option('criterion_params')} has {name!r}, but the criterion {takes}"
                )
            if name in _PARAMETERS["likelihood"]:
                moderate_number(value, name)
        if self.sample is not None and self.criterion is not None and self.kind != "likelihood":
            raise ValueError(f"{option('sample')} has no use but with the likelihood criterion")

    @property
    def kind(self) -> str | None:
        """The criterion's name, or "estimator". None if it is ready-made or left open."""
        if isinstance(self.criterion, str):
            return self.criterion if self.criterion != "estimator" else None
        return "estimator" if hasattr(self.criterion, "fit") else None

    @property
    def is_ready_made(self) -> bool:
        is_function = callable(self.criterion) and not hasattr(self.criterion, "fit")
        return is_function or isinstance(self.criterion, criteria.Criterion)

    @property
    def _holds_rows(self) -> bool:
        is_function = callable(self.criterion) or isinstance(self.criterion, criteria.Function)
        return self.is_ready_made and not is_function

    def for_folds(self) -> "Plan":
        """Without what `refuse_leak` would refuse, so that held-out rows are new to it."""
        lists = [name for name in ("start", "keep") if isinstance(getattr(self, name), Selection)]
        unset: dict[str, Any] = dict.fromkeys(lists + ["criterion"] * self._holds_rows)
        return replace(
            self, previous=self.previous and self.previous._replace(features=None), **unset
        )

    def lists_by_name(self, vocabulary: Vocabulary) -> dict[str, list[str]]:
        """Those that give columns of named features. Later data may have them in other columns."""
        named = {}
        for name in LISTS if vocabulary.keys is not None else ():
            if not isinstance(given := getattr(self, name), Selection | str | None):
                own = list(given) if isinstance(given, Iterable) else [given]
                columns = np.array([f for f in own if not isinstance(f, str)], np.int64)
                named[name] = [f for f in own if isinstance(f, str)] + vocabulary.spell(columns)
        return named

    @property
    def takes_smoothing(self) -> bool:
        """Whether a resolved plan's criterion has a smoothing, and has not been given its own."""
        has_one = "alpha" in _PARAMETERS.get(self.kind or "", ())
        return has_one and "alpha" not in (self.criterion_params or {})

    def for_smoothing(self, alpha: float) -> "Plan":
        if not self.takes_smoothing:
            return self
        params = {"alpha": min(max(alpha or BOUNDS[0], 1e-30), 1e30)}
        return replace(self, criterion_params=params | dict(self.criterion_params or {}))

    def of_all(self) -> "Plan":
        """A resolved plan for a size that leaves out no feature: its search has nowhere to go."""
        return self if self.search == "dynamic" else replace(self, start=~self.subsets[2])

    def refuse_leak(self, *, folds: bool) -> None:
        """Refuse what has seen rows that it is not given, and with `folds` what may have."""
        if self._holds_rows:
            raise ValueError(
                "a criterion made from the data has seen the held-out rows of a cross-validation; "
                "give its name or a classifier here, or run it with fst.search"
            )
        if folds and any(isinstance(given, Selection) for given in (self.start, self.keep)):
            raise ValueError(
                "a Selection as start or keep may have seen the held-out rows of the "
                "cross-validation; if it was made on other data, pass its features or names"
            )

    def resolved(self, training: TrainingData) -> "Plan":
        """With the criterion decided, and with `start`, `keep` and `barred` as subsets."""
        criterion = self.criterion
        if criterion is None:
            criterion = "likelihood" if training.has_rows or self.sample else "bhattacharyya"
        needs = {"barred": "none" if self.previous and self.previous.gave_barred else "some"}
        lists = {
            name: _as_subset(getattr(self, name), training.vocabulary, needs.get(name, "all"))
            for name in LISTS
        }
        if self.previous and self.start is None:
            lists["start"] = self.previous.among(training.vocabulary) - lists["barred"]
        return replace(self, criterion=criterion, **lists)  # type: ignore[arg-type]

    @property
    def subsets(self) -> tuple[Subset, Subset, Subset]:
        """`start`, `keep` and `barred`, once they are `resolved`."""
        return self.start, self.keep, self.barred  # type: ignore[return-value]

    def narrowed(self, columns: Ints) -> "Plan":
        """A resolved plan, for data that has only some of the columns."""
        places = (places_in(np.asarray(subset), columns) for subset in self.subsets)
        start, keep, barred = (Subset(len(columns), at[at >= 0]) for at in places)
        return replace(self, start=start, keep=keep, barred=barred)

    @property
    def n_free(self) -> int:
        """How many features a resolved plan may choose."""
        return self.subsets[2].n_features - len(self.subsets[2])


def _as_subset(features: Any, vocabulary: Vocabulary, needs: str) -> Subset:
    """Features given as columns, names or a selection. The data `needs` all, some or none."""
    if isinstance(features, Selection):
        by_name = vocabulary.keys is not None and features.names is not None
        features = features.names if by_name else Subset(features.n_features, features.features)
    if isinstance(features, Subset) or not isinstance(features, Iterable):
        return as_subset(() if features is None else features, vocabulary.size)
    given: list[Any] = [features] if isinstance(features, str) else list(features)
    if not (names := [feature for feature in given if isinstance(feature, str)]):
        return Subset(vocabulary.size, given)
    if vocabulary.keys is None:
        raise ValueError(
            "features are given by name, but the data has no feature names; give their columns"
        )
    found, columns = vocabulary.find(names), [f for f in given if not isinstance(f, str)]
    has_none = (found < 0).all() and not columns
    if (needs == "all" and (found < 0).any()) or (needs == "some" and has_none):
        raise ValueError(f"the data has no feature named {names[found.argmin()]!r}")
    return Subset(vocabulary.size, found[found >= 0]) | Subset(vocabulary.size, columns)
