# Arithmetic that compilers vectorise, and that gives the same bits at every vector width.
#
# The C library's log and exp are calls, so a loop over them stays scalar. These are branch-free
# approximations, good to about two units in the last place.

from cython cimport floating
from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef union Bits64:
    double real
    uint64_t raw

cdef union Bits32:
    float real
    uint32_t raw


cdef inline double vlog(double x) noexcept nogil:
    """ln x, for a normal x > 0. With x = 2^e m and s = (m - 1) / (m + 1), ln m = 2 atanh s."""
    cdef Bits64 m, e
    m.real = x
    m.raw += 0x00095F619980C433ULL  # carries into the exponent from sqrt(2) up
    e.raw = (m.raw >> 52) | 0x4330000000000000ULL  # 2^52 + the biased exponent
    m.raw = (m.raw & 0x000FFFFFFFFFFFFFULL) + 0x3FE6A09E667F3BCDULL
    cdef double s = (m.real - 1.0) / (m.real + 1.0)
    cdef double z = s * s
    cdef double w = z * z
    cdef double tail = (
        z * (2.0 / 3 + w * (2.0 / 7 + w * (2.0 / 11 + w * (2.0 / 15 + w * (2.0 / 19)))))
        + w * (2.0 / 5 + w * (2.0 / 9 + w * (2.0 / 13 + w * (2.0 / 17))))
    )
    return (e.real - 4503599627371519.0) * 0.6931471805599453 + (2.0 * s + s * tail)


cdef inline double vexp(double x) noexcept nogil:
    """e^x, for x <= 709. Below -708 it gives e^-708."""
    return bounded_exp(x if x > -708.0 else -708.0)


cdef inline double bounded_exp(double x) noexcept nogil:
    """e^x, for x from -708 to 709. With x = n ln 2 + r, e^x = 2^n e^r."""
    cdef Bits64 power
    power.real = x * 1.4426950408889634 + 6755399441056767.0  # rounds; the low bits are n + 1023
    cdef double n = power.real - 6755399441056767.0
    cdef double r = x - n * 0.6931471803691238 - n * 1.9082149292705877e-10
    cdef double z = r * r
    # e^r = (even + odd) / (even - odd), the Pade approximant of degree 6
    cdef double even = (1.0 + z * (5.0 / 44)) + z * z * (1.0 / 792 + z * (1.0 / 665280))
    cdef double odd = r * (0.5 + z * (1.0 / 66 + z * (1.0 / 15840)))
    power.raw <<= 52
    return (even + odd) / (even - odd) * power.real


cdef inline double bounded_exp2(double x) noexcept nogil:
    """2^x, for x from -1020 to 1020, to about four units in the last place. A third faster."""
    cdef Bits64 power
    power.real = x + 6755399441056767.0
    cdef double r = x - (power.real - 6755399441056767.0)
    cdef double z = r * r
    # The Pade approximant of degree 5 of e^(r ln 2)
    cdef double even = 1.0 + z * (0.053383668213133485 + z * 0.0002290030739911542)
    cdef double odd = r * (
        0.34657359027997264 + z * (0.004625342388735131 + z * 5.2910945025509685e-06)
    )
    power.raw <<= 52
    return (even + odd) / (even - odd) * power.real


cdef inline float rough_exp(float x) noexcept nogil:
    """e^x within 0.02%, for x from -87 to 87. For estimates, eight at a time."""
    cdef Bits32 power
    x *= <float>1.442695
    power.real = x + <float>12583039  # rounds; the low bits are n + 127
    x -= power.real - <float>12583039
    power.raw <<= 23
    return power.real * (
        <float>0.9999246 + x * (<float>0.6931210 + x * (<float>0.2426401 + x * <float>0.0559220))
    )


cdef inline float rough_log(float x) noexcept nogil:
    """ln x to a float's precision, for a normal x > 0. As `vlog`, for estimates."""
    cdef Bits32 m, e
    m.real = x
    m.raw += 0x004AFB0DU
    e.raw = (m.raw >> 23) | 0x4B000000U
    m.raw = (m.raw & 0x007FFFFFU) + 0x3F3504F3U
    cdef float s = (m.real - <float>1) / (m.real + <float>1)
    cdef float z = s * s
    return (e.real - <float>8388735) * <float>0.69314718 + s * (
        <float>2 + z * (<float>0.66666 + z * <float>0.4102)
    )


cdef inline floating clip(floating x, floating limit) noexcept nogil:
    """x within [-limit, limit]; NaN gives -limit. Two instructions, if `limit` is no constant."""
    x = x if x > -limit else -limit
    return x if x < limit else limit


cdef inline double vsum(const double* x, int64_t n) noexcept nogil:
    """The sum of x, in eight fixed lanes."""
    cdef double[8] lane
    cdef int64_t i, j
    for j in range(8):
        lane[j] = 0.0
    for i in range(n // 8):
        for j in range(8):
            lane[j] += x[8 * i + j]
    for j in range(n % 8):
        lane[j] += x[n - n % 8 + j]
    for j in range(4):
        lane[j] += lane[j + 4]
    return (lane[0] + lane[2]) + (lane[1] + lane[3])


cdef inline void fold_eights(const floating* x, int64_t eights, floating* lanes) noexcept nogil:
    """The first half of `vsum_eights`, which leaves eight sums."""
    cdef floating[8] lane
    cdef const floating* end = x + 8 * eights
    cdef int64_t j
    for j in range(8):
        lane[j] = x[j]
    while x + 8 != end:
        x += 8
        for j in range(8):
            lane[j] += x[j]
    for j in range(8):
        lanes[j] = lane[j]


cdef inline void dot_eights(
    const floating* x, const floating* y, int64_t eights, floating* lanes
) noexcept nogil:
    """As `fold_eights`, for the products of x and y."""
    cdef floating[8] lane
    cdef const floating* end = x + 8 * eights
    cdef int64_t j
    for j in range(8):
        lane[j] = x[j] * y[j]
    while x + 8 != end:
        x, y = x + 8, y + 8
        for j in range(8):
            lane[j] += x[j] * y[j]
    for j in range(8):
        lanes[j] = lane[j]


cdef inline floating vsum_eights(const floating* x, int64_t eights) noexcept nogil:
    """As `vsum`, for a whole number of eights."""
    cdef floating[8] lane
    cdef int64_t j
    fold_eights(x, eights, &lane[0])
    for j in range(4):
        lane[j] += lane[j + 4]
    return (lane[0] + lane[2]) + (lane[1] + lane[3])


cdef inline void sum_lanes(const floating* lanes, int64_t n, floating* out) noexcept nogil:
    """The second half, for `n` sums at once, which lets a compiler vectorise it."""
    cdef const floating* x
    cdef int64_t i
    for i in range(n):
        x = lanes + 8 * i
        out[i] = ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]))


cdef inline void accumulate(double* total, double* carry, double x) noexcept nogil:
    """Add x to a sum kept in two doubles, so that a later -x leaves no rounding behind."""
    cdef double rough = total[0] + x
    cdef double seen = rough - total[0]
    cdef double lost = carry[0] + ((total[0] - (rough - seen)) + (x - seen))
    total[0] = rough + lost
    carry[0] = lost - (total[0] - rough)
