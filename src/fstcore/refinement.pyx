"""Fits each class against the rest by the squared hinge loss, some classes at a time.

For rows v_i with the mean m, signs y_i and costs k_i, a class's weights d and intercept b minimise

    sum_i k_i max(0, 1 - y_i (b + (v_i - m) . d))^2  +  (sum_f d_f^2 / s_f  +  e^2 / BIAS) / 2

where e is b less the mean of the signs. The spread s_f that a weight is allowed is in proportion to

    emphasis_f (FLOOR + |ln(n_cf + PRIOR) - ln(n_f - n_cf + PRIOR) - shift_c|)

and is scaled so that the sum of s_f times the variance of feature f is 1. The method is coordinate
descent on the dual (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008). Up to 16 classes
share each pass over the rows, one in each lane of the vector registers.

Centred rows need far fewer passes, but are dense. So d is kept as ``u - a s m``, where u gets the
sparse part of each move, and a is the sum of the moves.

The rows may come a block at a time (Yu, Hsieh, Chang and Lin, 2010). All that lasts from one call
to the next is in the caller's arrays.
"""

cimport cython
from libc.math cimport fabsf, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t

from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport rough_log

import numpy as np

cdef enum:
    LANES = 16
    AHEAD = 16  # entries; how early the weights of a feature are asked for
    SOON = 3  # rows; how early a row's entries are asked for, and twice that for its place

# A line has a float for each lane. The solver is compiled for three widths.
cdef struct OneLane:
    float[1] lanes

cdef struct EightLanes:
    float[8] lanes

cdef struct SixteenLanes:
    float[LANES] lanes

ctypedef fused line_t:
    OneLane
    EightLanes
    SixteenLanes

cdef enum:  # the lines of a row; products are weighted by the spreads
    DUALS = 0
    NORMS = 1    # of the centred row with itself, and the bias
    TO_MEAN = 2  # of the row with the mean
    ROW_LINES = 3

cdef struct DualState:
    int first
    double cost, least_weight
    float bias
    float idle  # a row whose gradients are all below this is not moved
    double squares, moves  # of this pass
    int64_t done  # for `poll`
    float[LANES] start
    float[LANES] centre   # the product of the mean with itself
    float[LANES] moved    # a
    float[LANES] at_mean  # d . m

CLASSES_AT_ONCE = LANES
BIAS, FLOOR, PRIOR = 0.2, 0.3, 0.1


