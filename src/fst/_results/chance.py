"""Whether a result on held-out rows is any better than guessing."""

import math

import numpy as np

from fst._models.report import Report
from fst._util.messages import counted

_VERDICT = "no better than guessing"


def proportion_error(proportion: float, n_rows: float) -> float:
    """The standard error of a proportion, such as an accuracy."""
    return math.sqrt(max(proportion * (1 - proportion), 0) / n_rows)


def guessing_notes(report: Report, n_rows: int, what: str = "the model") -> tuple[str, ...]:
    """A note, unless so many independent rows show a gain of two standard errors over a guess."""
    chance = _best_guess(report)
    if chance == 1:
        return ("The held-out rows all have the same label, so they show little.",)
    if report.micro_f1 > chance + 2 * proportion_error(chance, n_rows):
        return ()
    return (f"On {counted(n_rows, 'held-out row')}, {what} is {_VERDICT}.",)


def is_guessing_note(note: str) -> bool:
    return _VERDICT in note


def _best_guess(report: Report) -> float:
    """The micro F1 of giving every row the commonest label, or the few commonest labels."""
    if not report.several_labels:
        return report.majority
    sizes = np.sort([entry["rows"] for entry in report.per_class])[::-1]
    n_rows = sum(entry["rows"] for entry in report.bins)
    n_given = n_rows * np.arange(1, len(sizes) + 1)
    return float((2 * sizes.cumsum() / (sizes.sum() + n_given)).max())
