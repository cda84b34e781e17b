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

from fstcore.hints cimport likely, prefetch, unlikely
from fstcore.interrupt cimport poll
from fstcore.types cimport index_t, value_t

import numpy as np

cdef enum:
    AHEAD = 16
    BAND = 512

cdef struct Run:
    const Entry* next
    const Entry* stop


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
    cdef int64_t i, slot, n = sums.n_touched
    cdef Slot* s
    for i in range(n):
        slot = sums.touched[i]
        s = sums.slots + slot
        out[i].tokens, out[i].presence, out[i].slot = s.tokens, s.rows, slot
        s.tokens, s.rows, s.mark = 0.0, 0, 0
        if sums.weights:
            out[i].presence, sums.weights[slot] = sums.weights[slot], 0.0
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

    def __init__(self, int64_t n_lines, int64_t n_slots, int64_t n_entries, bint is_weighted):
        cdef unsigned char[::1] slots, weights, touched, entries
        room = min(n_entries, n_lines * n_slots) + 1  # pages never written cost nothing
        slots, weights, touched, entries = self.memory = carve([
            (n_slots + 1) * sizeof(Slot),
            (n_slots * is_weighted + 1) * sizeof(double),
            (n_slots + 1) * sizeof(int32_t),
            room * sizeof(Entry),
        ])
        memset(&slots[0], 0, slots.shape[0])
        memset(&weights[0], 0, weights.shape[0])
        self.sums.slots, self.sums.touched = <Slot*>&slots[0], <int32_t*>&touched[0]
        self.sums.weights = <double*>&weights[0] if is_weighted else NULL
        self.sums.lists = n_lines * n_slots > n_entries  # else it is cheaper to look at every slot
        self.n_slots, self.indptr = n_slots, np.zeros(n_lines + 1, np.int64)
        self.entries, self.sizes = <Entry*>&entries[0], np.zeros(n_slots, np.int32)

    cdef void close(self, int64_t line) noexcept nogil:
        cdef int64_t i, n = 0, at = self.indptr[line], n_slots = self.n_slots
        cdef Accumulator sums = self.sums
        if not sums.lists:
            for i in range(n_slots):
                sums.touched[n] = <int32_t>i
                n += sums.slots[i].mark != 0
            self.sums.n_touched = n
        self.indptr[line + 1] = at + drain(&self.sums, self.entries + at)
        for i in range(self.indptr[line + 1] - at):
            self.sizes[sums.touched[i]] += 1


cdef bint any_weight(const double[::1] weights) noexcept:
    cdef int64_t i
    for i in range(weights.shape[0]):
        if weights[i] != 1:
            return True
    return False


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
    cdef int64_t c, r, i, at, size, n_lines = starts.shape[0] - 1, n_entries = 0, done = 0
    for r in range(starts[0], starts[n_lines]):
        n_entries += indptr[rows[r] + 1] - indptr[rows[r]]
    cdef Lines out = Lines(n_lines, n_features, n_entries, any_weight(weights))
    with nogil:
        for c in range(n_lines):
            for r in range(starts[c], starts[c + 1]):
                i = rows[r]
                at, size = indptr[i], indptr[i + 1] - indptr[i]
                if size and not add_row(out, &indices[at], &data[at], size, i, weights[i]):
                    with gil:
                        return None
                poll(&done, size)
            out.close(c)
    return out


cdef bint add_row(
    Lines out, const index_t* indices, const value_t* data, int64_t size, int64_t row, double weight
) noexcept nogil:
    """False at a faulty entry. The usual case gets a loop of its own, compiled without branches
    for what it does not need."""
    cdef Accumulator plain = Accumulator(out.sums.slots, NULL, NULL, 0, False)
    if out.sums.lists or out.sums.weights:
        return add_entries(&out.sums, out.n_slots, indices, data, size, row, weight)
    return add_entries(&plain, out.n_slots, indices, data, size, row, 1.0)


cdef inline bint add_entries(
    Accumulator* sums, uint64_t n_slots, const index_t* indices, const value_t* data, int64_t size,
    int64_t row, double weight,
) noexcept nogil:
    cdef int64_t j
    for j in range(size):
        if j + AHEAD < size:  # in integers, as that index is not yet checked
            prefetch(<void*>(<size_t>sums.slots + <size_t>indices[j + AHEAD] * sizeof(Slot)))
        if unlikely(<uint64_t>indices[j] >= n_slots):
            return False
        if likely(is_positive(data[j])):
            if weight > 0:
                add(sums, indices[j], row, data[j], weight)
        elif data[j] != 0:
            return False
    return True


def count_dense(
    const value_t[:, :] X not None,
    const double[::1] weights not None,
    const int64_t[::1] rows not None,
    const int64_t[::1] starts not None,
):
    """As `count_csr`, for an array with any strides."""
    cdef int64_t c, r, i, f, n_lines = starts.shape[0] - 1, done = 0
    cdef Lines out = Lines(n_lines, X.shape[1], X.shape[0] * X.shape[1], any_weight(weights))
    cdef value_t x
    with nogil:
        for c in range(n_lines):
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
    cdef Lines out = Lines(n_lines, n_classes, indptr[n_lines] - indptr[0], any_weight(weights))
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
    cdef int64_t n_lines
    cdef int64_t[::1] cursor
    cdef int32_t[::1] lines
    cdef double[::1] tokens, presence

    def __init__(self, list parts not None, int64_t n_slots):
        cdef Lines part
        cdef int64_t i, size = 0
        self.parts, self.is_sorted = parts, True
        for part in parts:
            size += part.indptr[part.indptr.shape[0] - 1]
            self.n_lines += part.indptr.shape[0] - 1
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
        cdef int64_t[:, ::1] storage = np.empty((self.n_lines + 1, 2), np.int64)
        cdef Run* runs = <Run*>&storage[0, 0]
        cdef Lines part
        cdef int64_t i, line = 0, end = first, done = 0
        for part in self.parts:
            for i in range(part.indptr.shape[0] - 1):
                runs[line] = Run(part.entries + part.indptr[i], part.entries + part.indptr[i + 1])
                skip(runs + line, first)
                line += 1
        with nogil:
            while end < last:
                end = min(end + BAND, last) if self.is_sorted else last
                for line in range(self.n_lines):
                    poll(&done, self.copy(runs + line, end, line))

    @cython.boundscheck(False)  # there may be no cells
    cdef inline int64_t copy(self, Run* run, int64_t end, int64_t line) noexcept nogil:
        """Move a line's entries out of `run`, while their slots are below `end`. Gives how many."""
        cdef int64_t* cursor = &self.cursor[0]
        cdef int32_t* lines = &self.lines[0]
        cdef double* tokens = &self.tokens[0]
        cdef double* presence = &self.presence[0]
        cdef Run rest = run[0]
        cdef int64_t at
        while rest.next < rest.stop and rest.next.slot < end:
            at = cursor[rest.next.slot]
            cursor[rest.next.slot] = at + 1
            lines[at] = <int32_t>line
            tokens[at], presence[at] = rest.next.tokens, rest.next.presence
            rest.next += 1
        at, run[0] = rest.next - run.next, rest
        return at


cdef inline void skip(Run* run, int64_t slot) noexcept nogil:
    """Pass over the entries below `slot`. Unless that is 0, they must be sorted."""
    cdef int64_t half, n = run.stop - run.next
    while n > 0:
        half = n // 2
        if run.next[half].slot < slot:
            run.next, n = run.next + half + 1, n - half - 1
        else:
            n = half
