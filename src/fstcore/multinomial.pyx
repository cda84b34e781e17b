"""The multinomial model of a table: theta, and the two individual scores that follow from it.

``lengths`` is L_c over the table's features, and ``shares`` is Q_c. Classes that lack a feature all
have their *floor*, the theta of a zero count. So a score starts from sums over every class's floor,
made once, and corrects them for the classes that hold the feature.
"""

from libc.math cimport log, log1p, sqrt
from libc.stdint cimport int64_t

from fstcore.counting cimport Column, Table, column
from fstcore.scores cimport Score, above_noise

import numpy as np


cdef class Theta(Score):
    """theta_cf = (alpha + n_cf) / (alpha d + L_c)."""

    cdef double alpha
    cdef int64_t n_classes, d
    cdef const double[::1] lengths, shares, masses, floors

    def __init__(self, lengths, const double[::1] shares not None, double alpha, int64_t d):
        self.alpha, self.n_classes, self.shares = alpha, shares.shape[0], shares
        self.lengths, self.d = lengths, d
        self.masses = masses = alpha * max(d, 1) + lengths
        self.floors = alpha / masses

    cdef inline double theta(self, const Column* cells, int64_t j) noexcept nogil:
        return (self.alpha + cells.tokens[j]) / self.masses[cells.classes[j]]

    cdef void spread(self, const Column* cells, double* out) noexcept nogil:
        """Write theta for every class."""
        cdef int64_t j
        for j in range(self.n_classes):
            out[j] = self.floors[j]
        for j in range(cells.size):
            out[cells.classes[j]] = self.theta(cells, j)

    def dense(self, Table table not None):
        """Theta as classes x features."""
        cdef double[:, ::1] out = np.empty((table.n_features, self.n_classes))
        cdef Column cells
        cdef int64_t f
        with nogil:
            for f in range(table.n_features):
                cells = column(table, f)
                self.spread(&cells, &out[f, 0])
        return out.base.T


cdef class MutualInformation(Theta):
    """sum_c Q_c theta_cf ln(theta_cf / m), where m = sum_c Q_c theta_cf."""

    cdef const double[::1] floor_logs
    cdef double floor_mass, floor_sum

    def __init__(self, lengths, const double[::1] shares not None, double alpha, int64_t d):
        Theta.__init__(self, lengths, shares, alpha, d)
        cdef double[::1] logs = np.empty(self.n_classes)
        cdef int64_t c
        for c in range(self.n_classes):
            self.floor_mass += shares[c] * self.floors[c]
        for c in range(self.n_classes):  # about their mean, so that little cancels
            logs[c] = log(self.floors[c] / self.floor_mass)
            self.floor_sum += shares[c] * self.floors[c] * logs[c]
        self.floor_logs = logs

    cdef double of(self, const Column* cells) noexcept nogil:
        cdef double mass = self.floor_mass, logs = self.floor_sum, mean = 0.0, result, theta
        cdef int64_t j, c
        for j in range(cells.size):
            c = cells.classes[j]
            mass -= self.shares[c] * self.floors[c]
            logs -= self.shares[c] * self.floors[c] * self.floor_logs[c]
            mean += self.shares[c] * self.theta(cells, j)
        if cells.size == self.n_classes or mass < 0:
            mass = logs = 0.0
        mean += mass
        result = logs + mass * log(self.floor_mass / mean)
        for j in range(cells.size):
            theta = self.theta(cells, j)
            result += self.shares[cells.classes[j]] * theta * log(theta / mean)
        return above_noise(result, mean)


cdef enum:
    MOST_TERMS = 64

cdef double SERIES_LIMIT = 0.35  # of theta; MOST_TERMS terms are enough below it


