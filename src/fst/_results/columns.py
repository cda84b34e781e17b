"""Predicted rows as the flat columns of a table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from fst._models.decision import LineageDecision
from fst._models.model import Model
from fst._util.messages import spelled, visible

Columns: TypeAlias = list[tuple[str, list[Any]]]
"""Headings with their cells. A class may have the name of another column."""

_MOST_TERMS = 10
"""The terms that a table shows for a row. JSON has them all."""


class Wanted(NamedTuple):
    """What each row is to have beside its label, and which rows are kept."""

    probabilities: bool = False
    top: int | None = None
    probability: bool = False
    reasons: bool = False
    ids: bool = False
    class_code: int | None = None
    at_least: float | None = None


def answer_columns(
    rows: Sequence[Mapping[str, Any]], model: Model, wanted: Wanted, *, words_first: bool
) -> Columns:
    """There may be no rows. People read the words first, and programs find them at the end."""

    def column(key: str) -> list[Any]:
        return [row[key] for row in rows]

    columns: Columns = [("id", column("id"))] if wanted.ids else []
    columns.append(("prediction", column("label")))
    if wanted.probability and not model.is_multilabel:
        columns.append(("probability", column("probability")))
    if wanted.class_code is not None:
        columns.append((class_heading(model, wanted.class_code), column("class_probability")))
    if isinstance(model.decision, LineageDecision):
        columns.append(("ranks", list(map(_ranks_cell, column("ranks")))))
    for place in range(min(wanted.top or 0, len(model.classes))):
        rivals = [top[place] for top in column("top")]
        columns.append((f"class_{place + 1}", [rival["label"] for rival in rivals]))
        columns.append((f"probability_{place + 1}", [rival["probability"] for rival in rivals]))

    words: Columns = []
    has_runner_up = wanted.reasons and not model.is_multilabel
    terms = model.vocabulary.terms
    if has_runner_up and ("words" in rows[0] if rows else terms and not terms.is_dna):
        words = [("words", [_weighted(of_row.items()) for of_row in column("words")])]
    if words_first:
        columns += words
    if has_runner_up:
        columns += [(key, column(key)) for key in ("runner_up", "log_odds", "prior")]
        pairs = [list(of_row.items()) for of_row in column("terms")]
        columns.append(("terms", [_weighted(of_row[:_MOST_TERMS]) for of_row in pairs]))
        others = [sum((weight for _, weight in of_row[_MOST_TERMS:]), 0.0) for of_row in pairs]
        columns.append(("other_terms", others))
    if wanted.probabilities:
        by_row = column("probabilities")
        for code, label in enumerate(model.classes.tolist()):
            columns.append((spelled(label), [of_row[code] for of_row in by_row]))
    if not words_first:
        columns += words
    if wanted.reasons and model.is_multilabel:
        columns.append(("reasons", list(map(_reasons_cell, column("reasons")))))
    return columns


def class_heading(model: Model, code: int) -> str:
    return f"probability_{spelled(model.classes.tolist()[code])}"


def free_name(name: str, taken: Collection[str]) -> str:
    """A new field's name, which gains a prefix for as long as it is that of another."""
    while name in taken:
        name = f"fst_{name}"
    return name


def with_free_names(columns: Columns, taken: Iterable[str]) -> Columns:
    names = set(taken)
    renamed = []
    for name, cells in columns:
        renamed.append((free_name(name, names), cells))
        names.add(renamed[-1][0])
    return renamed


def _ranks_cell(ranks: list[Mapping[str, Any]]) -> str:
    return "; ".join(f"{rank['label']} ({rank['probability']:.2f})" for rank in ranks)


def _reasons_cell(reasons: Mapping[Any, Mapping[str, Any]]) -> str:
    parts = []
    for label, why in reasons.items():
        pairs = why["words"].items() if "words" in why else list(why["terms"].items())[:_MOST_TERMS]
        parts.append(f"{spelled(label)}: {_weighted(pairs)}")
    return " | ".join(parts)


def _weighted(pairs: Iterable[tuple[str, float]]) -> str:
    return "; ".join(f"{visible(name)} {weight:+.3f}" for name, weight in pairs)
