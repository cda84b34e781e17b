"""Class counts from a matrix: for each class and feature, the tokens and the rows that hold it.

A kernel sums a range of *lines* (classes for row-major input, features for CSC) and returns
``(indptr, slots, tokens, presence)`` for them, or None at the first entry that is not a count or
lies outside the matrix. One line is summed by one thread in row order, so the result does not
depend on how the lines are shared out. The caller has checked ``indptr``.
"""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport rint
from libc.stdint cimport int32_t, int64_t, uint64_t

from fstcore.interrupt cimport poll
from fstcore.types cimport index_t, value_t

import numpy as np


@cython.final
cdef class Table:
    """Counts by feature, as the arrays of a CSC matrix of classes x features. Not checked."""

    def __init__(
        self,
        const int64_t[::1] indptr not None,
        const int32_t[::1] classes not None,
        const double[::1] tokens not None,
        const double[::1] presence not None,
    ):
        self.n_features, self.indptr = indptr.shape[0] - 1, indptr
        self.owners = classes, tokens, presence
        with cython.boundscheck(False):  # there may be no cells
            self.cells = Column(classes.shape[0], &classes[0], &tokens[0], &presence[0])


cdef int64_t drain(
    Accumulator* sums, int32_t* slots, double* tokens, double* presence
) noexcept nogil:
    """Write out the touched slots, in the order first touched, and clear them. Gives how many."""
    cdef int64_t i, n = sums.n_touched
    cdef Slot* s
    for i in range(n):
        s = sums.slots + sums.touched[i]
        slots[i], tokens[i], presence[i] = sums.touched[i], s.tokens, s.presence
        s.tokens, s.presence, s.mark = 0.0, 0.0, 0
    sums.n_touched = 0
    return n


