"""Finds near-copies among rows, in time that follows their entries.

A row is a set of (feature, value) pairs, and each feature has a weight. Two rows are alike if they
share more than half of the longer one's pairs, and if their weighted Jaccard index is all but 1. A
lower index, down to a threshold, will do if the weight that they share is more than chance gives.
One row lies within another by chance far more seldom, so then half will do, and a third of that
weight.

Candidates come from MinHash with bands (Broder, 1997): under each of some hash functions, the pair
of a row with the least hash over its weight stands for the row. Rows that agree in both hashes of a
band are compared.

Each row joins the first leader that it is like, or else becomes one. So no chain of small changes
can join rows that have little in common.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll

import numpy as np

cdef enum:
    BANDS = 16
    HASHES = 2 * BANDS

cdef struct RowSets:
    const int64_t* indptr
    const int32_t* indices
    const double* values
    const float* weights
    double threshold, by_chance

cdef struct BandEntry:
    uint32_t check  # the part of the band's key that its place does not give
    int32_t row     # plus 1

cdef uint32_t[HASHES] MULTIPLIERS
for _i in range(HASHES):
    MULTIPLIERS[_i] = <uint32_t>scrambled(_i + 1) | 1


def leaders(
    const int64_t[::1] indptr not None,
    const int32_t[::1] indices not None,
    const double[::1] values not None,
    const float[::1] weights not None,
    double threshold,
    double by_chance,
):
    """For each row of canonical CSR, an earlier one that it is like, or else itself.

    Every weight is above 0.
    """
    cdef int64_t n_rows = indptr.shape[0] - 1, i, band, done = 0
    cdef int32_t[::1] found = np.arange(n_rows, dtype=np.int32)
    if not indices.shape[0]:
        return found.base
    cdef int64_t room = 2 * n_rows
    cdef uint64_t[::1] memory = np.zeros(BANDS * room, np.uint64)
    cdef BandEntry* table = <BandEntry*>&memory[0]
    cdef RowSets rows = RowSets(
        &indptr[0], &indices[0], &values[0], &weights[0], threshold, by_chance
    )
    cdef uint64_t[BANDS] keys
    cdef BandEntry* entries[BANDS]
    cdef int32_t leader, tried
    with nogil:
        for i in range(n_rows):
            if indptr[i] == indptr[i + 1]:
                continue
            band_keys(&rows, i, keys)
            for band in range(BANDS):
                entries[band] = table + band * room + ((keys[band] >> 32) * room >> 32)
                prefetch(entries[band])
            tried = -1
            for band in range(BANDS):
                if entries[band].row and entries[band].check == <uint32_t>keys[band]:
                    leader = found[entries[band].row - 1]
                    if found[i] == i and leader != tried and are_alike(&rows, i, leader):
                        found[i] = leader
                    tried = leader
                entries[band][0] = BandEntry(<uint32_t>keys[band], <int32_t>(i + 1))
            poll(&done, HASHES * (indptr[i + 1] - indptr[i] + 8))
    return found.base


cdef inline uint64_t scrambled(uint64_t x) noexcept nogil:
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93ULL
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93ULL
    return x ^ x >> 32


cdef void band_keys(const RowSets* rows, int64_t i, uint64_t* keys) noexcept nogil:
    cdef float[HASHES] least
    cdef float inverse
    cdef uint64_t bits
    cdef uint32_t pair
    cdef int64_t j, h
    for h in range(HASHES):
        least[h] = 3e38
    for j in range(rows.indptr[i], rows.indptr[i + 1]):
        memcpy(&bits, rows.values + j, 8)
        pair = <uint32_t>scrambled(bits + rows.indices[j])
        inverse = <float>1 / rows.weights[rows.indices[j]]
        for h in range(HASHES):
            least[h] = min(least[h], <float><int32_t>(pair * MULTIPLIERS[h] >> 1) * inverse)
    for h in range(BANDS):
        memcpy(&bits, &least[2 * h], 8)
        keys[h] = scrambled(bits)


cdef bint are_alike(const RowSets* rows, int64_t a, int64_t b) noexcept nogil:
    cdef int64_t i = rows.indptr[a], j = rows.indptr[b], n_shared = 0
    cdef int64_t a_end = rows.indptr[a + 1], b_end = rows.indptr[b + 1]
    cdef int64_t longer = max(a_end - i, b_end - j)
    cdef double shared = 0, only_a = 0, only_b = 0
    if 2 * min(a_end - i, b_end - j) <= longer:
        return False
    while i < a_end or j < b_end:
        if j == b_end or (i < a_end and rows.indices[i] < rows.indices[j]):
            only_a, i = only_a + rows.weights[rows.indices[i]], i + 1
        elif i == a_end or rows.indices[j] < rows.indices[i] or rows.values[i] != rows.values[j]:
            only_b, j = only_b + rows.weights[rows.indices[j]], j + 1
        else:
            shared, n_shared = shared + rows.weights[rows.indices[i]], n_shared + 1
            i, j = i + 1, j + 1
    cdef double least = 0.99
    if min(only_a, only_b) <= 0.01 * shared and shared > rows.by_chance / 3:
        least = 0.5
    elif shared > rows.by_chance:
        least = rows.threshold
    return 2 * n_shared > longer and shared >= least * (shared + only_a + only_b)
