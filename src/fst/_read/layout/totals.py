"""The rows and the column in which a spreadsheet adds up a table."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fst._read.labels import clean
from fst._read.sheet import Sheet
from fst._util.messages import note, option, shown
from fst._util.types import Array, Ints, Sparse

_TOTAL = re.compile(r"(.* )?(sub)?totals?( \(.*\))?:?|sum:?|average:?", re.IGNORECASE)
_PART_OF_TOTAL = re.compile("[oO][tT][aA][lL]|[uU][mM]|[vV][eE][rR][aA]")
"""Letters that any match of `_TOTAL` holds, and that are much quicker to look for."""
_TOTAL_IF_IT_ADDS_UP = re.compile(
    r"(all|(row[ _]?)?(total|sum)s?|summe|gesamt\w*|totaal|totale|somme|suma):?", re.IGNORECASE
)
_TOLERANCE = 1e-2
"""The relative error of a total. It is large because a spreadsheet saves only what it shows."""


def without_total_in_sample(sheet: Sheet) -> Sheet:
    """The sheet, whose sample lacks a last row of totals: that says nothing of the columns."""
    if sheet.metadata.is_typed or not sheet.metadata.may_have_totals:
        return sheet
    if len(sheet.sample[0]) <= 2 or not _says_total(cells[-1] for cells in sheet.sample.values()):
        return sheet
    return replace(sheet, sample={i: cells[:-1] for i, cells in sheet.sample.items()})


def columns_without_total(X: Sparse, headings: Array, column_noun: str) -> Ints:
    """The columns of the first rows, less one that is the sum of the others and is called so."""
    columns = np.arange(X.shape[1])
    # A column that is the sum of the others holds half of each row's sum.
    half_sums = X.sum(axis=1) / 2
    candidates = np.flatnonzero(np.isclose(X.sum(axis=0), half_sums.sum(), rtol=_TOLERANCE))
    if not len(candidates):
        return columns
    total = candidates[0]
    if not np.allclose(X[:, [total]].toarray()[:, 0], half_sums, rtol=_TOLERANCE):
        return columns
    could_be_chance = len(np.unique(X.indices)) <= 2 or np.count_nonzero(half_sums) <= 2
    if could_be_chance:
        return columns
    finding = f"The {column_noun} {shown(headings[total])} is the sum of the others"
    if _TOTAL_IF_IT_ADDS_UP.fullmatch(headings[total]):
        note(f"{finding}, and was left out.")
        return np.delete(columns, total)
    note(f"{finding}; if it is no feature, set {option('ignore')}.")
    return columns


class TotalRowFinder:
    """Finds the rows of totals in one table, a chunk at a time.

    Among counts, a row that adds up and is called a total is left out. If only one is true, it gets
    a note. Texts do not add up, so there a row that may be a total is refused. `is_asked` says that
    the user wants all such rows left out.
    """

    def __init__(self, unit: str, *, keeps_all_rows: bool, is_asked: bool) -> None:
        self._unit = unit
        self._keeps_all_rows = keeps_all_rows
        self._is_asked = is_asked
        self._column_sums: Any = 0.0
        self._n_rows_summed = 0
        self._noted_doubts: set[str] = set()
        self._labels_of_data: set[object] = set()
        self._suspects: dict[object, int] = {}
        """The label and the line of each row of texts that may be a total."""

    def among_texts(self, texts: list[str], y: Array, line_of: Callable[[int], int]) -> Array:
        """For each of the next rows of a table of labelled texts, whether to leave it out."""
        is_suspect = np.zeros(len(texts), bool)
        for row in [row for row, text in enumerate(texts) if len(text) < 13]:
            text = texts[row].strip()
            label = str(y[row])
            if text:
                is_suspect[row] = _says_total([text]) and label.replace(".", "").isdecimal()
            else:  # Texts have no average, so that word is a rating.
                is_suspect[row] = _says_total([label]) and label.lower() != "average"
        self._labels_of_data.update(y[~is_suspect].tolist())
        for row in np.flatnonzero(is_suspect).tolist():
            if self._is_asked:
                is_suspect[row] = self._leave_out(line_of(row))
            else:
                self._suspects.setdefault(y[row], line_of(row))
        return is_suspect & self._is_asked

    def finish(self) -> None:
        """Refuse a row that is called a total, if no other has its label."""
        for label, line in self._suspects.items():
            if label not in self._labels_of_data and not self._keeps_all_rows:
                raise ValueError(
                    f"{self._unit} {line} may be a total, as no other row has its label "
                    f"{shown(label)}; set {option('totals')} to leave it out, or to False "
                    "(--no-totals) if it is data"
                )

    def among_counts(
        self, X: Sparse, other_columns: list[Sequence[Any]], line_of: Callable[[int], int]
    ) -> Array:
        """For each of the next rows of a table of counts, whether to leave it out."""
        row_sums = X.sum(axis=1)
        sums_above = np.sum(self._column_sums) + row_sums.cumsum() - row_sums
        may_add_up = np.isclose(row_sums, sums_above, rtol=_TOLERANCE) & (row_sums > 0)
        is_called_total = _rows_called_total(other_columns, len(row_sums))
        is_left_out = np.zeros(len(row_sums), bool)
        for row in np.flatnonzero(may_add_up | is_called_total).tolist():
            n_above = self._n_rows_summed + row
            if n_above < 2:
                continue
            if self._is_asked and is_called_total[row]:
                is_left_out[row] = self._leave_out(line_of(row))
            elif may_add_up[row] and self._is_sum_of_rows_above(X, row):
                # A word that other rows have too is a class, which may add up by chance.
                cells = [clean(c[row]) for c in other_columns if list(c).count(c[row]) == 1]
                if _says_total(cells) or any(map(_TOTAL_IF_IT_ADDS_UP.fullmatch, cells)):
                    is_left_out[row] = self._leave_out(line_of(row))
                elif n_above > 2:
                    self._note_doubt(line_of(row), "is the sum of those above")
            elif is_called_total[row]:
                doubt = "is called a total or an average, but is not the sum above"
                self._note_doubt(line_of(row), doubt)
        is_kept = ~is_left_out
        self._column_sums = self._column_sums + is_kept.astype(float) @ X
        self._n_rows_summed += int(is_kept.sum())
        return is_left_out

    def _is_sum_of_rows_above(self, X: Sparse, row: int) -> bool:
        sums_above = self._column_sums + X[:row].sum(axis=0)
        return np.allclose(X[[row]].toarray()[0], sums_above, rtol=_TOLERANCE, atol=0)

    def _leave_out(self, line: int) -> bool:
        """Tell of a row of totals, and return whether it may be left out."""
        if self._keeps_all_rows:
            self._note_doubt(line, "looks like a total")
            return False
        note(f"The totals in {self._unit} {line} were left out.")
        return True

    def _note_doubt(self, line: int, doubt: str) -> None:
        if doubt not in self._noted_doubts:
            self._noted_doubts.add(doubt)
            note(f"The row in {self._unit} {line} {doubt}; it was read as data.")


def _rows_called_total(columns: list[Sequence[Any]], n_rows: int) -> Array:
    is_called_total = np.zeros(n_rows, bool)
    for cells in columns:
        if _PART_OF_TOTAL.search("\n".join(map(str, _distinct(cells)))):
            is_called_total |= [_says_total([cell]) for cell in cells]
    return is_called_total


def _says_total(cells: Iterable[object]) -> bool:
    return any(_TOTAL.fullmatch(clean(cell)) for cell in cells)


def _distinct(cells: Sequence[object]) -> Iterable[object]:
    try:
        return set(cells)
    except TypeError:  # Lists and records have no hash.
        return cells
