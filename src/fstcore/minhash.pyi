import numpy as np
from numpy.typing import NDArray

def leaders(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: NDArray[np.float64],
    weights: NDArray[np.float32],
    threshold: float,
    by_chance: float,
) -> NDArray[np.int32]: ...
