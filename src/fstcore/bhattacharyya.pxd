# The sums behind the Bhattacharyya distance of a subset. The .pyx defines the symbols.

cimport cython
from libc.stdint cimport int64_t

from fstcore.counting cimport Column, Table


cdef inline int64_t packed(int64_t a) noexcept nogil:
    """Where the pairs (a, 0), (a, 1), ... begin; also the number of pairs among a classes."""
    return a * (a - 1) // 2


@cython.final
cdef class Distance:
    cdef Table table
    cdef const double[::1] priors
    cdef double n_rows, alpha, root_alpha
    cdef int64_t n_classes, size, done
    cdef unsigned char[::1] members
    cdef double[:, ::1] L, U, V  # each a row of sums and a row of carries
    cdef double[::1] u, M, inverse_roots, row, terms  # scratch

    cdef void move(self, int64_t f) noexcept nogil
    cdef double current(self) noexcept nogil
    cdef double tokens(self) noexcept nogil
    cdef double spread(self, int64_t d) noexcept nogil
    cdef void overlaps(self, int64_t d, int64_t a, double* out) noexcept nogil
    cdef void excess_roots(self, const Column* cells) noexcept nogil
