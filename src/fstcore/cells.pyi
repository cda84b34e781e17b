import numpy as np
from numpy.typing import NDArray

def take_cells(
    indptr: NDArray[np.int64],
    classes: NDArray[np.int32],
    counts: NDArray[np.float64],
    features: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...
def less(
    totals: NDArray[np.float64], amounts: NDArray[np.float64], dust: float
) -> NDArray[np.float64]: ...
