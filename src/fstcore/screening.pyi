import numpy as np
from numpy.typing import NDArray

STRIP_SIZE: int

def bounds(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    data: NDArray[np.float32],
    starts: NDArray[np.int64],
    features: NDArray[np.int64],
    counts: NDArray[np.float64],
    n_features: int,
    first: int,
    out: NDArray[np.float32],
) -> None: ...
def levels(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    data: NDArray[np.float64],
    starts: NDArray[np.int64],
    features: NDArray[np.int32],
    counts: NDArray[np.float64],
    n_features: int,
    rows: NDArray[np.int64],
    classes: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64]] | None: ...
