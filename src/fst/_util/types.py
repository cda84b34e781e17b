"""Names for the array types in annotations."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Floats: TypeAlias = NDArray[np.float64]

Ints: TypeAlias = NDArray[np.int64]

Codes: TypeAlias = NDArray[np.int32]
"""For each row, the position of its class among the sorted classes."""

Matrix: TypeAlias = Any
"""A SciPy sparse array or matrix, a NumPy array or a data frame."""

Sparse: TypeAlias = Any
"""A SciPy sparse array."""
