"""Prediction by a linear classifier whose weights are kept in parts.

The weight of feature f for class c is

    scales[c] * (cell(c, f) + feature_terms[f] + active[f] * class_terms[c])

where the cells are sparse. A row's score is ``intercepts[c]`` plus its weighted counts. A feature
with many cells has its weights written out, so that they are summed in vector registers; that
table is at most a few times the size of the cells. One row's scores are kept at a time, and they
do not depend on the other rows.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.types cimport index_t, value_t
from fstcore.vecmath cimport vexp, vlog, vsum

import numpy as np

LABELS, SCORES, LOG_PROBA, PROBA, LOSS = (
    best_class, raw_scores, log_probabilities, probabilities, log_loss
)


@cython.final
cdef class WeightTable:
    """Weights ready for use. Feature f has the cells ``indptr[f]:indptr[f + 1]``, not checked."""

    def __init__(
        self,
        const int64_t[::1] indptr not None,
        const int32_t[::1] classes not None,
        const double[::1] cells not None,
        const double[::1] feature_terms not None,
        const uint8_t[::1] active not None,
        const double[::1] class_terms not None,
        const double[::1] scales not None,
        const double[::1] intercepts not None,
    ):
        self.indptr, self.classes, self.cells = indptr, classes, cells
        self.feature_terms, self.active, self.class_terms = feature_terms, active, class_terms
        self.scales, self.intercepts = scales, intercepts
        self.n_classes, self.n_features = intercepts.shape[0], indptr.shape[0] - 1
        self.width = (self.n_classes + 3) // 4 * 4
        self.line_of = np.empty(self.n_features, np.int32)
        cdef int64_t f, n_lines = 0
        cdef bint full, small = self.n_features * self.width <= SMALL
        with nogil:
            for f in range(self.n_features):
                full = small or SPREAD * (indptr[f + 1] - indptr[f]) >= self.width
                self.line_of[f] = <int32_t>((n_lines + 1) * full - 1)
                n_lines += full
        self.is_whole = n_lines == self.n_features
        room = np.empty(n_lines * self.width + 8)
        self.table = room[-room.ctypes.data % 64 // 8:]  # vector loads stay in one cache line
        with nogil:
            for f in range(self.n_features):
                if self.line_of[f] >= 0:
                    self.write_out(f, &self.table[self.line_of[f] * self.width])

    cdef inline void write_out(self, int64_t f, double* line) noexcept nogil:
        cdef const double* class_terms = &self.class_terms[0]
        cdef double shared = self.feature_terms[f], active = self.active[f]
        cdef int64_t c, j
        for c in range(self.width - 4, self.width):
            line[c] = 0.0
        for c in range(self.n_classes):
            line[c] = shared + active * class_terms[c]
        for j in range(self.indptr[f], self.indptr[f + 1]):
            line[self.classes[j]] += self.cells[j]

    cdef void add(
        self, RowBlock* batch, int64_t n_lines, int64_t n_features, double* sums
    ) noexcept nogil:
        """Add the waiting entries to a row's sums."""
        cdef int64_t first = 0, i, j, f, left
        cdef const double* table
        cdef double x
        batch.lines[n_lines] = -1
        while first < self.width:
            table, left = &self.table[0] + first, self.width - first
            # Each call has a constant size, and so is compiled to its own unrolled loop.
            if left >= STRIP:
                add_strip(batch, table, self.width, sums + first, STRIP)
            elif left == 20:
                add_strip(batch, table, self.width, sums + first, 20)
            elif left == 16:
                add_strip(batch, table, self.width, sums + first, 16)
            elif left == 12:
                add_strip(batch, table, self.width, sums + first, 12)
            elif left == 8:
                add_strip(batch, table, self.width, sums + first, 8)
            else:
                add_strip(batch, table, self.width, sums + first, 4)
            first += STRIP
        for i in range(n_features):
            f, x = batch.features[i], batch.feature_counts[i]
            batch.shared += x * self.feature_terms[f]
            batch.length += x * self.active[f]
            for j in range(self.indptr[f], self.indptr[f + 1]):
                sums[self.classes[j]] += x * self.cells[j]


cdef inline void add_strip(
    const RowBlock* batch, const double* table, int64_t width, double* sums, int size
) noexcept nogil:
    cdef double[STRIP] strip
    cdef const double* line
    cdef int64_t i = 0, c
    cdef double x
    for c in range(size):
        strip[c] = sums[c]
    while batch.lines[i] >= 0:  # given a count, compilers vectorise this loop, not the next
        line, x = table + batch.lines[i] * width, batch.line_counts[i]
        for c in range(size):
            strip[c] += x * line[c]
        i += 1
    for c in range(size):
        sums[c] = strip[c]


