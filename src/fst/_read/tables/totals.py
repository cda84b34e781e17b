"""The rows and the column in which a spreadsheet adds up a table."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fst._read.labels import clean
from fst._read.source import Source
from fst._util.types import Array, Ints, Sparse
from fst._util.wording import option, shown

_TOTAL = re.compile(r"(.* )?(sub)?totals?( \(.*\))?:?|sum:?|average:?", re.IGNORECASE)
_IF_IT_ADDS_UP = re.compile(
    r"(all|(row[ _]?)?(total|sum)s?|summe|gesamt\w*|totaal|totale|somme|suma):?", re.IGNORECASE
)
_ROUNDING = 1e-2  # relative; a spreadsheet saves what it shows


def says_total(cells: Iterable[object]) -> bool:
    return any(_TOTAL.fullmatch(clean(cell)) for cell in cells)


class Totals:
    """Watches one table. What adds up and is called so is left out; what does one gets a note."""

    def __init__(self, source: Source, unit: str, keeps_rows: bool) -> None:
        self._source, self._unit, self._keeps_rows = source, unit, keeps_rows
        self._sums: Any = 0.0
        self._seen = 0
        self._doubted: set[str] = set()

    def is_under_texts(self, line: int, cells: Sequence[object], text: int) -> bool:
        """Whether to leave out this row of a table of texts."""
        if not cells[text]:
            # Texts have no average, so that word is a rating.
            words = [cell for cell in cells if clean(cell).lower() != "average"]
            return says_total(words) and self._leave_out(line)
        if str(cells[text]).lower().rstrip(":") in ("total", "grand total"):
            self._doubt(line, "is called a total")
        return False

    def columns_kept(self, X: Sparse, headings: Array, unit: str = "column") -> Ints:
        """The columns of the first rows, less one that is the sum of the others."""
        columns, halves = np.arange(X.shape[1]), X.sum(axis=1) / 2
        for j in np.flatnonzero(np.isclose(X.sum(axis=0), halves.sum(), _ROUNDING))[:1]:
            adds_up = np.allclose(X[:, [j]].toarray()[:, 0], halves, _ROUNDING)
            if adds_up and len(np.unique(X.indices)) > 2 and np.count_nonzero(halves) > 2:
                column = f"The {unit} {shown(headings[j])} is the sum of the others"
                if _IF_IT_ADDS_UP.fullmatch(headings[j]):
                    self._source.note(f"{column}, and was left out.")
                    return np.delete(columns, j)
                self._source.note(f"{column}; if it is no feature, set {option('ignore')}.")
        return columns

    def rows_kept(self, X: Sparse, words: Array, lines: Ints) -> Ints:
        """Those of the next rows that are data. `words` are their cells that are not counts."""
        lengths = X.sum(axis=1)
        above = np.sum(self._sums) + lengths.cumsum() - lengths
        is_long = np.isclose(lengths, above, _ROUNDING) & (lengths > 0)
        kept = np.ones(len(lines), bool)
        for i in range(max(0, 2 - self._seen), len(lines)):
            is_called = says_total(words[i])
            if is_long[i] and np.allclose(
                X[[i]].toarray()[0], self._sums + X[:i].sum(axis=0), _ROUNDING, 0
            ):
                if is_called or any(_IF_IT_ADDS_UP.fullmatch(clean(word)) for word in words[i]):
                    kept[i] = not self._leave_out(lines[i])
                elif self._seen + i > 2:
                    self._doubt(lines[i], "is the sum of those above")
            elif is_called:
                self._doubt(lines[i], "is called a total or an average, but is not the sum above")
        self._sums, self._seen = self._sums + kept.astype(float) @ X, self._seen + kept.sum()
        return np.flatnonzero(kept)

    def _leave_out(self, line: int) -> bool:
        if self._keeps_rows:
            self._doubt(line, "looks like a total")
            return False
        self._source.note(f"The totals in {self._unit} {line} were left out.")
        return True

    def _doubt(self, line: int, cause: str) -> None:
        if cause not in self._doubted:
            self._doubted.add(cause)
            self._source.note(f"The row in {self._unit} {line} {cause}; it was read as data.")
