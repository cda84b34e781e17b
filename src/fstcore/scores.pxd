# A score gives each feature a number from its own column of counts. Subclass it and define `of`;
# `Score.fill` then runs it over a table without the GIL.

from fstcore.counting cimport Column


cdef class Score:
    cdef double of(self, const Column* cells) noexcept nogil


cdef inline double above_noise(double value, double scale) noexcept nogil:
    """`value`, or 0 where rounding in terms of size `scale` could explain it."""
    return value if value > 4e-15 * scale else 0.0
