"""The training counts of a fold: all the counts, less those of the rows that it leaves out."""

from libc.stdint cimport int32_t, int64_t

from fstcore.interrupt cimport poll
from fstcore.types cimport index_t, value_t

import numpy as np


def take_cells(
    const int64_t[::1] indptr not None,
    const int32_t[::1] classes not None,
    const double[::1] counts not None,
    const int64_t[::1] features not None,
):
    """``(indptr, classes, counts)`` for the cells of some features."""
    cdef int64_t[::1] starts = np.zeros(features.shape[0] + 1, np.int64)
    cdef int64_t i, j, first
    with nogil:
        for i in range(features.shape[0]):
            starts[i + 1] = starts[i] + indptr[features[i] + 1] - indptr[features[i]]
    cdef int32_t[::1] out_classes = np.empty(starts[features.shape[0]], np.int32)
    cdef double[::1] out_counts = np.empty(starts[features.shape[0]])
    with nogil:
        for i in range(features.shape[0]):
            first = indptr[features[i]] - starts[i]
            for j in range(starts[i], starts[i + 1]):
                out_classes[j], out_counts[j] = classes[first + j], counts[first + j]
    return starts.base, out_classes.base, out_counts.base


def count_rows(
    const index_t[::1] indptr not None,
    const index_t[::1] indices not None,
    const value_t[::1] data not None,
    bint binary,
    const int64_t[::1] rows not None,
    const int32_t[::1] codes not None,
    const double[::1] weights not None,
    const int32_t[::1] places not None,
    const int64_t[::1] cell_indptr not None,
    const int32_t[::1] cell_classes not None,
    int64_t n_classes,
):
    """What some rows of a checked CSR matrix add to each cell, and to each class.

    `codes` and `weights` go with `rows`, and the codes ascend. The cells were counted from these
    rows, among others. Column f is the feature ``places[f]`` of the cells, or is not among them
    (-1). With `binary`, any count above 0 is 1.
    """
    cdef double[::1] by_cell = np.zeros(cell_classes.shape[0])
    cdef double[::1] by_class = np.zeros(n_classes)
    cdef int64_t[::1] cursor = np.array(cell_indptr)  # only ever moves on, as the classes do
    cdef int64_t[::1] seen_in = np.zeros(places.shape[0] if binary else 0, np.int64)
    cdef int64_t r, i, j, f, at, c, done = 0
    cdef double x, length
    with nogil:
        for r in range(rows.shape[0]):
            i = rows[r]
            c, length = codes[r], 0.0
            for j in range(indptr[i], indptr[i + 1]):
                f, x = indices[j], <double>data[j]
                if x == 0 or binary and seen_in[f] == i + 1:
                    continue
                if binary:
                    seen_in[f], x = i + 1, 1.0
                length += x
                f = places[f]
                if f < 0:
                    continue
                at = cursor[f]
                while at < cell_indptr[f + 1] and cell_classes[at] < c:
                    at += 1
                cursor[f] = at
                if at < cell_indptr[f + 1]:
                    by_cell[at] += weights[r] * x
            by_class[c] += weights[r] * length
            poll(&done, indptr[i + 1] - indptr[i])
    return by_cell.base, by_class.base
