from typing import Any

import numpy as np
from numpy.typing import NDArray

def tally(indices: NDArray[Any], data: NDArray[Any], sizes: NDArray[np.int64]) -> None: ...
def scatter(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    first: int,
    last: int,
    places: NDArray[np.int64],
    rows: NDArray[np.int32],
    values: NDArray[np.float64],
) -> None: ...
def place(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    columns: NDArray[np.int32],
    places: NDArray[np.int64],
    new_indices: NDArray[np.int32],
    new_data: NDArray[Any],
) -> None: ...
