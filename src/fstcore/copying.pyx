"""Copies of CSR matrices in another layout, by ranges of rows: by columns, and side by side."""

from libc.stdint cimport int32_t, int64_t

from fstcore.types cimport index_t, value_t


def tally(
    const index_t[::1] indices not None, const value_t[::1] data not None,
    int64_t[::1] sizes not None,
):
    """Add the non-zeros among some entries to the `sizes` of their columns."""
    cdef int64_t j
    with nogil:
        for j in range(indices.shape[0]):
            sizes[indices[j]] += data[j] != 0


def scatter(
    const index_t[::1] indptr not None,
    const index_t[::1] indices not None,
    const value_t[::1] data not None,
    int64_t first,
    int64_t last,
    int64_t[::1] places not None,
    int32_t[::1] rows not None,
    double[::1] values not None,
):
    """Write a range of rows as CSC, without stored zeros. `places` are each column's next."""
    cdef int64_t i, j, at
    with nogil:
        for i in range(first, last):
            for j in range(indptr[i], indptr[i + 1]):
                if data[j] != 0:
                    at = places[indices[j]]
                    rows[at], values[at], places[indices[j]] = <int32_t>i, <double>data[j], at + 1


def place(
    const index_t[::1] indptr not None,
    const index_t[::1] indices not None,
    const value_t[::1] data not None,
    const int32_t[::1] columns not None,
    int64_t[::1] places not None,
    int32_t[::1] new_indices not None,
    value_t[::1] new_data not None,
):
    """Write each row that `indptr` delimits at its place, with new columns. The places move on."""
    cdef int64_t i, j, shift
    with nogil:
        for i in range(places.shape[0]):
            shift = places[i] - indptr[i]
            for j in range(indptr[i], indptr[i + 1]):
                new_indices[shift + j], new_data[shift + j] = columns[indices[j]], data[j]
            places[i] = shift + indptr[i + 1]