@cython.final
cdef class SvmRows:
    """CSR rows without duplicates. Each has any number of `codes`. Threads may share them."""

    cdef const int64_t[::1] indptr, code_indptr
    cdef const int32_t[::1] indices, codes
    cdef const float[::1] values
    cdef const double[::1] weights
    cdef int64_t n_rows
    cdef const int32_t* columns  # the indices again, of which there may be none

    def __init__(
        self,
        const int64_t[::1] indptr not None,
        const int32_t[::1] indices not None,
        const float[::1] values not None,
        const int64_t[::1] code_indptr not None,
        const int32_t[::1] codes not None,
        const double[::1] weights not None,
    ):
        """The `values` are from `per_length`."""
        self.indptr, self.indices, self.values = indptr, indices, values
        self.columns = &indices[0] if indices.shape[0] else NULL
        self.code_indptr, self.codes = code_indptr, codes
        self.weights, self.n_rows = weights, weights.shape[0]

    def moments(self, int64_t n_features):
        """Features x 2: the weighted sums of each one's values, and of their squares."""
        cdef double[:, ::1] sums = np.zeros((n_features, 2))
        cdef double value
        cdef int64_t i, j
        with nogil:
            for i in range(self.n_rows):
                for j in range(self.indptr[i], self.indptr[i + 1]):
                    value = self.values[j]
                    sums[self.indices[j], 0] += self.weights[i] * value
                    sums[self.indices[j], 1] += self.weights[i] * value * value
        return sums.base

    def begin(
        self,
        const float[:, ::1] spreads not None,
        const float[::1] means not None,
        const float[::1] centre not None,
    ):
        """The rows' dual variables, all 0, each beside the sums that stay the same."""
        cdef int lanes = spreads.shape[1]
        cdef float[:, ::1] table = lines(ROW_LINES * self.n_rows, lanes)
        cdef const float* spread_lines = &spreads[0, 0]
        cdef float* row_lines = &table[0, 0]
        cdef float bias = BIAS
        with nogil:
            if lanes == 1:
                row_sums(self, <OneLane*>spread_lines, means, centre, bias, row_lines)
            elif lanes == 8:
                row_sums(self, <EightLanes*>spread_lines, means, centre, bias, row_lines)
            else:
                row_sums(self, <SixteenLanes*>spread_lines, means, centre, bias, row_lines)
        return table.base

    def descend(
        self,
        float[:, ::1] duals not None,
        float[:, ::1] weights not None,
        float[:, ::1] sums not None,
        const float[:, ::1] spreads not None,
        const float[::1] start not None,
        const float[::1] centre not None,
        int first,
        double cost,
        double least_weight,
        float tolerance,
        int most_passes,
        uint64_t seed,
    ):
        """Move the `duals` from `begin`, and with them u (`weights`) and a and d . m (`sums`).

        The classes are those from `first` on. A row's cost is `cost` times its weight. It stops
        once the root mean square of the gradients that move a row is below `tolerance`. Gives the
        sum of their squares in the last pass, and their number.
        """
        cdef int lanes = spreads.shape[1], c
        cdef int64_t[::1] order = np.arange(self.n_rows + 1, dtype=np.int64)
        cdef DualState state
        state.first, state.cost, state.least_weight = first, cost, least_weight
        state.bias, state.idle = BIAS, tolerance / 8
        state.squares, state.moves, state.done = 0, 0, 0
        for c in range(lanes):
            state.start[c], state.centre[c] = start[c], centre[c]
            state.moved[c], state.at_mean[c] = sums[0, c], sums[1, c]
        cdef float* rows = &duals[0, 0]
        cdef float* u = &weights[0, 0]
        cdef const float* s = &spreads[0, 0]
        with nogil:
            for _ in range(most_passes):
                shuffle(&order[0], self.n_rows, &seed)
                if lanes == 1:
                    one_pass(self, &order[0], <OneLane*>rows, &state, u, s)
                elif lanes == 8:
                    one_pass(self, &order[0], <EightLanes*>rows, &state, u, s)
                else:
                    one_pass(self, &order[0], <SixteenLanes*>rows, &state, u, s)
                if state.squares <= tolerance * tolerance * state.moves:
                    break
        for c in range(lanes):
            sums[0, c], sums[1, c] = state.moved[c], state.at_mean[c]
        return state.squares, state.moves


def per_length(
    const int64_t[::1] indptr not None, const double[::1] counts not None, double padding
):
    """Each row's counts over the root of their sum and the `padding`. A spare entry follows."""
    cdef float[::1] values = np.empty(counts.shape[0] + 1, np.float32)
    cdef double length
    cdef int64_t i, j
    values[counts.shape[0]] = 0
    with nogil:
        for i in range(indptr.shape[0] - 1):
            length = padding
            for j in range(indptr[i], indptr[i + 1]):
                length += counts[j]
            length = sqrt(length)
            for j in range(indptr[i], indptr[i + 1]):
                values[j] = <float>(counts[j] / length)
    return values.base


def move_toward(float[:, ::1] table not None, const float[:, ::1] goal not None, float share):
    """Move each number of a table by a share of its way to that of the goal."""
    cdef float* numbers = &table[0, 0]
    cdef const float* goals = &goal[0, 0]
    cdef int64_t i
    with nogil:
        for i in range(table.shape[0] * table.shape[1]):
            numbers[i] += share * (goals[i] - numbers[i])


