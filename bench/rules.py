"""The evidence for the rules in `fst._defaults`: what the suite loses without each one.

It uses no test part, and only the cases on which a rule has an effect.
"""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from bench.cases import TABLES, Case, cases
from bench.corpora import OTUS
from bench.report import row, table
from bench.suite import given, trained
from fst import _defaults

SHORT = ("banking77", "clinc150", "trec", "sst2", "languages", "hint3", "goemotions", "dialogues")
CELLS = ("cortex", "pancreas")
FEW = ("3 a class", "10 a class")


class Alternative(NamedTuple):
    """Other options, or other values in `fst._defaults`, and the cases to try them on."""

    name: str
    sources: Collection[str]
    kinds: Collection[str]
    options: dict[str, Any]
    defaults: dict[str, Any]
    k: int | None = None


def _always(value: Any) -> Callable[..., Any]:
    return lambda **_facts: value


ALTERNATIVES = [
    Alternative("no substrings, short texts", SHORT, FEW, {"terms": "words:1-2"}, {}),
    Alternative(
        "no substrings, few long texts", ["imdb"], ["50 a class"], {"terms": "words:1-2"}, {}
    ),
    Alternative(
        "substrings for many long texts", ["imdb"], ["whole"], {"terms": "chars+words:1-2"}, {}
    ),
    Alternative("`min_df=2`, small corpora", SHORT, ["3 a class"], {"min_df": 2}, {}),
    Alternative("`min_df=1`, large corpora", SHORT[:5], ["whole"], {"min_df": 1}, {}),
    Alternative("Naive Bayes for texts", SHORT, FEW, {"classifier": "multinomial"}, {}),
    Alternative("the SVM for genera", ["rrna"], FEW, {"classifier": "refined"}, {}),
    Alternative(
        "`penalty=0.5` for two classes", OTUS, ["50 a class", "whole"], {"penalty": 0.5}, {}
    ),
    Alternative("no trial of `blend`", SHORT, FEW, {"blend": 0.01}, {}),
    Alternative("`blend=0.01` for tables", TABLES, ["3 a class"], {"blend": 0.01}, {}),
    Alternative("no trial of `unit`", TABLES, FEW, {"unit": 1, "normalize": True}, {}),
    Alternative("rows as they are", TABLES, FEW, {"normalize": False}, {}),
    Alternative("a tolerance of 0.1", TABLES, FEW, {}, {"tolerance": _always(0.1)}),
    Alternative("trials on any few rows", OTUS, FEW, {}, {"FEWEST_ROWS_TO_COMPARE": 0}),
    Alternative(
        "always five folds", [*OTUS, "sst2", "trec"], ["3 a class"], {}, {"n_folds": _always(5)}
    ),
    Alternative("`NEAR_COPY` of 0.9", SHORT, ["near-copies"], {}, {"NEAR_COPY": 0.9}),
    Alternative(
        "votes with a unit of 1, k = 20",
        [*OTUS, *CELLS],
        ["10 a class"],
        {},
        {"search_unit": _always(1.0)},
        20,
    ),
    Alternative("no votes, k = 20", [*OTUS, *CELLS], ["10 a class"], {"stable": False}, {}, 20),
]


def _figures(some: list[Case], **options: Any) -> Any:
    """The mean over the cases of the test accuracy, and of the validation accuracy less that."""
    by_case = []
    for case in some:
        by_draw = []
        for train, test, _ in case.draws():
            model = trained(train, **options)
            accuracy = model.score(given(test.X), test.y)
            by_draw.append((accuracy, model.validation_.accuracy - accuracy))
        by_case.append(np.mean(by_draw, axis=0))
    return np.mean(by_case, axis=0)


def main() -> None:
    every = list(cases(on_training_rows=True))
    columns = "Accuracy by default", "Its change", "Validation less test: by default, and then"
    table("In place of a default", "Alternative", *columns)
    by_default: dict[Any, Any] = {}
    for name, sources, kinds, options, defaults, k in ALTERNATIVES:
        some = [case for case in every if case.source in sources and case.kind in kinds]
        key = tuple(sources), tuple(kinds), k
        if key not in by_default:
            by_default[key] = _figures(some, k=k)
        with patch.dict(vars(_defaults), defaults):
            accuracy, gap = _figures(some, k=k, **options)
        usual, usual_gap = by_default[key]
        row(name, f"{usual:.3f}", f"{accuracy - usual:+.3f}", f"{usual_gap:+.3f}, {gap:+.3f}")
