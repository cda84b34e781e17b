"""Exact scans for the addition or removal that leaves the largest Bhattacharyya distance.

The symbols are those of `bhattacharyya`. Bounds only spare work: they never change the answer.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp

from fstcore.bhattacharyya cimport Distance, packed
from fstcore.counting cimport Column, column, total
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport vlog, vsum

import numpy as np

cdef enum:
    EPOCH = 12  # scans between a Drift's snapshots
    SEEDS = 4


@cython.final
@cython.internal
cdef class Drift:
    """How far a table of positive numbers can have moved since any earlier scan.

    Between then and now no entry grew by more than ``rise * (then's) to_rise``, nor shrank below
    ``fall * (then's) to_fall`` of itself. Comparing with a snapshot, not with the last scan, keeps
    these near 1 while different entries move in turn.
    """

    cdef double[::1] now, snapshot
    cdef double rise, fall, to_rise, to_fall, past_rise, past_fall
    cdef int64_t scans

    def __init__(self, int64_t size):
        self.now, self.snapshot = np.ones((2, size))
        self.past_rise = self.past_fall = 1.0

    cdef void measure(self) noexcept nogil:
        cdef double high = 1.0, low = 1.0
        cdef int64_t i
        for i in range(self.now.shape[0]):  # the branches are rarely taken, and spare a division
            if self.now[i] > high * self.snapshot[i]:
                high = self.now[i] / self.snapshot[i]
            if self.now[i] < low * self.snapshot[i]:
                low = self.now[i] / self.snapshot[i]
        self.rise, self.fall = self.past_rise * high, self.past_fall * low
        if self.scans % EPOCH == 0:
            self.snapshot[:] = self.now
            self.past_rise, self.past_fall, high, low = self.rise, self.fall, 1.0, 1.0
        self.scans += 1
        self.to_rise, self.to_fall = 1.0 / (self.past_rise * low), 1.0 / (self.past_fall * high)


# What a scan remembers of a candidate. `gain`, `loss` and `peak` are scaled by the Drifts.
cdef struct Memo:
    double tokens
    double gain
    double loss
    double peak

# Of x_ab, the candidate's part of G_ab less alpha, over G_ab: sum P_a P_b x_ab, sum P_a P_b x_ab^2.
cdef struct Moments:
    double first
    double second


@cython.internal
cdef class CandidateScan:
    """Finds the best move, computing the exact distance only where upper bounds cannot rule it out.

    After a move, D = D0 + gain - loss, where D0 is D after moving an all-zero column. Each
    candidate meets a bound carried over from its last evaluation, then a fresh one from its column.
    """

    cdef Distance state
    cdef int sign
    cdef double tokens, base  # T, and D0 with a margin for rounding
    cdef Drift by_class, by_pair  # of 1 / M_a and 1 / G_ab, after moving an all-zero column
    cdef double[::1] halves  # sum_b P_a P_b / 2
    cdef double[::1] H1, H2  # sum_b P_b / G_ab, sum_b P_b / G_ab^2
    cdef double[:, ::1] storage
    cdef Memo* memos
    cdef const unsigned char[::1] closed
    cdef double best, cut  # the best exact value so far; below `cut`, N x value cannot tie with it
    cdef int64_t leader, n_tried
    cdef int32_t[::1] tried
    cdef double[::1] values
    cdef int64_t[SEEDS] seeds  # slots with the highest bounds, tried first in the next scan
    cdef double[SEEDS] seed_bounds

    def __init__(self, Distance state not None):
        cdef int64_t n = state.n_classes, i
        self.state, self.by_class, self.by_pair = state, Drift(n), Drift(packed(n))
        self.halves, self.H1, self.H2 = np.zeros((3, n))
        cdef double priors = total(&state.priors[0], n)
        for i in range(n):
            self.halves[i] = state.priors[i] * (priors - state.priors[i]) / 2
        n = state.table.n_features
        self.tried, self.values = np.empty(n + SEEDS, np.int32), np.empty(n + SEEDS)
        self.storage = np.zeros((n, sizeof(Memo) // sizeof(double)))
        self.memos = <Memo*>&self.storage[0, 0]
        for i in range(n):
            self.memos[i].tokens = total(column(state.table, i).tokens, column(state.table, i).size)
        self.forget()

    cdef void forget(self) noexcept nogil:
        cdef int64_t i
        for i in range(self.storage.shape[0]):
            self.memos[i].gain, self.memos[i].loss = INFINITY, 0.0
        self.by_class.past_rise = self.by_class.past_fall = 1.0
        self.by_pair.past_rise = self.by_pair.past_fall = 1.0

    cdef int begin(self) except -1 nogil:
        cdef int64_t n = self.state.n_classes, d = self.state.size + self.sign, a, b
        cdef const double* priors = &self.state.priors[0]
        cdef double* row = &self.state.row[0]
        cdef double* terms = &self.state.terms[0]
        cdef double* H1 = &self.H1[0]
        cdef double* H2 = &self.H2[0]
        cdef double* inverse
        cdef double prior
        self.tokens, self.base = self.state.tokens(), self.state.spread(d) + 1e-12
        for a in range(n):
            self.by_class.now[a] = 1.0 / self.state.M[a]
        H1[0] = H2[0] = 0.0
        for a in range(1, n):
            inverse, prior = &self.by_pair.now[packed(a)], priors[a]
            self.state.overlaps(d, a, inverse)
            for b in range(a):
                inverse[b] = 1.0 / inverse[b]
                row[b] = priors[b] * inverse[b]
                terms[b] = row[b] * inverse[b]
            for b in range(a):
                H1[b] += prior * inverse[b]
                H2[b] += prior * inverse[b] * inverse[b]
            H1[a], H2[a] = vsum(row, a), vsum(terms, a)
        if max(
            self.by_class.past_rise / self.by_class.past_fall,
            self.by_pair.past_rise / self.by_pair.past_fall,
        ) > 1e60:
            self.forget()  # before the factors leave the range of a double
        self.by_class.measure()
        self.by_pair.measure()
        self.best = self.cut = -INFINITY
        self.n_tried = 0
        return poll(&self.state.done, 8 * packed(n))

    cdef Moments moments(self, const Column* cells) noexcept nogil:
        """As if each class held the feature alone, then corrected for the pairs that hold it."""
        cdef const double* priors = &self.state.priors[0]
        cdef const double* u = &self.state.u[0]
        cdef const double* inverse = &self.by_pair.now[0]
        cdef double alpha = self.state.alpha, root = self.state.root_alpha
        cdef double first, second, both, term
        cdef Moments result = Moments(0.0, 0.0)
        cdef int64_t i, j, a, b
        self.state.excess_roots(cells)
        for i in range(cells.size):
            a = cells.classes[i]
            first, second = root * u[i] * self.H1[a], alpha * u[i] * u[i] * self.H2[a]
            for j in range(i):
                b, both = cells.classes[j], u[i] * u[j]
                term = priors[b] * both * inverse[packed(a) + b]
                first += term
                term *= inverse[packed(a) + b]
                second += term * (2 * (alpha + root * (u[i] + u[j])) + both)
            result.first += priors[a] * first
            result.second += priors[a] * second
        return result

    cdef double bound(self, const Column* cells, Memo* memo) noexcept nogil:
        """An upper bound on gain - loss. Renews the memo."""
        return INFINITY

    cdef int consider(self, int64_t f, int64_t slot) except -1 nogil:
        if self.closed[f] or self.state.members[f] != (self.sign < 0):
            return 0
        cdef Column cells = column(self.state.table, f)
        cdef double tokens = self.tokens * (1 + 1e-14) + self.sign * self.memos[slot].tokens
        cdef double bound = tokens * (self.base + self.bound(&cells, &self.memos[slot])), value
        self.note_seed(slot, bound)
        poll(&self.state.done, 16 + cells.size * cells.size)
        if bound < self.cut:
            return 0
        if self.n_tried and are_equal(cells, column(self.state.table, self.leader)):
            value = self.best
        else:
            self.state.move(f)
            value = self.state.current()
            self.state.move(f)
            poll(&self.state.done, 2 * packed(self.state.n_classes))
        self.tried[self.n_tried], self.values[self.n_tried] = <int32_t>f, value
        self.n_tried += 1
        if value > self.best:
            self.best, self.leader = value, f
            self.cut = self.state.n_rows * value * (1 - 1e-10)
        return 0

    cdef void note_seed(self, int64_t slot, double bound) noexcept nogil:
        cdef int i = SEEDS
        while i and bound > self.seed_bounds[i - 1]:
            i -= 1
            if i + 1 < SEEDS:
                self.seeds[i + 1], self.seed_bounds[i + 1] = self.seeds[i], self.seed_bounds[i]
        if i < SEEDS:
            self.seeds[i], self.seed_bounds[i] = slot, bound

    cdef int sow(self, int64_t* sown, const int32_t* features) except -1 nogil:
        """Consider the last scan's front runners, so that the rest meet a high cut."""
        cdef int i
        for i in range(SEEDS):
            sown[i] = self.seeds[i] if self.seed_bounds[i] > 0 else -1
            self.seed_bounds[i] = 0.0
        for i in range(SEEDS):
            if sown[i] >= 0:
                self.consider(features[sown[i]] if features else sown[i], sown[i])
        return 0

    cdef tuple finalists(self):
        return self.tried.base[:self.n_tried].tolist(), self.values.base[:self.n_tried].tolist()


cdef inline bint are_equal(Column a, Column b) noexcept nogil:
    return a.size == b.size and (a.size == 0 or (
        memcmp(a.classes, b.classes, a.size * sizeof(int32_t)) == 0
        and memcmp(a.tokens, b.tokens, a.size * sizeof(double)) == 0
    ))


cdef inline bint is_among(int64_t slot, const int64_t* sown) noexcept nogil:
    cdef int i
    for i in range(SEEDS):
        if sown[i] == slot:
            return True
    return False


@cython.final
cdef class Additions(CandidateScan):
    """gain = sum_a halves_a ln(1 + n_af / M_a) and loss = sum_{a<b} P_a P_b ln(1 + x_ab).

    Both are concave, so scaling their arguments by r scales them by between 1 and r. Candidates go
    by falling total count, and the scan ends where that total alone rules out the rest.
    """

    cdef const int32_t[::1] features  # of each slot

    def __init__(self, Distance state not None):
        CandidateScan.__init__(self, state)
        self.sign = 1
        totals = self.storage.base[:, 0]
        self.features = order = np.argsort(-totals).astype(np.int32)
        totals[:] = totals[order]

    cdef double bound(self, const Column* cells, Memo* memo) noexcept nogil:
        cdef double gain = 0.0, loss = 0.0, x
        cdef int64_t j
        for j in range(cells.size):
            x = cells.tokens[j] * self.by_class.now[cells.classes[j]]
            gain += self.halves[cells.classes[j]] * (
                x * (6 + x) / (6 + 4 * x) if x < 1 else vlog(1 + x)  # at least ln(1 + x)
            )
        cdef Moments m = self.moments(cells)
        if m.first > 0:  # ln(1 + x) / x is convex and at least 2 / (2 + x): Jensen's inequality
            x = m.second / m.first
            loss = m.first * (2 / (2 + x) if x < 0.5 else vlog(1 + x) / x)
        memo.gain, memo.loss = gain * self.by_class.to_rise, loss * self.by_pair.to_fall
        return gain - loss

    def scan(self, const unsigned char[::1] closed not None):
        """``(features, exact distances)`` that include the best open addition and all its ties."""
        cdef int64_t[SEEDS] sown
        cdef int64_t i
        cdef double steepest = 0.0, rise, fall, tokens
        cdef Memo* memo
        self.closed = closed
        with nogil:
            self.begin()
            self.sow(sown, &self.features[0])
            for i in range(self.state.n_classes):
                steepest = max(steepest, self.halves[i] * self.by_class.now[i])
            rise, fall = self.by_class.rise, self.by_pair.fall
            for i in range(self.features.shape[0]):
                memo = &self.memos[i]
                tokens = self.tokens + memo.tokens
                if tokens * (self.base + steepest * memo.tokens) < self.cut:
                    break
                if not (
                    tokens * (self.base + memo.gain * rise - memo.loss * fall) < self.cut
                    or is_among(i, sown)
                ):
                    self.consider(self.features[i], i)
        return self.finalists()


@cython.final
cdef class Removals(CandidateScan):
    """gain = -sum_{a<b} P_a P_b ln(1 - x_ab) and loss = -sum_a halves_a ln(1 - n_af / M_a).

    The memo keeps their linear parts, and a peak that no x_ab exceeds.
    """

    cdef double[::1] steepest  # max_b 1 / G_ab

    def __init__(self, Distance state not None):
        CandidateScan.__init__(self, state)
        self.sign = -1
        self.steepest = np.zeros(state.n_classes)

    cdef double bound(self, const Column* cells, Memo* memo) noexcept nogil:
        cdef Moments m = self.moments(cells)
        cdef double linear = 0.0, curved = 0.0, peak = 0.0, top = 0.0, root = self.state.root_alpha
        cdef double x
        cdef int64_t j
        for j in range(cells.size):
            top = max(top, self.state.u[j])
        for j in range(cells.size):
            x = cells.tokens[j] * self.by_class.now[cells.classes[j]]
            linear += self.halves[cells.classes[j]] * x
            curved += self.halves[cells.classes[j]] * x * x * (0.5 + x / 3)
            x = self.state.u[j] * (2 * root + top) * self.steepest[cells.classes[j]]
            peak = max(peak, x)  # covers the pairs in which this class has the larger count
        memo.gain, memo.peak = m.first * self.by_pair.to_rise, peak * self.by_pair.to_rise
        memo.loss = linear * self.by_class.to_fall
        if peak > 0.99:
            return INFINITY
        return m.first + m.second / (2 * (1 - peak)) - linear - curved

    def scan(self, const unsigned char[::1] closed not None, const int32_t[::1] members not None):
        """As `Additions.scan`, for a subset of three or more `members`."""
        cdef int64_t[SEEDS] sown
        cdef int64_t i, a, b
        cdef double peak, gain, inverse
        cdef Memo* memo
        self.closed = closed
        with nogil:
            self.begin()
            for a in range(self.state.n_classes):
                peak = 0.0
                for b in range(a):
                    inverse = self.by_pair.now[packed(a) + b]
                    peak, self.steepest[b] = max(peak, inverse), max(self.steepest[b], inverse)
                self.steepest[a] = peak
            self.sow(sown, NULL)
            for i in range(members.shape[0]):
                memo = &self.memos[members[i]]
                peak = memo.peak * self.by_pair.rise
                gain = memo.gain * self.by_pair.rise * (1 + peak * (0.5 + peak))
                if not (
                    peak < 0.5
                    and (self.tokens * (1 + 1e-14) - memo.tokens)
                    * (self.base + gain - memo.loss * self.by_class.fall) < self.cut
                    or is_among(members[i], sown)
                ):
                    self.consider(members[i], members[i])
        return self.finalists()
