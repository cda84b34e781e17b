from collections.abc import Callable, Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Texts:
    @property
    def size(self) -> int: ...
    def __init__(
        self, strings: Iterable[str], lower: Callable[[str], str], skipped: bytes, room: int = ...
    ) -> None: ...
    def offsets(self) -> NDArray[np.int64]: ...