@cython.final
@cython.internal
cdef class Lines:
    """An accumulator, and the compressed lines that it has been drained into."""

    cdef Accumulator sums
    cdef int64_t[::1] indptr
    cdef int32_t[::1] slots, touched
    cdef double[::1] tokens, presence, scratch

    def __init__(self, int64_t n_lines, int64_t n_slots, int64_t n_entries):
        room = min(n_entries, n_lines * n_slots) + 1  # pages never written cost nothing
        self.indptr = np.zeros(n_lines + 1, np.int64)
        self.slots = np.empty(room, np.int32)
        self.tokens, self.presence = np.empty(room), np.empty(room)
        self.scratch = np.zeros((n_slots + 1) * (sizeof(Slot) // sizeof(double)))
        self.touched = np.empty(n_slots + 1, np.int32)
        self.sums = Accumulator(<Slot*>&self.scratch[0], &self.touched[0], 0)

    cdef void close(self, int64_t line) noexcept nogil:
        cdef int64_t at = self.indptr[line]
        self.indptr[line + 1] = at + drain(
            &self.sums, &self.slots[at], &self.tokens[at], &self.presence[at]
        )

    cdef tuple arrays(self):
        n = self.indptr[self.indptr.shape[0] - 1]
        return self.indptr.base, self.slots.base[:n], self.tokens.base[:n], self.presence.base[:n]


cdef inline bint is_positive(value_t x) noexcept nogil:
    if value_t is float or value_t is double:
        return 0 < x <= DBL_MAX
    else:
        return x > 0


def group_rows(const int32_t[::1] codes not None, int64_t n_classes):
    """Rows sorted by class, stably: ``(rows, starts)``, where class c begins at ``starts[c]``."""
    starts = np.concatenate(([0], np.bincount(codes, minlength=n_classes).cumsum()))
    cdef int64_t[::1] cursor = starts.copy()
    cdef int64_t[::1] rows = np.empty(codes.shape[0], np.int64)
    cdef int64_t i
    with nogil:
        for i in range(codes.shape[0]):
            rows[cursor[codes[i]]] = i
            cursor[codes[i]] += 1
    return rows.base, starts


def count_csr(
    const index_t[::1] indptr not None,
    const index_t[::1] indices not None,
    const value_t[::1] data not None,
    int64_t n_features,
    const double[::1] weights not None,
    const int64_t[::1] rows not None,
    const int64_t[::1] starts not None,
):
    """Sum the classes that `starts` delimits within `rows`."""
    cdef Lines out = Lines(starts.shape[0] - 1, n_features, data.shape[0])
    cdef Accumulator sums
    cdef int64_t c, r, i, j, f, done = 0
    cdef double weight
    cdef value_t x
    with nogil:
        for c in range(starts.shape[0] - 1):
            sums = out.sums
            for r in range(starts[c], starts[c + 1]):
                i = rows[r]
                weight = weights[i]
                for j in range(indptr[i], indptr[i + 1]):
                    f, x = indices[j], data[j]
                    if <uint64_t>f >= <uint64_t>n_features or not (is_positive(x) or x == 0):
                        with gil:
                            return None
                    if x != 0 and weight > 0:
                        add(&sums, f, i, x, weight)
                poll(&done, indptr[i + 1] - indptr[i])
            out.sums = sums
            out.close(c)
    return out.arrays()


def count_dense(
    const value_t[:, :] X not None,
    const double[::1] weights not None,
    const int64_t[::1] rows not None,
    const int64_t[::1] starts not None,
):
    """As `count_csr`, for an array with any strides."""
    cdef Lines out = Lines(starts.shape[0] - 1, X.shape[1], X.shape[0] * X.shape[1])
    cdef int64_t c, r, i, f, done = 0
    cdef value_t x
    with nogil:
        for c in range(starts.shape[0] - 1):
            for r in range(starts[c], starts[c + 1]):
                i = rows[r]
                for f in range(X.shape[1]):
                    x = X[i, f]
                    if x == 0:
                        continue
                    if not is_positive(x):
                        with gil:
                            return None
                    if weights[i] > 0:
                        add(&out.sums, f, i, x, weights[i])
                poll(&done, X.shape[1])
            out.close(c)
    return out.arrays()


def count_csc(
    const index_t[::1] indptr not None,
    const index_t[::1] indices not None,
    const value_t[::1] data not None,
    int64_t n_classes,
    const double[::1] weights not None,
    const int32_t[::1] codes not None,
):
    """Sum the features that `indptr`, a slice of the matrix's own, delimits."""
    cdef int64_t n_lines = indptr.shape[0] - 1
    cdef Lines out = Lines(n_lines, n_classes, indptr[n_lines] - indptr[0])
    cdef int64_t[::1] seen_in = np.full(codes.shape[0], -1, np.int64)
    cdef int64_t f, i, j, done = 0
    cdef value_t x
    with nogil:
        for f in range(n_lines):
            for j in range(indptr[f], indptr[f + 1]):
                i, x = indices[j], data[j]
                if <uint64_t>i >= <uint64_t>codes.shape[0] or not (is_positive(x) or x == 0):
                    with gil:
                        return None
                if x == 0 or weights[i] == 0:
                    continue
                if seen_in[i] == f:  # a repeated entry need not follow its twin
                    out.sums.slots[codes[i]].tokens += weights[i] * x
                else:
                    seen_in[i] = f
                    add(&out.sums, codes[i], i, x, weights[i])
            out.close(f)
            poll(&done, indptr[f + 1] - indptr[f])
    return out.arrays()


def transpose(list parts not None, int64_t n_slots):
    """Join kernels' results for consecutive ranges, swapping lines and slots. Slots ascend."""
    cdef int64_t[::1] cursor = np.zeros(n_slots + 2, np.int64)
    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] slots
    cdef const double[::1] tokens, presence
    cdef int64_t i, j, at, first = 0, done = 0
    for _, slots, _, _ in parts:
        with nogil:
            for j in range(slots.shape[0]):
                cursor[slots[j] + 2] += 1
    with nogil:
        for i in range(n_slots):
            cursor[i + 2] += cursor[i + 1]
    cdef int32_t[::1] out_lines = np.empty(cursor[n_slots + 1], np.int32)
    cdef double[::1] out_tokens = np.empty(cursor[n_slots + 1])
    cdef double[::1] out_presence = np.empty(cursor[n_slots + 1])
    for indptr, slots, tokens, presence in parts:
        with nogil:
            for i in range(indptr.shape[0] - 1):
                for j in range(indptr[i], indptr[i + 1]):
                    at = cursor[slots[j] + 1]
                    cursor[slots[j] + 1] = at + 1
                    out_lines[at] = <int32_t>(first + i)
                    out_tokens[at], out_presence[at] = tokens[j], presence[j]
                poll(&done, indptr[i + 1] - indptr[i])
        first += indptr.shape[0] - 1
    return cursor.base[:n_slots + 1], out_lines.base, out_tokens.base, out_presence.base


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
