# Sums of (weighted) counts in numbered slots. Clearing costs only the slots that were touched.

from libc.stdint cimport int32_t, int64_t

cdef struct Slot:
    double tokens
    double presence
    int64_t mark  # of the last row that added here; 0 while the slot is empty

cdef struct Accumulator:
    Slot* slots       # zeroed by the owner
    int32_t* touched  # room for one more than there are slots
    int64_t n_touched


cdef inline void add(
    Accumulator* sums, int64_t slot, int64_t row, double x, double weight
) noexcept nogil:
    """Add a count x > 0. A row's entries come together, and repeated ones are present once."""
    cdef Slot* s = sums.slots + slot
    cdef int64_t mark = s.mark
    sums.touched[sums.n_touched] = <int32_t>slot
    sums.n_touched += mark == 0
    s.tokens += weight * x
    if mark != row + 1:
        s.presence += weight
    s.mark = row + 1


cdef int64_t drain(
    Accumulator* sums, int32_t* slots, double* tokens, double* presence
) noexcept nogil
