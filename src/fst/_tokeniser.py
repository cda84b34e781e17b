"""How raw text becomes terms. Counts and models carry this, so that later text is cut alike."""

from collections.abc import Callable
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Tokeniser:
    """Settings of scikit-learn's ``CountVectorizer``, under its names. The defaults are its own."""

    token_pattern: str = r"(?u)\b\w\w+\b"
    lowercase: bool = True

    def analyser(self) -> Callable[[str], list[str]]:
        """A function from a text to its terms."""
        from sklearn.feature_extraction.text import CountVectorizer

        return CountVectorizer(**asdict(self)).build_analyzer()
