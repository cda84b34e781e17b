from collections.abc import Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

from fstcore.counting import Table

@final
class LeaveOneOut:
    def __init__(
        self,
        table: Table,
        indptr: NDArray[np.int64],
        holders: NDArray[np.int32],
        counts: NDArray[np.float64],
        codes: NDArray[np.int32],
        weights: NDArray[np.float64],
        priors: NDArray[np.float64],
        alpha: float,
        beta: float,
        epsilon: float,
    ) -> None: ...
    @property
    def n_blocks(self) -> int: ...
    def toggle(self, features: Iterable[int]) -> None: ...
    def evaluate(self, first: int, last: int, prepare: bool) -> None: ...
    def collect(self) -> float: ...
    def estimate(self, features: NDArray[np.int64]) -> NDArray[np.float64]: ...
