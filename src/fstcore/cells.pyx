"""Parts, sums and differences of counts that are laid out as a `counting.Table`; damping."""

from libc.math cimport log2, rint
from libc.stdint cimport INT32_MAX, int32_t, int64_t

from fstcore.interrupt cimport poll

import numpy as np

cdef enum:
    SMALL = 32  # whole counts below this are damped by a table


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


def gather(
    const int64_t[::1] features not None,
    const int32_t[::1] classes not None,
    const double[::1] tokens not None,
    const double[::1] presence not None,
    int64_t n_classes,
    int64_t n_features,
):
    """The four arrays of a table, from loose entries. Those of one cell are summed."""
    cdef int64_t c, f, j, at, first, last = 0, size = 0, n = features.shape[0], done = 0
    cdef int64_t[::1] indptr = np.zeros(n_features + 2, np.int64)
    cdef int32_t[::1] own = np.empty(n, np.int32), touched = np.empty(n_classes + 1, np.int32)
    cdef double[::1] own_tokens = np.empty(n), own_presence = np.empty(n)
    cdef double[:, ::1] sums = np.zeros((n_classes, 2))
    cdef int64_t[::1] seen_in = np.full(n_classes, -1)
    with nogil:
        for j in range(n):
            indptr[features[j] + 2] += 1
        for f in range(n_features):
            indptr[f + 2] += indptr[f + 1]
        for j in range(n):
            at = indptr[features[j] + 1]
            own[at], own_tokens[at], own_presence[at] = classes[j], tokens[j], presence[j]
            indptr[features[j] + 1] = at + 1
            poll(&done, 8)
        for f in range(n_features):
            first, last, n = last, indptr[f + 1], 0
            for j in range(first, last):
                c = touched[n] = own[j]
                n, seen_in[c] = n + (seen_in[c] != f), f
                sums[c, 0] += own_tokens[j]
                sums[c, 1] += own_presence[j]
            sort_classes(&touched[0], n, &seen_in[0], n_classes, f)
            for j in range(n):
                c = own[size] = touched[j]
                own_tokens[size], own_presence[size] = sums[c, 0], sums[c, 1]
                size += sums[c, 0] != 0 or sums[c, 1] != 0
                sums[c, 0] = sums[c, 1] = 0.0
            indptr[f + 1] = size
            poll(&done, 8 * n + 4)
    arrays = own.base, own_tokens.base, own_presence.base
    is_roomy = 8 * size < 7 * features.shape[0]
    arrays = [array[:size].copy() if is_roomy else array[:size] for array in arrays]
    return indptr.base[:n_features + 1], *arrays


def added(tuple first not None, tuple second not None):
    """The four arrays of the sum of two tables with the same features."""
    cdef const int64_t[::1] a_indptr = first[0], b_indptr = second[0]
    cdef const int32_t[::1] a_classes = first[1], b_classes = second[1]
    cdef const double[::1] a_tokens = first[2], b_tokens = second[2]
    cdef const double[::1] a_presence = first[3], b_presence = second[3]
    cdef int64_t room = a_classes.shape[0] + b_classes.shape[0]  # pages never written cost nothing
    cdef int64_t[::1] indptr = np.zeros(a_indptr.shape[0], np.int64)
    cdef int32_t[::1] classes = np.empty(room, np.int32)
    cdef double[::1] tokens = np.empty(room), presence = np.empty(room)
    cdef int64_t f, a = 0, b = 0, n = 0, done = 0
    cdef int32_t of_a, of_b
    with nogil:
        for f in range(1, indptr.shape[0]):
            while a < a_indptr[f] or b < b_indptr[f]:
                of_a = a_classes[a] if a < a_indptr[f] else INT32_MAX
                of_b = b_classes[b] if b < b_indptr[f] else INT32_MAX
                classes[n], tokens[n], presence[n] = min(of_a, of_b), 0, 0
                if of_a <= of_b:
                    tokens[n], presence[n], a = a_tokens[a], a_presence[a], a + 1
                if of_b <= of_a:
                    tokens[n] += b_tokens[b]
                    presence[n] += b_presence[b]
                    b += 1
                n += 1
            indptr[f] = n
            poll(&done, 4 * (n - indptr[f - 1]) + 1)
    return indptr.base, classes.base[:n], tokens.base[:n], presence.base[:n]


cdef inline void sort_classes(
    int32_t* touched, int64_t n, const int64_t* seen_in, int64_t n_classes, int64_t f
) noexcept nogil:
    """Few by insertion, and many by going through all."""
    cdef int64_t i, j = 0
    cdef int32_t c
    if n * n > 4 * n_classes:
        for i in range(n_classes):
            touched[j] = <int32_t>i
            j += seen_in[i] == f
        return
    for i in range(1, n):
        c, j = touched[i], i
        while j and touched[j - 1] > c:
            touched[j], j = touched[j - 1], j - 1
        touched[j] = c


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


def damp(const double[::1] counts not None, double unit, double[::1] out not None):
    """Write log2(1 + x / unit) for each count x."""
    cdef double[SMALL] usual
    cdef int64_t i, whole
    with nogil:
        for i in range(SMALL):
            usual[i] = log2(1.0 + i / unit)
        for i in range(counts.shape[0]):
            whole = <int64_t>counts[i] if 0 < counts[i] < SMALL else 0
            out[i] = usual[whole] if whole == counts[i] else log2(1.0 + counts[i] / unit)
