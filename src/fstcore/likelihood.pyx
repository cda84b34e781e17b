"""Experimental."""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t

from fstcore.counting cimport Column, Table, column
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport accumulate, rough_exp, vexp, vlog, vsum

import numpy as np

cdef enum:
    LANES = 8
    BLOCK = 256

cdef double NEVER = -1e30

cdef struct Row:
    double length
    double weight
    double merit
    int64_t label


@cython.final
cdef class LeaveOneOut:
    cdef Table table
    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] holders
    cdef const double[::1] counts
    cdef double alpha, beta, epsilon, weight, gamma, lam, kappa, z
    cdef int64_t n_rows, n_classes, width, size, done
    cdef readonly int64_t n_blocks
    cdef unsigned char[::1] members
    cdef double[:, ::1] L, Z, Z_carry, storage, block_slopes
    cdef double[::1] length_carry, log_priors, M, log_M, slopes, block_values, logs
    cdef float[::1] rough_priors
    cdef float[:, ::1] margins
    cdef Row* rows

    def __init__(self, Table table not None, const int64_t[::1] indptr not None,
        const int32_t[::1] holders not None, const double[::1] counts not None,
        const int32_t[::1] codes not None, const double[::1] weights not None,
        const double[::1] priors not None, double alpha, double beta, double epsilon,
        double gamma, double lam, double kappa, double z):
        cdef int64_t i, n = codes.shape[0]
        self.table, self.indptr, self.holders, self.counts = table, indptr, holders, counts
        self.alpha, self.beta, self.epsilon = alpha, beta, epsilon
        self.gamma, self.lam, self.kappa, self.z = gamma, lam, kappa, z
        self.n_rows, self.n_classes, self.n_blocks = n, priors.shape[0], (n + BLOCK - 1) // BLOCK
        self.width = width = (self.n_classes + LANES - 1) // LANES * LANES
        self.weight = vsum(&weights[0], n)
        self.members = np.zeros(table.n_features, np.uint8)
        self.L, self.Z, self.Z_carry = np.zeros((2, width)), np.zeros((n, width)), np.zeros((n, width))
        self.margins, self.length_carry = np.zeros((n, width), np.float32), np.zeros(n)
        self.M, self.log_M, self.slopes, self.logs = np.zeros((4, width))
        self.block_values, self.block_slopes = np.zeros(self.n_blocks), np.zeros((self.n_blocks, width))
        self.log_priors = np.full(width, NEVER)
        for i in range(self.n_classes):
            if priors[i] > 0:
                self.log_priors[i] = log(priors[i])
        self.rough_priors = (self.log_priors.base * (1-kappa)).astype(np.float32)
        self.storage = np.zeros((n, sizeof(Row) // sizeof(double)))
        self.rows = <Row*>&self.storage[0, 0]
        for i in range(n):
            self.rows[i].weight, self.rows[i].label = weights[i], codes[i]

    def toggle(self, features):
        cdef int64_t f, c
        for f in features:
            with nogil:
                self.move(f)
            poll(&self.done, (1 + self.indptr[f + 1] - self.indptr[f]) * self.width)
        for c in range(self.n_classes):
            self.M[c] = self.alpha * max(self.size, 1) + self.L[0, c]
            self.log_M[c] = vlog(self.M[c])

    cdef void move(self, int64_t f) noexcept nogil:
        cdef Column cells = column(self.table, f)
        cdef int sign = -1 if self.members[f] else 1
        cdef int64_t i, j, c, y, own_class = -1
        cdef double x, held, tokens = 0.0
        cdef double* logs = &self.logs[0]
        cdef double* Z
        cdef double* carry
        self.members[f] = sign > 0
        self.size += sign
        for c in range(self.n_classes):
            logs[c] = vlog(self.alpha)
        for j in range(cells.size):
            c = cells.classes[j]
            logs[c] = vlog(self.alpha + cells.tokens[j])
            accumulate(&self.L[0, c], &self.L[1, c], sign * cells.tokens[j])
        for j in range(self.indptr[f], self.indptr[f + 1]):
            i, x = self.holders[j], self.counts[j]
            y, Z, carry = self.rows[i].label, &self.Z[i, 0], &self.Z_carry[i, 0]
            if y != own_class:
                own_class, tokens = y, tokens_in(cells, y)
            held = logs[y]
            logs[y] = vlog(self.alpha + max(tokens - self.rows[i].weight * x, 0.0))
            for c in range(self.width):
                accumulate(Z + c, carry + c, sign * x * logs[c])
            logs[y] = held
            accumulate(&self.rows[i].length, &self.length_carry[i], sign * x)

    cdef inline double temper(self, double length) noexcept nogil:
        return self.beta * vexp(-self.gamma * vlog((self.lam + length) / (self.lam + 1)))

    def evaluate(self, int64_t first, int64_t last):
        cdef double[::1] odds = np.empty(self.width)
        cdef int64_t block, done = 0
        with nogil:
            for block in range(first, last):
                self.evaluate_block(block, &odds[0])
                poll(&done, BLOCK * self.width)

    cdef void evaluate_block(self, int64_t block, double* odds) noexcept nogil:
        cdef int64_t start = block * BLOCK, n = min(<int64_t>BLOCK, self.n_rows - start), i, c, y
        cdef int64_t width = self.width
        cdef Row* rows = self.rows + start
        cdef double[BLOCK] own, temper, merits
        cdef double* slopes = &self.block_slopes[block, 0]
        cdef const double* log_M = &self.log_M[0]
        cdef const double* priors = &self.log_priors[0]
        cdef const double* Z
        cdef float* margins
        cdef double length, mine, margin, t, p, pull, kappa = self.kappa, py
        for i in range(n):
            own[i] = self.alpha * self.size + max(self.L[0, rows[i].label] - rows[i].weight * rows[i].length, 0.0)
            temper[i] = rows[i].length
        for i in range(n):
            own[i] = vlog(own[i])
            temper[i] = self.temper(temper[i])
        for c in range(width):
            slopes[c] = 0.0
        for i in range(n):
            y, length, t = rows[i].label, rows[i].length, temper[i]
            Z, margins = &self.Z[start + i, 0], &self.margins[start + i, 0]
            mine = Z[y] - length * own[i] + kappa * priors[y]
            py = priors[y]
            for c in range(width):
                margin = Z[c] - length * log_M[c] + kappa * priors[c] - mine
                margins[c] = <float>margin
                margin = t * margin + (1 - kappa) * (priors[c] - py)
                margin = margin if margin < 300.0 else 300.0
                odds[c] = vexp(margin if margin > -300.0 else -300.0)
            margins[y], odds[y] = <float>NEVER, 0.0
            mine = vsum(odds, width)
            p = 1.0 / (1.0 + mine)
            merits[i] = self.epsilon + p
            pull = rows[i].weight * t * length * p * p / merits[i]
            for c in range(width):
                slopes[c] += pull * odds[c]
            slopes[y] -= pull * mine
        for i in range(n):
            merits[i] = vlog(merits[i])
        for i in range(n):
            rows[i].merit = merits[i]
            merits[i] *= rows[i].weight
        self.block_values[block] = vsum(merits, n)

    def collect(self):
        cdef int64_t block, c
        self.slopes[:] = 0.0
        for block in range(self.n_blocks):
            for c in range(self.width):
                self.slopes[c] += self.block_slopes[block, c]
        return vsum(&self.block_values[0], self.n_blocks) / self.weight

    def estimate(self, const int64_t[::1] features not None, double[::1] out not None):
        cdef double[:, ::1] scratch = np.zeros((3, self.width))
        cdef float[:, ::1] log_theta = np.zeros((2, self.width), np.float32)
        cdef int64_t i, done = 0
        with nogil:
            for i in range(features.shape[0]):
                out[i] = self.gain(features[i], &scratch[0, 0], &scratch[1, 0], &scratch[2, 0], &log_theta[0, 0], &log_theta[1, 0])
                poll(&done, (1 + self.indptr[features[i] + 1] - self.indptr[features[i]]) * self.width)

    cdef double gain(self, int64_t f, double* tokens, double* masses, double* terms, float* log_theta, float* odds) noexcept nogil:
        cdef Column cells = column(self.table, f)
        cdef double sign = -1.0 if self.members[f] else 1.0, adding = sign > 0, alpha = self.alpha
        cdef double result, x, moved, squares = 0.0
        cdef int64_t c, j, i, n, start, width = self.width, lane
        cdef const double* M = &self.M[0]
        cdef const double* slopes = &self.slopes[0]
        cdef double[BLOCK] own, temper, merits
        cdef float[LANES] lanes
        cdef const float* margins
        cdef const float* priors = &self.rough_priors[0]
        cdef float t, step, shift
        cdef Row* row
        for c in range(self.n_classes):
            tokens[c] = alpha
        for j in range(cells.size):
            tokens[cells.classes[j]] += cells.tokens[j]
        for c in range(self.n_classes):
            masses[c] = M[c] + adding * tokens[c]
            log_theta[c] = <float>vlog(tokens[c] / masses[c])
        for c in range(self.n_classes):
            moved = M[c] + sign * tokens[c]
            terms[c] = slopes[c] * vlog((moved if moved > alpha else alpha) / M[c])
        result = vsum(terms, self.n_classes)
        start = self.indptr[f]
        while start < self.indptr[f + 1]:
            n = min(<int64_t>BLOCK, self.indptr[f + 1] - start)
            for j in range(n):
                row, x = self.rows + self.holders[start + j], self.counts[start + j]
                own[j] = max(tokens[row.label] - row.weight * x, alpha) / max(masses[row.label] - row.weight * (row.length + adding * x), alpha)
                temper[j] = max(row.length + sign * x, 0.0)
            for j in range(n):
                own[j] = vlog(own[j])
                temper[j] = self.temper(temper[j])
            for j in range(n):
                i = self.holders[start + j]
                margins, t = &self.margins[i, 0], <float>temper[j]
                step = <float>(temper[j] * sign * self.counts[start + j])
                shift = step * <float>own[j] + priors[self.rows[i].label]
                for c in range(width):
                    odds[c] = rough_exp(t * margins[c] + step * log_theta[c] + priors[c] - shift)
                for lane in range(LANES):
                    lanes[lane] = 0
                for c in range(width // LANES):
                    for lane in range(LANES):
                        lanes[lane] += odds[LANES * c + lane]
                merits[j] = ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
            for j in range(n):
                merits[j] = vlog(self.epsilon + 1.0 / (1.0 + merits[j]))
            for j in range(n):
                row = self.rows + self.holders[start + j]
                merits[j] = row.weight * (merits[j] - row.merit)
                own[j] = merits[j] * merits[j]
            result += vsum(merits, n)
            squares += vsum(own, n)
            start += n
        return (result - self.z * squares ** 0.5) / self.weight


cdef inline double tokens_in(Column cells, int64_t c) noexcept nogil:
    cdef int64_t j
    for j in range(cells.size):
        if cells.classes[j] == c:
            return cells.tokens[j]
    return 0.0
