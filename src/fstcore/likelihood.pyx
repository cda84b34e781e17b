"""The running sums from which the leave-one-out likelihood of a subset follows.

    value = mean_i ln(epsilon + p_i),     1 / p_i = 1 + sum_{c != y} odds_ic,
    odds_ic = P_c / P_y exp(t_i margin_ic),                t_i = beta / sqrt(2 + l_i),
    margin_ic = (Z_ic - l_i ln M_c) - (Z_iy - l_i ln M'_y),
    Z_ic = sum_f x_if ln(1 + n'_cf / alpha),   l_i = sum_f x_if,   M_c = alpha d + L_c,

where y is the class of row i and a prime leaves that row out. Moving a feature changes Z and l only
in the rows that hold it, but it changes M for all.

Z_ic is 0 for a class that has none of the row's features. So where classes are many, a row gets a
line of Z only once its features reach many of them, and only while there is room; for other rows Z
is added up when needed. `valuation` gives the value, and `estimates` what a move would gain.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from fstcore.counting cimport Column, Table, column
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport accumulate, vlog, vsum

import numpy as np

cdef double NEVER = -1e30  # the log prior of a class that takes no part
cdef double CHURN = 64  # a line is summed anew once it has lost this many times its row's length


@cython.final
cdef class LeaveOneOut:
    """The sums of one subset, at first empty. Rounding does not pile up over many moves.

    `indptr`, `holders` and `counts` are the judging rows in CSC form without duplicates, and
    `table` has the counts of all rows. With `samples`, estimates go by a sample of each row's
    rivals, and there are at most `n_lines` lines of Z.
    """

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
        bint samples,
        int64_t n_lines,
    ):
        cdef int64_t i, n = codes.shape[0], width = (priors.shape[0] + LANES - 1) // LANES * LANES
        self.table, self.indptr, self.holders, self.counts = table, indptr, holders, counts
        self.priors, self.alpha, self.beta, self.epsilon = priors, alpha, beta, epsilon
        self.n_rows, self.n_classes, self.width, self.samples = n, priors.shape[0], width, samples
        self.n_blocks, self.say = (n + BLOCK - 1) // BLOCK, vsum(&says[0], n)
        self.stakes, self.usual_say = np.ones(n, np.uint8), self.say / n
        self.limit = 200.0  # of the log odds; beyond it, p is 0 or 1 as far as the value can tell
        self.members = np.zeros(table.n_features, np.uint8)
        self.n_slots = RIVALS if samples else width
        self.pitch, self.memory = 2 * self.n_slots, []
        self.rows = <Row*>self.carve(n * sizeof(Row))
        self.sums = <Sums*>self.carve(n * sizeof(Sums))
        self.entries = <Entry*>self.carve(holders.shape[0] * sizeof(Entry))
        self.rough = <float*>self.carve(n * self.pitch * sizeof(float))
        n_lines = min(n_lines, n) if samples else n
        self.carve(n_lines * width * sizeof(double))
        self.Z = self.memory[len(self.memory) - 1].view(np.float64).reshape(n_lines, width)
        self.cell_logs = np.zeros(table.cells.size + 1)
        self.L, self.L_carry, self.M, self.log_M = np.zeros((4, width))
        self.slopes, self.tokens, self.logs = np.zeros((3, width))
        self.block_values = np.zeros(self.n_blocks)
        self.block_slopes = np.zeros((self.n_blocks, width))
        self.log_priors = np.full(width, NEVER)
        for i in range(self.n_classes):
            if priors[i] > 0:
                self.log_priors[i] = vlog(priors[i])
        for i in range(holders.shape[0]):
            self.sums[holders[i]].load += 1
        for i in range(n):
            self.rows[i].weight, self.rows[i].say = weights[i], says[i]
            self.rows[i].label, self.sums[i].line = codes[i], -1 if samples else i
            self.sums[i].first = self.sums[i - 1].first + self.sums[i - 1].load if i else 0
        for i in range(n):
            self.sums[i].load = 0

    cdef void* carve(self, int64_t size) except NULL:
        """Zeroed memory that starts on a cache line. Pages never written cost nothing."""
        cdef uint8_t[::1] room = np.zeros(size + 128, np.uint8)
        cdef int64_t start = 64 - <size_t>&room[0] % 64
        self.memory.append(room.base[start:start + size])
        return &room[start]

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

    @cython.boundscheck(False)  # the feature may have no cells
    cdef int move(self, int64_t f, int64_t* done) except -1 nogil:
        cdef Column cells = column(self.table, f)
        cdef int sign = -1 if self.members[f] else 1
        cdef int64_t i, j, c, width = self.width
        cdef double x, own
        cdef double* cell_logs = &self.cell_logs[self.table.indptr[f]]
        cdef double* logs = &self.logs[0]
        cdef double* Z
        cdef Row* row
        cdef Sums* sums
        self.members[f] = sign > 0
        self.size += sign
        memset(logs, 0, width * sizeof(double))
        memset(&self.tokens[0], 0, width * sizeof(double))
        for j in range(cells.size):
            c = cells.classes[j]
            logs[c] = cell_logs[j] = vlog(1.0 + cells.tokens[j] / self.alpha)
            self.tokens[c] = cells.tokens[j]
            accumulate(&self.L[c], &self.L_carry[c], sign * cells.tokens[j])
        for j in range(self.indptr[f], self.indptr[f + 1]):
            i, x = self.holders[j], self.counts[j]
            row, sums = self.rows + i, self.sums + i
            own = vlog(1.0 + without(self.tokens[row.label], row, x) / self.alpha)
            accumulate(&sums.own, &sums.own_carry, sign * x * own)
            accumulate(&row.length, &sums.length_carry, sign * x)
            sums.load += sign * cells.size
            if sign > 0:
                self.entries[sums.first + sums.size] = Entry(x, f)
                sums.size += 1
            else:
                drop(self.entries + sums.first, sums, f)
                sums.churn += x
            if sums.size == 0:
                row.length = sums.length_carry = sums.own = sums.own_carry = 0.0
            if sums.line < 0:
                if 2 * sums.load > width and self.n_lines < self.Z.shape[0]:
                    sums.line, self.n_lines = <int32_t>self.n_lines, self.n_lines + 1
                    self.add_up(i, &self.Z[sums.line, 0])
            elif sums.churn > CHURN * row.length:
                sums.churn = 0.0
                self.add_up(i, &self.Z[sums.line, 0])
            elif self.samples and 6 * cells.size < width:
                Z = &self.Z[sums.line, 0]
                for c in range(cells.size):
                    Z[cells.classes[c]] += sign * x * cell_logs[c]
            else:
                Z = &self.Z[sums.line, 0]
                for c in range(width):
                    Z[c] += sign * x * logs[c]
            poll(done, width)
        return 0

    @cython.boundscheck(False)
    cdef void add_up(self, int64_t i, double* Z) noexcept nogil:
        """Write a row's Z for every class. That of its own class is not used."""
        cdef const Entry* entries = self.entries + self.sums[i].first
        cdef const double* cell_logs
        cdef Column cells
        cdef int64_t e, j
        memset(Z, 0, self.width * sizeof(double))
        for e in range(self.sums[i].size):
            cells = column(self.table, entries[e].feature)
            cell_logs = &self.cell_logs[self.table.indptr[entries[e].feature]]
            for j in range(cells.size):
                Z[cells.classes[j]] += entries[e].count * cell_logs[j]

    def collect(self):
        """Join the blocks, once `valuation.evaluate` has covered them all. Gives the value."""
        cdef int64_t block, c
        self.slopes[:] = 0.0
        for block in range(self.n_blocks):
            for c in range(self.width):
                self.slopes[c] += self.block_slopes[block, c]
        return vsum(&self.block_values[0], self.n_blocks) / self.say


cdef inline void drop(Entry* entries, Sums* sums, int64_t feature) noexcept nogil:
    """Take a feature out of a row's entries. The last to come is the likeliest to go."""
    cdef int64_t e = sums.size - 1
    while entries[e].feature != feature:
        e -= 1
    sums.size -= 1
    entries[e] = entries[sums.size]
