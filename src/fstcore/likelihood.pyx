"""The rows from which the leave-one-out likelihood of a subset follows.

    value = mean_i ln(epsilon + p_i),     1 / p_i = 1 + sum_{c != y} odds_ic,
    odds_ic = P_c / P_y exp(t_i margin_ic),                t_i = beta / sqrt(2 + l_i),
    margin_ic = (Z_ic - l_i ln M_c) - (Z_iy - l_i ln M'_y),
    Z_ic = sum_f x_if ln(1 + n'_cf / alpha),   l_i = sum_f x_if,   M_c = alpha d + L_c,

where y is the class of row i and a prime leaves that row out. Moving a feature changes Z and l only
in the rows that hold it, but it changes M for all.

Only each row's entries are kept, so no memory grows with rows x classes, and no rounding piles up.
`valuation` gives values, and leaves a sketch of each row. From those, `estimates` tells what a move
would gain.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from fstcore.counting cimport Column, Table, column
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport accumulate, vlog, vsum

import numpy as np

cdef double NEVER = -1e30  # the log prior of a class that takes no part
cdef int64_t DENSE = 4  # a feature that is in one class of so many has a logarithm for every class


@cython.final
cdef class LeaveOneOut:
    """One subset, at first empty.

    `indptr`, `holders` and `counts` are the evaluation rows in CSC form without duplicates, and
    `table` has the counts of all rows.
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
    ):
        cdef int64_t c, n = codes.shape[0], width = (priors.shape[0] + LANES - 1) // LANES * LANES
        self.table, self.indptr, self.holders, self.counts = table, indptr, holders, counts
        self.codes, self.weights, self.says, self.priors = codes, weights, says, priors
        self.alpha, self.beta, self.epsilon, self.say = alpha, beta, epsilon, vsum(&says[0], n)
        self.n_rows, self.n_classes, self.width = n, priors.shape[0], width
        self.members = np.zeros(table.n_features, np.uint8)
        self.memory, self.staged, self.spare = [], [], []
        self.spans = <Span*>self.carve(n * sizeof(Span))
        self.terms = <Term*>self.carve(table.n_features * sizeof(Term))
        self.logs = <double*>self.carve(DENSE * table.cells.size * sizeof(double))
        self.pool = np.empty(sizeof(RowEntry), np.uint8)
        self.L, self.L_carry, self.tokens, self.slopes = np.zeros((4, width))
        self.lengths, self.log_priors = np.zeros(n), np.full(width, NEVER)
        for c in range(self.n_classes):
            if priors[c] > 0:
                self.log_priors[c] = vlog(priors[c])
        self.samples = width > MOST_SLOTS
        self.n_slots = width if not self.samples else STRATA if width <= STRATA**2 else MOST_SLOTS
        self.pitch = (sizeof(Sketch) + (8 + 2 * self.samples) * self.n_slots + 63) // 64 * 64
        self.sketches, self.stakes = <char*>self.carve(n * self.pitch), np.ones(n, np.uint8)

    cdef void* carve(self, int64_t size) except NULL:
        """Zeroed memory that starts on a cache line. Pages never written cost nothing."""
        cdef uint8_t[::1] room = np.zeros(size + 128, np.uint8)
        self.memory.append(room.base)
        return &room[64 - <size_t>&room[0] % 64]

    def toggle(self, features):
        """Add each of `features`, or remove it if it is in the subset. None may be staged."""
        cdef int64_t f, done = 0
        for f in features:
            self.check(f)
            if self.members[f]:
                self.leave(f)
            else:
                self.enter(f)
            self.count(f, -1 if self.members[f] else 1)
            poll(&done, 16 * (self.indptr[f + 1] - self.indptr[f]))

    def stage(self, features):
        """Name further features, with which `valuation` is to value the subset."""
        cdef int64_t f
        for f in features:
            self.check(f)
            if self.members[f] or self.terms[f].step:
                raise ValueError(f"feature {f} is in the subset already")
            self.enter(f)
            self.staged.append(f)
            self.terms[f].step = len(self.staged)

    def unstage(self, bint adopt):
        """With `adopt`, the staged features join the subset."""
        cdef int64_t f
        while self.staged:
            f = self.staged.pop()
            self.terms[f].step = 0
            if adopt:
                self.count(f, 1)
            else:
                self.leave(f)

    cdef int check(self, int64_t f) except -1:
        if not 0 <= f < self.table.n_features:
            raise ValueError(f"feature {f} is outside the table")
        return 0

    @cython.boundscheck(False)  # the feature may have no cells
    cdef int enter(self, int64_t f) except -1:
        """Give an entry to each row that holds the feature."""
        cdef Column cells = column(self.table, f)
        cdef Term* term = self.terms + f
        cdef double* logs = self.logs + self.n_logs
        cdef bint is_dense = DENSE * cells.size >= self.width
        cdef int64_t i, j
        cdef double x, own
        self.make_room(f)
        memset(&self.tokens[0], 0, self.width * sizeof(double))
        for j in range(cells.size):
            self.tokens[cells.classes[j]] = cells.tokens[j]
        if term.logs == NULL:
            term.logs = logs
            if not is_dense:
                term.classes = cells.classes
            term.size = <int32_t>(self.width if is_dense else cells.size)
            self.n_logs += term.size
            for j in range(cells.size):
                logs[cells.classes[j] if is_dense else j] = vlog(1.0 + cells.tokens[j] / self.alpha)
        for j in range(self.indptr[f], self.indptr[f + 1]):
            i, x = self.holders[j], self.counts[j]
            own = vlog(1.0 + without(self.tokens[self.codes[i]], self.weights[i] * x) / self.alpha)
            self.entries[self.spans[i].first + self.spans[i].size] = RowEntry(x, x * own, f)
            self.spans[i].size += 1
        return 0

    cdef int make_room(self, int64_t f) except -1:
        """A row whose span is full moves to one of twice the size, at the end of the pool."""
        cdef uint8_t[::1] larger
        cdef Span* span
        cdef int64_t j
        for j in range(self.indptr[f], self.indptr[f + 1]):
            span = self.spans + self.holders[j]
            if span.size < span.room:
                continue
            span.room = 2 * span.room + 8
            if (self.n_entries + span.room) * <int64_t>sizeof(RowEntry) > self.pool.shape[0]:
                larger = np.empty(
                    (2 * (self.n_entries + span.room) + 16 * self.n_rows) * sizeof(RowEntry),
                    np.uint8,
                )
                memcpy(&larger[0], &self.pool[0], self.n_entries * sizeof(RowEntry))
                self.pool, self.entries = larger, <RowEntry*>&larger[0]
            memcpy(
                self.entries + self.n_entries, self.entries + span.first,
                span.size * sizeof(RowEntry),
            )
            span.first, self.n_entries = self.n_entries, self.n_entries + span.room
        return 0

    cdef void leave(self, int64_t f) noexcept:
        """Take the feature's entries away. The last to come is the likeliest to go."""
        cdef RowEntry* entries
        cdef Span* span
        cdef int64_t e, j
        for j in range(self.indptr[f], self.indptr[f + 1]):
            span = self.spans + self.holders[j]
            span.size -= 1
            entries, e = self.entries + span.first, span.size
            while entries[e].feature != f:
                e -= 1
            entries[e] = entries[span.size]

    cdef void count(self, int64_t f, int sign) noexcept:
        """Bring the sums up to date. `lengths` only put the rows in order, so they may drift."""
        cdef Column cells = column(self.table, f)
        cdef int64_t c, j
        self.members[f] = sign > 0
        self.size += sign
        for j in range(cells.size):
            c = cells.classes[j]
            accumulate(&self.L[c], &self.L_carry[c], sign * cells.tokens[j])
        for j in range(self.indptr[f], self.indptr[f + 1]):
            self.lengths[self.holders[j]] += sign * self.counts[j]
