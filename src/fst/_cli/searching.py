"""The selection options, and a search run with them."""

from dataclasses import dataclass
from typing import Any

import click

from fst._cli.feature_lists import read_features
from fst._cli.inputs import Training
from fst._cli.messages import note, progress
from fst._cli.options import INPUT, Decorator, bundle
from fst._search.search import SEARCHES, _procedure
from fst._search.select import CRITERIA, select
from fst._search.selection import Selection
from fst._util.arrays import positive_number
from fst.criteria import Step


@dataclass(frozen=True)
class Searching:
    """The options of `fst.select`, with files for lists of features. None where not given."""

    criterion: str | None = None
    search: str | None = None
    delta: int | None = None
    start: str | None = None
    keep: str | None = None
    barred: str | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        _procedure(self.search or "forward", self.delta)  # refused now, not after a long read
        if self.time_limit is not None:
            positive_number(self.time_limit, "--time-limit")

    def arguments(self, training: Training, threads: int | None) -> dict[str, Any]:
        """Those for `fst.select`."""
        if training.rows is None and self.criterion is None:
            note("Counts hold no rows, so the criterion is bhattacharyya.")
        lists = {"start": self.start, "keep": self.keep, "barred": self.barred}
        return {
            "criterion": self.criterion or ("likelihood" if training.rows else "bhattacharyya"),
            "search": self.search or "forward",
            "delta": self.delta,
            "time_limit": self.time_limit,
            "n_jobs": threads,
        } | {
            name: read_features(path, training, lenient=name == "barred")
            for name, path in lists.items()
            if path is not None
        }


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
            "--criterion",
            type=click.Choice(CRITERIA, case_sensitive=False),
            metavar="NAME",
            help=f"{', '.join(CRITERIA)}. [default: likelihood; bhattacharyya for counts]",
        ),
        click.option(
            "--search",
            type=click.Choice(list(SEARCHES), case_sensitive=False),
            metavar="NAME",
            help=f"{', '.join(SEARCHES)}. [default: forward]",
        ),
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
    )


def search(training: Training, k: int, arguments: dict[str, Any]) -> Selection:
    """`fst.select`, with progress."""
    rows, farthest = training.rows, 0
    with progress("Selecting") as update:

        def show(step: Step) -> None:
            nonlocal farthest
            size = len(step.subset)
            farthest = max(farthest, abs(size - k))
            share = 1 - abs(size - k) / farthest if farthest > 1 else None
            update(f"size {size:,}, value {step.value:.6g}", share)

        if rows is None or arguments["criterion"] != "likelihood":
            found = select(training.counts, k=k, progress=show, **arguments)
        else:
            known: dict[str, Any] = {
                "sample_weight": rows.sample_weight,
                "feature_names": rows._names,
            }
            found = select(rows.X, rows.y, k, progress=show, **known, **arguments)
    if not len(found.features):
        raise ValueError("--time-limit ended the search before it had any subset")
    if not found.finished:
        note("The time limit ended the search, so this is the best subset so far.")
    return found