@cython.final
cdef class SvmFeatures:
    """Counts by feature as in `Cells`, and what else is known of each. Threads may share them."""

    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] classes
    cdef const double[::1] tokens, totals, shifts, means, variances
    cdef const float[::1] emphasis
    cdef int64_t size

    def __init__(
        self,
        const int64_t[::1] indptr not None,
        const int32_t[::1] classes not None,
        const double[::1] tokens not None,
        const double[::1] totals not None,
        const double[::1] shifts not None,
        const float[::1] emphasis not None,
        const double[::1] means not None,
        const double[::1] variances not None,
    ):
        """The classes to fit are those that have `shifts`. The cells may have more."""
        self.indptr, self.classes, self.tokens, self.totals = indptr, classes, tokens, totals
        self.shifts, self.emphasis, self.means, self.variances = shifts, emphasis, means, variances
        self.size = totals.shape[0]

    def spreads(self, int first):
        """Features x lanes for the classes from `first` on, and each lane's `centre`."""
        cdef int n_classes = min(<int64_t>LANES, self.shifts.shape[0] - first)
        cdef int lanes = 1 if n_classes == 1 else 8 if n_classes <= 8 else LANES
        cdef float[:, ::1] table = lines(self.size, lanes)
        cdef double[::1] centre = np.zeros(lanes)
        cdef float* spreads = &table[0, 0]
        cdef float floor = FLOOR, prior = PRIOR
        with nogil:
            if lanes == 1:
                spread(self, first, n_classes, floor, prior, <OneLane*>spreads, &centre[0])
            elif lanes == 8:
                spread(self, first, n_classes, floor, prior, <EightLanes*>spreads, &centre[0])
            else:
                spread(self, first, n_classes, floor, prior, <SixteenLanes*>spreads, &centre[0])
        return table.base, centre.base.astype(np.float32)

    def correction(
        self,
        int first,
        float[:, ::1] weights not None,
        const float[:, ::1] spreads not None,
        const float[::1] start not None,
        const float[::1] moved not None,
        float least,
    ):
        """The features, classes and values of the weights, and the intercepts of uncentred rows.

        `weights` turns from u into d. One below `least` in size is left out, unless its class holds
        its feature.
        """
        cdef int64_t n_classes = min(<int64_t>LANES, self.shifts.shape[0] - first)
        cdef int64_t f, j, c, n = 0, room = 0
        cdef int32_t[::1] masks = np.empty(self.size, np.int32)
        cdef int32_t mask
        cdef float bias = BIAS
        with nogil:
            for f in range(self.size):
                mask = 0
                for c in range(n_classes):
                    weights[f, c] -= moved[c] * spreads[f, c] * <float>self.means[f]
                for c in range(n_classes):
                    mask |= (fabsf(weights[f, c]) >= least) << c
                for j in range(self.indptr[f], self.indptr[f + 1]):
                    c = self.classes[j] - first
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
                intercepts[c] = start[c] + bias * moved[c]
            for f in range(self.size):
                for c in range(n_classes if masks[f] else 0):
                    features[n], classes[n], values[n] = f, first + c, weights[f, c]
                    n += masks[f] >> c & 1
            for j in range(n):
                intercepts[classes[j] - first] -= values[j] * self.means[features[j]]
        return features.base[:n], classes.base[:n], values.base[:n], intercepts.base


cdef void spread(
    SvmFeatures features,
    int first,
    int n_classes,
    float floor,
    float prior,
    line_t* spreads,
    double* centre,
) noexcept nogil:
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef float[LANES] inside, outside, shifts, scales, line
    cdef double[LANES] sums
    cdef int64_t f, j, c
    for c in range(lanes):
        shifts[c] = features.shifts[first + c] if c < n_classes else 0
        sums[c] = 0
    for f in range(features.size):
        for c in range(lanes):
            inside[c], outside[c] = 0, narrowed(features.totals[f])
        for j in range(features.indptr[f], features.indptr[f + 1]):
            c = features.classes[j] - first
            if 0 <= c < lanes:
                inside[c] = narrowed(features.tokens[j])
                outside[c] = narrowed(max(features.totals[f] - features.tokens[j], 0.0))
        for c in range(lanes):
            line[c] = features.emphasis[f] * (
                floor + fabsf(rough_log((inside[c] + prior) / (outside[c] + prior)) - shifts[c])
            )
        for c in range(lanes):
            sums[c] += features.variances[f] * line[c]
        for c in range(lanes):
            spreads[f].lanes[c] = line[c]
    for c in range(lanes):
        scales[c] = narrowed(1 / sums[c]) if sums[c] > 0 and c < n_classes else 0
        sums[c] = 0
    for f in range(features.size):
        for c in range(lanes):
            spreads[f].lanes[c] *= scales[c]
        for c in range(lanes):
            sums[c] += spreads[f].lanes[c] * <float>features.means[f] * features.means[f]
    for c in range(lanes):
        centre[c] = sums[c]


