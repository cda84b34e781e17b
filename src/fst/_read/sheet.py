"""What a format hands over: named columns or a matrix, and what the file declares of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fst._data.terms import Terms
from fst._read.batch import Ids
from fst._read.options import ReadOptions
from fst._util.types import Array, Floats, Sparse

ABSENT = float("nan")
"""The cell of a row that lacks the column altogether. It is told from others by identity."""
SAMPLE = 200
"""Rows from which the columns' roles are decided."""
CHARACTERS = 2**22
"""Of text in a chunk."""
CELLS = 2**19
"""Of a table in a chunk."""


def sample_size(header: Sequence[str]) -> int:
    return max(10, min(SAMPLE, CELLS // 8 // max(len(header), 1)))


class Request(NamedTuple):
    """What a format is given beside its source."""

    options: ReadOptions
    n_jobs: int | None = None
    headings: frozenset[str] = frozenset()
    """Likely ones, in lower case, by which a header is told from a title."""
    layer: str | None = None
    """The one to take if the file has it, and the options name none."""
    has_loose_rows: bool = False
    """Whether a row may lack its last cells, or have a name that the header lacks."""


class Declared(NamedTuple):
    """What a file itself says. Columns go by their headings."""

    labels: tuple[str, ...] = ()
    likely_labels: tuple[Sequence[str], ...] = ()
    """Groups of columns, the likeliest first, for where none has the usual name of a label."""
    not_labels: frozenset[str] = frozenset()
    id: str | None = None
    texts: tuple[str, ...] = ()
    aside: frozenset[str] = frozenset()
    """Those that are no counts, such as an index."""
    features: Mapping[str, str] = {}
    """For a column whose values become features, the name of the first."""
    is_typed: bool = False
    """Whether it says which columns are counts, so that their cells need not be judged."""
    is_annotation: bool = False
    """Whether the columns only describe the rows of a matrix, some of which may lack a label."""
    may_have_totals: bool = False
    has_sparse_names: bool = False
    lacks_labels: str | None = None
    """What such a file is called, if it cannot hold labels."""
    terms: Terms | None = None
    layer: str | None = None
    noun: str = "column"

    def beside(self, names: Any) -> "Declared":
        return self._replace(aside=self.aside.union(names))


class Counts(NamedTuple):
    X: Sparse
    """CSR, of float64, without duplicates or stored zeros."""
    names: Array | Ids | None = None
    """None for the sheet's `names`, or else the headings of the columns asked for."""


class Chunk(NamedTuple):
    """Some rows. A format without a header gives their labels and texts outright."""

    size: int
    line: Callable[[int], int] = lambda row: row + 1
    """Where a row stands in the file."""
    cells: Callable[[int], Sequence[Any]] = lambda at: ()
    """Those of a column that is not among the counts."""
    counts: Callable[[], Counts] | None = None
    y: Array | None = None
    """With "" or NaN where a row has no label."""
    texts: list[str] | None = None
    row_names: Array | None = None
    weights: Floats | None = None
    is_empty: Array | None = None
    table: Array | None = None
    """All the cells as objects, where the counts are yet to be parsed from such."""


@dataclass(frozen=True)
class Sheet:
    chunks: Callable[[list[int]], Iterator[Chunk]]
    """The rows, given the columns that are to be read as counts. It is called once."""
    declared: Declared = field(default_factory=Declared)
    header: Sequence[str] = ()
    sample: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    """The first cells of each column. A typed sheet leaves out those that can only be counts."""
    unit: str = "line"
    shape: tuple[int, int] | None = None
    """The rows and features of a matrix that is read whole."""
    names: Callable[[], dict[str, list[str]]] | None = None
    """Each way in which the file names the features of its matrix, the usual one first."""
