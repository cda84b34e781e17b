# Class counts: the table that kernels read, and the accumulator that fills it.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

# One feature's cells, for the `size` classes that hold it, ascending.
cdef struct Column:
    int64_t size
    const int32_t* classes
    const double* tokens
    const double* presence


@cython.final
cdef class Table:
    cdef readonly int64_t n_features
    cdef const int64_t[::1] indptr
    cdef Column cells
    cdef object owners


cdef inline Column column(Table table, int64_t feature) noexcept nogil:
    cdef int64_t at = table.indptr[feature]
    cdef Column* cells = &table.cells
    return Column(
        table.indptr[feature + 1] - at, cells.classes + at, cells.tokens + at, cells.presence + at
    )


cdef inline double total(const double* values, int64_t size) noexcept nogil:
    cdef double result = 0.0
    cdef int64_t i
    for i in range(size):
        result += values[i]
    return result


# Sums of weighted counts in numbered slots. Clearing costs only the slots that were touched.
cdef struct Slot:  # small, since cache misses here are most of the cost of counting
    double tokens
    uint32_t rows  # that added here, unless they have weights
    uint32_t mark  # of the last row that added here; 0 while the slot is empty

cdef struct Entry:
    double tokens
    double presence
    int64_t slot

cdef struct Accumulator:
    Slot* slots       # zeroed by the owner
    double* weights   # the same, of the rows in each slot; NULL if every weight is 1
    int32_t* touched  # room for one more than there are slots
    int64_t n_touched
    bint lists        # if not, the owner fills `touched` before each `drain`


cdef inline void add(
    Accumulator* sums, int64_t slot, int64_t row, double x, double weight
) noexcept nogil:
    """Add a count x > 0. A row's entries come together, and repeated ones are present once.

    `row` is below 2^31.
    """
    cdef Slot* s = sums.slots + slot
    cdef uint32_t mark = <uint32_t>(row + 1)
    if sums.lists:
        sums.touched[sums.n_touched] = <int32_t>slot
        sums.n_touched += s.mark == 0
    s.tokens += weight * x
    if s.mark != mark:
        s.mark = mark
        if sums.weights:
            sums.weights[slot] += weight
        else:
            s.rows += 1


cdef int64_t drain(Accumulator* sums, Entry* out) noexcept nogil
