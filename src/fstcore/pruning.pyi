from typing import final

import numpy as np
from numpy.typing import NDArray

from fstcore.bhattacharyya import Distance

@final
class Additions:
    def __init__(self, state: Distance) -> None: ...
    def scan(self, closed: NDArray[np.uint8]) -> tuple[list[int], list[float]]: ...

@final
class Removals:
    def __init__(self, state: Distance) -> None: ...
    def scan(
        self, closed: NDArray[np.uint8], members: NDArray[np.int32]
    ) -> tuple[list[int], list[float]]: ...
