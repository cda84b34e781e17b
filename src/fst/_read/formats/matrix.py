"""What the formats of bare matrices share: their limits and their orientation."""

from collections.abc import Callable

from fst._read.batch import Ids
from fst._read.sheet import Chunk, Counts, Declared, Sheet
from fst._util.checks import MAX_FEATURES, as_rows, check_limit
from fst._util.sparse import tidy
from fst._util.types import Array, Sparse

MAX_DECLARED_ROWS = 2**28  # each costs memory, even if it is empty


def matrix_sheet(
    shape: tuple[int, int],
    load: Callable[[], Sparse],
    transpose: bool,
    row_names: Array | None = None,
) -> Sheet:
    """`load` is called only once the declared shape has passed every check."""
    n_rows, width = shape[::-1] if transpose else shape
    check_limit(width, MAX_FEATURES, "features")
    check_limit(n_rows, MAX_DECLARED_ROWS, "rows")

    def counts() -> Counts:
        return Counts(tidy(as_rows(load().T if transpose else load())), Ids(0, True))

    names = row_names if row_names is not None and len(row_names) == n_rows else None
    chunk = Chunk(n_rows, counts=counts, row_names=names)
    return Sheet(lambda _: iter([chunk]), Declared(lacks_labels="a matrix"), shape=(n_rows, width))
