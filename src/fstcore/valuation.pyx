"""The exact likelihoods of a subset and of some larger ones, in one pass over the rows.

The symbols are those of `likelihood`. Step 0 is the subset, and each further step adds a staged
feature. Over the steps that do not touch a row, its odds change only through M:

    odds_ic(s) = E_ic F_c(s) G_i(s),    F_c(s) = (M_c(s) / M_c(0))^-u,    u = t_i l_i,
                                        G_i(s) = (M'_y(s) / M_y(0))^u.

Rows of one length share F, so they are taken in the order of their lengths. A step then costs a
row one dot product, and not an exponential for each class.

A row's sketch has a stratum for each class. Where classes are many, they are dealt out to the
strata in turn, and one stands for its stratum: it is drawn in proportion to its odds.
"""

cimport cython
from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from fstcore.counting cimport Column, column
from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.likelihood cimport (
    LANES, MOST_SLOTS, STRATA, RowEntry, LeaveOneOut, Sketch, Term, odds_of, rivals_of, set_merit,
    sketch_of, without,
)
from fstcore.vecmath cimport (
    Bits32, Bits64, bounded_exp, bounded_exp2, clip, dot_eights, sum_lanes, vlog, vsum_eights
)

import numpy as np

cdef enum:
    BLOCK = 128  # rows that are summed together, whatever the number of threads
    GROUP = 256  # pairs of a row and a step that are finished together
    STEPS = 64   # at most, with step 0
    SLOTS = 256  # lengths for which a thread keeps F, at most
    FEWEST = 16  # and at least

cdef double LOG2_E = 1.4426950408889634
cdef double LIMIT = 400.0  # of ln E; beyond it, p is 0 or 1 whatever F and G are
cdef double STEEP = 100.0  # the limit of ln F and ln G, past which E is made anew at each step
cdef int64_t KEPT = 1 << 18  # numbers in a thread's F, unless its fewest slots need more


@cython.final
cdef class Valuation:
    """The rows are sketched at the step `sketched`, unless that is -1."""

    cdef LeaveOneOut state
    cdef int64_t n_steps, sketched, padded
    cdef readonly int64_t n_blocks
    cdef double drift  # the largest ln(M_c(s) / M_c(0))
    cdef const int64_t[::1] order
    cdef double[::1] smoothings, log2_priors, ones, blank_merits
    cdef double[:, ::1] L, log_M, shifts, block_values  # L is by class, and the others by step
    cdef float[:, ::1] block_slopes
    cdef uint8_t[::1] stakes  # in our order, so that threads do not write to one cache line

    def __init__(self, LeaveOneOut state not None, int64_t sketched):
        cdef int64_t c, j, s, n = len(state.staged) + 1, width = state.width
        cdef Column cells
        if not (state.size and n <= STEPS and sketched < n):
            raise ValueError("the subset is empty, or there is no such step")
        self.state, self.n_steps, self.sketched = state, n, sketched
        self.n_blocks = (state.n_rows + BLOCK - 1) // BLOCK
        self.padded = (width + state.n_slots - 1) // state.n_slots * state.n_slots
        self.L, self.smoothings = np.empty((width, n)), np.empty(n)
        self.log_M, self.shifts = np.zeros((2, n, self.padded))
        self.log2_priors, self.ones, self.blank_merits = np.ones((3, width))
        for s in range(n):
            self.smoothings[s] = state.alpha * (state.size + s)
            for c in range(width):
                self.L[c, s] = self.L[c, s - 1] if s else state.L[c]
            if s:
                cells = column(state.table, state.staged[s - 1])
                for j in range(cells.size):
                    self.L[cells.classes[j], s] += cells.tokens[j]
            for c in range(width):
                self.log_M[s, c] = vlog(self.smoothings[s] + self.L[c, s])
                self.shifts[s, c] = self.log_M[s, c] - self.log_M[0, c]
                self.drift = max(self.drift, self.shifts[s, c])
        for c in range(width):
            self.log2_priors[c] = state.log_priors[c] * LOG2_E
        for c in range(state.n_classes):
            self.blank_merits[c] = vlog(state.epsilon + state.priors[c])
        self.order = by_length(state.lengths) if n > 2 else np.arange(state.n_rows)
        self.block_values = np.empty((self.n_blocks, n))
        if sketched >= 0:
            self.block_slopes = np.empty((self.n_blocks, width), np.float32)
            self.stakes = np.empty(state.n_rows, np.uint8)

    def evaluate(self, int64_t first, int64_t last):
        """Value the rows of a range of blocks. Threads may take different ranges."""
        cdef RunValuer valuer
        cdef int64_t block, done = 0
        try:
            valuer = self.state.spare.pop()
        except IndexError:
            valuer = RunValuer(self.state.width)
        valuer.begin(self)
        with nogil:
            for block in range(max(first, 0), min(last, self.n_blocks)):
                valuer.block(block)
                poll(&done, BLOCK * self.state.width * self.n_steps)
        valuer.job = valuer.state = None
        self.state.spare.append(valuer)

    def collect(self):
        """Join the blocks, once `evaluate` has covered them all. Gives the value at each step."""
        cdef LeaveOneOut state = self.state
        cdef double[::1] values = np.zeros(self.n_steps)
        cdef int64_t block, c, i
        for block in range(self.n_blocks):
            for i in range(self.n_steps):
                values[i] += self.block_values[block, i]
        if self.sketched >= 0:
            state.slopes[:] = 0.0
            for block in range(self.n_blocks):
                for c in range(state.width):
                    state.slopes[c] += self.block_slopes[block, c]
            for i in range(state.n_rows):
                if self.stakes[i]:
                    state.stakes[self.order[i]] = self.stakes[i]
        return (values.base / state.say).tolist()