cdef void row_sums(
    SvmRows block,
    const line_t* spreads,
    const float[::1] means,
    const float[::1] centre,
    float bias,
    float* table,
) noexcept nogil:
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef float[LANES] norms, to_mean
    cdef float square, product
    cdef const float* line
    cdef line_t* row
    cdef int64_t i, j, c, ahead
    for i in range(block.n_rows):
        ahead = lookahead(block, i)
        for c in range(lanes):
            norms[c] = to_mean[c] = 0
        for j in range(block.indptr[i], block.indptr[i + 1]):
            prefetch(spreads + block.indices[j + ahead])
            line = <const float*>(spreads + block.indices[j])
            square = block.values[j] * block.values[j]
            product = block.values[j] * means[block.indices[j]]
            for c in range(lanes):
                norms[c] += square * line[c]
            for c in range(lanes):
                to_mean[c] += product * line[c]
        row = <line_t*>table + ROW_LINES * i
        for c in range(lanes):
            row[TO_MEAN].lanes[c] = to_mean[c]
            row[NORMS].lanes[c] = norms[c] + centre[c] - 2 * to_mean[c] + bias


cdef int one_pass(
    SvmRows block,
    const int64_t* order,
    line_t* rows,
    DualState* state,
    float* weights,
    const float* spreads,
) except -1 nogil:
    cdef int64_t i, n
    state.squares = state.moves = 0
    for n in range(block.n_rows):
        i = next_row(block, &order[n], block.n_rows - n, rows, <line_t*>weights)
        step(block, i, rows + ROW_LINES * i, state, <line_t*>weights, <const line_t*>spreads)
        poll(&state.done, 8 * (block.indptr[i + 1] - block.indptr[i] + 4))
    return 0


def lines(int64_t n, int lanes):
    """Zeros for each lane, `n` times. Each line lies in one cache line."""
    room = np.zeros((n + 1) * lanes + LANES, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start:start + (n + 1) * lanes].reshape(-1, lanes)


cdef inline float narrowed(double x) noexcept nogil:
    return <float>min(x, 1e30)


cdef inline void shuffle(int64_t* order, int64_t n, uint64_t* random) noexcept nogil:
    cdef int64_t i, j
    for i in range(n - 1, 0, -1):
        random[0] = random[0] * 6364136223846793005ULL + 1442695040888963407ULL
        j = (random[0] >> 32) * (i + 1) >> 32
        order[i], order[j] = order[j], order[i]


cdef inline int64_t lookahead(SvmRows block, int64_t row) noexcept nogil:
    """How far past an entry of a row the indices may be read."""
    return AHEAD if block.indptr[row + 1] + AHEAD <= block.indices.shape[0] else 0


cdef inline void weighted_sum(
    SvmRows block, int64_t row, const float* value, const line_t* table, float* out
) noexcept nogil:
    """The lines of a row's features, each times a value. Two sums hide the wait for an addition."""
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef const int32_t* index = block.columns + block.indptr[row]
    cdef const int32_t* end = block.columns + block.indptr[row + 1]
    cdef int64_t ahead = lookahead(block, row)
    cdef const float* line
    cdef float[LANES] even, odd
    cdef float x
    cdef int c
    for c in range(lanes):
        even[c] = odd[c] = 0
    while end - index >= 2:
        if line_t is not OneLane:
            prefetch(table + index[ahead])
            prefetch(table + index[ahead + 1])
        line, x = <const float*>(table + index[0]), value[0]
        for c in range(lanes):
            even[c] += x * line[c]
        line, x = <const float*>(table + index[1]), value[1]
        for c in range(lanes):
            odd[c] += x * line[c]
        index, value = index + 2, value + 2
    if index != end:
        line, x = <const float*>(table + index[0]), value[0]
        for c in range(lanes):
            even[c] += x * line[c]
    for c in range(lanes):
        out[c] = even[c] + odd[c]


