from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Lines:
    def __init__(self, n_lines: int, n_slots: int, n_entries: int) -> None: ...

@final
class Table:
    def __init__(
        self,
        indptr: NDArray[np.int64],
        classes: NDArray[np.int32],
        tokens: NDArray[np.float64],
        presence: NDArray[np.float64],
    ) -> None: ...
    @property
    def n_features(self) -> int: ...

def group_rows(
    codes: NDArray[np.int32], n_classes: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
def count_csr(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    n_features: int,
    weights: NDArray[np.float64],
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
) -> Lines | None: ...
def count_dense(
    X: NDArray[Any],
    weights: NDArray[np.float64],
    rows: NDArray[np.int64],
    starts: NDArray[np.int64],
) -> Lines | None: ...
def count_csc(
    indptr: NDArray[Any],
    indices: NDArray[Any],
    data: NDArray[Any],
    n_classes: int,
    weights: NDArray[np.float64],
    codes: NDArray[np.int32],
) -> Lines | None: ...

@final
class Transposed:
    def __init__(self, parts: list[Lines], n_slots: int) -> None: ...
    @property
    def arrays(
        self,
    ) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64], NDArray[np.float64]]: ...
    @property
    def is_sorted(self) -> bool: ...
    def fill(self, first: int, last: int) -> None: ...
