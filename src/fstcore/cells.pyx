"""Parts and differences of counts that are laid out as a `counting.Table`."""

from libc.math cimport rint
from libc.stdint cimport int32_t, int64_t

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


def less(const double[::1] totals not None, const double[::1] amounts not None, double dust):
    """`totals` less `amounts`, at least 0. An inexact rest below `dust` times its total is 0."""
    cdef double[::1] rests = np.empty(totals.shape[0])
    cdef double rest
    cdef int64_t i
    with nogil:
        for i in range(totals.shape[0]):
            rest = totals[i] - amounts[i]
            if (rest > 0) & (rest <= dust * totals[i]):
                if rest != rint(rest) or totals[i] > 2.0**53:
                    rest = 0.0
            rests[i] = rest if rest > 0 else 0.0
    return rests.base