@cython.final
cdef class ScoringJob:
    """Scores rows on one thread, into `labels` (the best classes) and `out`.

    `output` says what a row of `out` gets: nothing (LABELS), a value for each class, or minus the
    log probability of the row's class in `truth` (LOSS). With `binary`, any count above 0 is 1.
    The methods return False at an entry that lies outside the matrix or outside [0, `limit`].
    """

    def __init__(
        self,
        WeightTable model not None,
        bint binary,
        double limit,
        int output,
        int32_t[::1] labels not None,
        double[:, ::1] out not None,
        const int32_t[::1] truth not None,
    ):
        self.model, self.binary, self.limit, self.output = model, binary, limit, <ScoreKind>output
        self.labels, self.out, self.truth = labels, out, truth
        self.sums = np.zeros(2 * model.width)

    def score_csr(
        self,
        const index_t[::1] indptr not None,
        const index_t[::1] indices not None,
        const value_t[::1] data not None,
    ):
        """Score the rows that `indptr`, a checked slice of the matrix's own, delimits."""
        cdef bint binary = self.binary
        cdef uint64_t width = self.model.n_features
        cdef uint32_t[::1] seen_in = np.zeros(width if binary else 0, np.uint32)
        cdef const int32_t[::1] line_of = self.model.line_of
        cdef int64_t i, j, f, start, stop, n_lines, n_features, done = 0
        cdef double x, limit = self.limit
        with nogil:
            for i in range(indptr.shape[0] - 1):
                stop = indptr[i]
                while stop < indptr[i + 1]:
                    start, stop = stop, min(stop + BATCH, <int64_t>indptr[i + 1])
                    n_lines = n_features = 0
                    for j in range(start, stop):
                        f, x = indices[j], <double>data[j]
                        if <uint64_t>f >= width or not 0 < x <= limit:
                            if <uint64_t>f < width and x == 0:
                                continue
                            with gil:
                                return False
                        if binary:
                            if seen_in[f] == <uint32_t>(i + 1):
                                continue
                            seen_in[f], x = <uint32_t>(i + 1), 1.0
                        put(&self.batch, &n_lines, &n_features, f, line_of[f], x)
                    self.model.add(&self.batch, n_lines, n_features, &self.sums[0])
                self.finish(i)
                poll(&done, (indptr[i + 1] - indptr[i] + 1) * self.model.width // 4)
        return True

    def score_dense(self, const value_t[:, :] X not None):
        """Score the rows of an array with any strides and a column for each feature."""
        cdef const int32_t[::1] line_of = self.model.line_of
        cdef int64_t i, f, stop, start, n_lines, n_features, done = 0
        cdef double x
        with nogil:
            for i in range(X.shape[0]):
                stop = 0
                while stop < X.shape[1]:
                    start, stop = stop, min(stop + BATCH, <int64_t>X.shape[1])
                    n_lines = n_features = 0
                    for f in range(start, stop):
                        x = <double>X[i, f]
                        if x == 0:
                            continue
                        if not 0 < x <= self.limit:
                            with gil:
                                return False
                        x = 1.0 if self.binary else x
                        put(&self.batch, &n_lines, &n_features, f, line_of[f], x)
                    self.model.add(&self.batch, n_lines, n_features, &self.sums[0])
                self.finish(i)
                poll(&done, X.shape[1] * self.model.width // 4)
        return True

    cdef void add_row(self, const int32_t* features, const double* x, int64_t n) noexcept nogil:
        """Add checked entries to the sums."""
        cdef int64_t j, start = 0, n_lines, n_features
        cdef int32_t line
        while start < n:
            n_lines = n_features = 0
            for j in range(start, min(start + BATCH, n)):
                line = features[j] if self.model.is_whole else self.model.line_of[features[j]]
                prefetch(&self.model.table[0] + max(line, 0) * self.model.width)
                put(&self.batch, &n_lines, &n_features, features[j], line, x[j])
            self.model.add(&self.batch, n_lines, n_features, &self.sums[0])
            start += BATCH

    cdef void finish(self, int64_t row) noexcept nogil:
        cdef double* out = &self.out[row, 0] if self.output != best_class else NULL
        cdef int32_t truth = self.truth[row] if self.output == log_loss else 0
        self.labels[row] = self.conclude(self.output, 1.0, truth, out)

    cdef int32_t conclude(
        self, ScoreKind output, double factor, int32_t truth, double* out
    ) noexcept nogil:
        """Turn a row's sums into its output, and clear them. The scores are times `factor`."""
        cdef int64_t c, best = 0, n = self.model.n_classes
        cdef double* sums = &self.sums[0]
        cdef double* scores = sums + self.model.width
        cdef const double* class_terms = &self.model.class_terms[0]
        cdef const double* scales = &self.model.scales[0]
        cdef const double* intercepts = &self.model.intercepts[0]
        cdef double shared = self.batch.shared, length = self.batch.length, top = -INFINITY
        if output != best_class and output != log_loss:
            scores = out
        for c in range(n):
            scores[c] = intercepts[c] + scales[c] * (sums[c] + (shared + length * class_terms[c]))
        for c in range(n):
            if scores[c] > top:
                best, top = c, scores[c]
        for c in range(n if factor != 1.0 else 0):
            scores[c] *= factor
        if output != best_class and output != raw_scores:
            normalise(output, scores, n, top * factor, sums)
        if output == log_loss:
            out[0] = -scores[truth]
        for c in range(n):
            sums[c] = 0.0
        self.batch.shared = self.batch.length = 0.0
        return <int32_t>best


cdef void normalise(
    ScoreKind output, double* scores, int64_t n, double top, double* odds
) noexcept nogil:
    """The softmax of `scores`, or its logarithm. `odds` is scratch."""
    cdef int64_t c
    for c in range(n):
        scores[c] -= top
        odds[c] = vexp(scores[c])
    cdef double total = vsum(odds, n)
    cdef double log_total = vlog(total)
    if output == probabilities:
        for c in range(n):
            scores[c] = (odds[c] if scores[c] > -708.0 else 0.0) / total
    else:
        for c in range(n):
            scores[c] -= log_total


cdef inline void put(
    RowBlock* batch, int64_t* n_lines, int64_t* n_features, int64_t f, int32_t line, double x
) noexcept nogil:
    """Append an entry to the list that it belongs to."""
    if line >= 0:
        batch.lines[n_lines[0]], batch.line_counts[n_lines[0]] = line, x
        n_lines[0] += 1
    else:
        batch.features[n_features[0]], batch.feature_counts[n_features[0]] = <int32_t>f, x
        n_features[0] += 1
