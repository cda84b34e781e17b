"""Raw text to counts."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from fst._files.batch import Batch, csr
from fst._files.options import Options
from fst._tokeniser import Tokeniser
from fst._types import Array, Sparse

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


def text_batch(texts: Iterable[str], y: Array | None, options: Options) -> Batch:
    """The batch of some texts and their labels."""
    X, terms = count_terms(texts, options.tokeniser)
    return Batch(X, y, terms, None, options.tokeniser)
