"""Raw text to counts. Formats hand over texts, and they are cut here."""

import re

import numpy as np

from fst._data.names import as_array, as_names
from fst._data.terms import Terms, are_sequences, as_terms
from fst._data.tokenising import learn_terms
from fst._defaults import PLAIN_SEQUENCE_TERMS, PLAIN_TEXT_TERMS, text_terms
from fst._read.batch import Batch
from fst._read.job import Job
from fst._read.sheet import Declared
from fst._util.messages import note, option
from fst._util.sparse import side_by_side

# Thai and Lao, Myanmar, Khmer, kana and Han: the scripts that are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONG_WORD = re.compile(r"[^\W\d_]{25,}")


def terms_for(texts: list[str] | None, declared: Declared, job: Job) -> Terms:
    """As in training, else as the option says, else as in an earlier file, else as suits them."""
    asked = None if job.options.terms is None else as_terms(job.options.terms)
    if terms := job.trained.terms or asked or (job.earlier and job.earlier.terms):
        if terms.is_dna and declared.terms and not declared.terms.is_dna:
            note(
                "Many letters are no bases, and are skipped; "
                f"for proteins set {option('terms')} to chars."
            )
        return terms
    if declared.terms or (texts and are_sequences(texts)):
        return declared.terms or as_terms(PLAIN_SEQUENCE_TERMS)
    if texts and job.purpose == "train":  # which spares cutting them twice
        return as_terms(text_terms(selects=False, lists_features=False)[0])
    joined = "".join(text.strip()[:500] for text in (texts or [])[:100])
    if job.learns and 2 * len(_LONG_WORD.sub("", _UNSPACED.sub("", joined))) < len(joined):
        note("The texts have few spaces, so a word is a whole clause; try --terms chars.")
    return as_terms(PLAIN_TEXT_TERMS)


def cut(batch: Batch, job: Job, min_df: int = 1) -> Batch:
    """The batch with the counts of its texts, if it has any."""
    if batch.texts is None or batch.terms is None:
        return batch
    if job.trained.terms and job.trained.keys is not None:
        X, names = job.trained.count(batch.texts, job.n_jobs), as_array(job.trained.keys)
    else:
        X, names = learn_terms(batch.texts, batch.terms, min_df, job.n_jobs)
    return batch._replace(X=X, names=names, texts=None)


def with_terms(batch: Batch, by_column: dict[str, list[str]], terms: Terms, job: Job) -> Batch:
    """With the terms of each column, as "column=term", beside its counts, all sorted by name."""
    parts, names = [batch.X], [str(name) for name in np.asarray(batch.names).tolist()]
    for column, texts in by_column.items():
        part, own = learn_terms(texts, terms, 1, job.n_jobs)
        parts.append(part)
        names += [f"{column}={term}" for term in own]
    as_names(names, len(names))  # refuses a repeated name
    order = np.argsort(np.array(names, object))
    X = side_by_side(parts, order.argsort(), len(names), job.n_jobs)
    return batch._replace(X=X, names=np.array(names, object)[order])
