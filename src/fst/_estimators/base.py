"""The base classes of the estimators: what they hold once fitted, and how new rows are matched."""

import inspect
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from fst._data.dataset import Dataset
from fst._data.inputs import aligned, are_texts, as_dataset, is_dataset, rows_for
from fst._data.names import as_array
from fst._data.vocabulary import Vocabulary
from fst._estimators.inputs import as_input, sklearn_wording
from fst._migrations import estimator_state
from fst._models.model import InputColumns, Model
from fst._store.estimator import SavedEstimator
from fst._util.checks import check_entries, check_same_order, column_names
from fst._util.messages import listed
from fst._util.sparse import take_columns
from fst._util.types import Array, Floats, Ints, Matrix


class Fitted(BaseEstimator):
    """An estimator that has a vocabulary once it is fitted."""

    _vocabulary: Vocabulary

    def __sklearn_is_fitted__(self) -> bool:
        return "_vocabulary" in vars(self)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def __fst_save__(self) -> SavedEstimator:
        self._check_fitted()
        return SavedEstimator(type(self).__name__, self.get_params(deep=False), self._vocabulary)

    def __fst_load__(self, saved: SavedEstimator) -> None:
        self._vocabulary = saved.vocabulary

    def __getstate__(self) -> dict[str, Any]:
        """Private objects go as plain values, so that a pickle names no private module."""
        state = dict(vars(self))
        for name in ("_vocabulary", "_model"):
            if name in state:
                state[name] = state[name].state()
        if "_columns" in state:
            state["_columns"] = tuple(state["_columns"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = estimator_state(state)
        if "_vocabulary" in state:
            state["_vocabulary"] = Vocabulary.restored(state["_vocabulary"])
        if "_model" in state:
            state["_model"] = Model.restored(state["_model"])
            if state["_model"].vocabulary.terms:
                state["_model"].prepare_before_forks()
        if "_columns" in state:
            state["_columns"] = InputColumns(*state["_columns"])
        # A parameter that is newer than the pickle has its default.
        for name, parameter in inspect.signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
        self.__dict__.update(state)


class CountEstimator(Fitted):
    """An estimator on counts that knows what its features are."""

    _IS_DROP_IN: ClassVar[bool] = False
    _columns: InputColumns = InputColumns()
    n_features_in_: int
    n_jobs: int | None

    @property
    def feature_names_in_(self) -> Array:
        """The names of the features, where the training data had them."""
        self._check_fitted()
        names = self._columns.names
        if names is None:
            names = self._vocabulary.names
        if names is None:
            raise AttributeError(f"this {type(self).__name__} was fitted without feature names")
        return names

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.target_tags.required = True
        return tags

    def _evidence(self) -> Floats:
        """How much each feature counts for in what this estimator gives."""
        return np.zeros(self._vocabulary.size)

    def _labelled(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Dataset:
        """Rows as `_matching` gives them, with labels and weights: those given, or a Dataset's."""
        self._check_fitted()
        check_same_order(X, lenient=self._IS_DROP_IN, y=y, sample_weight=sample_weight)
        if is_dataset(X):
            X = as_dataset(X, y, sample_weight=sample_weight, like=self._vocabulary)
            return replace(X, X=self._matching(X), vocabulary=self._vocabulary, absent=None)
        return Dataset(self._matching(X), y, sample_weight, (), self._vocabulary)  # type: ignore[arg-type]

    def _matching(self, X: Any) -> Matrix:
        """Texts, a Dataset or a matrix, as from `as_matrix`, with our features in our order."""
        self._check_fitted()
        if sparse.issparse(X):  # This commonest case is spared the other questions.
            return self._matching_matrix(X)
        vocabulary = self._vocabulary
        if is_dataset(X):
            data = as_dataset(X, like=vocabulary)
            if vocabulary.keys is None:
                return self._matching_matrix(data.X)
            return aligned(data, vocabulary, self._evidence)
        rows = rows_for(vocabulary, X)
        if rows is not None or (vocabulary.terms and np.shape(X) == (0,)):
            return vocabulary.count(rows or [], self.n_jobs)
        if are_texts(X):
            raise ValueError(
                f"X holds texts, but this {type(self).__name__} was fitted on counts; count "
                "the texts as the training texts were, or give the texts to fst.train"
            )
        return self._matching_matrix(X)

    def _matching_matrix(self, X: Matrix) -> Matrix:
        """A matrix or a frame, which has either our features or all the training data's columns."""
        kept = self._columns.kept
        width = self._columns.width
        names = column_names(X)
        if names is not None and not self._vocabulary.is_numbered and self._aligns(names):
            return as_input(self._our_columns(X, names))
        if self._vocabulary.is_numbered and hasattr(X, "columns"):
            keys = self._vocabulary.keys
            X = in_order(X, self._columns.numbers if keys is None else as_array(keys))
        if kept is not None and np.shape(X)[1:] == (width,):
            return self._columns_at(X, kept)
        is_frame = hasattr(X, "columns")
        # scikit-learn's check knows only the columns that the attributes describe.
        can_check = self.n_features_in_ == self._vocabulary.size
        if is_frame and can_check:
            validate_data(self, X, reset=False, skip_check_array=True)
        matrix = as_input(X)
        if self._columns.are_named and not is_frame and can_check:
            validate_data(self, matrix, reset=False, skip_check_array=True)  # It warns.
        size = self._vocabulary.size
        if matrix.shape[1] != size:
            or_all = "" if kept is None else f", or the {width} of its training data"
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{size} features as input{or_all}"
            )
        return matrix

    def _aligns(self, names: list[str]) -> bool:
        """Whether a frame's columns are to be found by these names.

        That is so if they include all of ours. Otherwise scikit-learn words the refusal, where it
        knows the names that the frame should have.
        """
        ours = self._vocabulary.names
        assert ours is not None
        if self._columns.kept is not None:
            return True
        return names != ours.tolist() and set(names).issuperset(ours.tolist())

    def _our_columns(self, frame: Any, names: list[str]) -> Any:
        """Our features, from a frame with these names. Its other columns may hold anything."""
        ours = self._vocabulary.names
        assert ours is not None
        is_absent = Vocabulary.named(names, len(names)).find(ours) < 0
        if is_absent.any():
            raise ValueError(f"X lacks features of the model: {listed(ours[is_absent])}")
        has_select = hasattr(type(frame), "select")  # Polars and Arrow have it, and pandas not.
        return frame.select(ours.tolist()) if has_select else frame[ours.tolist()]

    def _columns_at(self, X: Matrix, columns: Ints) -> Matrix:
        matrix = as_input(X)
        with sklearn_wording():
            check_entries(matrix)
        return take_columns(matrix, columns)


def columns_of(X: Any) -> InputColumns:
    """How a training input labels its columns."""
    return InputColumns(are_named=column_names(X) is not None, numbers=_column_numbers(X))


def in_order(X: Matrix, known: Array | None) -> Matrix:
    """X, put in order if it is a frame whose columns have the `known` numbers."""
    numbers = _column_numbers(X)
    if known is None or numbers is None or sorted(numbers) != sorted(known):
        return X
    return X if np.array_equal(numbers, known) else X[known.tolist()]


def _column_numbers(X: Matrix) -> Ints | None:
    columns = np.asarray(() if column_names(X) else getattr(X, "columns", ()))
    return columns.astype(np.int64) if columns.dtype.kind in "iu" else None
