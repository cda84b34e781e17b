"""The options of a search and of a classifier, and showing a search's progress."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import click

from fst._cli.messages import Update, progress
from fst._cli.options import INPUT, Decorator, bundle, usage
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._defaults import EVALUATION_ROWS
from fst._models.scaling import DAMPINGS
from fst._read.feature_lists import read_features
from fst._search.options import CRITERIA, FEATURE_LISTS, SearchOptions, checked_search_options
from fst._search.search import SEARCHES, Progress
from fst._workflow.options import CLASSIFIERS
from fst.criteria import Step


class Searching:
    """The options of `fst.select` that were given, with files for lists of features."""

    def __init__(self, **options: Any) -> None:
        self._given = {name: value for name, value in options.items() if value is not None}
        self.names_features = bool(self._given.keys() & FEATURE_LISTS)
        with usage():  # a slip is refused now, not after a long read
            self.options = checked_search_options(SearchOptions(**self._given))

    def arguments(self, data: Dataset | ClassCounts) -> dict[str, Any]:
        """Those for the library."""
        return {
            name: read_features(value, data, lenient=name == "barred")
            if name in FEATURE_LISTS
            else value
            for name, value in self._given.items()
        }


def _number_or_word(text: str) -> int | float | str:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text.lower()


def _settings(_context: Any, _option: Any, texts: tuple[str, ...]) -> dict[str, Any] | None:
    pairs = [setting.partition("=") for text in texts for setting in text.split(",")]
    if not all(equals for _, equals, _ in pairs):
        raise click.BadParameter("write each setting as name=value, as in alpha=0.5,beta=3")
    return {name.strip().lower(): _number_or_word(value) for name, _, value in pairs} or None


def _smoothing(text: str) -> float | str:
    value = _number_or_word(text)
    return value if isinstance(value, str) else float(value)


def _name(flag: str, names: Any, default: str, **more: Any) -> Decorator:
    help = f"{', '.join(names)}. [default: {default}]"
    return click.option(flag, type=str.lower, metavar="NAME", help=help, **more)


def search_options(*, start: bool = True) -> Decorator:
    """Gives a command a `Searching`."""
    lists = {"--start": "The subset to start from, such as an earlier run's -o."} if start else {}
    lists |= {
        "--keep": "Features that must stay, one name a line.",
        "--barred": "Features that may not be chosen, one name a line.",
    }
    return bundle(
        "searching",
        Searching,
        click.option(
            "--balanced",
            "class_weight",
            flag_value="balanced",
            default=None,
            help="Give all classes the same say, so that rare ones are not neglected.",
        ),
        _name("--criterion", CRITERIA, "likelihood; bhattacharyya for counts without a sample"),
        click.option(
            "--criterion-params",
            multiple=True,
            callback=_settings,
            metavar="NAME=X,...",
            help="Settings of the criterion, as in alpha=0.5,beta=3.",
        ),
        _name("--search", SEARCHES, "forward"),
        click.option(
            "--delta",
            type=int,
            metavar="N",
            help="How far past K a floating or retreating search goes, or how deep an "
            "oscillating or dynamic one swings.",
        ),
        *(click.option(n, type=INPUT, metavar="FILE", help=help) for n, help in lists.items()),
        click.option(
            "--time-limit",
            type=float,
            metavar="SECONDS",
            help="End a search after this long, with the best subset so far.",
        ),
        click.option(
            "--sample",
            type=_number_or_word,
            metavar="N|all",
            help=f"Judge subsets by at most N rows, or by all. [default: {EVALUATION_ROWS}]",
        ),
        click.option(
            "--stable/--no-stable",
            default=None,
            help="Choose the features that parts of the rows agree on. "
            "[default: in train and evaluate, for small tables]",
        ),
        names=[
            f.name for f in fields(SearchOptions) if f.name not in ("label_separator", "n_jobs")
        ],
    )


def size_or_auto(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else click.IntRange(1)(text)


def classifier_options(function: Any) -> Any:
    """Gives a command the settings of a model, each None unless it is given."""
    for name, kind, metavar, help in (
        ("--blend", float, "X", "The weight of Naive Bayes in a refined model."),
        ("--penalty", float, "X", "How strongly a refined model's correction is held down."),
        ("--sigma", _smoothing, "X|auto", "The smoothing of linear."),
        ("--alpha", _smoothing, "X|auto", "The smoothing of the others."),
        ("--unit", float, "X", "The value that counts as one occurrence."),
        ("--damping", str.lower, "NAME", f"What becomes of a count: {', '.join(DAMPINGS)}."),
        ("--classifier", str.lower, "NAME", f"{', '.join(CLASSIFIERS)}."),
    ):
        option = click.option(name, type=kind, metavar=metavar, help=f"{help} [default: chosen]")
        function = option(function)
    return function


@contextmanager
def steps_shown(task: str, k: int | None) -> Iterator[Progress]:
    """A `progress` for the library's search toward size `k`."""
    with progress(task) as update:
        yield step_reporter(update, k)


def step_reporter(update: Update, k: int | None) -> Progress:
    farthest = 0

    def show(step: Step) -> None:
        nonlocal farthest
        left = abs(len(step.subset) - (k or 0))
        farthest = max(farthest, left)
        share = 1 - left / farthest if farthest > 1 and k else None
        update(f"size {len(step.subset):,}, value {step.value:.6g}", share)

    return show
