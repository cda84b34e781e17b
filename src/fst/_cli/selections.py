"""A `Selection` as the commands show it."""

import math
import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from fst._cli.messages import notes
from fst._cli.output import Result, table
from fst._plots.terms import by_class
from fst._util.messages import counted, note, printable, spelled, visible

if TYPE_CHECKING:
    from fst import Selection

_DETAILS = {"step": "steps", "gain": "gains", "rate": "rates", "rate_elsewhere": "rates_elsewhere"}
"""The columns that --details adds, and their JSON keys."""


def shown_selection(found: "Selection", sizes: dict[str, Any], *, details: bool = False) -> Result:
    """The selection in each style. Its notes are passed on."""
    assert found.details is not None
    notes(found.notes)
    features = found.features.tolist()
    names = found.names or list(map(str, features))
    classes = found.details["class"]
    fields = {
        "features": features,
        "names": names,
        "points_to": classes,
        **{key: found.details[name] for name, key in _DETAILS.items()},
        "value": found.value,
        "finished": found.finished,
        "criterion": found.criterion,
        "search": found.search,
        **sizes,
    }
    columns: dict[str, Any] = {"feature": features, "name": names, "class": classes}
    if not found.finished:
        columns["finished"] = ["false"] * len(features)
    if details:
        columns |= {name: found.details[name] for name in _DETAILS}
    if "votes" in found.details:
        fields["votes"] = columns["votes"] = found.details["votes"]

    if details or "votes" in columns:
        lines = _by_step(found.details | columns)
    else:
        lines = _by_class(names, found.details)
    if found.words:
        fields["words"] = found.words
        lines += ["", *word_table(found.words)]
    return Result([*lines, "", summary(found)], fields, columns)


def word_table(words: dict[str, list[str]]) -> list[str]:
    columns = {
        "substring": list(map(visible, words)),
        "as in": list(map(", ".join, words.values())),
    }
    return table(columns, left=list(columns))


def require_features(found: "Selection") -> None:
    if not len(found.features):
        raise ValueError("time_limit (--time-limit) ended the search before it had any subset")
    if not found.finished:
        note("The time limit ended the search, so this is the best subset so far.")


def summary(found: "Selection") -> str:
    value = "" if math.isnan(found.value) else f", value {found.value:.6f}"
    return (
        f"{'Selected' if found.finished else 'Unfinished: the best so far is'} "
        f"{len(found.features):,} of {counted(found.n_features, 'feature')} "
        f"({found.criterion}, {found.search}){value}"
    )


def term_table(columns: Mapping[str, Sequence[Any]], first: dict[str, list[str]]) -> list[str]:
    """A line for each term: the columns `first`, and then how it occurs in its class."""
    shown = first | {
        "term": list(map(visible, columns["name"])),
        "class": list(map(spelled, columns["class"])),
        "rows in class": [f"{rate:.1%}" for rate in columns["rate"]],
        "elsewhere": [f"{rate:.1%}" for rate in columns["rate_elsewhere"]],
    }
    return table(shown, left=("term", "class"))


def _by_step(columns: dict[str, Any]) -> list[str]:
    order = sorted(range(len(columns["step"])), key=columns["step"].__getitem__)
    columns = {name: [values[i] for i in order] for name, values in columns.items()}
    first = {
        "step": list(map(str, columns["step"])),
        "gain": ["" if math.isnan(gain) else f"{gain:.4g}" for gain in columns["gain"]],
    }
    if "votes" in columns:
        first["votes"] = [f"{share:.0%}" for share in columns["votes"]]
    return term_table(columns, first)


def _by_class(names: list[str], details: dict[str, list[Any]]) -> list[str]:
    """A line for each class, which on a terminal is wrapped between terms."""
    groups = by_class(details)
    labels = [printable(spelled(label)) for label in groups]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    room = width - max(map(cell_len, ["class", *labels])) - 3
    columns: dict[str, list[str]] = {"class": [], "terms": []}
    for label, group in zip(labels, groups.values(), strict=True):
        lines = _wrapped([visible(names[i]) for i in group], room)
        columns["class"] += [label] + [""] * (len(lines) - 1)
        columns["terms"] += lines
    return table(columns, left=list(columns))


def _wrapped(terms: list[str], room: float) -> list[str]:
    lines: list[list[str]] = []
    used = 0
    for term in terms:
        if not lines or used + cell_len(term) > room:
            lines.append([])
            used = 0
        lines[-1].append(term)
        used += cell_len(term) + len(", ")
    return ",\n".join(", ".join(line) for line in lines).split("\n")
