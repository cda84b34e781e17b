"""Raw text to counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from unicodedata import is_normalized

import numpy as np

from fst._data.origin import Tokeniser
from fst._io.batch import Batch, csr
from fst._io.options import Options
from fst._io.source import Source
from fst._util.types import Array, Sparse

CHARACTERS = 2**22
"""Of text in a batch."""


def count_terms(texts: Iterable[str], tokeniser: Tokeniser) -> tuple[Sparse, Array]:
    """Texts x terms, and the terms, sorted: what ``CountVectorizer`` gives."""
    analyse = tokeniser.analyser()
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    tokens: list[int] = []
    indptr = [0]
    for text in texts:
        tokens.extend(map(numbers.__getitem__, analyse(text)))
        indptr.append(len(tokens))
    terms = sorted(numbers)
    places = np.array([numbers[term] for term in terms], np.int64).argsort()
    X = csr(np.ones(len(tokens)), places[tokens], np.array(indptr), len(terms))
    X.sum_duplicates()
    return X, np.array(terms, object)


def watched(texts: Iterable[str], source: Source) -> Iterator[str]:
    """The texts, with a note on any that will not be cut as it looks."""
    for text in texts:
        if not is_normalized("NFC", text):
            source.note("Some text stores accents apart from their letters, which splits words.")
        yield text


def text_batch(texts: Iterable[str], y: Array | None, source: Source, options: Options) -> Batch:
    """The batch of some texts and their labels."""
    X, terms = count_terms(watched(texts, source), options.tokeniser)
    return Batch(X, y, terms, None, options.tokeniser)
