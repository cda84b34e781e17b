"""Individual scores. Each costs in proportion to the classes that hold the feature.

``rows`` is N_c, the weighted rows of each class. The model's own scores are in `multinomial`.
"""

from libc.math cimport fabs, log, log1p, sqrt
from libc.stdint cimport int64_t

from fstcore.counting cimport Column, Table, column, total
from fstcore.interrupt cimport poll

import numpy as np


cdef class Score:
    """Base class. An instance may hold scratch memory, so each thread makes its own."""

    cdef double of(self, const Column* cells) noexcept nogil:
        return 0.0

    def fill(self, Table table not None, int64_t first, double[::1] out not None):
        """Write the scores of the features from `first` on into `out`."""
        cdef int64_t i, done = 0
        cdef Column cells
        if not 0 <= first <= table.n_features - out.shape[0]:
            raise ValueError("the range of features is outside the table")
        with nogil:
            for i in range(out.shape[0]):
                cells = column(table, first + i)
                out[i] = self.of(&cells)
                poll(&done, 16 * (1 + cells.size))


cdef class DocumentFrequency(Score):
    """sum_c m_cf."""

    cdef double of(self, const Column* cells) noexcept nogil:
        return total(cells.presence, cells.size)


cdef class RowScore(Score):
    """A score that needs the rows of each class."""

    cdef const double[::1] rows
    cdef double n_rows
    cdef int64_t n_filled

    def __init__(self, const double[::1] rows not None):
        self.rows, self.n_rows = rows, total(&rows[0], rows.shape[0])
        self.n_filled = np.count_nonzero(rows)


cdef class Chi2(RowScore):
    """sum_c (n_cf - e_c)^2 / e_c, with e_c = P_c n_f. A class that lacks f adds just e_c."""

    cdef const double[::1] inverse_priors

    def __init__(self, const double[::1] rows not None):
        RowScore.__init__(self, rows)
        self.inverse_priors = self.n_rows / np.where(rows, rows, np.inf)

    cdef double of(self, const Column* cells) noexcept nogil:
        """Multiplied out, it takes one loop. That serves unless much cancels, or it underflows."""
        cdef double tokens = 0.0, squares = 0.0
        cdef int64_t j
        for j in range(cells.size):
            tokens += cells.tokens[j]
            squares += cells.tokens[j] * cells.tokens[j] * self.inverse_priors[cells.classes[j]]
        if squares > 1.01 * tokens * tokens > 1e-200:
            return squares / tokens - tokens
        return self.by_terms(cells, tokens / self.n_rows) if tokens > 0 else 0.0

    cdef double by_terms(self, const Column* cells, double per_row) noexcept nogil:
        cdef double rest = self.n_rows, result = 0.0, expected, excess
        cdef int64_t j
        for j in range(cells.size):
            rest -= self.rows[cells.classes[j]]
            expected = per_row * self.rows[cells.classes[j]]
            excess = cells.tokens[j] - expected
            result += excess * (excess / expected)
        if cells.size < self.n_filled:
            result += per_row * rest
        return above_noise(result, 1e-15 * per_row * self.n_rows)


cdef inline double entropy(double p) noexcept nogil:
    return -p * log(p) - (1.0 - p) * log1p(-p) if 0.0 < p < 1.0 else 0.0


cdef class InformationGain(RowScore):
    """h(m_f / N) - sum_c P_c h(m_cf / N_c), where h is the entropy of a coin."""

    cdef double of(self, const Column* cells) noexcept nogil:
        cdef double overall = entropy(total(cells.presence, cells.size) / self.n_rows)
        cdef double within = 0.0, rows
        cdef int64_t j
        for j in range(cells.size):
            rows = self.rows[cells.classes[j]]
            within += rows * entropy(cells.presence[j] / rows)
        if overall < 1e-13:  # in no row or in all, but for the dust of fractional weights
            return 0.0
        return above_noise(overall - within / self.n_rows, overall)


cdef double LEAST_RATE = 0.0005
cdef double LARGEST_QUANTILE = 3.2905267314918945

# Wichura's algorithm AS 241: numerators, then denominators, the highest power first.
cdef double[16] CENTRE = [
    2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
    13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608,
    5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
    5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0,
]
cdef double[16] TAIL = [
    7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
    1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
    4.6303378461565452959, 1.42343711074968357734,
    1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
    0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
    2.05319162663775882187, 1.0,
]


cdef inline double rational(const double* coefficients, double x) noexcept nogil:
    cdef double above = coefficients[0], below = coefficients[8]
    cdef int i
    for i in range(1, 8):
        above, below = above * x + coefficients[i], below * x + coefficients[8 + i]
    return above / below


cdef inline double quantile(double p) noexcept nogil:
    """The normal quantile of the clipped rate p."""
    cdef double q = p - 0.5, tail = min(p, 1.0 - p), z
    if fabs(q) <= 0.425:
        return q * rational(CENTRE, 0.180625 - q * q)
    z = LARGEST_QUANTILE if tail <= LEAST_RATE else rational(TAIL, sqrt(-log(tail)) - 1.6)
    return z if q > 0 else -z


cdef class BiNormalSeparation(RowScore):
    """max_c |z(tpr_c) - z(fpr_c)|. Of the classes that lack f, only the largest can attain it."""

    cdef const int64_t[::1] largest_first
    cdef unsigned char[::1] holds

    def __init__(self, const double[::1] rows not None):
        RowScore.__init__(self, rows)
        self.largest_first = np.argsort(rows)[::-1].astype(np.int64)
        self.holds = np.zeros(rows.shape[0], np.uint8)

    cdef double separation(self, int64_t c, double inside, double everywhere) noexcept nogil:
        cdef double others = self.n_rows - self.rows[c]
        if self.rows[c] == 0 or others <= 0:
            return 0.0
        return fabs(quantile(inside / self.rows[c]) - quantile((everywhere - inside) / others))

    cdef double of(self, const Column* cells) noexcept nogil:
        cdef double everywhere = total(cells.presence, cells.size), best = 0.0, value
        cdef int64_t j
        for j in range(cells.size):
            value = self.separation(cells.classes[j], cells.presence[j], everywhere)
            best = max(best, value)
            self.holds[cells.classes[j]] = True
        for j in range(self.rows.shape[0]):
            if not self.holds[self.largest_first[j]]:
                value = self.separation(self.largest_first[j], 0.0, everywhere)
                best = max(best, value)
                break
        for j in range(cells.size):
            self.holds[cells.classes[j]] = False
        return above_noise(best, 10.0)


cdef class PointsTo(Score):
    """Not a merit but a class: the first with the largest n_cf ln(n_cf / (Q_c n_f))."""

    cdef const double[::1] shares

    def __init__(self, const double[::1] shares not None):
        self.shares = shares

    cdef double of(self, const Column* cells) noexcept nogil:
        cdef double tokens = total(cells.tokens, cells.size), best = 0.0, value, n
        cdef int64_t j, found = 0
        for j in range(cells.size):
            n = cells.tokens[j]
            value = above_noise(n * log(n / (self.shares[cells.classes[j]] * tokens)), n)
            if value > best * (1 + 1e-12):
                best, found = value, cells.classes[j]
        return found
