from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Rows: TypeAlias = tuple[
    NDArray[np.int64],
    NDArray[np.int32],
    NDArray[np.float64],
    NDArray[np.float64],
    NDArray[np.int64],
    NDArray[np.int64],
    int,
    int,
]

class Fault(ValueError): ...

def scan_svmlight(text: bytes, width: int) -> _Rows: ...
def scan_arff(text: bytes, numeric: NDArray[np.uint8]) -> _Rows: ...
def count_lines(text: bytes) -> int: ...
def scan_table(
    text: bytes, separator: int, quotes: bool, columns: NDArray[np.int32]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64], bytes, bool] | None: ...
