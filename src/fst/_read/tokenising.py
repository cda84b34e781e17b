"""From the texts of a batch to counts: which terms they get, and tokenising them."""

import numpy as np

from fst._data.field_survey import with_fields
from fst._data.names import as_array, as_names
from fst._data.terms import Terms, are_sequences, as_terms, have_few_spaces
from fst._data.tokenising import learn_terms
from fst._defaults import PLAIN_SEQUENCE_TERMS, PLAIN_TEXT_TERMS
from fst._read.batch import Batch
from fst._read.job import Job
from fst._read.sheet import Metadata
from fst._util.messages import note, option
from fst._util.sparse import side_by_side


def choose_terms(texts: list[str] | None, metadata: Metadata, job: Job) -> Terms:
    """The terms for a file whose first texts are these: the given ones, or such as suit them."""
    if terms := _given_terms(job):
        if terms.is_dna and metadata.terms and not metadata.terms.is_dna:
            note(
                "Many letters are no bases, and are skipped; "
                f"for proteins set {option('terms')} to chars."
            )
        return terms
    if metadata.terms:
        return metadata.terms
    if texts and are_sequences(texts):
        return as_terms(PLAIN_SEQUENCE_TERMS)
    if texts and job.sets_features and not job.has_open_terms and have_few_spaces(texts):
        note("The texts have few spaces, so a word is a whole clause; try --terms chars.")
    return as_terms(PLAIN_TEXT_TERMS)


def _given_terms(job: Job) -> Terms | None:
    """The terms of the training data, or else of the option, or else of an earlier file."""
    if job.trained.terms:
        return job.trained.terms
    if job.options.terms is not None:
        return as_terms(job.options.terms)
    return job.earlier_terms


def tokenise_batch(batch: Batch, job: Job, min_df: int = 1) -> Batch:
    """The batch with counts in the place of its texts, if it has any."""
    if batch.texts is None or batch.terms is None:
        return batch
    trained = job.trained
    if trained.terms and trained.keys is not None:
        X = trained.count(batch.texts, job.n_jobs)
        names = as_array(trained.keys)
    else:
        terms = with_fields(batch.terms, batch.layout.features, batch.texts, min_df)
        X, names = learn_terms(batch.texts, terms, min_df, job.n_jobs)
        batch = batch._replace(terms=terms)
    return batch._replace(X=X, feature_names=names, texts=None)


def with_column_terms(
    batch: Batch, texts_by_column: dict[str, list[str]], terms: Terms, n_jobs: int | None
) -> Batch:
    """The batch with each column's terms, as "column=term", among its features, sorted by name."""
    matrices = [batch.X]
    names = [str(name) for name in np.asarray(batch.feature_names).tolist()]
    for column, texts in texts_by_column.items():
        X, column_terms = learn_terms(texts, terms, 1, n_jobs)
        matrices.append(X)
        names += [f"{column}={term}" for term in column_terms]
    as_names(names, len(names))  # This refuses a repeated name.
    unsorted_names = np.array(names, object)
    order = np.argsort(unsorted_names)
    X = side_by_side(matrices, order.argsort(), len(names), n_jobs)
    return batch._replace(X=X, feature_names=unsorted_names[order])
