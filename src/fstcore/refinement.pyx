"""Fits each class against the rest by the squared hinge loss, some classes at a time.

For rows v_i with the mean m, signs y_i and costs k_i, a class's weights d and intercept b minimise

    sum_i k_i max(0, 1 - y_i (b + (v_i - m) . d))^2  +  (sum_f d_f^2 / s_f  +  b^2 / BIAS) / 2

where s_f, the spread that a weight is allowed, is in proportion to

    emphasis_f (FLOOR + |ln(n_cf + PRIOR) - ln(n_f - n_cf + PRIOR) - shift_c|)

and is scaled so that the sum of s_f times the variance of feature f is 1. The method is coordinate
descent on the dual (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008). The classes of a block
share each pass over the rows, one in each lane of the vector registers.

Centred rows need far fewer passes, but are dense. So d is kept as ``u - a s m``, where u gets the
sparse part of each move, and a is the sum of the moves.
"""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint64_t

from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport rough_log

import numpy as np

cdef enum:
    LANES = 16
    AHEAD = 16  # entries; how early the weights of a feature are asked for
    SOON = 3  # rows; how early a row's entries are asked for, and twice that for its place

cdef struct DualRow:  # products are weighted by the spreads
    float[LANES] duals
    float[LANES] norms    # of the centred row with itself, and the bias
    float[LANES] to_mean  # of the row with the mean

cdef struct DualState:
    int first
    float cost, bias
    float idle  # a row whose gradients are all below this is not moved
    double squares, moves  # of this pass
    float[LANES] start
    float[LANES] centre   # the product of the mean with itself
    float[LANES] moved    # a
    float[LANES] at_mean  # d . m

BLOCK, SPARE = LANES, AHEAD
BIAS, FLOOR, PRIOR = 0.3, 0.3, 0.1


