"""Counts from the cells of a table."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from fst._read.sheet import Chunk, Counts
from fst._read.source import Source
from fst._util.messages import note, shown
from fst._util.sparse import csr
from fst._util.types import Array, Floats, Sparse

TRUTHS = {"true": 1.0, "false": 0.0}
_GROUPED = re.compile(r"\s*\+?[1-9]\d{0,2}[.,]\d{3}\s*")
"""1,234 and 1.234: a thousand and more in one country, little over one in another."""
_MARKED = re.compile(r"\s*[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?\s*")


class Numbers:
    """Parses one file's cells. Its first number that is plain about it sets the decimal mark."""

    def __init__(self, source: Source, unit: str = "line", *, separator: str = ",") -> None:
        self._source, self.unit, self._doubt_points = source, unit, separator == ";"
        self._watch_points = separator not in ",;"
        self._mark: str | None = None

    @property
    def trusts_points(self) -> bool:
        """Whether a point in a number is by now plainly a decimal one."""
        return self._mark == "." or not (self._mark or self._doubt_points or self._watch_points)

    def chunk(self, table: Array, lines: Array, header: Sequence[str], counts: list[int]) -> Chunk:
        """Of a table of objects, given the line of each row."""
        headings = np.array(header, object)[counts]
        return Chunk(
            len(lines),
            lambda row: int(lines[row]),
            lambda at: table[:, at].tolist(),
            lambda: Counts(self.matrix(table[:, counts], lines, headings)),
            table=table,
        )

    def matrix(self, cells: Array, lines: Array, headings: Array) -> Sparse:
        """The values of a table of objects, given the line of each row."""
        rows, columns = np.nonzero((cells != "0") & (cells != 0))
        values = self.parse(cells[rows, columns], lines[rows], headings[columns])
        X = csr(values, columns, rows.searchsorted(np.arange(len(cells) + 1)), len(headings))
        X.eliminate_zeros()
        return X

    def parse(self, cells: Array, lines: Array, columns: Sequence[str] | Array = ()) -> Floats:
        """The values of a flat array of objects, given the line and the column of each."""
        values = None
        if self._mark != "," and not (self._doubt_points and self._mark is None):
            with suppress(TypeError, ValueError, OverflowError):
                values = cells.astype(np.float64)
        if values is None:
            items = cells.tolist()
            texts = dict.fromkeys(map(str, items))
            self._mark = self._mark or next(filter(None, map(_mark, texts)), None)
            known = {text: self._value(text) for text in texts}
            values = np.array([known[str(item)] for item in items], np.float64)
        if (faults := ~((values >= 0) & (values < np.inf))).any():
            at = int(faults.argmax())
            where = f" in the column {shown(columns[at])}" if len(columns) else ""
            cause = self._cause(cells[at], values[at]).replace("{}", where, 1)
            raise self._source.error(cause, int(lines[at]), self.unit)
        if self._watch_points and len(fractions := cells[values != np.rint(values)]):
            self._watch_points = False
            if self._mark is None and all(_GROUPED.fullmatch(str(x)) for x in fractions):
                note(f"The point in {shown(fractions[0])} was read as a decimal one.")
        return values

    def _value(self, text: str) -> float:
        """NaN for what is not plainly a number."""
        if self._mark == ",":
            text = "" if "." in text else text.replace(",", ".")
        elif self._mark is None and self._doubt_points and _GROUPED.fullmatch(text):
            return np.nan
        try:
            return float(text)
        except ValueError:
            return TRUTHS.get(text.strip().lower(), np.nan)

    def _cause(self, cell: object, value: float) -> str:
        text = "" if cell is None else str(cell).strip()
        if not text:
            return "the count{} is missing; write 0 if there is none"
        if value < 0:
            return f"the value{{}} is negative ({shown(text)}), but counts are at least 0"
        if re.fullmatch(r"\d+([.,'\s]\d+)+", text):
            return (
                f"the value{{}} is ambiguous ({shown(text)}); write numbers without thousands "
                "separators and with one decimal mark, best a point in a comma-separated file"
            )
        return f"the value{{}} is not a finite number ({shown(text)})"


def _mark(text: str) -> str | None:
    marked = _MARKED.fullmatch(text)
    return marked[1] if marked and not _GROUPED.fullmatch(text) else None
