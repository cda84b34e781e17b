# cython: language_level=3, cdivision=True
"""A new individual score, compiled against the installed fstcore: ``fst.score(counts, Purity)``."""

from fstcore.counting cimport Column, total
from fstcore.scores cimport Score


cdef class Purity(Score):
    """sum_c (m_cf / (m_f + 1))^2: near 1 for a common feature that only one class has."""

    def __init__(self, counts):
        """Each thread makes its own instance from the ClassCounts. This one needs nothing more."""

    cdef double of(self, const Column* cells) noexcept nogil:
        cdef double rows = total(cells.presence, cells.size) + 1, result = 0
        cdef Py_ssize_t j
        for j in range(cells.size):
            result += (cells.presence[j] / rows) ** 2
        return result
