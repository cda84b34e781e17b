"""The exact likelihood of a subset, and the preparation of its rows for `estimates`.

The symbols are those of `likelihood`. Where classes are many, each row is prepared with RIVALS of
them, drawn in proportion to their odds, so that an estimate costs the same however many there are.
"""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from fstcore.counting cimport Column, column
from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.likelihood cimport (
    BLOCK, LANES, RIVALS, Entry, LeaveOneOut, Row, Sums, rivals_of, temper, without
)
from fstcore.vecmath cimport (
    bounded_exp, bounded_exp2, clip, fold_eights, sum_lanes, vexp, vlog, vsum
)

import numpy as np

cdef enum:
    GROUP = 16  # rows whose odds are held at a time, where classes are few
    CHUNK = 64  # odds that a draw can pass over at once
    SHORT = 32  # whole lengths up to this share the odds of classes without any of a row's features

cdef float NEVER = -1e30  # the margin of a row's own class

cdef double LOG2_E = 1.4426950408889634

cdef struct Own:  # of a row
    double score  # Z_iy - l_i ln M'_y
    double temper


def evaluate(LeaveOneOut state not None, int64_t first, int64_t last, bint prepare):
    """Value the rows of a range of blocks. Threads may take different ranges."""
    cdef Valuer valuer = Valuer(state, prepare)
    cdef int64_t block, done = 0
    with nogil:
        for block in range(max(first, 0), min(last, state.n_blocks)):
            valuer.block(block)
            poll(&done, BLOCK * state.width)


