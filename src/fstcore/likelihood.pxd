# The sums behind the likelihood of a subset. The .pyx defines the symbols.

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from fstcore.counting cimport Table

cdef enum:
    LANES = 8    # classes are padded to a multiple of this
    RIVALS = 32  # of a row, by which estimates go where the classes are many
    BLOCK = 256  # rows that are summed together, whatever the number of threads

cdef struct Row:  # one cache line, with all that an estimate reads
    double length  # l_i
    double weight  # of the row in the counts
    double say     # of the row in the value
    double merit   # epsilon + p_i, as last prepared; like the rest
    double temper
    double level   # with sampled rivals: the log odds that each stands for
    double pull    # and its part of a slope
    int32_t label
    int32_t is_blank  # whether it was prepared without any feature, so that this still holds

cdef struct Sums:
    double own, own_carry  # Z_iy
    double length_carry
    double churn           # what has been taken out of the row's line since it was last summed
    int64_t first          # where the row's entries for the subset begin
    int64_t load           # the cells of their features
    int32_t size
    int32_t line           # of Z, or -1

cdef struct Entry:
    double count
    int64_t feature


@cython.final
cdef class LeaveOneOut:
    cdef Table table
    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] holders
    cdef const double[::1] counts, priors
    cdef double alpha, beta, epsilon, say, limit
    cdef int64_t n_rows, n_classes, width, size, n_lines
    cdef readonly int64_t n_blocks, n_slots
    cdef readonly bint samples
    cdef unsigned char[::1] members
    cdef list memory
    cdef Row* rows
    cdef Sums* sums
    cdef Entry* entries
    cdef double[:, ::1] Z, block_slopes
    cdef double[::1] L, L_carry, M, log_M, log_priors, block_values, tokens, logs, cell_logs
    # What is prepared for estimates: the derivative of the weighted sum of merits by each ln M_c;
    # and for each row, its margins and then either its own part of those slopes, or its rivals.
    cdef double[::1] slopes
    cdef float* rough
    cdef uint8_t[::1] stakes  # how much a move may change each row's weighted merit, from 1 up
    cdef double usual_say
    cdef int64_t pitch

    cdef void* carve(self, int64_t size) except NULL
    cdef int move(self, int64_t f, int64_t* done) except -1 nogil
    cdef void add_up(self, int64_t i, double* Z) noexcept nogil


cdef inline double temper(LeaveOneOut state, double length) noexcept nogil:
    return state.beta / sqrt(2.0 + length)


cdef inline double without(double tokens, const Row* row, double own) noexcept nogil:
    """Tokens of a row's class less its `own`, which rounding must not take below 0."""
    return max(tokens - row.weight * own, 0.0)


cdef inline uint16_t* rivals_of(const float* rough) noexcept nogil:
    return <uint16_t*>(rough + RIVALS)