cdef inline int64_t next_row(
    SvmRows block, const int64_t* order, int64_t left, const line_t* rows, const line_t* weights
) noexcept nogil:
    """The first of the rows that are left. Their order is random, so it asks for later ones.

    GCC drops the call of a function that does nothing but ask.
    """
    if left <= 2 * SOON:
        return order[0]
    cdef int64_t far = order[2 * SOON], near = order[SOON], j
    prefetch(&block.indptr[far])
    prefetch(&block.code_indptr[far])
    prefetch(&block.weights[far])
    prefetch(&block.codes[0] + block.code_indptr[near])
    for j in range(ROW_LINES):
        prefetch(rows + ROW_LINES * near + j)
    for j in range(2):
        prefetch(block.columns + block.indptr[near] + AHEAD * j)
        prefetch(&block.values[block.indptr[near]] + AHEAD * j)
    for j in range(lookahead(block, order[1])):
        prefetch(weights + block.indices[block.indptr[order[1]] + j])
    return order[0]


cdef inline void step(
    SvmRows block,
    int64_t i,
    line_t* row,
    DualState* state,
    line_t* weights,
    const line_t* spreads,
) noexcept nogil:
    """Move one row's dual variables to their best, and the weights with them."""
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef float[LANES] scores, signs, moves, gradients, moved, change
    cdef float* duals = row[DUALS].lanes
    cdef const float* to_mean = row[TO_MEAN].lanes
    cdef float ridge = <float>(0.5 / (state.cost * max(block.weights[i], state.least_weight)))
    cdef float sign, gradient, x, steepest = 0
    cdef int c, true_lane
    cdef int64_t j, f, ahead = lookahead(block, i)
    for c in range(lanes):
        signs[c] = -1
    for j in range(block.code_indptr[i], block.code_indptr[i + 1]):
        true_lane = block.codes[j] - state.first
        for c in range(lanes):
            signs[c] = <float>1 if c == true_lane else signs[c]
    if line_t is not OneLane:  # they arrive while the scores are summed
        for j in range(block.indptr[i], block.indptr[i + 1]):
            prefetch(spreads + block.indices[j])
    weighted_sum(block, i, &block.values[block.indptr[i]], weights, scores)
    for c in range(lanes):
        sign = signs[c]
        x = state.start[c] - state.at_mean[c] + state.moved[c] * (state.bias - to_mean[c])
        gradient = sign * (scores[c] + x) - <float>1 + ridge * duals[c]
        x = duals[c] - gradient / (row[NORMS].lanes[c] + ridge)
        moved[c] = x if x > 0 else <float>0
        moves[c] = (moved[c] - duals[c]) * sign
        gradients[c] = fabsf(gradient) if moves[c] != 0 else <float>0
    for c in range(lanes):
        state.squares += gradients[c] * gradients[c]
        state.moves += gradients[c] > 0
        steepest = max(steepest, gradients[c])
    if steepest <= state.idle:
        return
    for c in range(lanes):
        duals[c] = moved[c]
    for c in range(lanes):
        state.moved[c] += moves[c]
        state.at_mean[c] += moves[c] * (to_mean[c] - state.centre[c])
    for j in range(block.indptr[i], block.indptr[i + 1]):
        if line_t is not OneLane:
            prefetch(spreads + block.indices[j + ahead])
        f, x = block.indices[j], block.values[j]
        for c in range(lanes):
            change[c] = weights[f].lanes[c] + x * moves[c] * spreads[f].lanes[c]
        for c in range(lanes):
            weights[f].lanes[c] = change[c]
