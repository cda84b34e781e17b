"""The best few moves in a row, by estimates alone.

Only a leader is estimated anew, as gains mostly fall. Each move but the last is made in the
sketches of the rows that it touches, so that the next does not win for the same rows again.

One estimate is too short to wake a thread for. So helpers stay awake for the whole run, and take
parts of a feature's rows as the first thread offers them. It never waits for one that has no part.
"""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memset

from fstcore.atomics cimport add, give_way, load, store
from fstcore.counting cimport Column, column
from fstcore.estimates cimport BATCH, GainEstimator, as_gain
from fstcore.interrupt cimport poll
from fstcore.likelihood cimport LeaveOneOut

import numpy as np

cdef enum:
    PARTS = 16  # of a feature's rows, at most; they do not depend on the threads
    APART = 16  # numbers that keep two counters on cache lines of their own
    PATIENCE = 1024  # looks at a counter, after which a thread gives way

MOST_THREADS = PARTS

cdef double SLACK = 0.03  # by which a new estimate may lie below an old one, and still lead


@cython.final
cdef class MoveRun:
    """Of `n` moves among `features`, whose `gains` are renewed, with their `errors` added."""

    cdef LeaveOneOut state
    cdef GainEstimator first
    cdef const int64_t[::1] features
    cdef double[::1] gains
    cdef const double[::1] errors
    cdef int64_t[::1] stamps, chosen  # the move at which each gain was renewed; the moves' places
    cdef int64_t done
    # The offer: a range of holders, and whether the move is to be made.
    cdef int64_t start, end, size
    cdef bint is_made
    cdef double[PARTS] rises
    cdef double[:, ::1] slopes
    cdef int64_t[APART] unclaimed, unfinished, is_over

    def __init__(
        self,
        LeaveOneOut state not None,
        const int64_t[::1] features not None,
        double[::1] gains not None,
        const double[::1] errors not None,
        int64_t n,
    ):
        if not gains.shape[0] == errors.shape[0] == features.shape[0]:
            raise ValueError("each feature needs a gain and an error")
        self.state, self.features, self.gains, self.errors = state, features, gains, errors
        self.first, self.slopes = GainEstimator(state, features), np.empty((PARTS, state.width))
        self.stamps = np.full(features.shape[0], -1)
        self.chosen = np.empty(min(n, features.shape[0]), np.int64)

    def lead(self):
        """Gives the places of the moves among the features."""
        cdef int64_t move
        try:
            with nogil:
                for move in range(self.chosen.shape[0]):
                    if move:
                        self.make(self.features[self.chosen[move - 1]])
                    self.chosen[move] = self.best(move)
        finally:
            store(&self.is_over[0], 1)
        return self.chosen.base

    def help(self):
        """Until `lead` has ended in another thread."""
        cdef GainEstimator own = GainEstimator(self.state, self.features)
        cdef int64_t looks = 0
        own.M, own.tokens, own.effects = self.first.M, self.first.tokens, self.first.effects
        with nogil:
            while not load(&self.is_over[0]):
                self.take_parts(own)
                looks += 1
                if looks % PATIENCE == 0:
                    give_way()
                    poll(&own.done, PATIENCE)

    cdef int64_t best(self, int64_t move) except -1 nogil:
        cdef int64_t i, best, n = self.chosen.shape[0]
        cdef double second
        cdef double* gains = &self.gains[0]
        while True:
            best, second = -1, -1e300
            for i in range(self.features.shape[0]):
                if self.stamps[i] < n and (best < 0 or gains[i] > gains[best]):
                    best, second = i, gains[best] if best >= 0 else second
                elif self.stamps[i] < n:
                    second = max(second, gains[i])
            if self.stamps[best] == move:
                break
            gains[best] = self.gain(self.features[best]) + self.errors[best]
            self.stamps[best] = move
            poll(&self.done, 64 * (self.end - self.start))
            if gains[best] >= second - SLACK * fabs(second):
                break
        self.stamps[best] = n
        return best

    cdef double gain(self, int64_t f) noexcept nogil:
        cdef Column cells = column(self.state.table, f)
        cdef double rise = self.first.patch(cells)
        cdef int64_t part
        for part in range(self.offer(f, False)):
            rise += self.rises[part]
        self.first.unpatch(cells)
        return as_gain(self.state, rise)

    cdef void make(self, int64_t f) noexcept nogil:
        cdef double alpha = self.state.alpha
        cdef double* M = self.first.M
        cdef double* slopes = self.first.slopes
        cdef int64_t c, part
        self.first.patch(column(self.state.table, f))
        for part in range(self.offer(f, True)):
            for c in range(self.state.width):
                slopes[c] += self.slopes[part, c]
        for c in range(self.state.width):
            M[c] = max(M[c] + self.first.sign * (alpha + self.first.tokens[c]), alpha)
            self.first.tokens[c] = 0.0
        self.first.start()

    cdef int64_t offer(self, int64_t f, bint is_made) noexcept nogil:
        """Have the holders of the patched feature scored. Gives the number of parts."""
        cdef int64_t n, looks = 0
        self.start, self.end, self.is_made = self.state.indptr[f], self.state.indptr[f + 1], is_made
        self.size = ((self.end - self.start) // (PARTS * BATCH) + 1) * BATCH
        n = (self.end - self.start + self.size - 1) // self.size
        store(&self.unfinished[0], n)
        store(&self.unclaimed[0], n)
        self.take_parts(self.first)
        while load(&self.unfinished[0]):
            looks += 1
            if looks % PATIENCE == 0:
                give_way()
        return n

    cdef void take_parts(self, GainEstimator own) noexcept nogil:
        cdef int64_t part, start
        cdef double* slopes
        while load(&self.unclaimed[0]) > 0:
            part = add(&self.unclaimed[0], -1) - 1
            if part < 0:
                return
            start, own.rise, slopes = self.start + part * self.size, 0.0, NULL
            if self.is_made:
                slopes = &self.slopes[part, 0]
                memset(slopes, 0, self.state.width * sizeof(double))
            own.rescore_all(start, min(start + self.size, self.end), slopes)
            self.rises[part] = own.rise
            add(&self.unfinished[0], -1)
