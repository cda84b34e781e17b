"""Tuning multinomial Naive Bayes among many classes, most of which a row can rule out.

A class's score depends on the smoothing through sum_f x_f ln(1 + n_cf / alpha). That is at most
``reach * ln(1 + 1 / alpha) + depth``, where reach = sum_f x_f [n_cf > 0] and
depth = sum_f x_f ln max(n_cf, 1), which `bounds` gives once for every smoothing. For the few
classes that this leaves, `levels` adds up x_f by the value of n_cf, after which a score costs next
to nothing.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll

import numpy as np

cdef enum:
    STRIP = 32  # classes whose two sums fit in registers
    AHEAD = 12
    PLACES = 1 << 12  # in the hash table of one class's distinct counts

STRIP_SIZE = STRIP


def bounds(
    const int64_t[::1] indptr not None,
    const int32_t[::1] indices not None,
    const float[::1] data not None,
    const int64_t[::1] starts not None,
    const int64_t[::1] features not None,
    const double[::1] counts not None,
    int64_t n_features,
    int64_t first,
    float[:, :, ::1] out not None,
):
    """Write rows x (reach, depth) x classes into `out`, for the STRIP classes from `first` on.

    The rows are checked CSR. ``starts[c]:starts[c + 1]`` delimits the `features` and `counts` of c.
    """
    cdef int64_t n = min(<int64_t>STRIP, starts.shape[0] - 1 - first), n_lines = 1, done = 0
    cdef int32_t[::1] line_of = np.zeros(n_features, np.int32)  # line 0 is empty
    cdef int64_t i, j, c
    for j in range(starts[first], starts[first + n]):
        if not line_of[features[j]]:
            line_of[features[j]], n_lines = <int32_t>n_lines, n_lines + 1
    room = np.zeros(n_lines * 2 * STRIP + 16, np.float32)
    cdef float[::1] table = room[-room.ctypes.data % 64 // 4:]
    cdef float[2 * STRIP] sums
    with nogil:
        for c in range(n):
            for j in range(starts[first + c], starts[first + c + 1]):
                i = line_of[features[j]] * <int64_t>(2 * STRIP) + c
                table[i] = counts[j] > 0
                table[i + STRIP] = <float>log(counts[j]) if counts[j] > 1 else 0.0
        for i in range(indptr.shape[0] - 1):
            if indptr[i + 1] == indptr[i]:
                memset(sums, 0, sizeof(sums))
            else:
                j = indptr[i]
                add_row(&table[0], &line_of[0], &indices[j], &data[j], indptr[i + 1] - j, sums)
            memcpy(&out[i, 0, first], sums, n * sizeof(float))
            memcpy(&out[i, 1, first], &sums[STRIP], n * sizeof(float))
            poll(&done, STRIP * (indptr[i + 1] - indptr[i]))


cdef void add_row(
    const float* table, const int32_t* line_of, const int32_t* indices, const float* data,
    int64_t size, float* out,
) noexcept nogil:
    cdef float[2 * STRIP] sums
    cdef float x
    cdef const int32_t* end = indices + size
    cdef const float* line
    cdef int c
    for c in range(2 * STRIP):
        sums[c] = 0
    while indices != end:
        if indices + AHEAD < end:
            line = table + line_of[indices[AHEAD]] * <int64_t>(2 * STRIP)
            for c in range(2 * STRIP // 16):
                prefetch(line + 16 * c)
        line, x = table + line_of[indices[0]] * <int64_t>(2 * STRIP), data[0]
        for c in range(2 * STRIP):
            sums[c] += x * line[c]
        indices, data = indices + 1, data + 1
    for c in range(2 * STRIP):
        out[c] = sums[c]


def levels(
    const int64_t[::1] indptr not None,
    const int32_t[::1] indices not None,
    const double[::1] data not None,
    const int64_t[::1] starts not None,
    const int32_t[::1] features not None,
    const double[::1] counts not None,
    int64_t n_features,
    const int64_t[::1] rows not None,
    const int64_t[::1] classes not None,
):
    """For each pair of a row and a class, in order of class: ``(ends, n_cf, summed x_f)``.

    Gives None if a class has too many distinct counts for this to pay.
    """
    cdef int32_t[::1] level_of = np.zeros(n_features, np.int32)  # level 0 is a count of 0
    cdef int32_t[PLACES] places
    cdef double[PLACES] values
    cdef double[PLACES] sums  # two of each, so that one addition need not wait for the last
    cdef int64_t[::1] ends = np.zeros(rows.shape[0] + 1, np.int64)
    cdef double[:, ::1] out = np.empty((PLACES, 2))
    cdef int64_t pair = 0, c, j, at = 0, n = 0, place, done = 0
    cdef uint64_t bits
    while pair < rows.shape[0]:
        c, n = classes[pair], 1
        with nogil:
            memset(places, 0, sizeof(places))
            for j in range(starts[c], starts[c + 1]):
                memcpy(&bits, &counts[j], 8)
                place = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL >> 52
                while places[place] and values[places[place]] != counts[j]:
                    place = (place + 1) % PLACES
                if not places[place]:
                    if n == PLACES // 2:
                        with gil:
                            return None
                    places[place], values[n], n = <int32_t>n, counts[j], n + 1
                level_of[features[j]] = places[place]
        while pair < rows.shape[0] and classes[pair] == c:
            if at + n > out.shape[0]:
                out = np.concatenate([out, out])
            with nogil:
                while pair < rows.shape[0] and classes[pair] == c and at + n <= out.shape[0]:
                    memset(sums, 0, 2 * n * sizeof(double))
                    for j in range(indptr[rows[pair]], indptr[rows[pair] + 1]):
                        sums[2 * level_of[indices[j]] + (j & 1)] += data[j]
                    for j in range(1, n):
                        out[at, 0], out[at, 1] = values[j], sums[2 * j] + sums[2 * j + 1]
                        at += out[at, 1] != 0
                    poll(&done, n + indptr[rows[pair] + 1] - indptr[rows[pair]])
                    pair += 1
                    ends[pair] = at
        for j in range(starts[c], starts[c + 1]):
            level_of[features[j]] = 0
    return ends.base, out.base[:at, 0].copy(), out.base[:at, 1].copy()
