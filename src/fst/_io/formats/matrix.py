"""What the formats of bare matrices share: orientation, and labels from a file of their own."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from fst._io.batch import Batch, Ids
from fst._io.lists import read_labels
from fst._io.options import Options
from fst._io.source import Source
from fst._util.arrays import as_matrix, check_entries
from fst._util.columns import csr
from fst._util.limits import MAX_FEATURES, check_limit
from fst._util.types import Sparse
from fst._util.wording import option

MAX_DECLARED_ROWS = 2**28  # each costs memory, even if it is empty


def matrix_batch(
    shape: tuple[int, int], load: Callable[[], Sparse], source: Source, options: Options
) -> Batch:
    """The whole matrix. `load` is called only once its declared shape has passed the checks."""
    n_rows, width = shape[::-1] if options.transpose else shape
    check_limit(width, MAX_FEATURES, "features")
    check_limit(n_rows, MAX_DECLARED_ROWS, "rows")
    y = None
    if options.labels is not None:
        y = read_labels(options.labels, source)
        if len(y) != n_rows:
            hint = ""
            if len(y) == width:
                hint = f"; {'leave out' if options.transpose else 'set'} {option('transpose')}"
            elif len(y) - 1 in shape:
                hint = "; if its first line is a heading, remove that"
            raise source.error(
                f"the matrix has {n_rows:,} rows of {width:,} features, "
                f"but {options.labels} has {len(y):,} labels{hint}"
            )
    elif options.like is None:
        raise source.error(f"a matrix holds no labels; give a file of them as {option('labels')}")
    stored = load()
    X = as_matrix(stored.T if options.transpose else stored)
    check_entries(X)
    X = sparse.csr_array(X).astype(np.float64, copy=False)
    X.sum_duplicates()
    X.eliminate_zeros()
    return Batch(csr(X.data, X.indices, X.indptr, width), y, Ids(0, True))
