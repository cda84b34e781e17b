"""The Bhattacharyya distance of a subset, kept up to date as features come and go.

    distance = (T / N) D,   D = -sum_{a<b} P_a P_b ln(G_ab / sqrt(M_a M_b)),
    M_a = alpha d + L_a,    G_ab = sum_f sqrt((alpha + n_af)(alpha + n_bf)).

With u_af = sqrt(alpha + n_af) - sqrt(alpha), which is 0 where a class lacks the feature,
G_ab = alpha d + sqrt(alpha) (U_a + U_b) + V_ab, for U_a = sum_f u_af and V_ab = sum_f u_af u_bf.
So moving a feature costs only the pairs of classes that hold it. Pairs b < a are packed by a.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from fstcore.counting cimport Column, Table, column
from fstcore.interrupt cimport poll
from fstcore.vecmath cimport accumulate, vlog, vsum

import numpy as np


@cython.final
cdef class Distance:
    """The sums of one subset, at first empty. They are compensated, so moves leave no trace."""

    def __init__(
        self, Table table not None, const double[::1] priors not None, double n_rows, double alpha
    ):
        self.table, self.priors, self.n_rows = table, priors, n_rows
        self.alpha, self.root_alpha = alpha, sqrt(alpha)
        self.n_classes = n = priors.shape[0]
        self.members = np.zeros(table.n_features, np.uint8)
        self.L, self.U, self.V = np.zeros((2, n)), np.zeros((2, n)), np.zeros((2, packed(n) + 1))
        self.u, self.M, self.inverse_roots, self.row, self.terms = np.zeros((5, n))

    def toggle(self, features):
        """Add each of `features`, or remove it if it is in the subset."""
        cdef int64_t f
        for f in features:
            if not 0 <= f < self.table.n_features:
                raise ValueError(f"feature {f} is outside the table")
            self.move(f)
            poll(&self.done, 32 + column(self.table, f).size ** 2)

    def value(self):
        """The distance. For one feature this is 0, not the individual score."""
        with nogil:
            result = self.current()
        return result

    cdef void excess_roots(self, const Column* cells) noexcept nogil:
        cdef int64_t j
        for j in range(cells.size):
            self.u[j] = cells.tokens[j] / (sqrt(self.alpha + cells.tokens[j]) + self.root_alpha)

    cdef void move(self, int64_t f) noexcept nogil:
        cdef Column cells = column(self.table, f)
        cdef int sign = -1 if self.members[f] else 1
        cdef int64_t i, j, a, at
        self.members[f] = sign > 0
        self.size += sign
        self.excess_roots(&cells)
        for i in range(cells.size):
            a = cells.classes[i]
            accumulate(&self.L[0, a], &self.L[1, a], sign * cells.tokens[i])
            accumulate(&self.U[0, a], &self.U[1, a], sign * self.u[i])
            for j in range(i):
                at = packed(a) + cells.classes[j]
                accumulate(&self.V[0, at], &self.V[1, at], sign * self.u[i] * self.u[j])

    cdef double tokens(self) noexcept nogil:
        return max(vsum(&self.L[0, 0], self.n_classes), 0.0)

    cdef double current(self) noexcept nogil:
        return self.tokens() / self.n_rows * self.spread(self.size) if self.size > 1 else 0.0

    cdef void overlaps(self, int64_t d, int64_t a, double* out) noexcept nogil:
        """G_ab for each b < a."""
        cdef const double* U = &self.U[0, 0]
        cdef const double* V = &self.V[0, packed(a)]
        cdef double root = self.root_alpha, shared = self.alpha * d + root * U[a]
        cdef int64_t b
        for b in range(a):
            out[b] = shared + root * U[b] + V[b]

    cdef double spread(self, int64_t d) noexcept nogil:
        """D, with all-zero columns added or taken away to make d features. Also sets M."""
        cdef double* row = &self.row[0]
        cdef double* inverse = &self.inverse_roots[0]
        cdef const double* priors = &self.priors[0]
        cdef double own, gap
        cdef int64_t a, b
        for a in range(self.n_classes):
            self.M[a] = self.alpha * d + self.L[0, a]
            inverse[a] = 1.0 / sqrt(self.M[a])
        for a in range(self.n_classes):
            self.overlaps(d, a, row)
            own = inverse[a]
            for b in range(a):
                gap = -vlog(row[b] * own * inverse[b])
                row[b] = priors[b] * (gap if gap > 2e-15 else 0.0)  # like classes tie at 0
            self.terms[a] = priors[a] * vsum(row, a)
        return vsum(&self.terms[0], self.n_classes)
