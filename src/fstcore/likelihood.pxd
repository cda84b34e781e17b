# The rows behind the likelihood of a subset. The .pyx defines the symbols.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from fstcore.counting cimport Table

cdef enum:
    LANES = 8        # classes are padded to a multiple of this
    STRATA = 16      # of a sketch come in multiples of this, unless each class has its own
    MOST_SLOTS = 32  # strata of a sketch

cdef struct RowEntry:  # of a row, for a feature of the subset
    double count
    double own      # its part of Z_iy
    int64_t feature

cdef struct Span:   # of a row's entries
    int64_t first
    int32_t size, room

cdef struct Term:   # a feature that has been in the subset
    const double* logs      # ln(1 + n_cf / alpha)
    const int32_t* classes  # theirs, or NULL if every class has one
    int32_t size
    int32_t step            # from 1 if it is staged, else 0

cdef struct Sketch:  # of a row; its strata's odds, margins and rivals follow it
    float length, weight, say, temper
    float merit      # epsilon + p_i
    float pull       # the derivative of the weighted merit by ln M_c, over odds_ic
    float against    # the sum of its odds
    uint16_t label
    uint16_t is_blank  # whether it was made without any feature, so that it still holds


@cython.final
cdef class LeaveOneOut:
    cdef Table table
    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] holders, codes
    cdef const double[::1] counts, weights, says, priors
    cdef double alpha, beta, epsilon, say
    cdef int64_t n_rows, n_classes, width, size, n_entries, n_logs
    cdef int64_t n_slots
    cdef bint samples
    cdef unsigned char[::1] members
    cdef list memory, staged, spare
    cdef uint8_t[::1] pool
    cdef RowEntry* entries
    cdef Span* spans
    cdef Term* terms
    cdef double* logs
    cdef double[::1] L, L_carry, log_priors, tokens, lengths
    # What is prepared for estimates: the derivative of the sum of merits by each ln M_c; how much
    # a move may change each row's merit, from 1 up; and the sketches, `pitch` bytes apart.
    cdef double[::1] slopes
    cdef uint8_t[::1] stakes
    cdef char* sketches
    cdef int64_t pitch

    cdef void* carve(self, int64_t size) except NULL
    cdef int check(self, int64_t f) except -1
    cdef int enter(self, int64_t f) except -1
    cdef int make_room(self, int64_t f) except -1
    cdef void leave(self, int64_t f) noexcept
    cdef void count(self, int64_t f, int sign) noexcept


cdef inline double without(double tokens, double own) noexcept nogil:
    """Tokens of a row's class less its weighted `own`, which rounding must not take below 0."""
    return max(tokens - own, 0.0)


cdef inline Sketch* sketch_of(LeaveOneOut state, int64_t i) noexcept nogil:
    return <Sketch*>(state.sketches + i * state.pitch)


cdef inline float* odds_of(const Sketch* sketch) noexcept nogil:
    return <float*>(sketch + 1)


cdef inline uint16_t* rivals_of(const Sketch* sketch, int64_t n_slots) noexcept nogil:
    return <uint16_t*>(odds_of(sketch) + 2 * n_slots)


cdef inline float set_merit(Sketch* sketch, float against, float epsilon) noexcept nogil:
    """Given the sum of the row's odds. Gives p_i."""
    cdef float p = <float>1 / (<float>1 + against)
    sketch.against, sketch.merit = against, epsilon + p
    sketch.pull = sketch.say * sketch.length * sketch.temper * p * p / sketch.merit
    return p
