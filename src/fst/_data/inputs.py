"""Whatever a caller gives as data, as a `Dataset`: a matrix, a frame, texts or an AnnData."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._data.annotated import from_annotated, is_annotated
from fst._data.dataset import Absent, Dataset, of_texts, with_texts
from fst._data.field_survey import with_fields
from fst._data.frames import dataset_of_table, is_table_of_texts, rows_of_table
from fst._data.labels import with_plain_lists
from fst._data.terms import Terms, as_terms
from fst._data.tokenising import learn_terms, no_terms
from fst._data.vocabulary import Vocabulary
from fst._util import sparse
from fst._util.checks import (
    as_matrix,
    as_rows,
    check_same_order,
    column_names,
    is_missing,
)
from fst._util.messages import listed, option, warn
from fst._util.types import Floats, Matrix, Sparse


def is_dataset(X: Any) -> bool:
    """Whether X brings its own labels and names."""
    return isinstance(X, Dataset) or is_annotated(X)


def texts_of(X: Any) -> list[str] | None:
    """The texts that X is, or that it was counted from. None if there are none."""
    if isinstance(X, Dataset):
        return X.texts
    return list(as_texts(X)) if are_texts(X) else None


def rows_for(trained: Vocabulary, X: Any) -> list[str] | None:
    """The strings that a model of texts takes for X. None if it or X has no texts."""
    if not trained.terms:
        return None
    if isinstance(X, Dataset):
        wanted, given = trained.layout.features, X.vocabulary.layout.features
        if X.texts is not None and list(map(str.casefold, given)) != list(
            map(str.casefold, wanted)
        ):
            raise ValueError(
                f"the data was read with the feature columns [{listed(given)}], but the model has "
                f"[{listed(wanted)}]; read it with like set to the model"
            )
        return X.texts
    if is_table_of_texts(X) or (trained.layout.features and column_names(X)):
        return rows_of_table(X, trained.layout)
    return texts_of(X)


def as_dataset(
    X: Any,
    y: Any = None,
    *,
    sample_weight: ArrayLike | None = None,
    groups: Any = None,
    feature_names: Iterable[Any] | None = None,
    like: Vocabulary | None = None,
    takes_texts: bool = False,
    to_matrix: Callable[[Any], Matrix] = as_matrix,
    lenient: bool = False,
) -> Dataset:
    """The one way in for a caller's rows. Nothing after it asks what kind of thing X was.

    The result's X is as from `as_matrix`. Texts are refused unless the caller `takes_texts`, and
    then come as from `of_texts`. What is given beside a Dataset takes the place of its own. `like`
    picks the layer of an AnnData, `to_matrix` converts a matrix or a frame, and `lenient` is that
    of `check_same_order`.
    """
    check_same_order(X, lenient=lenient, y=y, sample_weight=sample_weight, groups=groups)
    if is_annotated(X):
        data = from_annotated(X, y, groups, like=like)
        y = groups = None  # They may have named columns, and are in the Dataset now.
    elif isinstance(groups, str):
        raise ValueError(
            f"groups must hold a group for each row; to name a column, give {groups!r} to fst.read"
        )
    elif isinstance(X, Dataset):
        data = replace(X, X=as_matrix(X.X))
    elif isinstance(y, str) and y in (column_names(X) or ()):
        raise ValueError(
            f"y must hold the labels, not name them: give the column {y!r} as y, and the texts "
            "or counts without it as X"
        )
    elif are_texts(X) or (takes_texts and is_table_of_texts(X)):
        if not takes_texts:
            raise ValueError(
                "X holds texts, but counts are needed here; give the texts to fst.train, or count "
                "their terms with fst.Vectorizer"
            )
        if feature_names is not None:
            raise ValueError("feature_names has no use with texts, whose terms are their names")
        data = of_texts(list(as_texts(X))) if are_texts(X) else dataset_of_table(X)
    else:
        if feature_names is None:
            feature_names = column_names(X)
        matrix = to_matrix(X)
        data = Dataset(matrix, None, None, (), Vocabulary(matrix.shape[1]))

    if feature_names is not None:
        # Under other names, the columns are no longer the terms of any texts.
        vocabulary = Vocabulary.named(feature_names, data.X.shape[1])
        data = replace(data, vocabulary=vocabulary, _raw=None)
    elif data.X.shape[1] != data.vocabulary.size:
        raise ValueError("the Dataset's X has been replaced by one of another width")
    given = {"y": with_plain_lists(y), "sample_weight": sample_weight, "groups": groups}
    return replace(data, **{name: value for name, value in given.items() if value is not None})


def as_test_data(
    test: Any, trained: Vocabulary, evidence: Callable[[], Floats] | None = None, name: str = "test"
) -> Dataset:
    """A Dataset, an AnnData or a pair of rows and labels, `aligned` to the training features."""
    if not (is_dataset(test) or (isinstance(test, tuple | list) and len(test) == 2)):
        raise ValueError(f"{name} must be a Dataset, an AnnData, or a pair of rows and labels")
    X, y = (test, None) if is_dataset(test) else test
    rows = None if is_dataset(X) else rows_for(trained, X)
    if rows is not None:
        check_same_order(X, y=y)
        return Dataset(trained.count(rows, None), with_plain_lists(y), None, (), trained)
    data = as_dataset(X, y, like=trained)
    return replace(data, X=aligned(data, trained, evidence), vocabulary=trained, absent=None)


def aligned(
    data: Dataset, trained: Vocabulary, evidence: Callable[[], Floats] | None = None
) -> Sparse:
    """The rows with the training features. Warns of those whose counts may have been lost.

    A model gives the `evidence` of each of its features, and data that lacks much of it is refused.
    """
    given = data.vocabulary
    is_new = given is not trained
    if is_new and trained.terms:
        texts = rows_for(trained, data)
        if texts is not None:
            return trained.count(texts, None)
    X = trained.align(as_rows(data.X), given)
    is_pruned = data.min_df > 1
    # A term that no text holds, or an id that no row uses, is rightly absent.
    may_lack = is_pruned or not (given.terms or given.is_numbered)
    has_names = given.keys is not None and trained.keys is not None
    absent = data.absent
    if is_new and may_lack and has_names and given.is_numbered == trained.is_numbered:
        present = given
        if absent:
            present = given.take(np.setdiff1d(np.arange(given.size), absent.features))
        absent = Absent.of(trained, present)
    elif is_new:
        absent = None
    if absent and evidence:
        absent.check(evidence())
    if absent and is_new:
        cure = "; read it with like set to the training data, not min_df" if is_pruned else ""
        warn(
            f"the data lacks {len(absent.features):,} of the {trained.size:,} training features, "
            f"such as {absent.example}, which count as 0{cure}"
        )
    return X


def tokenised(data: Dataset, terms: Terms, min_df: int, n_jobs: int | None) -> Dataset:
    """A Dataset that has texts, with the counts of these terms in place of any others."""
    texts = data.texts
    assert texts is not None
    terms = with_fields(terms, data.vocabulary.layout.features, texts, min_df)
    X, names = learn_terms(texts, terms, min_df, n_jobs)
    require_terms(X, terms, min_df)
    vocabulary = replace(data.vocabulary, size=len(names), keys=names, terms=terms)
    return with_texts(replace(data, X=X, vocabulary=vocabulary, min_df=min_df), texts)


def require_terms(X: Sparse, terms: Terms, min_df: int) -> None:
    """Refuse the counts of texts in which no term was found."""
    if X.shape[1]:
        return
    if not X.shape[0]:
        raise ValueError("there are no texts")
    raise no_terms(terms, min_df)


def check_terms(spec: str | None, vocabulary: Vocabulary) -> None:
    """Refuse the option `terms` for data that is tokenised already, unless it says the same."""
    if spec is not None and str(as_terms(spec)) != str(vocabulary.terms):
        why = f"was cut into {vocabulary.terms}" if vocabulary.terms else "holds counts, not text"
        raise ValueError(f"{option('terms')} is {spec!r}, but the training data {why}")


def are_texts(X: Any) -> bool:
    """Whether X is meant as texts, rightly given or not."""
    if isinstance(X, str | bytes | Iterator):
        return True
    if not isinstance(X, list | tuple):
        if sparse.issparse(X) or getattr(X, "shape", (0,))[1:] not in ((), (1,)):
            return False
        if not hasattr(X, "__array__"):
            return False
        X = np.asarray(X)
        if X.dtype.kind not in "OUST":
            return False
        X = X.ravel()
    first = next((x for x in X if not (x is None or isinstance(x, float))), None)
    return isinstance(first, str | bytes) or str(first) == "<NA>"


def as_texts(X: Any) -> Iterable[str]:
    """The strings of a list, array, Series, iterator or frame of one column. A list if possible."""
    if isinstance(X, str | bytes):
        raise ValueError("X is one string, but must be a list of texts; write [text] for one text")
    if isinstance(X, Mapping | set | frozenset) or not (
        isinstance(X, Iterable) or hasattr(X, "__array__")
    ):
        raise ValueError(f"X must be a list of texts, not {type(X).__name__}")
    if hasattr(X, "__array__") or sparse.issparse(X):
        if sparse.issparse(X) or np.shape(X)[1:] not in ((), (1,)):
            what = "pass the column of texts" if column_names(X) else "it must be a list of texts"
            raise ValueError(f"X has shape {X.shape}; {what}")
        X = np.asarray(X).ravel().tolist()
    if isinstance(X, list | tuple) and set(map(type, X)) <= {str}:
        return X
    return map(_checked, enumerate(X))


def _checked(entry: tuple[int, Any]) -> str:
    row, text = entry
    if isinstance(text, str):
        return text
    if isinstance(text, bytes):
        raise ValueError(f"the text at row {row} is bytes; decode it, as with text.decode('utf-8')")
    if np.ndim(text) == 0 and is_missing(text):
        raise ValueError(f'the text at row {row} is missing ({text}); drop the row, or write ""')
    raise ValueError(f"the text at row {row} must be a string, not {type(text).__name__}")