cdef class IndividualBhattacharyya(Theta):
    """The mean over pairs of -A Q_a Q_b ln(sqrt(theta_a theta_b) + sqrt((1-theta_a)(1-theta_b))).

    With t = sqrt(theta / (1 - theta)), a pair's -ln(...) is
    ln((1 + t_a^2)(1 + t_b^2)) / 2 - ln(1 + t_a t_b) = sum_k (-1)^(k+1) (t_a^k - t_b^k)^2 / 2k.
    Summed over pairs with weights Q_a Q_b, each square becomes the variance of t^k under Q. So no
    pairs are needed, but for the few features where some theta is too large for the series.
    """

    cdef double scale, largest_floor
    cdef double[:, ::1] deviations  # of each class's floor t^k from its mean
    cdef double[MOST_TERMS] means, variances
    cdef double[::1] sines, cosines

    def __init__(
        self, lengths, const double[::1] shares not None, double alpha, int64_t d, double length
    ):
        Theta.__init__(self, lengths, shares, alpha, d)
        self.scale = length / (self.n_classes * (self.n_classes - 1) / 2.0)
        self.sines, self.cosines = np.empty(self.n_classes), np.empty(self.n_classes)
        self.deviations = np.zeros((self.n_classes, MOST_TERMS))
        cdef int64_t c, k
        cdef double t, power
        for c in range(self.n_classes):
            if shares[c] > 0:
                self.largest_floor = max(self.largest_floor, self.floors[c])
                power = t = tangent(min(self.floors[c], SERIES_LIMIT))
                for k in range(MOST_TERMS):
                    self.deviations[c, k] = power
                    self.means[k] += shares[c] * power
                    power *= t
        for c in range(self.n_classes):
            for k in range(MOST_TERMS):
                self.deviations[c, k] -= self.means[k]
                self.variances[k] += shares[c] * self.deviations[c, k] * self.deviations[c, k]

    cdef double of(self, const Column* cells) noexcept nogil:
        cdef double largest = self.largest_floor
        cdef int64_t j
        for j in range(cells.size):
            self.sines[j] = self.theta(cells, j)
            largest = max(largest, self.sines[j])
        if largest > SERIES_LIMIT:
            return self.scale * above_noise(self.by_pairs(cells), 1e-15)
        return self.scale * above_noise(self.by_series(cells, largest), 1e-15 * largest)

    cdef double by_series(self, const Column* cells, double largest) noexcept nogil:
        """`sines` holds the column's thetas."""
        cdef double[MOST_TERMS] centre, first, second  # moments of t^k about a centre
        cdef double t, power, share, shift, floor, result = 0.0
        cdef double ratio = largest / (1.0 - largest), remainder = ratio
        cdef int64_t j, k, terms = 1
        while remainder > 1e-15 and terms < MOST_TERMS:
            terms, remainder = terms + 1, remainder * ratio
        cdef bint everywhere = cells.size == self.n_classes  # then no floor takes part
        power = t = tangent(self.sines[0]) if everywhere else 0.0
        for k in range(terms):
            centre[k] = power if everywhere else self.means[k]
            first[k], second[k] = 0.0, 0.0 if everywhere else self.variances[k]
            power *= t
        for j in range(cells.size):
            share = self.shares[cells.classes[j]]
            power = t = tangent(self.sines[j])
            for k in range(terms):
                shift = power - centre[k]
                floor = 0.0 if everywhere else self.deviations[cells.classes[j], k]
                first[k] += share * (shift - floor)
                second[k] += share * (shift - floor) * (shift + floor)
                power *= t
        for k in range(terms - 1, -1, -1):
            result = (second[k] - first[k] * first[k]) / (2 * k + 2) - result
        return result

    cdef double by_pairs(self, const Column* cells) noexcept nogil:
        cdef double result = 0.0, s, c, gap
        cdef int64_t a, b
        self.spread(cells, &self.sines[0])
        self.cosines[:] = self.lengths  # 1 - theta from the other tokens, as theta may be near 1
        for a in range(cells.size):
            self.cosines[cells.classes[a]] -= cells.tokens[a]
        for a in range(self.n_classes):
            self.cosines[a] = sqrt((self.alpha * (self.d - 1) + self.cosines[a]) / self.masses[a])
            self.sines[a] = sqrt(self.sines[a])
            for b in range(a):
                s, c = self.sines[a] - self.sines[b], self.cosines[a] - self.cosines[b]
                gap = (s * s + c * c) / 2  # 1 less the overlap, without cancellation
                result -= self.shares[a] * self.shares[b] * (
                    log1p(-gap) if gap < 0.5
                    else log(self.sines[a] * self.sines[b] + self.cosines[a] * self.cosines[b])
                )
        return result


cdef inline double tangent(double theta) noexcept nogil:
    return sqrt(theta / (1.0 - theta))
