"""Sets of features, held as ascending arrays."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, memcpy

import numpy as np


def changes(const int32_t[::1] old not None, const int32_t[::1] new not None):
    """The features in one set but not the other. Quick where the sets are nearly the same."""
    cdef int64_t i = 0, j = 0, n = old.shape[0], m = new.shape[0]
    found = []
    while i < n or j < m:
        if j == m or (i < n and old[i] < new[j]):
            found.append(old[i])
            i += 1
        elif i == n or new[j] < old[i]:
            found.append(new[j])
            j += 1
        elif min(n - i, m - j) >= 64 and memcmp(&old[i], &new[j], 64 * sizeof(int32_t)) == 0:
            i, j = i + 64, j + 64
        else:
            while i < n and j < m and old[i] == new[j]:
                i, j = i + 1, j + 1
    return found


def toggle(const int32_t[::1] members not None, int32_t feature):
    """A copy of the set with `feature` added or, if it is there, removed."""
    cdef int64_t n = members.shape[0], at = 0, high = n, middle
    while at < high:
        middle = (at + high) // 2
        if members[middle] < feature:
            at = middle + 1
        else:
            high = middle
    cdef bint held = at < n and members[at] == feature
    result = np.empty(n - 1 if held else n + 1, np.int32)
    cdef int32_t[::1] out = result
    if at:
        memcpy(&out[0], &members[0], at * sizeof(int32_t))
    if not held:
        out[at] = feature
    if at + held < n:
        memcpy(&out[at + 1 - held], &members[at + held], (n - at - held) * sizeof(int32_t))
    return result
