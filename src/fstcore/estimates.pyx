"""About how much the likelihood would rise if a feature were toggled.

The rows that hold the feature are scored again, in single precision. All others feel only the
shifts of ln M_c, which are taken to first order. The symbols are those of `likelihood`.
"""

cimport cython
from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from fstcore.counting cimport Column, column
from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.likelihood cimport LANES, RIVALS, LeaveOneOut, Row, rivals_of, without
from fstcore.vecmath cimport clip, fold_eights, rough_exp, rough_log, sum_lanes, vlog, vsum

import numpy as np

cdef enum:
    BATCH = 64  # rows whose odds are held at a time

cdef double NEVER = -1e30
cdef double HOPE = 1.0  # standard errors that are added to an estimate from some of the rows


def estimate(LeaveOneOut state not None, const int64_t[::1] features not None, int64_t most):
    """The gains of features that are all in the subset, or all outside it.

    The subset must be the last one that was valued with `prepare`. A feature that more than `most`
    rows hold is judged by that many, and its gain then errs on the high side.
    """
    cdef double[::1] gains = np.empty(features.shape[0])
    cdef int64_t i
    for i in range(features.shape[0]):
        if not 0 <= features[i] < state.table.n_features:
            raise ValueError(f"feature {features[i]} is outside the table")
        if state.members[features[i]] != state.members[features[0]]:
            raise ValueError("the features must all be in the subset, or all outside it")
    if not features.shape[0]:
        return gains.base
    cdef Estimator estimator = Estimator(state, -1 if state.members[features[0]] else 1)
    with nogil:
        for i in range(features.shape[0]):
            estimator.gain(features[i], most, &gains[i])
    return gains.base


