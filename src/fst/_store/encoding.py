"""Ways to hold an array in fewer bytes. Each gives back exactly the values that it was given."""

from typing import NamedTuple

import numpy as np

from fst._util.types import Array

_SHORT = 1024
"""Shorter arrays are left as they are."""
_MOST_LEVELS = 2**16


class Encoded(NamedTuple):
    """An array as small whole numbers: its values, their differences, or places in `levels`."""

    codes: Array
    are_differences: bool = False
    levels: Array | None = None


def encoded(array: Array) -> Encoded | None:
    """None where the array is best left as it is."""
    if len(array) < _SHORT or array.dtype not in (np.int32, np.int64, np.float64):
        return None
    if array.dtype != np.float64 and (array[1:] >= array[:-1]).all():
        differences = _as_small_numbers(np.diff(array, prepend=0))
        if differences is not None:
            return Encoded(differences, are_differences=True)
    numbers = _as_small_numbers(array)
    if numbers is not None:
        return Encoded(numbers)
    if array.dtype != np.float64:
        return None
    # The bits tell 0.0 from -0.0, and let NaN equal itself.
    bits = np.ascontiguousarray(array).view(np.uint64)
    ordered = np.sort(bits)
    levels = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(levels) > min(_MOST_LEVELS, len(array) // 2):
        return None
    codes = levels.searchsorted(bits).astype(np.min_scalar_type(len(levels) - 1))
    return Encoded(codes, levels=levels.view(np.float64))


def decoded(held: Encoded, dtype: np.dtype) -> Array:
    if held.levels is not None:
        return held.levels.take(held.codes)
    return held.codes.cumsum(dtype=dtype) if held.are_differences else held.codes.astype(dtype)


def _as_small_numbers(array: Array) -> Array | None:
    """The values in a shorter type of whole numbers, if there is one that holds them."""
    highest = array.max()
    if np.signbit(array).any() or not highest < 2**32:
        return None
    numbers = array.astype(np.min_scalar_type(int(highest)))
    return numbers if numbers.itemsize < array.itemsize and (numbers == array).all() else None