@cython.final
cdef class Problem:
    """CSR rows without duplicates, and counts by feature as in `Cells`. Threads may share it."""

    cdef const int64_t[::1] indptr, code_indptr, cell_indptr
    cdef const int32_t[::1] indices, codes, cell_classes
    cdef const float[::1] values, weights, emphasis
    cdef const double[::1] tokens, totals, shifts
    cdef double[::1] means, variances
    cdef int64_t n_rows, n_features

    def __init__(
        self,
        const int64_t[::1] indptr not None,
        const int32_t[::1] indices not None,
        const float[::1] values not None,
        const int64_t[::1] code_indptr not None,
        const int32_t[::1] codes not None,
        const float[::1] weights not None,
        const int64_t[::1] cell_indptr not None,
        const int32_t[::1] cell_classes not None,
        const double[::1] tokens not None,
        const double[::1] totals not None,
        const double[::1] shifts not None,
        const float[::1] emphasis not None,
    ):
        """`indices` and `values` have `SPARE` zeros at their end. A row has any number of `codes`.

        The classes to fit are those that have `shifts`. The counts may have more.
        """
        cdef int64_t i, j
        cdef double share, total = 0
        self.indptr, self.indices, self.values = indptr, indices, values
        self.code_indptr, self.codes = code_indptr, codes
        self.weights, self.emphasis = weights, emphasis
        self.cell_indptr, self.cell_classes, self.tokens = cell_indptr, cell_classes, tokens
        self.totals, self.shifts = totals, shifts
        self.n_rows, self.n_features = weights.shape[0], totals.shape[0]
        if indices.shape[0] < indptr[self.n_rows] + AHEAD:
            raise ValueError("the indices have no spare room")
        self.means, self.variances = np.zeros((2, self.n_features))
        with nogil:
            for i in range(self.n_rows):
                total += weights[i]
            for i in range(self.n_rows):
                share = weights[i] / total
                for j in range(indptr[i], indptr[i + 1]):
                    self.means[indices[j]] += share * values[j]
                    self.variances[indices[j]] += share * values[j] * values[j]
            for j in range(self.n_features):  # a constant keeps a little, against rounding
                self.variances[j] -= 0.99 * self.means[j] * self.means[j]

    def fit(self, int first, float cost, float tolerance, int most_passes, float least):
        """The classes from `first` on. A row's cost is `cost` times its weight.

        It stops once the root mean square of the gradients that move a row is below `tolerance`.
        Gives the features, classes and values of the weights, and the intercepts for rows that are
        not centred. A weight below `least` in size is left out, unless its class holds its feature.
        """
        cdef int64_t n_classes = min(<int64_t>LANES, self.shifts.shape[0] - first)
        cdef float[:, ::1] weights = _lines(self.n_features), spreads = _lines(self.n_features)
        cdef float[:, ::1] lines = _lines(3 * self.n_rows)
        cdef float[::1] squares = np.empty(self.n_features + 1, np.float32)
        cdef DualRow* rows = <DualRow*>&lines[0, 0]
        cdef int64_t[::1] order = np.arange(self.n_rows, dtype=np.int64)
        cdef float floor = FLOOR, prior = PRIOR
        cdef int64_t i, n, c, done = 0
        cdef uint64_t random = 0
        cdef DualState state
        state.first, state.cost, state.bias, state.idle = first, cost, BIAS, tolerance / 8
        with nogil:
            self.spread(first, n_classes, floor, prior, &spreads[0, 0])
            self.begin(n_classes, &spreads[0, 0], &weights[0, 0], &squares[0], rows, &state)
            for _ in range(most_passes):
                shuffle(&order[0], self.n_rows, &random)
                state.squares = state.moves = 0
                for n in range(self.n_rows):
                    i = next_row(self, &order[n], self.n_rows - n, rows, &weights[0, 0])
                    step(self, i, rows + i, &state, &weights[0, 0], &spreads[0, 0])
                    poll(&done, 8 * (self.indptr[i + 1] - self.indptr[i] + 4))
                if state.squares <= tolerance * tolerance * state.moves:
                    break
            for i in range(self.n_features):
                for c in range(LANES):
                    weights[i, c] -= state.moved[c] * spreads[i, c] * <float>self.means[i]
        return self.kept(weights, &state, n_classes, least)

    cdef void begin(
        self,
        int64_t n_classes,
        const float* spreads,
        float* scratch,
        float* squares,
        DualRow* rows,
        DualState* state,
    ) noexcept nogil:
        """Set the sums that stay the same. `scratch` is a table of zeros, and is left so."""
        cdef double[LANES] centre
        cdef const float* values
        cdef int64_t i, j, c
        for c in range(LANES):  # lanes without a class are settled from the start
            centre[c], state.moved[c], state.at_mean[c] = 0, 0, 0
            state.start[c] = 0 if c < n_classes else -2
        for i in range(self.n_features):
            for c in range(LANES):
                scratch[LANES * i + c] = spreads[LANES * i + c] * <float>self.means[i]
                centre[c] += scratch[LANES * i + c] * self.means[i]
        for c in range(LANES):
            state.centre[c] = centre[c]
        for i in range(self.n_rows):
            values = &self.values[self.indptr[i]]
            for j in range(self.indptr[i + 1] - self.indptr[i]):
                squares[j] = values[j] * values[j]
            weighted_sum(self, i, squares, spreads, rows[i].norms)
            weighted_sum(self, i, values, scratch, rows[i].to_mean)
            for c in range(LANES):
                rows[i].norms[c] += state.centre[c] - 2 * rows[i].to_mean[c] + state.bias
        for i in range(LANES * self.n_features):
            scratch[i] = 0

    cdef void spread(
        self, int first, int64_t n_classes, float floor, float prior, float* spreads
    ) noexcept nogil:
        cdef float[LANES] own, rest, shifts, scales
        cdef double[LANES] sums
        cdef float* line
        cdef int64_t f, j, c
        for c in range(LANES):
            shifts[c], sums[c] = self.shifts[first + c] if c < n_classes else 0, 0
        for f in range(self.n_features):
            line = spreads + LANES * f
            for c in range(LANES):
                own[c], rest[c] = 0, narrowed(self.totals[f])
            for j in range(self.cell_indptr[f], self.cell_indptr[f + 1]):
                c = self.cell_classes[j] - first
                if 0 <= c < LANES:
                    own[c] = narrowed(self.tokens[j])
                    rest[c] = narrowed(max(self.totals[f] - self.tokens[j], 0.0))
            for c in range(LANES):
                line[c] = self.emphasis[f] * (
                    floor + fabsf(rough_log((own[c] + prior) / (rest[c] + prior)) - shifts[c])
                )
            for c in range(LANES):
                sums[c] += self.variances[f] * line[c]
        for c in range(LANES):
            scales[c] = narrowed(1 / sums[c]) if sums[c] > 0 and c < n_classes else 0
        for f in range(self.n_features):
            for c in range(LANES):
                spreads[LANES * f + c] *= scales[c]

    cdef kept(self, float[:, ::1] weights, DualState* state, int64_t n_classes, float least):
        cdef int64_t f, j, c, n = 0, room = 0, first = state.first
        cdef int32_t[::1] masks = np.empty(self.n_features, np.int32)
        cdef int32_t mask
        with nogil:
            for f in range(self.n_features):
                mask = 0
                for c in range(n_classes):
                    mask |= (fabsf(weights[f, c]) >= least) << c
                for j in range(self.cell_indptr[f], self.cell_indptr[f + 1]):
                    c = self.cell_classes[j] - first
                    if 0 <= c < n_classes:
                        mask |= (weights[f, c] != 0) << c
                masks[f] = mask
                while mask:
                    mask, room = mask & (mask - 1), room + 1
        cdef int32_t[::1] features = np.empty(room + 1, np.int32)
        cdef int32_t[::1] classes = np.empty(room + 1, np.int32)
        cdef double[::1] values = np.empty(room + 1), intercepts = np.empty(n_classes)
        with nogil:
            for c in range(n_classes):
                intercepts[c] = state.bias * state.moved[c]
            for f in range(self.n_features):
                for c in range(n_classes if masks[f] else 0):
                    features[n], classes[n], values[n] = f, first + c, weights[f, c]
                    n += masks[f] >> c & 1
            for j in range(n):
                intercepts[classes[j] - first] -= values[j] * self.means[features[j]]
        return features.base[:n], classes.base[:n], values.base[:n], intercepts.base


