"""`NumberParser`: counts from the cells of a table, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from fst._data.fields import FormattedNumber
from fst._read.sheet import Chunk
from fst._read.source import Source
from fst._util.messages import note, shown
from fst._util.sparse import csr
from fst._util.types import Array, Floats, Sparse

BOOLEANS = {"true": 1.0, "false": 0.0}
_AMBIGUOUS = re.compile(r"\s*\+?[1-9]\d{0,2}[.,]\d{3}\s*")
"""1,234 and 1.234: a thousand and more in one country, little over one in another."""
_DECIMAL = re.compile(r"\s*[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?\s*")


class NumberParser:
    """Parses the cells of one file. Its first unambiguous fraction sets the decimal mark."""

    def __init__(self, source: Source, unit: str = "line", *, separator: str = ",") -> None:
        self._source = source
        self._unit = unit
        self._decimal_mark: str | None = None
        # Semicolons come from countries where a point separates thousands, and commas from those
        # where it does not. Any other separator leaves that open.
        self._refuses_ambiguous_points = separator == ";"
        self._notes_ambiguous_points = separator not in ",;"

    @property
    def trusts_points(self) -> bool:
        """Whether a point in a number is by now plainly a decimal one."""
        if self._decimal_mark is not None:
            return self._decimal_mark == "."
        return not (self._refuses_ambiguous_points or self._notes_ambiguous_points)

    def chunk(
        self, table: Array, lines: Array, header: Sequence[str], count_columns: list[int]
    ) -> Chunk:
        """The chunk of a table of objects, given the line of each row."""
        headings = np.array(header, object)[count_columns]
        return Chunk(
            n_rows=len(lines),
            line_of=lambda row: int(lines[row]),
            cells=lambda position: table[:, position].tolist(),
            counts=lambda: self._matrix(table[:, count_columns], lines, headings),
            table=table,
        )

    def _matrix(self, cells: Array, lines: Array, headings: Array) -> Sparse:
        rows, columns = np.nonzero((cells != "0") & (cells != 0))
        values = self.parse(cells[rows, columns], lines[rows], headings[columns])
        indptr = rows.searchsorted(np.arange(len(cells) + 1))
        X = csr(values, columns, indptr, len(headings))
        X.eliminate_zeros()
        return X

    def parse(self, cells: Array, lines: Array, headings: Sequence[str] | Array = ()) -> Floats:
        """The values of a flat array of objects, given the line and the heading of each."""
        values = self._values(cells)
        is_count = (values >= 0) & (values < np.inf)
        if not is_count.all():
            i = int(is_count.argmin())
            where = f" in the column {shown(headings[i])}" if len(headings) else ""
            raise self._source.error(_cause(cells[i], values[i], where), int(lines[i]), self._unit)
        if self._notes_ambiguous_points:
            self._note_ambiguous_points(cells[values != np.rint(values)])
        return values

    def _values(self, cells: Array) -> Floats:
        """The value of each cell, or NaN for what is not plainly a number."""
        if self._decimal_mark is None:
            numpy_can_parse = not self._refuses_ambiguous_points
        else:
            numpy_can_parse = self._decimal_mark == "."
        if numpy_can_parse:
            with suppress(TypeError, ValueError, OverflowError):
                return cells.astype(np.float64)
        texts = list(map(str, cells.tolist()))
        distinct = dict.fromkeys(texts)
        if self._decimal_mark is None:
            self._decimal_mark = next(filter(None, map(_decimal_mark_of, distinct)), None)
        value_of = {text: self._value(text) for text in distinct}
        return np.array([value_of[text] for text in texts], np.float64)

    def _value(self, text: str) -> float:
        if self._decimal_mark == ",":
            if "." in text:
                return np.nan
            text = text.replace(",", ".")
        elif (
            self._decimal_mark is None
            and self._refuses_ambiguous_points
            and _AMBIGUOUS.fullmatch(text)
        ):
            return np.nan
        try:
            return float(text)
        except ValueError:
            return BOOLEANS.get(text.strip().lower(), np.nan)

    def _note_ambiguous_points(self, fractions: Array) -> None:
        """Give a note if the file's first fractions could all be thousands."""
        if not len(fractions):
            return
        self._notes_ambiguous_points = False
        if self._decimal_mark is None and all(_AMBIGUOUS.fullmatch(str(x)) for x in fractions):
            note(f"The point in {shown(fractions[0])} was read as a decimal one.")


class DecimalCommas:
    """Rewrites the decimal commas among one file's cells, which may be numbers or words."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._marks: set[str | None] = set()

    def as_points(self, name: str, cells: list[str]) -> list[str]:
        """A mark that could separate thousands is a fault, unless another has shown what it is."""
        fractions = [cell for cell in dict.fromkeys(cells) if _DECIMAL.fullmatch(cell)]
        self._marks.update(map(_decimal_mark_of, fractions))
        if "." not in self._marks and ("," in self._marks or self._separator == ";"):
            for cell in filter(_AMBIGUOUS.fullmatch, fractions):
                if "." in cell:
                    raise FormattedNumber(name, cell, cells.index(cell))
        if "," not in self._marks:
            return cells
        rewritten = {cell: cell.replace(",", ".") for cell in fractions}
        return list(map(rewritten.get, cells, cells))


def _cause(cell: object, value: float, where: str) -> str:
    """Why a cell is no count."""
    text = "" if cell is None else str(cell).strip()
    if not text:
        return f"the count{where} is missing; write 0 if there is none"
    if value < 0:
        return f"the value{where} is negative ({shown(text)}), but counts are at least 0"
    if re.fullmatch(r"\d+([.,'\s]\d+)+", text):
        return (
            f"the value{where} is ambiguous ({shown(text)}); write numbers without thousands "
            "separators and with one decimal mark, best a point in a comma-separated file"
        )
    return f"the value{where} is not a finite number ({shown(text)})"


def _decimal_mark_of(text: str) -> str | None:
    """The point or comma of a number, if that can only be a decimal mark."""
    decimal = _DECIMAL.fullmatch(text)
    return decimal[1] if decimal and not _AMBIGUOUS.fullmatch(text) else None
