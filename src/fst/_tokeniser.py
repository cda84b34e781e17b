"""How raw text becomes terms. Counts and models carry this, so that later text is cut alike."""

import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Tokeniser:
    """Settings of scikit-learn's ``CountVectorizer``, under its names. The defaults are its own."""

    token_pattern: str = r"(?u)\b\w\w+\b"
    lowercase: bool = True

    def analyser(self) -> Callable[[str], list[str]]:
        """A function from a text to its terms."""
        terms = re.compile(self.token_pattern).findall  # spares importing scikit-learn
        return (lambda text: terms(text.lower())) if self.lowercase else terms