cdef _lines(int64_t n):
    """Zeros for each lane, `n` times. Each line lies in one cache line."""
    room = np.zeros((n + 2) * LANES, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start:start + (n + 1) * LANES].reshape(-1, LANES)


cdef inline float narrowed(double x) noexcept nogil:
    return <float>min(x, 1e30)


cdef inline void shuffle(int64_t* order, int64_t n, uint64_t* random) noexcept nogil:
    cdef int64_t i, j
    for i in range(n - 1, 0, -1):
        random[0] = random[0] * 6364136223846793005ULL + 1442695040888963407ULL
        j = (random[0] >> 32) * (i + 1) >> 32
        order[i], order[j] = order[j], order[i]


cdef inline void weighted_sum(
    Problem problem, int64_t row, const float* value, const float* table, float* out
) noexcept nogil:
    """The lines of a row's features, each times a value."""
    cdef const int32_t* index = &problem.indices[0] + problem.indptr[row]
    cdef const int32_t* end = &problem.indices[0] + problem.indptr[row + 1]
    cdef const float* line
    cdef float[LANES] sums
    cdef float x
    cdef int c
    for c in range(LANES):
        sums[c] = 0
    while index != end:
        prefetch(table + LANES * <int64_t>index[AHEAD])
        line, x = table + LANES * <int64_t>index[0], value[0]
        for c in range(LANES):
            sums[c] += x * line[c]
        index, value = index + 1, value + 1
    for c in range(LANES):
        out[c] = sums[c]


cdef inline int64_t next_row(
    Problem problem, const int64_t* order, int64_t left, const DualRow* rows, const float* weights
) noexcept nogil:
    """The first of the rows that are left. Their order is random, so it asks for later ones.

    GCC drops the call of a function that does nothing but ask.
    """
    if left <= 2 * SOON:
        return order[0]
    cdef int64_t far = order[2 * SOON], near = order[SOON], j
    prefetch(&problem.indptr[far])
    prefetch(&problem.code_indptr[far])
    prefetch(&problem.weights[far])
    prefetch(&problem.codes[0] + problem.code_indptr[near])
    prefetch(rows[near].duals)
    prefetch(rows[near].norms)
    prefetch(rows[near].to_mean)
    for j in range(2):
        prefetch(&problem.indices[problem.indptr[near]] + AHEAD * j)
        prefetch(&problem.values[problem.indptr[near]] + AHEAD * j)
    for j in range(AHEAD):
        prefetch(weights + LANES * <int64_t>problem.indices[problem.indptr[order[1]] + j])
    return order[0]


cdef inline void step(
    Problem problem, int64_t i, DualRow* row, DualState* state, float* weights, const float* spreads
) noexcept nogil:
    """Move one row's dual variables to their best, and the weights with them."""
    cdef float[LANES] scores, signs, moves, gradients, moved, change
    cdef float ridge = <float>0.5 / (state.cost * problem.weights[i])
    cdef float sign, gradient, x, steepest = 0
    cdef int c, own
    cdef int64_t j, at
    for c in range(LANES):
        signs[c] = -1
    for j in range(problem.code_indptr[i], problem.code_indptr[i + 1]):
        own = problem.codes[j] - state.first
        for c in range(LANES):
            signs[c] = <float>1 if c == own else signs[c]
    weighted_sum(problem, i, &problem.values[problem.indptr[i]], weights, scores)
    for c in range(LANES):
        sign = signs[c]
        x = state.start[c] - state.at_mean[c] + state.moved[c] * (state.bias - row.to_mean[c])
        gradient = sign * (scores[c] + x) - <float>1 + ridge * row.duals[c]
        x = row.duals[c] - gradient / (row.norms[c] + ridge)
        moved[c] = x if x > 0 else <float>0
        moves[c] = (moved[c] - row.duals[c]) * sign
        gradients[c] = fabsf(gradient) if moves[c] != 0 else <float>0
    for c in range(LANES):
        state.squares += gradients[c] * gradients[c]
        state.moves += gradients[c] > 0
        steepest = max(steepest, gradients[c])
    if steepest <= state.idle:
        return
    for c in range(LANES):
        row.duals[c] = moved[c]
    for c in range(LANES):
        state.moved[c] += moves[c]
        state.at_mean[c] += moves[c] * (row.to_mean[c] - state.centre[c])
    for j in range(problem.indptr[i], problem.indptr[i + 1]):
        prefetch(spreads + LANES * <int64_t>problem.indices[j + AHEAD])
        at, x = LANES * <int64_t>problem.indices[j], problem.values[j]
        for c in range(LANES):
            change[c] = weights[at + c] + x * moves[c] * spreads[at + c]
        for c in range(LANES):
            weights[at + c] = change[c]
