"""Raw text to counts."""

from collections.abc import Iterable

from fst._data.cutting import learn_terms
from fst._io.batch import Batch
from fst._io.options import Options
from fst._io.source import Source
from fst._util.types import Array

CHARACTERS = 2**22
"""Of text in a batch."""


def text_batch(texts: Iterable[str], y: Array | None, source: Source, options: Options) -> Batch:
    """The batch of some texts and their labels."""
    X, terms = learn_terms(texts, options.cut, 1, options.n_jobs)
    return Batch(X, y, terms, None, options.cut)
