from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Singles: TypeAlias = NDArray[np.float32]

CLASSES_AT_ONCE: int
BIAS: float
FLOOR: float
PRIOR: float

@final
class SvmRows:
    def __init__(
        self,
        indptr: NDArray[np.int64],
        indices: NDArray[np.int32],
        values: _Singles,
        code_indptr: NDArray[np.int64],
        codes: NDArray[np.int32],
        weights: NDArray[np.float64],
    ) -> None: ...
    def moments(self, n_features: int) -> NDArray[np.float64]: ...
    def begin(self, spreads: _Singles, means: _Singles, centre: _Singles) -> _Singles: ...
    def descend(
        self,
        duals: _Singles,
        weights: _Singles,
        sums: _Singles,
        spreads: _Singles,
        start: _Singles,
        centre: _Singles,
        first: int,
        cost: float,
        least_weight: float,
        tolerance: float,
        most_passes: int,
        seed: int,
    ) -> tuple[float, float]: ...

@final
class SvmFeatures:
    def __init__(
        self,
        indptr: NDArray[np.int64],
        classes: NDArray[np.int32],
        tokens: NDArray[np.float64],
        totals: NDArray[np.float64],
        shifts: NDArray[np.float64],
        emphasis: _Singles,
        means: NDArray[np.float64],
        variances: NDArray[np.float64],
    ) -> None: ...
    def spreads(self, first: int) -> tuple[_Singles, _Singles]: ...
    def correction(
        self,
        first: int,
        weights: _Singles,
        spreads: _Singles,
        start: _Singles,
        moved: _Singles,
        least: float,
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]: ...

def per_length(
    indptr: NDArray[np.int64], counts: NDArray[np.float64], padding: float
) -> _Singles: ...
def move_toward(table: _Singles, goal: _Singles, share: float) -> None: ...
def lines(n: int, lanes: int) -> _Singles: ...