@cython.final
@cython.internal
cdef class Estimator:
    """One thread's scratch. Its tables are those of an empty column, until one is patched in."""

    cdef LeaveOneOut state
    cdef double sign, plain_gain
    cdef int64_t done
    cdef double[::1] tokens, plain_shifts, new_shifts, new_thetas
    cdef float[::1] shifts, log_theta, plain_log_theta, log_priors, odds
    cdef int64_t[BATCH] picks
    cdef double[BATCH] rises
    cdef double rise
    cdef double[3] doubt  # the moments of the picked rows' rises, by their chances of being missed
    cdef float[BATCH] own_theta, own_shift, temper, against, crossed

    def __init__(self, LeaveOneOut state not None, double sign):
        cdef int64_t c, width = state.width
        cdef double[:, ::1] exact = np.zeros((4, width))
        cdef float[:, ::1] rough = np.empty((4, width), np.float32)
        self.state, self.sign = state, sign
        self.tokens, self.plain_shifts = exact[0], exact[1]
        self.new_shifts, self.new_thetas = exact[2], exact[3]
        self.shifts, self.log_theta = rough[0], rough[1]
        self.plain_log_theta, self.log_priors = rough[2], rough[3]
        self.odds = np.empty((BATCH + 1) * state.n_slots, np.float32)
        for c in range(width):
            self.ratios(c, state.M[c], 0.0)
        self.take_logs(width)
        for c in range(width):
            self.shifts[c] = self.plain_shifts[c] = self.new_shifts[c]
            self.log_theta[c] = self.plain_log_theta[c] = self.new_thetas[c]
            self.log_priors[c] = state.log_priors[c]
            self.plain_gain += self.plain_shifts[c] * state.slopes[c]

    cdef inline void ratios(self, int64_t at, double mass, double tokens) noexcept nogil:
        """By what M grows, and theta in whichever of the two subsets has the feature."""
        cdef double alpha = self.state.alpha
        cdef double after = max(mass + self.sign * (alpha + tokens), alpha)
        self.new_shifts[at], self.new_thetas[at] = after / mass, (alpha + tokens) / max(mass, after)

    cdef inline void take_logs(self, int64_t n) noexcept nogil:
        cdef double* shifts = &self.new_shifts[0]
        cdef double* thetas = &self.new_thetas[0]
        cdef int64_t j
        for j in range(n):
            shifts[j] = vlog(shifts[j])
        for j in range(n):
            thetas[j] = vlog(thetas[j])

    cdef int gain(self, int64_t f, int64_t most, double* out) except -1 nogil:
        cdef Column cells = column(self.state.table, f)
        cdef int64_t c, j, start = self.state.indptr[f], end = self.state.indptr[f + 1]
        cdef double result = self.plain_gain
        self.rise = 0.0
        self.doubt = [0.0, 0.0, 0.0]
        for j in range(cells.size):
            self.ratios(j, self.state.M[cells.classes[j]], cells.tokens[j])
        self.take_logs(cells.size)
        for j in range(cells.size):
            c = cells.classes[j]
            self.tokens[c], self.shifts[c] = cells.tokens[j], <float>self.new_shifts[j]
            self.log_theta[c] = <float>self.new_thetas[j]
            result += (self.new_shifts[j] - self.plain_shifts[c]) * self.state.slopes[c]
        if end - start > most:
            self.rescore_some(start, end, most)
        else:
            self.rescore_all(start, end)
        for j in range(cells.size):
            c = cells.classes[j]
            self.tokens[c], self.shifts[c] = 0.0, <float>self.plain_shifts[c]
            self.log_theta[c] = self.plain_log_theta[c]
        result += self.rise
        if self.doubt[0] > 0:
            result += HOPE * sqrt(max(self.doubt[2] - self.doubt[1] ** 2 / self.doubt[0], 0.0))
        out[0] = result / self.state.say if result == result else NEVER  # past a float's range
        return poll(&self.done, 16 + 8 * cells.size)

    cdef int rescore_all(self, int64_t start, int64_t end) except -1 nogil:
        cdef int64_t j, n
        while start < end:
            n = min(<int64_t>BATCH, end - start)
            for j in range(n):
                self.picks[j] = start + j
            self.rescore(n)
            self.rise += vsum(self.rises, n)
            poll(&self.done, 4 * n * self.state.n_slots)
            start += n
        return 0

    cdef int rescore_some(self, int64_t start, int64_t end, int64_t most) except -1 nogil:
        """At most `most` rows, evenly spaced, each with a chance in proportion to its stake."""
        cdef const int32_t* holders = &self.state.holders[0]
        cdef const uint8_t* stakes = &self.state.stakes[0]
        cdef int64_t j, n, total = 0, below = 0, spacing, wanted
        cdef double chance, rise
        for j in range(start, end):
            total += stakes[holders[j]]
        spacing = total // most + 1
        wanted = spacing // 2
        while start < end:
            n = 0
            while start < end and n < BATCH:
                below += min(<int64_t>stakes[holders[start]], spacing)
                self.picks[n], start = start, start + 1
                n, wanted = n + (below > wanted), wanted + (spacing if below > wanted else 0)
            self.rescore(n)
            for j in range(n):
                chance = min(stakes[holders[self.picks[j]]] / <double>spacing, 1.0)
                rise = self.rises[j] / chance
                self.rise += rise
                self.doubt[0] += 1 - chance
                self.doubt[1] += (1 - chance) * rise
                self.doubt[2] += (1 - chance) * rise * rise
            poll(&self.done, 16 * n * self.state.n_slots)
        return 0

    cdef void rescore(self, int64_t n) noexcept nogil:
        """Set what each of the picked rows gains beyond the first order."""
        cdef const int32_t* holders = &self.state.holders[0]
        cdef const double* counts = &self.state.counts[0]
        cdef const Row* rows = self.state.rows
        cdef const Row* row
        cdef int64_t c, j, slots = self.state.n_slots, pitch = self.state.pitch
        cdef double alpha = self.state.alpha, sign = self.sign, own, before, after, x
        cdef float beta = <float>self.state.beta, epsilon = <float>self.state.epsilon
        cdef float[BATCH] merits
        for j in range(n):
            prefetch(rows + holders[self.picks[j]])
        for j in range(n):
            row, x = rows + holders[self.picks[j]], counts[self.picks[j]]
            for c in range(pitch // 16):  # with many rows, most of the time is this wait
                prefetch(self.state.rough + holders[self.picks[j]] * pitch + 16 * c)
            own = alpha + without(self.tokens[row.label], row, x)
            before = max(self.state.M[row.label] - row.weight * row.length, alpha)
            after = max(before + sign * own, alpha)
            self.own_theta[j], self.own_shift[j] = <float>own, <float>before
            self.against[j], merits[j] = <float>after, <float>row.merit
            self.temper[j] = <float>max(row.length + sign * x, 0.0)
        for j in range(n):
            self.own_theta[j] /= max(self.own_shift[j], self.against[j])
            self.own_theta[j] = rough_log(self.own_theta[j])
            self.own_shift[j] = rough_log(self.against[j] / self.own_shift[j])
            self.temper[j] = beta / sqrtf(<float>2 + self.temper[j])
        if self.state.samples:
            self.log_odds(n, RIVALS, True)
        elif slots == 8:  # each call has a constant size, and so is compiled to its own loops
            self.log_odds(n, 8, False)
        elif slots == 24:
            self.log_odds(n, 24, False)
        elif slots == 32:
            self.log_odds(n, 32, False)
        else:
            self.log_odds(n, slots, False)
        for j in range(n):
            merits[j] = rough_log((epsilon + <float>1 / (<float>1 + self.against[j])) / merits[j])
        for j in range(n):
            self.rises[j] = rows[holders[self.picks[j]]].say * merits[j] - self.crossed[j]

    cdef inline void log_odds(self, int64_t n, int64_t slots, bint samples) noexcept nogil:
        """For each picked row, set its summed odds, and the first-order part that they replace."""
        cdef const float* log_priors = &self.log_priors[0]
        cdef const float* log_theta = &self.log_theta[0]
        cdef const float* shifts = &self.shifts[0]
        cdef float* odds = &self.odds[0]
        cdef float* line
        cdef const float* rough
        cdef const uint16_t* rivals
        cdef const Row* row
        cdef float[RIVALS] rival_theta, rival_shifts
        cdef float[LANES * BATCH] all_lanes
        cdef float* lanes = all_lanes
        cdef float* parts = odds + BATCH * slots
        cdef float t, step, reach, offset, limit = <float>(self.state.limit / 4)
        cdef double x
        cdef int64_t c, i, j
        for j in range(n):
            i, x = self.state.holders[self.picks[j]], self.state.counts[self.picks[j]]
            row, rough = self.state.rows + i, self.state.rough + i * self.state.pitch
            t, line = self.temper[j], odds + j * slots
            step = t * <float>(self.sign * x)
            reach = t * <float>(row.length if self.sign > 0 else row.length - x)
            offset = step * self.own_theta[j] - reach * self.own_shift[j]
            if samples:
                rivals = rivals_of(rough)
                t, offset = t - <float>row.temper, offset - <float>row.level
                for c in range(RIVALS):
                    rival_theta[c], rival_shifts[c] = log_theta[rivals[c]], shifts[rivals[c]]
                for c in range(RIVALS):
                    line[c] = clip(
                        (t * rough[c] - offset) + (step * rival_theta[c] - reach * rival_shifts[c]),
                        limit,
                    )
                for c in range(RIVALS):
                    parts[c] = <float>row.pull * (rival_shifts[c] - shifts[row.label])
                fold_eights(parts, RIVALS // LANES, lanes + LANES * j)
                continue
            offset += log_priors[row.label]
            for c in range(slots):
                line[c] = clip(
                    (t * rough[c] - offset) + (step * log_theta[c] - reach * shifts[c])
                    + log_priors[c],
                    limit,
                )
            for c in range(slots):
                parts[c] = rough[slots + c] * shifts[c]
            fold_eights(parts, slots // LANES, lanes + LANES * j)
        sum_lanes(lanes, n, &self.crossed[0])
        for c in range(n * slots):
            odds[c] = rough_exp(odds[c])
        for j in range(n):
            fold_eights(odds + j * slots, slots // LANES, lanes + LANES * j)
        sum_lanes(lanes, n, &self.against[0])
