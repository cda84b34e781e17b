"""What the formats of bare matrices share: their limits and their orientation."""

from collections.abc import Callable

import numpy as np

from fst._read.batch import Batch, Ids
from fst._read.joining import require_labels
from fst._read.options import Options
from fst._read.source import Source
from fst._util.arrays import as_rows
from fst._util.columns import csr
from fst._util.limits import MAX_FEATURES, check_limit
from fst._util.types import Sparse

MAX_DECLARED_ROWS = 2**28  # each costs memory, even if it is empty


def matrix_batch(
    shape: tuple[int, int], load: Callable[[], Sparse], source: Source, options: Options
) -> Batch:
    """The whole matrix. `load` is called only once its declared shape has passed the checks."""
    n_rows, width = shape[::-1] if options.transpose else shape
    check_limit(width, MAX_FEATURES, "features")
    check_limit(n_rows, MAX_DECLARED_ROWS, "rows")
    require_labels("a matrix", source, options)
    stored = load()
    return Batch(canonical(as_rows(stored.T if options.transpose else stored)), None, Ids(0, True))


def canonical(X: Sparse) -> Sparse:
    """Checked CSR X, which is used up, as a batch holds it."""
    X = X.astype(np.float64, copy=False)
    X.sum_duplicates()
    X.eliminate_zeros()
    return csr(X.data, X.indices, X.indptr, X.shape[1])
