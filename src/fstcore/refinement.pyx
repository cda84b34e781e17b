"""Fits each class against the rest by the squared hinge loss, some classes at a time.

For rows v_i with the mean m, signs y_i and costs k_i, a class's weights d and intercept b minimise

    sum_i k_i max(0, 1 - y_i (b + (v_i - m) . d))^2  +  (sum_f d_f^2 / s_f  +  e^2 / BIAS) / 2

where e is b less the mean of the signs. The spread s_f that a weight is allowed is in proportion to

    emphasis_f (FLOOR + |ln(n_cf + PRIOR) - ln(n_f - n_cf + PRIOR) - shift_c|)

and is scaled so that the sum of s_f times the variance of feature f is 1. The method is coordinate
descent on the dual (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008). The classes of a block
share each pass over the rows, one in each lane of the vector registers.

Centred rows need far fewer passes, but are dense. So d is kept as ``u - a s m``, where u gets the
sparse part of each move, and a is the sum of the moves.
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
    int first, n_classes
    float cost, bias
    float idle  # a row whose gradients are all below this is not moved
    double squares, moves  # of this pass
    float[LANES] start
    float[LANES] centre   # the product of the mean with itself
    float[LANES] moved    # a
    float[LANES] at_mean  # d . m

BLOCK = LANES
BIAS, FLOOR, PRIOR = 0.2, 0.3, 0.1


@cython.final
cdef class Problem:
    """CSR rows without duplicates, and counts by feature as in `Cells`. Threads may share it."""

    cdef const int64_t[::1] indptr, code_indptr, cell_indptr
    cdef const int32_t[::1] indices, codes, cell_classes
    cdef const float[::1] weights, emphasis
    cdef float[::1] values
    cdef const double[::1] tokens, totals, shifts
    cdef double[::1] means, variances, mean_signs
    cdef readonly int64_t n_rows
    cdef int64_t n_features
    cdef const int32_t* columns  # the indices again, of which there may be none

    def __init__(
        self,
        const int64_t[::1] indptr not None,
        const int32_t[::1] indices not None,
        const double[::1] counts not None,
        double padding,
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
        """A row v is its `counts` over the root of their sum and the `padding`.

        It has any number of `codes`. The classes to fit are those that have `shifts`. The cells may
        have more.
        """
        cdef int64_t i, j
        cdef double share, length, value, total = 0
        self.indptr, self.indices = indptr, indices
        self.values = np.empty(counts.shape[0] + 1, np.float32)
        self.columns = &indices[0] if indices.shape[0] else NULL
        self.code_indptr, self.codes = code_indptr, codes
        self.weights, self.emphasis = weights, emphasis
        self.cell_indptr, self.cell_classes, self.tokens = cell_indptr, cell_classes, tokens
        self.totals, self.shifts = totals, shifts
        self.n_rows, self.n_features = weights.shape[0], totals.shape[0]
        self.means, self.variances = np.zeros((2, self.n_features))
        self.mean_signs = np.full(shifts.shape[0], -1.0)
        with nogil:
            for i in range(self.n_rows):
                total += weights[i]
            for i in range(self.n_rows):
                share = weights[i] / total
                for j in range(code_indptr[i], code_indptr[i + 1]):
                    if codes[j] < shifts.shape[0]:
                        self.mean_signs[codes[j]] += 2 * share
                length = padding
                for j in range(indptr[i], indptr[i + 1]):
                    length += counts[j]
                length = sqrt(length)
                for j in range(indptr[i], indptr[i + 1]):
                    value = self.values[j] = <float>(counts[j] / length)
                    self.means[indices[j]] += share * value
                    self.variances[indices[j]] += share * value * value
            for j in range(self.n_features):  # a constant keeps a little, against rounding
                self.variances[j] -= 0.99 * self.means[j] * self.means[j]

    def fit(self, int first, float cost, float tolerance, int most_passes, float least):
        """The classes from `first` on. A row's cost is `cost` times its weight.

        It stops once the root mean square of the gradients that move a row is below `tolerance`.
        Gives the features, classes and values of the weights, and the intercepts for rows that are
        not centred. A weight below `least` in size is left out, unless its class holds its feature.
        """
        cdef DualState state
        state.first, state.n_classes = first, min(<int64_t>LANES, self.shifts.shape[0] - first)
        state.cost, state.bias, state.idle = cost, BIAS, tolerance / 8
        if state.n_classes == 1:
            weights = solve(self, <OneLane*>NULL, &state, tolerance, most_passes)
        elif state.n_classes <= 8:
            weights = solve(self, <EightLanes*>NULL, &state, tolerance, most_passes)
        else:
            weights = solve(self, <SixteenLanes*>NULL, &state, tolerance, most_passes)
        return self.kept(weights, &state, least)

    cdef kept(self, float[:, ::1] weights, DualState* state, float least):
        cdef int64_t f, j, c, n = 0, room = 0, first = state.first, n_classes = state.n_classes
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
                intercepts[c] = state.start[c] + state.bias * state.moved[c]
            for f in range(self.n_features):
                for c in range(n_classes if masks[f] else 0):
                    features[n], classes[n], values[n] = f, first + c, weights[f, c]
                    n += masks[f] >> c & 1
            for j in range(n):
                intercepts[classes[j] - first] -= values[j] * self.means[features[j]]
        return features.base[:n], classes.base[:n], values.base[:n], intercepts.base


cdef solve(Problem problem, line_t* width, DualState* state, float tolerance, int most_passes):
    """The weights, as features x lanes. `width` is only there for its type."""
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef float[:, ::1] weight_table = _lines(problem.n_features, lanes)
    cdef float[:, ::1] spread_table = _lines(problem.n_features, lanes)
    cdef float[:, ::1] row_table = _lines(ROW_LINES * problem.n_rows, lanes)
    cdef line_t* weights = <line_t*>&weight_table[0, 0]
    cdef line_t* spreads = <line_t*>&spread_table[0, 0]
    cdef line_t* rows = <line_t*>&row_table[0, 0]
    cdef float[::1] squares = np.empty(problem.n_features + 1, np.float32)
    cdef int64_t[::1] order = np.arange(problem.n_rows, dtype=np.int64)
    cdef float floor = FLOOR, prior = PRIOR
    cdef int64_t i, n, c, done = 0
    cdef uint64_t random = 0
    with nogil:
        spread(problem, state, floor, prior, spreads)
        begin(problem, state, spreads, weights, &squares[0], rows)
        for _ in range(most_passes):
            shuffle(&order[0], problem.n_rows, &random)
            state.squares = state.moves = 0
            for n in range(problem.n_rows):
                i = next_row(problem, &order[n], problem.n_rows - n, rows, weights)
                step(problem, i, rows + ROW_LINES * i, state, weights, spreads)
                poll(&done, 8 * (problem.indptr[i + 1] - problem.indptr[i] + 4))
            if state.squares <= tolerance * tolerance * state.moves:
                break
        for i in range(problem.n_features):
            for c in range(lanes):
                weights[i].lanes[c] -= (
                    state.moved[c] * spreads[i].lanes[c] * <float>problem.means[i]
                )
    return weight_table


cdef void spread(
    Problem problem, const DualState* state, float floor, float prior, line_t* spreads
) noexcept nogil:
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef float[LANES] inside, outside, shifts, scales, line
    cdef double[LANES] sums
    cdef int64_t f, j, c
    for c in range(lanes):
        shifts[c] = problem.shifts[state.first + c] if c < state.n_classes else 0
        sums[c] = 0
    for f in range(problem.n_features):
        for c in range(lanes):
            inside[c], outside[c] = 0, narrowed(problem.totals[f])
        for j in range(problem.cell_indptr[f], problem.cell_indptr[f + 1]):
            c = problem.cell_classes[j] - state.first
            if 0 <= c < lanes:
                inside[c] = narrowed(problem.tokens[j])
                outside[c] = narrowed(max(problem.totals[f] - problem.tokens[j], 0.0))
        for c in range(lanes):
            line[c] = problem.emphasis[f] * (
                floor + fabsf(rough_log((inside[c] + prior) / (outside[c] + prior)) - shifts[c])
            )
        for c in range(lanes):
            sums[c] += problem.variances[f] * line[c]
        for c in range(lanes):
            spreads[f].lanes[c] = line[c]
    for c in range(lanes):
        scales[c] = narrowed(1 / sums[c]) if sums[c] > 0 and c < state.n_classes else 0
    for f in range(problem.n_features):
        for c in range(lanes):
            spreads[f].lanes[c] *= scales[c]


cdef void begin(
    Problem problem,
    DualState* state,
    const line_t* spreads,
    line_t* scratch,
    float* squares,
    line_t* rows,
) noexcept nogil:
    """Set the sums that stay the same. `scratch` is a table of zeros, and is left so."""
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef double[LANES] centre
    cdef const float* values
    cdef line_t* row
    cdef int64_t i, j, c
    for c in range(lanes):  # lanes without a class are settled from the start
        centre[c], state.moved[c], state.at_mean[c] = 0, 0, 0
        state.start[c] = problem.mean_signs[state.first + c] if c < state.n_classes else -2
    for i in range(problem.n_features):
        for c in range(lanes):
            scratch[i].lanes[c] = spreads[i].lanes[c] * <float>problem.means[i]
            centre[c] += scratch[i].lanes[c] * problem.means[i]
    for c in range(lanes):
        state.centre[c] = centre[c]
    for i in range(problem.n_rows):
        row, values = rows + ROW_LINES * i, &problem.values[problem.indptr[i]]
        for j in range(problem.indptr[i + 1] - problem.indptr[i]):
            squares[j] = values[j] * values[j]
        weighted_sum(problem, i, squares, spreads, row[NORMS].lanes)
        weighted_sum(problem, i, values, scratch, row[TO_MEAN].lanes)
        for c in range(lanes):
            row[NORMS].lanes[c] += state.centre[c] - 2 * row[TO_MEAN].lanes[c] + state.bias
    for i in range(problem.n_features):
        for c in range(lanes):
            scratch[i].lanes[c] = 0


cdef _lines(int64_t n, int lanes):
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


cdef inline int64_t lookahead(Problem problem, int64_t row) noexcept nogil:
    """How far past an entry of a row the indices may be read."""
    return AHEAD if problem.indptr[row + 1] + AHEAD <= problem.indices.shape[0] else 0


cdef inline void weighted_sum(
    Problem problem, int64_t row, const float* value, const line_t* table, float* out
) noexcept nogil:
    """The lines of a row's features, each times a value. Two sums hide the wait for an addition."""
    cdef int lanes = sizeof(line_t) // sizeof(float)
    cdef const int32_t* index = problem.columns + problem.indptr[row]
    cdef const int32_t* end = problem.columns + problem.indptr[row + 1]
    cdef int64_t ahead = lookahead(problem, row)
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
    Problem problem, const int64_t* order, int64_t left, const line_t* rows, const line_t* weights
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
    for j in range(ROW_LINES):
        prefetch(rows + ROW_LINES * near + j)
    for j in range(2):
        prefetch(problem.columns + problem.indptr[near] + AHEAD * j)
        prefetch(&problem.values[problem.indptr[near]] + AHEAD * j)
    for j in range(lookahead(problem, order[1])):
        prefetch(weights + problem.indices[problem.indptr[order[1]] + j])
    return order[0]


cdef inline void step(
    Problem problem,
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
    cdef float ridge = <float>0.5 / (state.cost * problem.weights[i])
    cdef float sign, gradient, x, steepest = 0
    cdef int c, true_lane
    cdef int64_t j, f, ahead = lookahead(problem, i)
    for c in range(lanes):
        signs[c] = -1
    for j in range(problem.code_indptr[i], problem.code_indptr[i + 1]):
        true_lane = problem.codes[j] - state.first
        for c in range(lanes):
            signs[c] = <float>1 if c == true_lane else signs[c]
    weighted_sum(problem, i, &problem.values[problem.indptr[i]], weights, scores)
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
    for j in range(problem.indptr[i], problem.indptr[i + 1]):
        if line_t is not OneLane:
            prefetch(spreads + problem.indices[j + ahead])
        f, x = problem.indices[j], problem.values[j]
        for c in range(lanes):
            change[c] = weights[f].lanes[c] + x * moves[c] * spreads[f].lanes[c]
        for c in range(lanes):
            weights[f].lanes[c] = change[c]
