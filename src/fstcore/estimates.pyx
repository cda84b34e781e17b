"""About how much the likelihood would rise if a feature were toggled.

The rows that hold the feature are scored again from their sketches, in single precision. All others
feel only the shifts of ln M_c, which are taken to first order; on request, a sample of them tells
what that misses. The symbols are those of `likelihood`.
"""

cimport cython
from libc.math cimport fabs, sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from fstcore.counting cimport Column, column
from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.likelihood cimport (
    LANES, MOST_SLOTS, LeaveOneOut, Sketch, odds_of, rivals_of, set_merit, sketch_of,
    without,
)
from fstcore.vecmath cimport clip, dot_eights, rough_exp, rough_log, sum_lanes, vsum

import numpy as np

cdef int64_t GLANCE = 8  # rows that are looked at, at least, for each that is drawn
cdef double HOPE = 1.0  # standard errors that are added to an estimate from some of the rows


def estimate(
    LeaveOneOut state not None, const int64_t[::1] features not None, int64_t most, int64_t others
):
    """The gains of features that are all in the subset, or all outside it.

    The rows must have been sketched for the subset. A feature that more than `most` rows hold is
    judged by that many, and its gain then errs on the high side. `others` is the size of the sample
    of the other rows.
    """
    cdef double[::1] gains = np.empty(features.shape[0])
    cdef GainEstimator estimator = GainEstimator(state, features)
    cdef int64_t i
    with nogil:
        for i in range(features.shape[0]):
            estimator.gain(features[i], most, others, &gains[i])
    return gains.base


