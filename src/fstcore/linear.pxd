# The .pyx says what each method does.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

cdef enum:
    BATCH = 256  # entries of a row that are summed together
    STRIP = 24   # classes whose sums fit in registers
    SPREAD = 6   # weights are written out where one in this many classes has a cell
    SMALL = 1 << 21  # and everywhere, if that takes no more than this many

cdef enum ScoreKind:
    best_class
    raw_scores
    log_probabilities
    probabilities
    log_loss

cdef struct RowBlock:  # entries that wait to be summed
    int32_t[BATCH + 1] lines  # in the table of written-out weights
    double[BATCH] line_counts
    int32_t[BATCH] features  # the others
    double[BATCH] feature_counts
    double shared            # the row's sum of feature terms so far
    double length            # and of active features


@cython.final
cdef class WeightTable:
    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] classes
    cdef const double[::1] cells, feature_terms, class_terms, scales, intercepts
    cdef const uint8_t[::1] active
    cdef int32_t[::1] line_of  # each feature's line in `table`, or -1
    cdef double[::1] table
    cdef bint is_whole  # whether every feature has a line
    cdef int64_t n_classes, n_features, width

    cdef void write_out(self, int64_t f, double* line) noexcept nogil
    cdef void add(
        self, RowBlock* batch, int64_t n_lines, int64_t n_features, double* sums
    ) noexcept nogil


@cython.final
cdef class ScoringJob:
    cdef WeightTable model
    cdef ScoreKind output
    cdef bint binary
    cdef double limit
    cdef int32_t[::1] labels
    cdef const int32_t[::1] truth
    cdef double[:, ::1] out
    cdef double[::1] sums
    cdef RowBlock batch

    cdef void add_row(self, const int32_t* features, const double* x, int64_t n) noexcept nogil
    cdef void finish(self, int64_t row) noexcept nogil
    cdef int32_t conclude(
        self, ScoreKind output, double factor, int32_t truth, double* out
    ) noexcept nogil
