"""The rows and the column in which a spreadsheet adds up a table."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from fst._read.labels import clean
from fst._util.messages import note, option, shown
from fst._util.types import Array, Ints, Sparse

_TOTAL = re.compile(r"(.* )?(sub)?totals?( \(.*\))?:?|sum:?|average:?", re.IGNORECASE)
_IF_IT_ADDS_UP = re.compile(
    r"(all|(row[ _]?)?(total|sum)s?|summe|gesamt\w*|totaal|totale|somme|suma):?", re.IGNORECASE
)
_HINT = re.compile("[oO][tT][aA][lL]|[uU][mM]|[vV][eE][rR][aA]")  # of _TOTAL, but quick to find
_ROUNDING = 1e-2  # relative; a spreadsheet saves what it shows

Columns = Callable[[], list[Sequence[Any]]]


def says_total(cells: Iterable[object]) -> bool:
    return any(_TOTAL.fullmatch(clean(cell)) for cell in cells)


def _distinct(cells: Sequence[object]) -> Iterable[object]:
    try:
        return set(cells)
    except TypeError:  # lists or records
        return cells


class Totals:
    """Watches one table. What adds up and is called so is left out; what does one gets a note."""

    def __init__(self, unit: str, keeps_rows: bool) -> None:
        self._unit, self._keeps_rows = unit, keeps_rows
        self._sums: Any = 0.0
        self._seen = 0
        self._doubted: set[str] = set()

    def under_texts(self, texts: list[str], others: Columns, line: Callable[[int], int]) -> Array:
        """Which rows of a table of texts to leave out. `others` are its other columns."""
        gone = np.zeros(len(texts), bool)
        for i, text in enumerate(texts):
            if not text:  # texts have no average, so that word is a rating
                words = [own[i] for own in others() if clean(own[i]).lower() != "average"]
                gone[i] = says_total(words) and self._leave_out(line(i))
            elif len(text) < 13 and text.lower().rstrip(":") in ("total", "grand total"):
                self._doubt(line(i), "is called a total")
        return gone

    def columns_kept(self, X: Sparse, headings: Array, unit: str = "column") -> Ints:
        """The columns of the first rows, less one that is the sum of the others."""
        columns, halves = np.arange(X.shape[1]), X.sum(axis=1) / 2
        for j in np.flatnonzero(np.isclose(X.sum(axis=0), halves.sum(), _ROUNDING))[:1]:
            adds_up = np.allclose(X[:, [j]].toarray()[:, 0], halves, _ROUNDING)
            if adds_up and len(np.unique(X.indices)) > 2 and np.count_nonzero(halves) > 2:
                column = f"The {unit} {shown(headings[j])} is the sum of the others"
                if _IF_IT_ADDS_UP.fullmatch(headings[j]):
                    note(f"{column}, and was left out.")
                    return np.delete(columns, j)
                note(f"{column}; if it is no feature, set {option('ignore')}.")
        return columns

    def among_counts(self, X: Sparse, others: Columns, line: Callable[[int], int]) -> Array:
        """Which of the next rows to leave out. `others` are the columns that are no counts."""
        lengths, words = X.sum(axis=1), others()
        above = np.sum(self._sums) + lengths.cumsum() - lengths
        is_long = np.isclose(lengths, above, _ROUNDING) & (lengths > 0)
        is_called, gone = np.zeros((2, len(lengths)), bool)
        for own in words:
            if _HINT.search("\n".join(map(str, _distinct(own)))):
                is_called |= [says_total([cell]) for cell in own]
        rows = np.flatnonzero(is_long | is_called)
        for i in rows[rows >= 2 - self._seen].tolist():
            if is_long[i] and np.allclose(
                X[[i]].toarray()[0], self._sums + X[:i].sum(axis=0), _ROUNDING, 0
            ):
                if is_called[i] or any(_IF_IT_ADDS_UP.fullmatch(clean(own[i])) for own in words):
                    gone[i] = self._leave_out(line(i))
                elif self._seen + i > 2:
                    self._doubt(line(i), "is the sum of those above")
            elif is_called[i]:
                self._doubt(line(i), "is called a total or an average, but is not the sum above")
        self._sums, self._seen = self._sums + (~gone).astype(float) @ X, self._seen + (~gone).sum()
        return gone

    def _leave_out(self, line: int) -> bool:
        if self._keeps_rows:
            self._doubt(line, "looks like a total")
            return False
        note(f"The totals in {self._unit} {line} were left out.")
        return True

    def _doubt(self, line: int, cause: str) -> None:
        if cause not in self._doubted:
            self._doubted.add(cause)
            note(f"The row in {self._unit} {line} {cause}; it was read as data.")
