"""Raw text to counts. Formats hand over texts, and they are cut here."""

import re

import numpy as np
from scipy import sparse

from fst._data.cutting import learn_terms
from fst._data.names import as_array
from fst._data.terms import ALL_OF_TEXT, BOTH_STRANDS, WORDS, Terms, are_sequences
from fst._read.batch import Batch
from fst._read.options import Options
from fst._read.source import Source
from fst._util.types import Array

CHARACTERS = 2**22
"""Of text in a batch."""
# Thai and Lao, Myanmar, Khmer, kana and Han: the scripts that are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONG_WORD = re.compile(r"[^\W\d_]{25,}")


def text_batch(
    texts: list[str],
    y: Array | None,
    row_names: Array | None = None,
    groups: Array | None = None,
    *,
    usual: Terms = WORDS,
) -> Batch:
    """A batch of texts that are yet to be cut, by default into the `usual` terms."""
    X = sparse.csr_array((len(texts), 0))
    return Batch(X, y, np.empty(0, object), None, usual, texts, groups, row_names)


def cut(batch: Batch, source: Source, options: Options, min_df: int = 1) -> Batch:
    """The batch with the counts of its texts, if it has any."""
    if batch.texts is None:
        return batch
    source.usual_terms = source.usual_terms or _usual(batch, options)
    terms, trained = options.cut(source.usual_terms), options.trained
    if trained.terms and trained.keys is not None:
        X, names = trained.count(batch.texts, options.n_jobs), as_array(trained.keys)
    else:
        X, names = learn_terms(batch.texts, terms, min_df, options.n_jobs)
    if options.terms is None and options.like is None and terms == WORDS:
        _hint([text.strip()[:500] for text in batch.texts[:100]], source)
    return batch._replace(X=X, names=names, terms=terms, texts=None)


def _usual(batch: Batch, options: Options) -> Terms:
    """The terms that suit the first batch of a file."""
    if batch.terms and batch.terms != WORDS:
        return batch.terms
    if are_sequences(batch.texts or ()):
        return BOTH_STRANDS
    return ALL_OF_TEXT if options.for_training else WORDS


def _hint(texts: list[str], source: Source) -> None:
    """Tell of other terms where words plainly fail."""
    joined = "".join(texts)
    if 2 * len(_LONG_WORD.sub("", _UNSPACED.sub("", joined))) < len(joined):
        source.note("The texts have few spaces, so a word is a whole clause; try --terms chars.")
