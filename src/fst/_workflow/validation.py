"""`Validation`: the caller's own held-out rows, which take the place of the folds."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fst._data.inputs import as_test_data, is_dataset, rows_for
from fst._data.terms import without_gaps
from fst._fitting.copies import among_rows, among_texts, marked
from fst._fitting.rows import Rows
from fst._fitting.training_data import TrainingData, group_codes
from fst._results.tally import plain_decision, start_test
from fst._util import sparse
from fst._util.checks import check_entries
from fst._util.messages import counted, option
from fst._util.sparse import take_columns
from fst._util.types import Ints


class Validation(NamedTuple):
    rows: Rows
    unknown_labels: list[Any]
    """The labels that training lacks. Their codes come after those of the classes."""
    notes: tuple[str, ...]

    def narrowed(self, columns: Ints) -> "Validation":
        return self._replace(rows=replace(self.rows, X=take_columns(self.rows.X, columns)))


def as_validation(
    given: Any,
    data: TrainingData,
    training_texts: list[str] | None,
    ranks: str | None,
    *,
    is_taxonomy: bool,
) -> Validation:
    """The argument `validation`, with the features and the classes of the training data."""
    test = as_test_data(given, data.vocabulary, name=option("validation"))
    check_entries(test.X)
    decision = plain_decision(data.counts.classes, data.multilabels, ranks)
    tally, truth, weights = start_test(decision, test, "validation")
    X = sparse.csr_array(test.X)
    groups = group_codes(test.groups, len(weights))
    if data.multilabels:
        multilabels = replace(data.multilabels, marks=truth[:, : len(decision.classes)])
        rows = Rows(X, multilabels.rarest(), weights, groups=groups, multilabels=multilabels)
    else:
        rows = Rows(X, truth.astype(np.int32), weights, groups=groups)

    texts = rows_for(data.vocabulary, given if is_dataset(given) else given[0])
    find = partial(among_texts, n_jobs=data.n_jobs, is_taxonomy=is_taxonomy)
    if groups is None:
        rows, _ = marked(rows, find(texts) if texts else among_rows(X))
    if data.rows and data.rows.texts is not None:
        if texts is None:
            raise ValueError(f"with {option('ranks')}, {option('validation')} must hold sequences")
        rows = replace(rows, texts=np.array(list(map(without_gaps, texts)), object))

    unknown = tally.labels[len(decision.classes) :]
    notes: tuple[str, ...] = ()
    if unknown:
        effect = "are left out" if data.multilabels else "count as wrong"
        notes = (f"Validation labels that training lacks {effect}: {tally.unknown_labels}.",)
    if data.rows:
        if texts and training_texts:
            both = find(training_texts + texts)
        else:
            both = among_rows(sparse.vstack([sparse.csr_array(data.rows.X), X], "csr"))
        n_training = len(data.rows.codes)
        n_copies = int(np.count_nonzero(both.near[n_training:] < n_training))
        if n_copies:
            notes += (
                f"Copies or near-copies of training rows may flatter the validation: "
                f"{'at least ' if data.stored else ''}{counted(n_copies, 'row')} of "
                f"{len(weights):,}.",
            )
    rows = rows.take(np.flatnonzero(weights))
    return Validation(rows, [] if data.multilabels else unknown, notes)
