"""Class counts from a matrix: for each class and feature, the tokens and the rows that hold it.

A kernel sums a range of *lines* (classes for row-major input, features for CSC) and returns them,
or None at the first entry that is not a count or lies outside the matrix. One line is summed by one
thread in row order, so the result does not depend on how the lines are shared out. The caller has
checked ``indptr``.
"""

cimport cython
from libc.float cimport DBL_MAX
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from fstcore.interrupt cimport poll
from fstcore.types cimport index_t, value_t

import numpy as np

cdef enum:
    BAND = 4096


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


cdef int64_t drain(Accumulator* sums, Entry* out) noexcept nogil:
    """Write out the touched slots, in the order of `touched`, and clear them. Gives how many."""
    cdef int64_t i, n = sums.n_touched
    cdef Slot* s
    for i in range(n):
        s = sums.slots + sums.touched[i]
        out[i] = Entry(s.tokens, s.presence, sums.touched[i])
        s.tokens, s.presence, s.mark = 0.0, 0.0, 0
    sums.n_touched = 0
    return n


cdef list carve(list sizes):
    """Empty byte arrays in one block. A large one starts on a huge page, and is long enough for
    NumPy to ask for those: faulting small pages in would take longer than the counting."""
    cdef int64_t size, start, page = 2**21 if sum(sizes) > 2**20 else 64
    cdef unsigned char[::1] block = np.empty(sum(sizes) + 64 * len(sizes) + 2 * page, np.uint8)
    start, arrays = page - <size_t>&block[0] % page, []
    for size in sizes:
        arrays.append(block.base[start:start + size])
        start += (size + 63) // 64 * 64
    return arrays


@cython.final
cdef class Lines:
    """An accumulator, and the lines that it has been drained into."""

    cdef Accumulator sums
    cdef int64_t n_slots
    cdef int64_t[::1] indptr
    cdef int32_t[::1] sizes  # how many lines have each slot
    cdef Entry* entries
    cdef list memory

    def __init__(self, int64_t n_lines, int64_t n_slots, int64_t n_entries):
        cdef unsigned char[::1] slots, touched, entries
        room = min(n_entries, n_lines * n_slots) + 1  # pages never written cost nothing
        slots, touched, entries = self.memory = carve(
            [(n_slots + 1) * sizeof(Slot), (n_slots + 1) * sizeof(int32_t), room * sizeof(Entry)]
        )
        memset(&slots[0], 0, slots.shape[0])
        lists = n_lines * n_slots > n_entries  # else it is cheaper to look at every slot
        self.sums = Accumulator(<Slot*>&slots[0], <int32_t*>&touched[0], 0, lists)
        self.n_slots, self.indptr = n_slots, np.zeros(n_lines + 1, np.int64)
        self.entries, self.sizes = <Entry*>&entries[0], np.zeros(n_slots, np.int32)

    cdef void close(self, int64_t line) noexcept nogil:
        cdef int64_t i, n = 0, at = self.indptr[line]
        cdef Accumulator sums = self.sums
        if not sums.lists:
            for i in range(self.n_slots):
                sums.touched[n] = <int32_t>i
                n += sums.slots[i].mark != 0
            self.sums.n_touched = n
        self.indptr[line + 1] = at + drain(&self.sums, self.entries + at)
        for i in range(at, self.indptr[line + 1]):
            self.sizes[self.entries[i].slot] += 1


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
    cdef int64_t c, r, i, j, f, n_lines = starts.shape[0] - 1, n_entries = 0, done = 0
    for r in range(starts[0], starts[n_lines]):
        n_entries += indptr[rows[r] + 1] - indptr[rows[r]]
    cdef Lines out = Lines(n_lines, n_features, n_entries)
    cdef Accumulator sums
    cdef double weight
    cdef value_t x
    with nogil:
        for c in range(n_lines):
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
    return out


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
    return out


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
    return out


@cython.final
cdef class Transposed:
    """``arrays`` is ``(indptr, lines, tokens, presence)`` by slot, of the `Lines` of consecutive
    ranges, once `fill` has covered every slot. Threads may share that where `is_sorted`."""

    cdef readonly tuple arrays
    cdef readonly bint is_sorted
    cdef list parts
    cdef int64_t[::1] cursor
    cdef int32_t[::1] lines
    cdef double[::1] tokens, presence

    def __init__(self, list parts not None, int64_t n_slots):
        cdef Lines part
        cdef int64_t i, size = 0
        self.parts, self.is_sorted = parts, True
        for part in parts:
            size += part.indptr[part.indptr.shape[0] - 1]
            self.is_sorted &= not part.sums.lists
        block = carve([8 * (n_slots + 1), 4 * size, 8 * size, 8 * size])
        self.arrays = tuple(map(np.ndarray.view, block, (np.int64, np.int32, float, float)))
        cdef int64_t[::1] indptr = self.arrays[0]
        self.lines, self.tokens, self.presence = self.arrays[1:]
        indptr[:] = 0
        for part in parts:
            for i in range(n_slots):
                indptr[i + 1] += part.sizes[i]
        for i in range(n_slots):
            indptr[i + 1] += indptr[i]
        self.cursor = self.arrays[0].copy()

    def fill(self, int64_t first, int64_t last):
        """Write a range of slots. Sorted lines go a band at a time, to keep writes in cache."""
        cdef Lines part
        cdef int64_t[::1] reached
        cdef int64_t i, end, line = 0, done = 0
        for part in self.parts:
            reached, end = part.indptr.copy(), first
            with nogil:
                for i in range(reached.shape[0] - 1):
                    reached[i] = seek(part.entries, reached[i], reached[i + 1], first)
                while end < last:
                    end = last if part.sums.lists else min(end + BAND, last)
                    for i in range(reached.shape[0] - 1):
                        poll(&done, self.copy(part, &reached[i], part.indptr[i + 1], end, line + i))
            line += reached.shape[0] - 1

    cdef int64_t copy(
        self, Lines part, int64_t* reached, int64_t stop, int64_t end, int64_t line
    ) noexcept nogil:
        """Copy a line's entries from `reached` on, while their slots are below `end`."""
        cdef const Entry* entries = part.entries
        cdef int64_t at, start = reached[0], j = start
        while j < stop and entries[j].slot < end:
            at = self.cursor[entries[j].slot]
            self.cursor[entries[j].slot] = at + 1
            self.lines[at] = <int32_t>line
            self.tokens[at], self.presence[at] = entries[j].tokens, entries[j].presence
            j += 1
        reached[0] = j
        return j - start


cdef inline int64_t seek(
    const Entry* entries, int64_t low, int64_t high, int64_t slot
) noexcept nogil:
    while low < high:
        if entries[(low + high) // 2].slot < slot:
            low = (low + high) // 2 + 1
        else:
            high = (low + high) // 2
    return low
