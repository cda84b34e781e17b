import numpy as np
from numpy.typing import NDArray

from fstcore.likelihood import LeaveOneOut

def estimate(state: LeaveOneOut, features: NDArray[np.int64], most: int) -> NDArray[np.float64]: ...