cdef object by_length(const double[::1] lengths):
    """Sixteen bits of a length are enough to bring equal ones together."""
    cdef uint16_t[::1] keys = np.empty(lengths.shape[0], np.uint16)
    cdef Bits32 bits
    cdef int64_t i
    for i in range(lengths.shape[0]):
        bits.real = <float>min(max(lengths[i], 1e-3), 1e6)
        keys[i] = <uint16_t>((bits.raw - 0x3A000000U) >> 12)
    return np.argsort(keys.base, kind="stable")


cdef struct ValuedRow:  # at some steps
    int64_t number, label
    double weight, length
    double own       # Z_iy
    double steepness  # a bound on ln F and ln G, over u
    double* Z
    int64_t at       # where its step 0 is in the group
    uint8_t* stake


@cython.final
@cython.internal
cdef class RunValuer:
    """One thread's scratch."""

    cdef Valuation job
    cdef LeaveOneOut state
    cdef int64_t width, n_slots
    cdef double[::1] Z, E, F
    cdef float[::1] shares
    cdef float* slopes
    cdef uint64_t[SLOTS] keys, has_steps  # of F
    cdef double[(GROUP + STEPS) * LANES] lanes
    cdef double[GROUP + STEPS] against, bases, powers  # G is the base to the power

    def __init__(self, int64_t width):
        self.Z, self.E = np.zeros((2, width + MOST_SLOTS))
        self.width, self.F = width, np.empty(KEPT)
        self.shares = np.zeros(width + MOST_SLOTS, np.float32)

    cdef int begin(self, Valuation job) except -1:
        self.job, self.state, self.n_slots = job, job.state, SLOTS
        while self.n_slots > FEWEST and self.n_slots * job.n_steps * self.width > KEPT:
            self.n_slots //= 2
        if self.F.shape[0] < self.n_slots * job.n_steps * self.width:
            self.F = np.empty(self.n_slots * job.n_steps * self.width)
        memset(self.has_steps, 0, sizeof(self.has_steps))
        return 0

    cdef void block(self, int64_t block) noexcept nogil:
        cdef int64_t start = block * BLOCK, end = min(start + BLOCK, self.state.n_rows)
        cdef int64_t i, j, s, size = 0, n = self.job.n_steps
        cdef double[GROUP] says
        cdef double[STEPS] values
        cdef double blank = 0.0
        cdef ValuedRow row
        memset(values, 0, sizeof(values))
        if self.job.sketched >= 0:
            self.slopes = &self.job.block_slopes[block, 0]
            memset(self.slopes, 0, self.width * sizeof(float))
        for j in range(start, end):
            if j + 4 < end:
                self.fetch(self.job.order[j + 4])
            row.number = i = self.job.order[j]
            row.label, row.weight, row.at = self.state.codes[i], self.state.weights[i], size * n
            if self.job.sketched >= 0:
                row.stake = &self.job.stakes[j]
                row.stake[0] = 0
            if self.state.spans[i].size:
                self.walk(&row)
                says[size], size = self.state.says[i], size + 1
            else:
                blank += self.state.says[i] * self.job.blank_merits[row.label]
                if self.job.sketched >= 0 and not sketch_of(self.state, i).is_blank:
                    self.walk(&row)
            if size * n >= GROUP or j == end - 1:
                self.finish(size * n)
                for i in range(size):
                    for s in range(n):
                        values[s] += says[i] * self.against[i * n + s]
                size = 0
        for s in range(n):
            self.job.block_values[block, s] = values[s] + blank

    cdef inline void fetch(self, int64_t i) noexcept nogil:
        cdef int64_t at
        for at in range(min(self.state.spans[i].size * <int64_t>sizeof(RowEntry) + 63, 512) // 64):
            prefetch(<char*>(self.state.entries + self.state.spans[i].first) + 64 * at)
        for at in range(self.state.pitch // 64 if self.job.sketched >= 0 else 0):
            prefetch(<char*>sketch_of(self.state, i) + 64 * at)

    cdef void finish(self, int64_t size) noexcept nogil:
        """Leave ln(epsilon + p) in `against`."""
        cdef double* against = self.against
        cdef double* bases = self.bases
        cdef double epsilon = self.state.epsilon
        cdef int64_t j
        sum_lanes(&self.lanes[0], size, against)
        for j in range(size):
            bases[j] = self.powers[j] * vlog(bases[j])
        for j in range(size):
            against[j] = epsilon + 1.0 / (1.0 + against[j] * bounded_exp(bases[j]))
        for j in range(size):
            against[j] = vlog(against[j])

    cdef void walk(self, ValuedRow* row) noexcept nogil:
        """Through the steps. A row's staged entries come last, and in their order."""
        cdef const Term* terms = self.state.terms
        cdef const RowEntry* entry = self.state.entries + self.state.spans[row.number].first
        cdef const RowEntry* end = entry + self.state.spans[row.number].size
        cdef int64_t step, first = 0, n = self.job.n_steps
        cdef double tokens = self.job.L[row.label, 0], smoothing = self.job.smoothings[0]
        row.length, row.own, row.Z = 0.0, 0.0, &self.Z[0]
        memset(row.Z, 0, self.width * sizeof(double))
        while entry != end and not terms[entry.feature].step:
            add(row, entry, terms)
            entry += 1
        row.steepness = self.job.drift - 1.0 + (smoothing + tokens) / (
            smoothing + without(tokens, row.weight * row.length)
        )
        while entry != end:
            step = terms[entry.feature].step
            self.stretch(row, first, step)
            add(row, entry, terms)
            first, entry = step, entry + 1
        self.stretch(row, first, n)

    cdef void stretch(self, const ValuedRow* row, int64_t first, int64_t last) noexcept nogil:
        """Steps over which the row's Z stays the same."""
        cdef int64_t s, slot, eights = self.width // LANES, y = row.label
        cdef double t = self.state.beta / sqrt(2.0 + row.length), u = t * row.length
        cdef double* lanes = &self.lanes[LANES * row.at]
        cdef double* bases = &self.bases[row.at]
        cdef double* powers = &self.powers[row.at]
        cdef const double* F = &self.job.ones[0]
        cdef const double* tokens = &self.job.L[y, 0]
        cdef const double* smoothings = &self.job.smoothings[0]
        cdef double own = row.weight * row.length, scale
        for s in range(first, last):
            bases[s] = smoothings[s] + without(tokens[s], own)
        if last - first == 1 or not u * row.steepness < STEEP:
            for s in range(first, last):
                scale, bases[s], powers[s] = vlog(bases[s]), 1.0, 0.0
                self.exponentials(row, t, s, scale)
                dot_eights(&self.E[0], F, eights, lanes + LANES * s)
                if s == self.job.sketched:
                    self.sketch(row, t, F, scale, 1.0)
            return
        self.exponentials(row, t, 0, self.job.log_M[0, y])
        scale, slot = 1.0 / (smoothings[0] + tokens[0]), self.factors(row.length, first, last)
        F = &self.F[slot * self.job.n_steps * self.width]
        for s in range(first, last):
            dot_eights(&self.E[0], F + s * self.width, eights, lanes + LANES * s)
        for s in range(first, last):
            bases[s], powers[s] = bases[s] * scale, u
        if first <= self.job.sketched < last:
            s = self.job.sketched
            own = vlog(bases[s])
            self.sketch(
                row, t, F + s * self.width, own + self.job.log_M[0, y], bounded_exp(u * own)
            )

    cdef inline void exponentials(
        self, const ValuedRow* row, double t, int64_t step, double log_mass
    ) noexcept nogil:
        """E: the odds with the M of a step, and this ln M'_y."""
        cdef const double* log_M = &self.job.log_M[step, 0]
        cdef const double* log_priors = &self.job.log2_priors[0]
        cdef const double* Z = row.Z
        cdef double* E = &self.E[0]
        cdef double length = row.length, own = row.own - length * log_mass
        cdef double prior = log_priors[row.label], limit = LIMIT * LOG2_E
        cdef int64_t c
        t *= LOG2_E
        for c in range(self.width):
            E[c] = clip(t * (Z[c] - length * log_M[c] - own) + (log_priors[c] - prior), limit)
        E[row.label] = -limit
        for c in range(self.width):
            E[c] = bounded_exp2(E[c])

    cdef inline int64_t factors(self, double length, int64_t first, int64_t last) noexcept nogil:
        """The slot that has F for these steps. Lengths that differ only by rounding share one."""
        cdef Bits64 key
        key.real = length
        key.raw = (key.raw + 32) >> 6 << 6
        cdef int64_t c, s, slot = (key.raw * 0x9E3779B97F4A7C15ULL >> 40) & (self.n_slots - 1)
        cdef uint64_t wanted = (~<uint64_t>0 >> (64 - (last - first))) << first
        cdef const double* shifts
        cdef double* F
        if key.real < 1e9 and key.real == <int64_t>key.real:
            slot = <int64_t>key.real & (self.n_slots - 1)
        if self.keys[slot] != key.raw:
            self.keys[slot], self.has_steps[slot] = key.raw, 0
        wanted &= ~self.has_steps[slot]
        if wanted:
            self.has_steps[slot] |= wanted
            length = -LOG2_E * self.state.beta * key.real / sqrt(2.0 + key.real)
            for s in range(first, last):
                F = &self.F[(slot * self.job.n_steps + s) * self.width]
                shifts = &self.job.shifts[s, 0]
                for c in range(self.width if wanted >> s & 1 else 0):
                    F[c] = bounded_exp2(length * shifts[c])
        return slot

    cdef void sketch(
        self, const ValuedRow* row, double t, const double* F, double log_mass, double G
    ) noexcept nogil:
        """Of the row at the sketched step, whose odds are E F G, with its part of the slopes."""
        cdef Sketch* sketch = sketch_of(self.state, row.number)
        cdef const double* log_M = &self.job.log_M[self.job.sketched, 0]
        cdef const double* E = &self.E[0]
        cdef const double* Z = row.Z
        cdef float* shares = &self.shares[0]
        cdef float* slopes = self.slopes
        cdef float* odds = odds_of(sketch)
        cdef int64_t c, slots = self.state.n_slots
        cdef float* margins = odds + slots
        cdef uint16_t* rivals = rivals_of(sketch, slots)
        cdef double length = row.length, own = row.own - length * log_mass
        cdef double total = vsum_eights(&self.lanes[LANES * (row.at + self.job.sketched)], 1)
        cdef float p, pull, against = <float>min(max(total * G, 1e-12), 1e12)
        cdef double scale = against / total
        sketch.length, sketch.weight, sketch.temper = <float>length, <float>row.weight, <float>t
        sketch.say = <float>(self.state.says[row.number] * (self.state.n_rows / self.state.say))
        sketch.label, sketch.is_blank = <uint16_t>row.label, length == 0
        p = set_merit(sketch, against, <float>self.state.epsilon)
        # By the root of the slope of its merit: a row that is plainly right has little at stake.
        p = (sqrtf(p * (<float>1 - p) / sketch.merit) + <float>0.03) * <float>64 * sketch.say
        row.stake[0], pull = <uint8_t>(<int>min(max(<float>0, p), <float>254) + 1), sketch.pull
        if not self.state.samples:
            shares = odds
        for c in range(self.width):
            shares[c] = <float>(E[c] * F[c] * scale + 1e-20)  # denormals are slow
        for c in range(self.width):
            slopes[c] += pull * shares[c]
        slopes[row.label] -= pull * against
        if self.state.samples:
            for c in range(slots // STRATA):
                draw(shares, self.job.padded // slots, slots, STRATA * c, row.number, odds, rivals)
            for c in range(slots):
                margins[c] = <float>(Z[rivals[c]] - length * log_M[rivals[c]] - own)
        else:
            for c in range(self.width):
                margins[c] = <float>(Z[c] - length * log_M[c] - own)


cdef inline void add(ValuedRow* row, const RowEntry* entry, const Term* terms) noexcept nogil:
    cdef const Term* term = terms + entry.feature
    cdef const double* logs = term.logs
    cdef double* Z = row.Z
    cdef double x = entry.count
    cdef int64_t j, k
    cdef double[LANES] part
    row.length, row.own = row.length + x, row.own + entry.own
    if term.classes:
        for j in range(term.size):
            Z[term.classes[j]] += x * logs[j]
        return
    for j in range(term.size // LANES):
        for k in range(LANES):
            part[k] = Z[LANES * j + k] + x * logs[LANES * j + k]
        for k in range(LANES):
            Z[LANES * j + k] = part[k]


cdef inline void draw(
    const float* odds, int64_t depth, int32_t slots, int32_t first, int64_t row, float* totals,
    uint16_t* rivals,
) noexcept nogil:
    """For the strata from `first` on, the sum of each one's odds, and one of its classes."""
    cdef float[STRATA] sums, wanted
    cdef int32_t[STRATA] places
    cdef uint32_t start = <uint32_t>(row + first) * 2654435769U + 12345U
    cdef int64_t k
    cdef int32_t c
    odds, totals, rivals = odds + first, totals + first, rivals + first
    for c in range(STRATA):
        sums[c] = 0
    for k in range(depth):
        for c in range(STRATA):
            sums[c] += odds[k * slots + c]
    for c in range(STRATA):
        totals[c], places[c] = sums[c], first + c
    for c in range(STRATA):
        wanted[c] = sums[c] * <float><int32_t>((start + <uint32_t>c * 1779033703U) >> 9)
    for c in range(STRATA):
        wanted[c], sums[c] = wanted[c] * <float>(1.0 / 8388608), 0
    for k in range(depth - 1):
        for c in range(STRATA):
            sums[c] += odds[k * slots + c]
            places[c] += slots if sums[c] <= wanted[c] else 0
    for c in range(STRATA):
        rivals[c] = <uint16_t>places[c]
