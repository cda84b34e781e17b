"""The leave-one-out likelihood of Naive Bayes on a subset, and estimates of what a move would gain.

    value = mean_i ln(epsilon + p_i),     1 / p_i = 1 + sum_{c != y} odds_ic,
    odds_ic = P_c / P_y exp(t_i margin_ic),                t_i = beta / sqrt(2 + l_i),
    margin_ic = (Z_ic - l_i ln M_c) - (Z_iy - l_i ln M'_y),
    Z_ic = sum_f x_if ln(alpha + n'_cf),   l_i = sum_f x_if,   M_c = alpha d + L_c,

where y is the class of row i and a prime leaves that row out. Moving a feature changes Z and l only
in the rows that hold it, but it changes M for all. Classes are padded to a multiple of LANES.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from fstcore.counting cimport Column, Table, column
from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport accumulate, bounded_exp, clip, rough_exp, vlog, vsum, vsum_eights

import numpy as np

cdef enum:
    LANES = 8
    GROUP = 16  # rows whose odds are held at a time
    BATCH = 64  # the same, for estimates
    BLOCK = 256  # rows that are summed together, whatever the number of threads

cdef double NEVER = -1e30  # the log odds of a class that takes no part

cdef struct Row:
    double length  # l_i
    double weight
    double say
    double merit   # ln(epsilon + p_i), as last prepared
    int64_t label


@cython.final
cdef class LeaveOneOut:
    """The sums of one subset, at first empty. They are compensated, so moves leave no trace.

    `indptr`, `holders` and `counts` are X in CSC form without duplicates, and `table` its counts.
    A value takes `evaluate` over all blocks, then `collect`. `estimate` needs the subset to be the
    last one that was valued with `prepare`.
    """

    cdef Table table
    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] holders
    cdef const double[::1] counts, priors
    cdef double alpha, beta, epsilon, weight
    cdef double limit  # of the log odds; beyond it, p is 0 or 1 as far as the value can tell
    cdef int64_t n_rows, n_classes, width, size
    cdef readonly int64_t n_blocks
    cdef unsigned char[::1] members
    cdef Row* rows
    cdef double[:, ::1] row_storage, Z, Z_carry, block_slopes
    cdef double[::1] length_carry, L, L_carry, M, log_M, log_priors, block_values, tokens, logs
    # What is prepared for estimates: the derivative of the weighted sum of merits by each
    # ln M_c; and for each row, its margins and then its own part of those slopes.
    cdef double[::1] slopes
    cdef float[:, ::1] rough
    cdef float[::1] rough_priors

    def __init__(
        self,
        Table table not None,
        const int64_t[::1] indptr not None,
        const int32_t[::1] holders not None,
        const double[::1] counts not None,
        const int32_t[::1] codes not None,
        const double[::1] weights not None,
        const double[::1] says not None,
        const double[::1] priors not None,
        double alpha,
        double beta,
        double epsilon,
    ):
        cdef int64_t i, n = codes.shape[0], width = (priors.shape[0] + LANES - 1) // LANES * LANES
        self.table, self.indptr, self.holders, self.counts = table, indptr, holders, counts
        self.priors, self.alpha, self.beta, self.epsilon = priors, alpha, beta, epsilon
        self.n_rows, self.n_classes, self.width = n, priors.shape[0], width
        self.n_blocks, self.weight = (n + BLOCK - 1) // BLOCK, vsum(&says[0], n)
        self.limit = 200.0
        self.members = np.zeros(table.n_features, np.uint8)
        self.Z, self.Z_carry = np.zeros((2, n, width))
        self.rough, self.length_carry = np.zeros((n, 2 * width), np.float32), np.zeros(n)
        self.L, self.L_carry, self.M, self.log_M = np.zeros((4, width))
        self.slopes, self.tokens, self.logs = np.zeros((3, width))
        self.block_values = np.zeros(self.n_blocks)
        self.block_slopes = np.zeros((self.n_blocks, width))
        self.log_priors = np.full(width, NEVER)
        for i in range(self.n_classes):
            if priors[i] > 0:
                self.log_priors[i] = vlog(priors[i])
        self.rough_priors = self.log_priors.base.astype(np.float32)
        self.row_storage = np.zeros((n, sizeof(Row) // sizeof(double)))
        self.rows = <Row*>&self.row_storage[0, 0]
        for i in range(n):
            self.rows[i].weight, self.rows[i].label = weights[i], codes[i]
            self.rows[i].say = says[i]

    cdef inline double temper(self, double length) noexcept nogil:
        return self.beta / sqrt(2.0 + length)

    cdef inline double without(self, double tokens, Row* row, double own) noexcept nogil:
        """Tokens of a row's class less its `own`, which rounding must not take below 0."""
        return max(tokens - row.weight * own, 0.0)

    cdef void spread(self, int64_t f, double* tokens) noexcept nogil:
        cdef Column cells = column(self.table, f)
        cdef int64_t j
        for j in range(self.width):
            tokens[j] = 0.0
        for j in range(cells.size):
            tokens[cells.classes[j]] = cells.tokens[j]

    def toggle(self, features):
        """Add each of `features`, or remove it if it is in the subset."""
        cdef int64_t f, c, done = 0
        for f in features:
            if not 0 <= f < self.table.n_features:
                raise ValueError(f"feature {f} is outside the table")
            with nogil:
                self.move(f, &done)
        for c in range(self.width):
            self.M[c] = self.alpha * max(self.size, 1) + self.L[c]
            self.log_M[c] = vlog(self.M[c])

    cdef int move(self, int64_t f, int64_t* done) except -1 nogil:
        cdef int sign = -1 if self.members[f] else 1
        cdef int64_t i, j, c, y
        cdef double x, held
        cdef double* logs = &self.logs[0]
        cdef double* Z
        cdef double* carry
        self.members[f] = sign > 0
        self.size += sign
        self.spread(f, &self.tokens[0])
        for c in range(self.width):
            logs[c] = vlog(self.alpha + self.tokens[c])
            accumulate(&self.L[c], &self.L_carry[c], sign * self.tokens[c])
        for j in range(self.indptr[f], self.indptr[f + 1]):
            i, x = self.holders[j], self.counts[j]
            y, Z, carry = self.rows[i].label, &self.Z[i, 0], &self.Z_carry[i, 0]
            held = logs[y]
            logs[y] = vlog(self.alpha + self.without(self.tokens[y], self.rows + i, x))
            for c in range(self.width):
                accumulate(Z + c, carry + c, sign * x * logs[c])
            logs[y] = held
            accumulate(&self.rows[i].length, &self.length_carry[i], sign * x)
            poll(done, self.width)
        return 0

    def evaluate(self, int64_t first, int64_t last, bint prepare):
        """Value the rows of a range of blocks. Threads may take different ranges."""
        cdef double[:, ::1] odds = np.empty((GROUP, self.width))
        cdef int64_t block, done = 0
        with nogil:
            for block in range(max(first, 0), min(last, self.n_blocks)):
                self.evaluate_block(block, &odds[0, 0], prepare)
                poll(&done, BLOCK * self.width)

    cdef void evaluate_block(self, int64_t block, double* odds, bint prepare) noexcept nogil:
        cdef int64_t start = block * BLOCK, n = min(<int64_t>BLOCK, self.n_rows - start)
        cdef int64_t width = self.width, i, j, size, n_held = 0
        cdef Row* rows = self.rows + start
        cdef int64_t[BLOCK] held  # the rows that have any of the features
        cdef double[BLOCK] log_own, temper, merits
        for i in range(n):
            held[n_held] = i
            n_held += rows[i].length != 0
            log_own[i] = self.without(self.L[rows[i].label], rows + i, rows[i].length)
            temper[i], merits[i] = rows[i].length, self.priors[rows[i].label]
        for i in range(n):
            log_own[i] = vlog(self.alpha * self.size + log_own[i])
            temper[i] = self.temper(temper[i])
        if prepare:
            memset(&self.block_slopes[block, 0], 0, width * sizeof(double))
            for i in range(n):
                if rows[i].length == 0:
                    self.prepare_empty(start + i)
        for j in range((n_held + GROUP - 1) // GROUP):
            size = min(<int64_t>GROUP, n_held - j * GROUP)
            self.score(start, held + j * GROUP, size, log_own, temper, odds, merits, prepare)
        for i in range(n):
            merits[i] = vlog(self.epsilon + merits[i])
        for i in range(n):
            if prepare:
                rows[i].merit = merits[i]
            merits[i] *= rows[i].say
        self.block_values[block] = vsum(merits, n)

    cdef inline void score(
        self, int64_t start, const int64_t* group, int64_t size, const double* log_own,
        const double* temper, double* odds, double* p, bint prepare,
    ) noexcept nogil:
        """Set p for a group of a block's rows. Their exponentials make one long loop."""
        cdef int64_t width = self.width, i, j, c, y
        cdef const double* log_M = &self.log_M[0]
        cdef const double* log_priors = &self.log_priors[0]
        cdef double* slopes = &self.block_slopes[start // BLOCK, 0]
        cdef const double* Z
        cdef double* line
        cdef float* rough
        cdef double length, t, own, own_prior, margin, against, pull, limit = self.limit
        for j in range(size):
            i, line = group[j], odds + j * width
            y, length, t = self.rows[start + i].label, self.rows[start + i].length, temper[i]
            Z, rough = &self.Z[start + i, 0], &self.rough[start + i, 0]
            own, own_prior = Z[y] - length * log_own[i], log_priors[y]
            for c in range(width):
                margin = Z[c] - length * log_M[c] - own
                line[c] = clip(t * margin + (log_priors[c] - own_prior), limit)
            line[y] = -limit
            if prepare:
                for c in range(width):
                    rough[c] = <float>(Z[c] - length * log_M[c] - own)
                rough[y] = <float>NEVER
        for c in range(size * width):
            odds[c] = bounded_exp(odds[c])
        for j in range(size):
            i, line = group[j], odds + j * width
            against = vsum_eights(line, width // LANES)
            p[i] = 1.0 / (1.0 + against)
            if prepare:
                y, rough = self.rows[start + i].label, &self.rough[start + i, width]
                pull = self.rows[start + i].say * self.rows[start + i].length * temper[i]
                pull *= p[i] * p[i] / (self.epsilon + p[i])
                for c in range(width):
                    slopes[c] += pull * line[c]
                    rough[c] = <float>(pull * line[c] + 1e-30)  # denormals are slow
                slopes[y] -= pull * against
                rough[y] = <float>(1e-30 - pull * against)

    cdef inline void prepare_empty(self, int64_t i) noexcept nogil:
        memset(&self.rough[i, 0], 0, 2 * self.width * sizeof(float))
        self.rough[i, self.rows[i].label] = <float>NEVER

    def collect(self):
        """Join the blocks. Gives the value."""
        cdef int64_t block, c
        self.slopes[:] = 0.0
        for block in range(self.n_blocks):
            for c in range(self.width):
                self.slopes[c] += self.block_slopes[block, c]
        return vsum(&self.block_values[0], self.n_blocks) / self.weight

    def estimate(self, const int64_t[::1] features not None):
        """For each feature, about how much the value would rise if it were toggled."""
        cdef Estimator estimator = Estimator(self)
        cdef double[::1] gains = np.empty(features.shape[0])
        cdef int64_t i
        with nogil:
            for i in range(features.shape[0]):
                if not 0 <= features[i] < self.table.n_features:
                    with gil:
                        raise ValueError(f"feature {features[i]} is outside the table")
                estimator.gain(features[i], &gains[i])
        return gains.base


@cython.final
@cython.internal
cdef class Estimator:
    """One thread's scratch for estimates.

    The rows that hold the feature are scored again in full, in single precision. All others feel
    only the shifts of ln M_c, which are taken to first order.
    """

    cdef LeaveOneOut state
    cdef double sign
    cdef int64_t done
    cdef double[::1] tokens, shifts, log_theta
    cdef float[::1] rough_shifts, rough_log_theta, holders_slopes, odds

    def __init__(self, LeaveOneOut state not None):
        self.state = state
        self.tokens, self.shifts, self.log_theta = np.zeros((3, state.width))
        self.rough_shifts, self.rough_log_theta, self.holders_slopes = np.zeros(
            (3, state.width), np.float32
        )
        self.odds = np.empty(BATCH * state.width, np.float32)

    cdef int gain(self, int64_t f, double* out) except -1 nogil:
        cdef int64_t c, start = self.state.indptr[f], end = self.state.indptr[f + 1]
        cdef int64_t width = self.state.width
        cdef double sign = -1.0 if self.state.members[f] else 1.0, adding = sign > 0
        cdef double alpha = self.state.alpha, result = 0.0
        cdef const double* M = &self.state.M[0]
        cdef double* tokens = &self.tokens[0]
        cdef double* shifts = &self.shifts[0]
        cdef double* log_theta = &self.log_theta[0]
        self.sign = sign
        self.state.spread(f, tokens)
        for c in range(width):
            shifts[c] = vlog(max(M[c] + sign * (alpha + tokens[c]), alpha) / M[c])
        for c in range(width):  # in whichever of the two subsets has the feature
            log_theta[c] = vlog((alpha + tokens[c]) / (M[c] + adding * (alpha + tokens[c])))
        for c in range(width):
            self.rough_shifts[c], self.rough_log_theta[c] = <float>shifts[c], <float>log_theta[c]
            self.holders_slopes[c] = 0
        while start < end:
            result += self.rescore(start, min(<int64_t>BATCH, end - start))
            poll(&self.done, width * min(<int64_t>BATCH, end - start))
            start += BATCH
        for c in range(width):
            shifts[c] *= self.state.slopes[c] - self.holders_slopes[c]
        result += vsum(shifts, width)
        out[0] = result / self.state.weight if result == result else NEVER  # past a float's range
        return poll(&self.done, 8 * width)

    cdef double rescore(self, int64_t start, int64_t n) noexcept nogil:
        """The weighted rise in merit of the rows in `n` of a feature's entries."""
        cdef const int32_t* holders = &self.state.holders[start]
        cdef const double* counts = &self.state.counts[start]
        cdef const float* log_priors = &self.state.rough_priors[0]
        cdef const float* log_theta = &self.rough_log_theta[0]
        cdef const float* shifts = &self.rough_shifts[0]
        cdef float* holders_slopes = &self.holders_slopes[0]
        cdef float* odds = &self.odds[0]
        cdef float* line
        cdef const float* rough
        cdef int64_t width = self.state.width, c, j
        cdef double alpha = self.state.alpha, sign = self.sign, own, before, after
        cdef double[BATCH] own_theta, own_shift, temper, merits
        cdef float t, step, reach, offset, limit = <float>(self.state.limit / 4)
        cdef Row* row
        for j in range(n):
            for c in range(width // LANES + 1):  # with many rows, most of the time is this wait
                prefetch(&self.state.rough[holders[j], 0] + 2 * LANES * c)
            if start + j + BATCH < self.state.holders.shape[0]:
                prefetch(self.state.rows + holders[j + BATCH])
            row = self.state.rows + holders[j]
            own = alpha + self.state.without(self.tokens[row.label], row, counts[j])
            before = max(self.state.M[row.label] - row.weight * row.length, alpha)
            after = max(before + sign * own, alpha)
            own_theta[j], own_shift[j] = own / max(before, after), after / before
            temper[j] = max(row.length + sign * counts[j], 0.0)
        for j in range(n):
            own_theta[j], own_shift[j] = vlog(own_theta[j]), vlog(own_shift[j])
            temper[j] = self.state.temper(temper[j])
        for j in range(n):
            row, rough = self.state.rows + holders[j], &self.state.rough[holders[j], 0]
            t, step = <float>temper[j], <float>(temper[j] * sign * counts[j])
            reach = <float>(temper[j] * (row.length if sign > 0 else row.length - counts[j]))
            offset = log_priors[row.label] + <float>(step * own_theta[j] - reach * own_shift[j])
            line = odds + j * width
            for c in range(width):
                line[c] = (t * rough[c] - offset) + (step * log_theta[c] - reach * shifts[c])
                line[c] = clip(line[c] + log_priors[c], limit)
            for c in range(width):
                holders_slopes[c] += rough[width + c]
        for c in range(n * width):
            odds[c] = rough_exp(odds[c])
        for j in range(n):
            merits[j] = vsum_eights(odds + j * width, width // LANES)
        for j in range(n):
            merits[j] = vlog(self.state.epsilon + 1.0 / (1.0 + merits[j]))
        for j in range(n):
            row = self.state.rows + holders[j]
            merits[j] = row.say * (merits[j] - row.merit)
        return vsum(merits, n)
