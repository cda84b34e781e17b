"""The flags of a search and of a model, and showing a search's progress."""

from collections.abc import Callable, Collection
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from fst._cli.flags import Decorator, Section, bundle, declared_flag, usage
from fst._cli.messages import Update
from fst._read.feature_lists import read_features
from fst._read.options import ReadOptions
from fst._search.options import FEATURE_LISTS, SearchOptions
from fst._workflow.options import ModelOptions, checked_model_options

if TYPE_CHECKING:
    from fst import ClassCounts, Dataset
    from fst.criteria import Step

_HAVE_OTHER_FLAGS = {"min_df", "n_jobs", *(declared.name for declared in fields(ReadOptions))}


class LearningFlags:
    """The given options of a search or a model. Lists of features are still names of files."""

    def __init__(self, **given: Any) -> None:
        self._given = given
        self.lists_features = bool(given.keys() & FEATURE_LISTS)
        with usage():  # A slip is refused now, and not after a long read.
            self.options = checked_model_options(ModelOptions(**given))

    def arguments(self, data: "Dataset | ClassCounts") -> dict[str, Any]:
        """The arguments for the library, with the lists of features read."""
        arguments = dict(self._given)
        for name in FEATURE_LISTS:
            if name in arguments:
                arguments[name] = read_features(arguments[name], data, lenient=name == "barred")
        return arguments


def search_flags() -> Decorator:
    """Gives a command `LearningFlags`, with the options of `fst.select`."""
    return _learning_flags(SearchOptions, ())


def model_flags(without: Collection[str] = ()) -> Decorator:
    """Gives a command `LearningFlags`, with the options of `fst.train`."""
    return _learning_flags(ModelOptions, without)


def _learning_flags(kind: type[SearchOptions], without: Collection[str]) -> Decorator:
    of_search = {declared.name for declared in fields(SearchOptions)}
    flags = [
        declared_flag(declared, Section.SEARCH if declared.name in of_search else Section.MODEL)
        for declared in fields(kind)
        if declared.name not in _HAVE_OTHER_FLAGS and declared.name not in without
    ]
    return bundle("learning", LearningFlags, *flags)


def step_reporter(update: Update, k: int | None) -> "Callable[[Step], None]":
    """A `progress` for the library's search toward size `k`."""
    farthest = 0

    def show(step: "Step") -> None:
        nonlocal farthest
        distance = abs(len(step.subset) - (k or 0))
        farthest = max(farthest, distance)
        share = 1 - distance / farthest if farthest > 1 and k else None
        update(f"size {len(step.subset):,}, value {step.value:.6g}", share)

    return show
