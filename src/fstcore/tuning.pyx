"""The training counts of a fold: all the counts, less those of the rows that it leaves out."""

from libc.stdint cimport int32_t, int64_t

from fstcore.interrupt cimport poll
from fstcore.types cimport index_t, value_t

import numpy as np


def count_rows(
    const index_t[::1] indptr not None,
    const index_t[::1] indices not None,
    const value_t[::1] data not None,
    int64_t n_features,
    bint binary,
    const int64_t[::1] rows not None,
    const int32_t[::1] codes not None,
    const double[::1] weights not None,
    const int64_t[::1] starts not None,
    const int64_t[::1] features not None,
    const int64_t[::1] cells not None,
):
    """What some rows of a checked CSR matrix add to each cell, and to each class.

    `codes` and `weights` go with `rows`, and equal codes are adjacent. The cells were counted from
    these rows, among others: ``starts[c]:starts[c + 1]`` delimits the `features` and the positions
    (`cells`) of those of class c. With `binary`, any count above 0 is 1.
    """
    cdef double[::1] by_cell = np.zeros(cells.shape[0])
    cdef double[::1] by_class = np.zeros(starts.shape[0] - 1)
    cdef double[::1] sums = np.zeros(n_features)
    cdef int64_t[::1] seen_in = np.zeros(n_features if binary else 0, np.int64)
    cdef int64_t r, i, j, f, c, done = 0
    cdef double x, length
    with nogil:
        for r in range(rows.shape[0]):
            i, c, length = rows[r], codes[r], 0.0
            for j in range(indptr[i], indptr[i + 1]):
                f, x = indices[j], <double>data[j]
                if binary:
                    if x == 0 or seen_in[f] == i + 1:
                        continue
                    seen_in[f], x = i + 1, 1.0
                length += x
                sums[f] += weights[r] * x
            by_class[c] += weights[r] * length
            if r + 1 == rows.shape[0] or codes[r + 1] != c:
                for j in range(starts[c], starts[c + 1]):
                    by_cell[cells[j]], sums[features[j]] = sums[features[j]], 0.0
            poll(&done, indptr[i + 1] - indptr[i])
    return by_cell.base, by_class.base
