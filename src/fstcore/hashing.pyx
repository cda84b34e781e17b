"""Hashes of names and of rows. Saved samples hold them, so they must never change."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from fstcore.interrupt cimport poll
from fstcore.types cimport index_t, value_t

import numpy as np


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """One step of the generator SplitMix64."""
    x += 0x9E3779B97F4A7C15ULL
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ x >> 27) * 0x94D049BB133111EBULL
    return x ^ x >> 31


cdef inline uint64_t amount(double x) noexcept nogil:
    """A whole number stands for itself, so that a count may come in parts."""
    cdef uint64_t bits
    if x < 9e15 and x == <double><int64_t>x:
        return <uint64_t><int64_t>x
    memcpy(&bits, &x, 8)
    return mix(bits)


def of_names(list names not None):
    """A hash of each string: FNV-1a of its UTF-8."""
    cdef uint64_t[::1] hashes = np.empty(len(names), np.uint64)
    cdef uint64_t h
    cdef int64_t i
    cdef uint8_t byte
    cdef bytes text
    for i in range(hashes.shape[0]):
        h, text = 0xCBF29CE484222325ULL, names[i].encode("utf-8", "surrogatepass")
        for byte in text:
            h = (h ^ byte) * 0x100000001B3ULL
        hashes[i] = h
    return hashes.base


def of_rows(
    const index_t[::1] indptr not None,
    const index_t[::1] indices not None,
    const value_t[::1] data not None,
    const uint64_t[::1] features not None,
    const uint64_t[::1] labels not None,
    const double[::1] weights not None,
):
    """A hash of each row that `indptr`, a slice of a checked CSR matrix's own, delimits.

    It follows from the hashes of the row's label and features, its weight and its counts, and not
    from the order of the entries.
    """
    cdef uint64_t[::1] hashes = np.empty(labels.shape[0], np.uint64)
    cdef uint64_t[::1] mixed = np.empty(features.shape[0], np.uint64)
    cdef uint64_t h
    cdef int64_t i, j, done = 0
    with nogil:
        for j in range(features.shape[0]):
            mixed[j] = mix(features[j])
        for i in range(labels.shape[0]):
            h = mix(mix(labels[i]) + amount(weights[i]))
            for j in range(indptr[i], indptr[i + 1]):
                h += mixed[indices[j]] * amount(<double>data[j])
            hashes[i] = mix(h)
            poll(&done, 8 + indptr[i + 1] - indptr[i])
    return hashes.base
