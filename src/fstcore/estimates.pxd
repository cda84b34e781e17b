# One thread's means of estimating gains. The .pyx says what each method does.

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int64_t

from fstcore.counting cimport Column
from fstcore.likelihood cimport MOST_SLOTS, LeaveOneOut, Sketch

cdef enum:
    BATCH = 32  # rows whose odds are held at a time

cdef struct Effects:  # of a move, on some classes
    float* thetas  # ln theta, in whichever of the two subsets has the feature
    float* shifts  # of ln M


@cython.final
cdef class GainEstimator:
    cdef LeaveOneOut state
    cdef double sign, plain_gain, rise
    cdef double[3] doubt  # the moments of the picked rows' rises, by their chances of being missed
    cdef int64_t done
    cdef double[:, ::1] exact
    cdef float[:, ::1] rough
    cdef double* M
    cdef double* slopes
    cdef double* tokens
    cdef Effects effects, plain, fresh
    # Of the picked rows:
    cdef int64_t[BATCH] picks
    cdef Sketch* sketches[BATCH]
    cdef double[BATCH] counts, rises
    cdef float[BATCH] step, reach, length, temper, own, against, crossed
    cdef float[BATCH * MOST_SLOTS] rival_thetas, rival_shifts
    cdef float[BATCH * MOST_SLOTS] changes, factors  # of the margins, and of the odds

    cdef void start(self) noexcept nogil
    cdef void set_ratios(
        self, Effects effects, int64_t at, double mass, double tokens
    ) noexcept nogil
    cdef double patch(self, Column cells) noexcept nogil
    cdef void unpatch(self, Column cells) noexcept nogil
    cdef int gain(self, int64_t f, int64_t most, int64_t others, double* out) except -1 nogil
    cdef void rescore_all(self, int64_t start, int64_t end, double* slopes) noexcept nogil
    cdef void rescore_some(self, int64_t start, int64_t end, int64_t most) noexcept nogil
    cdef void rescore_others(self, int64_t start, int64_t end, int64_t most) noexcept nogil
    cdef void rescore_picks(self, int64_t n) noexcept nogil
    cdef void rescore(self, int64_t n) noexcept nogil
    cdef void new_odds(self, int64_t n) noexcept nogil
    cdef void rewrite(self, int64_t j, double* slopes) noexcept nogil


cdef inline double as_gain(LeaveOneOut state, double rise) noexcept nogil:
    """From the rise of all rows. One past a float's range comes last."""
    return rise / state.n_rows if fabs(rise) < 1e30 else -1e30
