"""Chosen features with the classes that they point to, and the report of a selection."""

import math
import shutil
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from rich.cells import cell_len

from fst._cli.inputs import Training, sizes
from fst._cli.output import Columns, Report, table
from fst._cli.text import counted, printable, spelled
from fst._scoring.scores import points_to, score
from fst._search.selection import Selection
from fst._util.types import Ints


class Terms:
    """What reports say of features. Made before a search, so that a stopped one reports at once."""

    def __init__(self, training: Training, threads: int | None) -> None:
        self.counts, self.names = training.counts, training.names
        self.chi2 = score(self.counts, "chi2", n_jobs=threads)
        self.classes = points_to(self.counts, threads)

    def by_class(self, features: Ints) -> dict[Any, list[int]]:
        """For each class that has any, in order, its features, the highest chi2 first."""
        features = features[np.argsort(-self.chi2[features], kind="stable")]
        groups: dict[Any, list[int]] = {}
        for feature, label in zip(features.tolist(), self.classes[features].tolist(), strict=True):
            groups.setdefault(label, []).append(feature)
        return dict(sorted(groups.items()))

    def report(self, found: Selection, accuracy: float | None = None) -> Report:
        features = found.features.tolist()
        names, classes = self.names(found.features), self.classes[found.features].tolist()
        fields = {
            "features": features,
            "names": names,
            "points_to": classes,
            "value": found.value,
            **({} if accuracy is None else {"accuracy": accuracy}),
            "finished": found.finished,
            "criterion": found.criterion,
            "search": found.search,
            **sizes(self.counts),
        }
        columns: Columns = {"feature": features, "name": names, "class": classes}
        if not found.finished:
            columns["finished"] = ["false"] * len(features)
        text = [*self._listing(found.features), "", summary(found)]
        if accuracy is not None:
            text.append(f"Held-out accuracy of multinomial Naive Bayes: {accuracy:.3f}")
        return Report(text, fields, columns)

    def _listing(self, features: Ints) -> Iterator[str]:
        """A line for each class, which on a terminal is wrapped between terms."""
        groups = self.by_class(features)
        labels = [printable(spelled(label)) for label in groups]
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
        room = width - max(map(cell_len, ["class", *labels])) - 3
        left, right = [], []
        for label, group in zip(labels, groups.values(), strict=True):
            lines = _wrapped(list(map(printable, self.names(np.array(group)))), room)
            left += [label] + [""] * (len(lines) - 1)
            right += lines
        return table({"class": left, "terms": right}, left=("class", "terms"))


def summary(found: Selection) -> str:
    value = "" if math.isnan(found.value) else f", value {found.value:.6f}"
    return (
        f"{'Selected' if found.finished else 'Unfinished: the best so far is'} "
        f"{len(found.features):,} of {counted(found.n_features, 'feature')} "
        f"({found.criterion}, {found.search}){value}"
    )


def _wrapped(terms: list[str], room: float) -> list[str]:
    lines: list[list[str]] = []
    used = 0
    for term in terms:
        if not lines or used + cell_len(term) > room:
            lines.append([])
            used = 0
        lines[-1].append(term)
        used += cell_len(term) + 2
    return ",\n".join(", ".join(line) for line in lines).split("\n")
