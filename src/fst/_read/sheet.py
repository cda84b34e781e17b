"""`Sheet`, which every format gives: a header, what the file says of it, and rows in chunks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from fst._data.terms import Terms
from fst._read.options import ReadOptions
from fst._read.records import Records
from fst._util.types import Array, Floats, Sparse

Grouped = TypeVar("Grouped")

ABSENT = float("nan")
"""The cell of a row that lacks the column altogether. It is told from others by identity."""
SAMPLE_ROWS = 200
"""The first rows, from which the columns' roles are decided."""
CHUNK_CHARACTERS = 2**22
"""The size of a chunk of texts."""
CHUNK_CELLS = 2**19
"""The size of a chunk of a table of counts."""


class FormatRequest(NamedTuple):
    """What a format is given beside its source."""

    options: ReadOptions
    n_jobs: int | None = None
    likely_headings: frozenset[str] = frozenset()
    """Headings, in lower case, by which a header is told from a title."""
    named_headings: frozenset[str] = frozenset()
    """Those of them that an option names, which the header must have."""
    columns: frozenset[str] = frozenset()
    """The names, as they are written, of columns that will be asked for. They may be nested."""
    layer: str | None = None
    """The layer to take if the file has it, and the options name none."""
    keeps_records: bool = False
    """Whether chunks are to have their `records`."""
    has_loose_rows: bool = False
    """Whether a row may lack its last cells, or have a name that the header lacks."""


class Metadata(NamedTuple):
    """What a file itself says about its content. Columns go by their headings."""

    labels: tuple[str, ...] = ()
    """The column of labels, or several columns of 0 and 1."""
    likely_labels: tuple[Sequence[str], ...] = ()
    """Groups of columns, the likeliest first, for where none has the usual name of a label."""
    not_labels: frozenset[str] = frozenset()
    id: str | None = None
    texts: tuple[str, ...] = ()
    not_counts: frozenset[str] = frozenset()
    """Columns that are no features even if they hold numbers, such as an index."""
    first_features: Mapping[str, str] = {}
    """For each column whose values become features, the name of the first of these."""
    is_typed: bool = False
    """Whether the file says which columns are counts, so that their cells need not be looked at."""
    is_annotation: bool = False
    """Whether the columns only describe the rows of a matrix."""
    may_have_totals: bool = False
    separator: str = ","
    has_sparse_names: bool = False
    """Whether each row names just the features that it holds."""
    unlabelled_kind: str | None = None
    """What messages call such a file, if it cannot hold labels."""
    terms: Terms | None = None
    layer: str | None = None
    column_noun: str = "column"
    """What messages call a column."""


class FeatureIds(NamedTuple):
    """What stands for the names where a file only numbers its features: column j has the id j."""

    first: int
    """The lowest id that is a feature. Columns before it are empty."""
    is_complete: bool
    """Whether the file states its features. If not, others may be missing at either end."""

    def joined(self, other: "FeatureIds | None") -> "FeatureIds":
        """The ids of these rows and others together."""
        if other is None:
            return self
        return FeatureIds(min(self.first, other.first), self.is_complete and other.is_complete)


MATRIX_IDS = FeatureIds(first=0, is_complete=True)
"""The ids of a matrix's columns."""


class Chunk(NamedTuple):
    """Consecutive rows of a sheet. A format without a header gives labels and texts outright."""

    n_rows: int
    line_of: Callable[[int], int] = lambda row: row + 1
    """A function that gives the place of a row in the file, for messages."""
    cells: Callable[[int], Sequence[Any]] = lambda position: ()
    """A function that gives the cells of a column that is not among the counts."""
    counts: Callable[[], Sparse] | None = None
    """A function that gives the counts as CSR of float64, without duplicates or stored zeros."""
    feature_names: Array | FeatureIds | None = None
    """The names of those counts, unless they are the sheet's `feature_namings` or headings."""
    y: Array | None = None
    """The labels, with "" or NaN where a row has none."""
    texts: list[str] | None = None
    row_names: Array | None = None
    weights: Floats | None = None
    is_empty: Array | None = None
    """For each row, whether it has no filled cell."""
    table: Array | None = None
    """All the cells as objects, where `counts` is yet to parse them."""
    records: Records | None = None
    """The rows as the file has them. A format that has no such thing leaves it out."""


@dataclass(frozen=True)
class Sheet:
    """A file's rows, before anything is known of the roles of its columns."""

    chunks: Callable[[list[int]], Iterator[Chunk]]
    """A function from the positions of the columns of counts to the rows. It is called once."""
    metadata: Metadata = field(default_factory=Metadata)
    header: Sequence[str] = ()
    sample: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    """The first cells of each column. A typed sheet leaves out columns that can only be counts."""
    unit: str = "line"
    """What messages call the place of a row."""
    shape: tuple[int, int] | None = None
    """The rows and features of a matrix that is read whole."""
    feature_namings: Callable[[], dict[str, list[str]]] | None = None
    """A function that gives each way in which the file names its features, the usual one first."""


def sample_size(header: Sequence[str]) -> int:
    """The rows of a sheet's sample. They are fewer in a very wide table."""
    return max(10, min(SAMPLE_ROWS, CHUNK_CELLS // 8 // max(len(header), 1)))


def named_width(header: Sequence[str]) -> int:
    """The number of columns up to the last that has a heading, and at least 1."""
    for width in range(len(header), 0, -1):
        if header[width - 1]:
            return width
    return 1


def in_groups(
    items: Iterable[Grouped], size: Callable[[Grouped], float], full: int
) -> Iterator[list[Grouped]]:
    """Lists of consecutive items. Each ends as soon as its items' sizes add up to `full`."""
    group = []
    total = 0.0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= full:
            yield group
            group = []
            total = 0.0
    if group:
        yield group


def first_group(
    items: Iterator[Grouped], size: Callable[[Grouped], float], full: int
) -> list[Grouped]:
    """The first list of `in_groups`, or an empty one. The later items stay in the iterator."""
    return next(in_groups(items, size, full), [])