@cython.final
cdef class GainEstimator:
    """One thread's scratch. Its tables are those of an empty column, until one is patched in."""

    def __init__(self, LeaveOneOut state not None, const int64_t[::1] features not None):
        cdef int64_t c, i, padded = state.width + MOST_SLOTS
        for i in range(features.shape[0]):
            state.check(features[i])
            if state.members[features[i]] != state.members[features[0]]:
                raise ValueError("the features must all be in the subset, or all outside it")
        self.state = state
        self.sign = -1 if features.shape[0] and state.members[features[0]] else 1
        self.exact, self.rough = np.zeros((3, padded)), np.zeros((6, padded), np.float32)
        self.M, self.slopes, self.tokens = &self.exact[0, 0], &self.exact[1, 0], &self.exact[2, 0]
        self.effects = Effects(&self.rough[0, 0], &self.rough[1, 0])
        self.plain = Effects(&self.rough[2, 0], &self.rough[3, 0])
        self.fresh = Effects(&self.rough[4, 0], &self.rough[5, 0])
        for c in range(state.width):
            self.M[c], self.slopes[c] = state.alpha * state.size + state.L[c], state.slopes[c]
        self.start()

    cdef void start(self) noexcept nogil:
        cdef int64_t c, width = self.state.width
        for c in range(width):
            self.set_ratios(self.plain, c, self.M[c], 0.0)
        take_logs(self.plain, width)
        self.plain_gain = 0.0
        for c in range(width):
            copy(self.effects, c, self.plain, c)
            self.plain_gain += self.plain.shifts[c] * self.slopes[c]

    cdef void set_ratios(
        self, Effects effects, int64_t at, double mass, double tokens
    ) noexcept nogil:
        """An effect before its logarithms are taken."""
        cdef double alpha = self.state.alpha
        cdef float after = <float>max(mass + self.sign * (alpha + tokens), alpha)
        effects.thetas[at] = <float>(alpha + tokens) / max(<float>mass, after)
        effects.shifts[at] = after / <float>mass

    cdef double patch(self, Column cells) noexcept nogil:
        """Gives the first-order gain of all rows."""
        cdef double gain = self.plain_gain
        cdef int64_t c, j
        for j in range(cells.size):
            self.set_ratios(self.fresh, j, self.M[cells.classes[j]], cells.tokens[j])
        take_logs(self.fresh, cells.size)
        for j in range(cells.size):
            c = cells.classes[j]
            self.tokens[c] = cells.tokens[j]
            copy(self.effects, c, self.fresh, j)
            gain += (self.fresh.shifts[j] - self.plain.shifts[c]) * self.slopes[c]
        return gain

    cdef int gain(self, int64_t f, int64_t most, int64_t others, double* out) except -1 nogil:
        cdef Column cells = column(self.state.table, f)
        cdef int64_t start = self.state.indptr[f], end = self.state.indptr[f + 1]
        self.rise, self.doubt = self.patch(cells), [0.0, 0.0, 0.0]
        if end - start > most:
            self.rescore_some(start, end, most)
        else:
            self.rescore_all(start, end, NULL)
        if others:
            self.rescore_others(start, end, others)
        self.unpatch(cells)
        if self.doubt[0] > 0:
            self.rise += HOPE * sqrt(max(self.doubt[2] - self.doubt[1] ** 2 / self.doubt[0], 0.0))
        out[0] = as_gain(self.state, self.rise)
        return poll(&self.done, 8 * cells.size + 64 * (min(end - start, most) + others))

    cdef void unpatch(self, Column cells) noexcept nogil:
        cdef int64_t j
        for j in range(cells.size):
            self.tokens[cells.classes[j]] = 0.0
            copy(self.effects, cells.classes[j], self.plain, cells.classes[j])

    cdef void rescore_all(self, int64_t start, int64_t end, double* slopes) noexcept nogil:
        """With `slopes`, the move is made in the sketches, and what that does to these is added."""
        cdef int64_t j, n
        while start < end:
            n = min(<int64_t>BATCH, end - start)
            for j in range(n):
                self.picks[j] = start + j
            self.rescore_picks(n)
            self.rise += vsum(self.rises, n)
            for j in range(n if slopes else 0):
                self.rewrite(j, slopes)
            start += n

    cdef void rescore_some(self, int64_t start, int64_t end, int64_t most) noexcept nogil:
        """At most `most` rows, evenly spaced, each with a chance in proportion to its stake."""
        cdef const int32_t* holders = &self.state.holders[0]
        cdef const uint8_t* stakes = &self.state.stakes[0]
        cdef int64_t stride = max((end - start) // (GLANCE * most), 1)
        cdef int64_t j, n, total = 0, below = 0, spacing, wanted
        cdef double chance, rise
        start += stride // 2
        for j in range((end - start + stride - 1) // stride):
            total += stakes[holders[start + j * stride]]
        spacing = total // most + 1
        wanted = spacing // 2
        while start < end:
            n = 0
            while start < end and n < BATCH:
                below += min(<int64_t>stakes[holders[start]], spacing)
                self.picks[n], start = start, start + stride
                n, wanted = n + (below > wanted), wanted + (spacing if below > wanted else 0)
            self.rescore_picks(n)
            for j in range(n):
                chance = min(<int64_t>stakes[holders[self.picks[j]]], spacing)
                chance *= 1.0 / (spacing * stride)
                rise = self.rises[j] / chance
                self.rise += rise
                self.doubt[0] += 1 - chance
                self.doubt[1] += (1 - chance) * rise
                self.doubt[2] += (1 - chance) * rise * rise

    cdef void rescore_others(self, int64_t start, int64_t end, int64_t most) noexcept nogil:
        """Of at most `most` evenly spaced rows, those that lack the feature."""
        cdef const int32_t* holders = &self.state.holders[0]
        cdef int64_t n, stride = (self.state.n_rows + most - 1) // most, i = stride // 2
        while i < self.state.n_rows:
            n = 0
            while i < self.state.n_rows and n < BATCH:
                while start < end and holders[start] < i:
                    start += 1
                self.sketches[n], self.counts[n] = sketch_of(self.state, i), 0.0
                n += (start == end or holders[start] != i) and not self.sketches[n].is_blank
                i += stride
            self.rescore(n)
            self.rise += stride * vsum(self.rises, n)

    cdef void rescore_picks(self, int64_t n) noexcept nogil:
        cdef int64_t j
        for j in range(n):
            self.sketches[j] = sketch_of(self.state, self.state.holders[self.picks[j]])
            self.counts[j] = self.state.counts[self.picks[j]]
        self.rescore(n)

    cdef void rescore(self, int64_t n) noexcept nogil:
        """Set what each of the `sketches` gains beyond the first order."""
        cdef const Sketch* row
        cdef const uint16_t* rivals
        cdef Effects effects = self.effects
        cdef int64_t c, j, slots = self.state.n_slots, whole = (n + LANES - 1) // LANES * LANES
        cdef double alpha = self.state.alpha, x
        cdef float beta = <float>self.state.beta, epsilon = <float>self.state.epsilon
        cdef float sign = <float>self.sign, least = <float>alpha, after
        cdef float[BATCH] merits, before
        for j in range(n):
            for c in range(self.state.pitch // 64):  # with many rows, most of the time is this wait
                prefetch(<char*>self.sketches[j] + 64 * c)
        for j in range(n):
            row, x = self.sketches[j], self.counts[j]
            self.own[j] = <float>(alpha + without(self.tokens[row.label], row.weight * x))
            before[j] = <float>max(self.M[row.label] - row.weight * row.length, alpha)
            self.step[j], self.reach[j], merits[j] = sign * <float>x, row.length, row.merit
            if self.state.samples:
                rivals = rivals_of(row, slots)
                for c in range(slots):
                    self.rival_thetas[j * slots + c] = effects.thetas[rivals[c]]
                    self.rival_shifts[j * slots + c] = effects.shifts[rivals[c]]
        for j in range(n, whole):
            self.own[j] = before[j] = self.reach[j] = self.step[j] = merits[j] = 1
        for j in range(whole):
            self.length[j] = max(self.reach[j] + self.step[j], <float>0)
            self.temper[j] = beta / sqrtf(<float>2 + self.length[j])
            self.reach[j] = min(self.reach[j], self.length[j])
            after = max(before[j] + sign * self.own[j], least)
            self.own[j] = (
                self.step[j] * rough_log(self.own[j] / max(before[j], after))
                - self.reach[j] * rough_log(after / before[j])
            )
        self.new_odds(n)
        for j in range(whole):
            merits[j] = rough_log((epsilon + <float>1 / (<float>1 + self.against[j])) / merits[j])
        for j in range(n):
            row = self.sketches[j]
            self.rises[j] = row.say * merits[j] - row.pull * (
                self.crossed[j] - row.against * effects.shifts[row.label]
            )

    cdef void new_odds(self, int64_t n) noexcept nogil:
        """Set the factors of each row's odds, their new sum, and their old one by the shifts."""
        cdef int64_t c, j, k, slots = self.state.n_slots, pitch = slots * self.state.samples
        cdef const float* thetas = &self.rival_thetas[0] if pitch else self.effects.thetas
        cdef const float* shifts = &self.rival_shifts[0] if pitch else self.effects.shifts
        cdef const float* old
        cdef float* changes = self.changes
        cdef float* factors = self.factors
        cdef float[LANES] moved, powers
        cdef float[LANES * BATCH] against, crossed
        cdef float t, cooling, step, reach, own, limit = <float>(36 * fabs(self.sign))
        for j in range(n):
            old, t = odds_of(self.sketches[j]), self.temper[j]
            step, reach, own = self.step[j], self.reach[j], self.own[j]
            cooling = t - self.sketches[j].temper
            for k in range(slots // LANES):
                k *= LANES
                for c in range(LANES):
                    moved[c] = step * thetas[k + c] - reach * shifts[k + c] - own
                    powers[c] = clip(cooling * old[slots + k + c] + t * moved[c], limit)
                for c in range(LANES):
                    changes[j * slots + k + c] = moved[c]
                for c in range(LANES):
                    factors[j * slots + k + c] = powers[c]
            dot_eights(old, shifts, slots // LANES, &crossed[LANES * j])
            thetas, shifts = thetas + pitch, shifts + pitch
        for c in range(n * slots):
            factors[c] = rough_exp(factors[c])
        for j in range(n):
            old = odds_of(self.sketches[j])
            dot_eights(old, factors + j * slots, slots // LANES, &against[LANES * j])
        sum_lanes(&crossed[0], n, &self.crossed[0])
        sum_lanes(&against[0], n, &self.against[0])

    cdef void rewrite(self, int64_t j, double* slopes) noexcept nogil:
        """Make the sketch of a picked row what `rescore` found."""
        cdef Sketch* row = self.sketches[j]
        cdef float* odds = odds_of(row)
        cdef float new, change, total = 0, pull = row.pull
        cdef int64_t c, slots = self.state.n_slots
        row.length, row.temper, row.is_blank = self.length[j], self.temper[j], False
        set_merit(row, self.against[j], <float>self.state.epsilon)
        for c in range(slots):
            new = min(max(<float>1e-20, odds[c] * self.factors[j * slots + c]), <float>1e12)
            change = row.pull * new - pull * odds[c]
            slopes[rivals_of(row, slots)[c] if self.state.samples else c] += change
            odds[c], total = new, total + change
            odds[slots + c] += self.changes[j * slots + c]
        slopes[row.label] -= total


cdef inline void take_logs(Effects effects, int64_t n) noexcept nogil:
    """Of whole eights, so some spare entries too."""
    cdef int64_t j
    n = (n + LANES - 1) // LANES * LANES
    for j in range(n):
        effects.thetas[j] = rough_log(effects.thetas[j])
    for j in range(n):
        effects.shifts[j] = rough_log(effects.shifts[j])


cdef inline void copy(Effects target, int64_t to, Effects source, int64_t at) noexcept nogil:
    target.thetas[to], target.shifts[to] = source.thetas[at], source.shifts[at]
