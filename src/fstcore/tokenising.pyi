from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fstcore.lexicon import Lexicon
from fstcore.phrases import Phrases
from fstcore.texts import Texts

WORDS: int
MARKED_WORDS: int
SPLIT_WORDS: int
CHARS: int
DNA: int
CANONICAL_DNA: int

@final
class Tokeniser:
    def __init__(
        self, kind: int, shortest: int, longest: int, terms: Lexicon | Phrases, surveys: bool
    ) -> None: ...
    def survey(self, texts: Texts, first: int, last: int) -> NDArray[np.uint32]: ...
    def adopt(self, columns: NDArray[np.int32], width: int) -> None: ...
    def count(
        self,
        texts: Texts,
        first: int,
        sizes: NDArray[np.int64],
        indices: NDArray[np.int32],
        values: NDArray[Any],
    ) -> tuple[int, int]: ...