@cython.final
@cython.internal
cdef class Valuer:
    """One thread's scratch."""

    cdef LeaveOneOut state
    cdef bint prepare
    cdef double* slopes
    cdef double[::1] odds, Z, chunks, lanes, log2_priors
    cdef int32_t[::1] touched
    cdef uint8_t[::1] marks
    # For each whole length, P_c M_c^(-t l) over its largest: each class's, and then their sums.
    cdef double[:, :, ::1] bases
    cdef double[SHORT + 1] tops
    cdef bint[SHORT + 1] has_base

    def __init__(self, LeaveOneOut state not None, bint prepare):
        self.state, self.prepare = state, prepare
        self.log2_priors = state.log_priors.base * LOG2_E
        self.odds = np.empty(state.width + CHUNK if state.samples else GROUP * state.width)
        if state.samples:
            self.Z, self.chunks = np.zeros(2 * state.width), np.empty(state.width // CHUNK + 2)
            self.lanes = np.empty(LANES * len(self.chunks))
            self.touched = np.empty(state.width + 1, np.int32)
            self.marks = np.zeros(state.width, np.uint8)
            self.bases = np.empty((SHORT + 1, 2, state.width))

    cdef void block(self, int64_t block) noexcept nogil:
        cdef int64_t start = block * BLOCK, n = min(<int64_t>BLOCK, self.state.n_rows - start)
        cdef int64_t i, j, n_held = 0
        cdef Row* rows = self.state.rows + start
        cdef int64_t[BLOCK] held  # the rows that have any of the features
        cdef double[BLOCK] masses, lengths, p
        cdef Own[BLOCK] own
        cdef double smoothing = self.state.alpha * self.state.size, epsilon = self.state.epsilon
        for i in range(n):
            held[n_held], lengths[n_held] = i, rows[i].length
            masses[n_held] = without(self.state.L[rows[i].label], rows + i, rows[i].length)
            n_held += rows[i].length != 0
            p[i] = self.state.priors[rows[i].label]
        for j in range(n_held):
            own[j].score = -lengths[j] * vlog(smoothing + masses[j])
            own[j].temper = temper(self.state, lengths[j])
        for j in range(n_held):
            own[j].score += self.state.sums[start + held[j]].own
        if self.prepare:
            self.slopes = &self.state.block_slopes[block, 0]
            memset(self.slopes, 0, self.state.width * sizeof(double))
            for i in range(n):
                if rows[i].length == 0 and not rows[i].is_blank:
                    self.prepare_blank(start + i)
                rows[i].is_blank = rows[i].length == 0
        if self.state.samples:
            for j in range(n_held):
                p[held[j]] = self.among_many(start + held[j], own[j])
        else:
            for j in range((n_held + GROUP - 1) // GROUP):
                i = j * GROUP
                self.among_few(start, held + i, own + i, min(<int64_t>GROUP, n_held - i), p)
        if self.prepare:
            for i in range(n):
                rows[i].merit, masses[i] = epsilon + p[i], rows[i].say
            self.set_stakes(&self.state.stakes[start], p, masses, n)
        for i in range(n):
            p[i] = vlog(epsilon + p[i])
        for i in range(n):
            p[i] *= rows[i].say
        self.state.block_values[block] = vsum(p, n)

    cdef void set_stakes(
        self, uint8_t* stakes, const double* p, const double* says, int64_t n
    ) noexcept nogil:
        """By the root of the slope of a row's merit: a row that is plainly right has little."""
        cdef float epsilon = <float>self.state.epsilon, unit = <float>(64 / self.state.usual_say)
        cdef float[BLOCK] sizes
        cdef float own
        cdef int64_t i
        for i in range(n):
            own = <float>p[i]
            own = sqrtf(own * (<float>1 - own) / (epsilon + own)) + <float>0.03
            sizes[i] = clip(own * unit * <float>says[i], <float>254)
        for i in range(n):
            stakes[i] = <uint8_t>(<int>max(sizes[i], <float>0) + 1)

    cdef inline void among_few(
        self, int64_t start, const int64_t* group, const Own* own, int64_t size, double* p
    ) noexcept nogil:
        """Set p for a group of a block's rows. Each call has a constant size, if that is small."""
        cdef int64_t width = self.state.width
        if width == 8:
            self.score(start, group, own, size, p, 8)
        elif width == 24:
            self.score(start, group, own, size, p, 24)
        elif width == 32:
            self.score(start, group, own, size, p, 32)
        else:
            self.score(start, group, own, size, p, width)

    cdef inline void score(
        self, int64_t start, const int64_t* group, const Own* own, int64_t size, double* p,
        int64_t width,
    ) noexcept nogil:
        """The exponentials of a group make one long loop."""
        cdef double* odds = &self.odds[0]
        cdef double* slopes = self.slopes
        cdef double* line
        cdef float* rough
        cdef Row* row
        cdef double[GROUP * LANES] lanes
        cdef double[GROUP] sums
        cdef double against, pull
        cdef int64_t i, j, c
        for j in range(size):
            i = start + group[j]
            rough = self.state.rough + i * self.state.pitch if self.prepare else NULL
            log_odds(self, i, own[j], &self.state.Z[i, 0], 0, width, odds + j * width, rough)
            if rough:
                rough[self.state.rows[i].label] = NEVER
        for j in range(size):  # the next group's rows come in while these are worked on
            for c in range(width // LANES):
                prefetch(<void*>(
                    <size_t>&self.state.Z[start + group[j], 0] + 8 * GROUP * width + 64 * c
                ))
                prefetch(<void*>(
                    <size_t>self.state.rough + 8 * (start + group[j] + GROUP) * width + 64 * c
                ))
            for c in range(j * width, (j + 1) * width):
                odds[c] = bounded_exp2(odds[c])
        for j in range(size):
            odds[j * width + self.state.rows[start + group[j]].label] = 0.0
        for j in range(size):
            fold_eights(odds + j * width, width // LANES, &lanes[LANES * j])
        sum_lanes(&lanes[0], size, &sums[0])
        for j in range(size):
            i, line, against = group[j], odds + j * width, sums[j]
            p[i] = 1.0 / (1.0 + against)
            if self.prepare:
                row = self.state.rows + start + i
                rough = self.state.rough + (start + i) * self.state.pitch + width
                pull = pull_of(self.state, row, own[j].temper, p[i])
                line[row.label] = -against
                for c in range(width):
                    slopes[c] += pull * line[c]
                for c in range(width):
                    rough[c] = <float>(pull * line[c] + 1e-30)  # denormals are slow

    cdef void prepare_blank(self, int64_t i) noexcept nogil:
        """A row without any of the features, whose rivals go by their priors."""
        cdef float* rough = self.state.rough + i * self.state.pitch
        if self.state.samples:
            self.among_many(i, Own(0.0, temper(self.state, 0.0)))
        else:
            memset(rough, 0, self.state.pitch * sizeof(float))
            rough[self.state.rows[i].label] = NEVER

    cdef double among_many(self, int64_t i, Own own) noexcept nogil:
        """Gives p_i, and prepares the row."""
        cdef Row* row = self.state.rows + i
        cdef const Sums* sums = self.state.sums + i
        cdef float* rough = self.state.rough + i * self.state.pitch
        cdef uint16_t* rivals = rivals_of(rough)
        cdef double* Z = &self.Z[0]
        cdef double against, p
        cdef int64_t k, n_touched = 0
        if 2 * sums.load <= self.state.width and row.length <= SHORT and (
            row.length == <int>row.length
        ):
            n_touched = self.gather(i)
            against = self.sparse_odds(i, own, n_touched, rivals)
        else:
            Z = &self.state.Z[sums.line, 0] if sums.line >= 0 else Z + self.state.width
            if sums.line < 0:
                self.state.add_up(i, Z)
            against = self.dense_odds(i, own, Z, rivals)
        p = 1.0 / (1.0 + against)
        if self.prepare:
            row.temper, row.level = own.temper, vlog(against / RIVALS + 1e-300)
            row.pull = pull_of(self.state, row, own.temper, p) * against / RIVALS
            for k in range(RIVALS):
                rough[k] = <float>(
                    Z[rivals[k]] - row.length * self.state.log_M[rivals[k]] - own.score
                )
                self.slopes[rivals[k]] += row.pull
            self.slopes[row.label] -= RIVALS * row.pull
        for k in range(n_touched):
            Z[self.touched[k]], self.marks[self.touched[k]] = 0.0, 0
        return p

    cdef double dense_odds(
        self, int64_t i, Own own, const double* Z, uint16_t* rivals
    ) noexcept nogil:
        """The sum of a row's odds. To prepare, it also draws the rivals."""
        cdef int64_t c, k, n, first, width = self.state.width
        cdef int64_t n_chunks = (width + CHUNK - 1) // CHUNK
        cdef double* odds = &self.odds[0]
        cdef double* chunks = &self.chunks[0]
        cdef double against = 0.0, below = 0.0, wanted
        for k in range(n_chunks):
            first = k * CHUNK
            n = min(<int64_t>CHUNK, width - first)
            log_odds(self, i, own, Z + first, first, n, odds + first, NULL)
            for c in range(CHUNK // LANES):
                prefetch(<void*>(<size_t>(Z + first) + 8 * 4 * CHUNK + 64 * c))
            for c in range(first, first + n):
                odds[c] = bounded_exp2(odds[c])
        odds[self.state.rows[i].label] = 0.0
        for c in range(width, n_chunks * CHUNK):
            odds[c] = 0.0
        for c in range(n_chunks):
            fold_eights(odds + c * CHUNK, CHUNK // LANES, &self.lanes[LANES * c])
        sum_lanes(&self.lanes[0], n_chunks, chunks)
        for c in range(n_chunks):
            against += chunks[c]
        c = 0
        for k in range(RIVALS if self.prepare else 0):
            wanted = against * drawn(i, k)
            while c < self.state.n_classes - 1 and below + odds[c] <= wanted:
                if c % CHUNK == 0 and below + chunks[c // CHUNK] <= wanted:
                    below, c = below + chunks[c // CHUNK], c + CHUNK
                else:
                    below, c = below + odds[c], c + 1
            rivals[k] = <uint16_t>min(c, self.state.n_classes - 1)
        return against

    @cython.boundscheck(False)  # a feature may have no cells
    cdef int64_t gather(self, int64_t i) noexcept nogil:
        """Add up a row's Z for the classes that have its features, and list those."""
        cdef const Entry* entries = self.state.entries + self.state.sums[i].first
        cdef const double* cell_logs
        cdef Column cells
        cdef int64_t e, j, n = 0
        cdef int32_t c
        for e in range(self.state.sums[i].size):
            cells = column(self.state.table, entries[e].feature)
            cell_logs = &self.state.cell_logs[self.state.table.indptr[entries[e].feature]]
            for j in range(cells.size):
                c = self.touched[n] = cells.classes[j]
                n += not self.marks[c]
                self.marks[c] = 1
                self.Z[c] += entries[e].count * cell_logs[j]
        return n

    cdef double sparse_odds(self, int64_t i, Own own, int64_t n, uint16_t* rivals) noexcept nogil:
        """As `dense_odds`, from the odds that each class has at Z = 0, and what Z adds to those."""
        cdef Row* row = self.state.rows + i
        cdef int length = <int>row.length
        cdef int64_t j, k, c, y = row.label, last = self.state.n_classes - 1
        cdef const double* base = self.base(length, own.temper)
        cdef const double* sums = base + self.state.width
        cdef double* extra = &self.odds[0]
        cdef double offset = self.state.log_priors[y] + own.temper * own.score
        cdef double scale = bounded_exp(clip(self.tops[length] - offset, self.state.limit))
        cdef double limit = self.state.limit, below = 0.0, wanted, margin
        for j in range(n):
            c = self.touched[j]
            margin = self.Z[c] - row.length * self.state.log_M[c]
            extra[j] = clip(own.temper * margin + self.state.log_priors[c] - offset, limit)
        for j in range(n):
            extra[j] = bounded_exp(extra[j])
        for j in range(n):
            c = self.touched[j]
            extra[j] = max(extra[j] - scale * base[c], 0.0) if c != y else 0.0
        cdef double added = vsum(extra, n), against = added + scale * max(sums[last] - base[y], 0.0)
        j = 0
        for k in range(RIVALS if self.prepare else 0):
            wanted = against * drawn(i, k)
            if wanted < added:
                while j < n - 1 and below + extra[j] <= wanted:
                    below, j = below + extra[j], j + 1
                rivals[k] = <uint16_t>self.touched[j]
            else:
                wanted = (wanted - added) / scale
                wanted += base[y] if wanted >= sums[y] - base[y] else 0.0
                rivals[k] = <uint16_t>first_above(sums, last, wanted)
        return against

    cdef const double* base(self, int length, double t) noexcept nogil:
        cdef double* base = &self.bases[length, 0, 0]
        cdef double* sums = base + self.state.width
        cdef int64_t c, n = self.state.n_classes
        cdef double top = -1e300, total = 0.0
        if not self.has_base[length]:
            for c in range(n):
                base[c] = self.state.log_priors[c] - t * length * self.state.log_M[c]
                top = max(top, base[c])
            for c in range(n):
                base[c] = vexp(base[c] - top)
            for c in range(n):
                sums[c] = total = total + base[c]
            self.tops[length], self.has_base[length] = top, True
        return base


cdef inline void log_odds(
    Valuer valuer, int64_t i, Own own, const double* Z, int64_t first, int64_t n, double* out,
    float* margins,
) noexcept nogil:
    """To base 2, of `n` classes from `first` on, against a row's own. `margins` may be NULL."""
    cdef const double* log_M = &valuer.state.log_M[first]
    cdef const double* log_priors = &valuer.log2_priors[first]
    cdef double own_prior = valuer.log2_priors[valuer.state.rows[i].label], t = own.temper * LOG2_E
    cdef double margin, length = valuer.state.rows[i].length, limit = valuer.state.limit * LOG2_E
    cdef int64_t c
    if margins:
        for c in range(n):
            margin = Z[c] - length * log_M[c] - own.score
            margins[c] = <float>margin
            out[c] = clip(t * margin + (log_priors[c] - own_prior), limit)
    else:
        for c in range(n):
            margin = Z[c] - length * log_M[c] - own.score
            out[c] = clip(t * margin + (log_priors[c] - own_prior), limit)


cdef inline double pull_of(LeaveOneOut state, const Row* row, double t, double p) noexcept nogil:
    """The derivative of a row's weighted merit by ln M_c, over odds_ic."""
    return row.say * row.length * t * p * p / (state.epsilon + p)


cdef inline double drawn(int64_t i, int64_t k) noexcept nogil:
    """Where row i's k-th rival lies among its odds: evenly spaced, from a start of its own."""
    return (k + <uint32_t>(<uint32_t>i * 2654435769U + 12345U) / 4294967296.0) / RIVALS


cdef inline int64_t first_above(const double* sums, int64_t last, double wanted) noexcept nogil:
    cdef int64_t half, first = 0, n = last + 1
    while n > 1:
        half = n // 2
        first += half if sums[first + half - 1] <= wanted else 0
        n -= half
    return first
