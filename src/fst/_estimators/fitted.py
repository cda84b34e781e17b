"""The base classes of the estimators: what they hold once fitted, and how new rows are matched."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from fst._data.dataset import Dataset
from fst._data.inputs import aligned, are_texts, as_dataset, as_texts, is_dataset
from fst._data.names import as_array
from fst._data.vocabulary import Vocabulary
from fst._estimators.inputs import as_input, sklearn_wording
from fst._estimators.parts import Parts
from fst._migrations import estimator_state
from fst._util.checks import check_entries, check_same_order, column_names
from fst._util.messages import listed
from fst._util.sparse import take_columns
from fst._util.types import Array, Floats, Ints, Matrix

_HELD = "from_frame", "numbered_columns", "made", "decision", "source", "is_weighted"
_ATTRIBUTES = "selection_", "settings_", "validation_", "changes_", "cv_results_"


class Fitted(BaseEstimator):
    """An estimator that has a vocabulary once it is fitted."""

    _vocabulary: Vocabulary

    def __sklearn_is_fitted__(self) -> bool:
        return "_vocabulary" in vars(self)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _parts(self) -> Parts:
        self._check_fitted()
        own = vars(self)
        return Parts(
            type(self).__name__,
            self.get_params(deep=False),
            self._vocabulary,
            attributes={name: own[name] for name in _ATTRIBUTES if name in own},
            **{name: own[f"_{name}"] for name in _HELD if f"_{name}" in own},
        )

    def _assemble(self, parts: Parts) -> None:
        self._vocabulary = parts.vocabulary
        held = {f"_{name}": value for name in _HELD if (value := getattr(parts, name)) is not None}
        self.__dict__.update(held | parts.attributes)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        return (
            state | {"_vocabulary": self._vocabulary.state()} if "_vocabulary" in state else state
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(estimator_state(state, type(self).__name__))
        if self.__sklearn_is_fitted__():
            self._vocabulary = Vocabulary.restored(vars(self)["_vocabulary"])


class CountEstimator(Fitted):
    """An estimator on counts that knows what its features are."""

    _IS_DROP_IN: ClassVar[bool] = False
    _from_frame: bool = False
    """Whether the names came from a data frame, so that later input should have them too."""
    _numbered_columns: Ints | None = None
    """A training frame's columns, where they are whole numbers."""
    _source: tuple[Ints, int] | None = None
    """Where `train` kept some of the data's features: their columns, and how many there were."""
    n_features_in_: int
    n_jobs: int | None

    @property
    def feature_names_in_(self) -> Array:
        """The names of the features, where the training data had them."""
        self._check_fitted()
        if (names := self._vocabulary.names) is None:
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

    def _note_columns(self, X: Matrix) -> None:
        """Remember how the training input labelled its columns."""
        self._from_frame = column_names(X) is not None
        self._numbered_columns = _column_numbers(X)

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
        vocabulary, is_plain = self._vocabulary, sparse.issparse(X)
        if not is_plain and is_dataset(X):
            data = as_dataset(X, like=vocabulary)
            if vocabulary.keys is not None:
                return aligned(data, vocabulary, self._evidence)
            X = data.X
        elif not is_plain and (are_texts(X) or (vocabulary.terms and np.shape(X) == (0,))):
            if vocabulary.terms is None:
                raise ValueError(
                    f"X holds texts, but this {type(self).__name__} was fitted on counts; count "
                    "the texts as the training texts were, or give the texts to fst.train"
                )
            return vocabulary.count(as_texts(X), self.n_jobs)
        if self._source and np.shape(X)[1:] == (self._source[1],):
            return self._narrowed(X, self._source[0])
        if is_frame := hasattr(X, "columns"):
            self._check_numbers(_column_numbers(X))
            validate_data(self, X, reset=False, skip_check_array=True)
        matrix = as_input(X)
        if self._from_frame and not is_frame:
            validate_data(self, matrix, reset=False, skip_check_array=True)  # it warns
        if matrix.shape[1] != self.n_features_in_:
            whole = f", or the {self._source[1]} of its training data" if self._source else ""
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input{whole}"
            )
        return matrix

    def _narrowed(self, X: Matrix, columns: Ints) -> Matrix:
        """Our features of a matrix of the training data's width: by name if both have names."""
        names, numbers = column_names(X), _column_numbers(X)
        if names is not None and (ours := self._vocabulary.names) is not None:
            columns = Vocabulary.named(names, len(names)).find(ours)
            if (columns < 0).any():
                raise ValueError(f"X lacks features of the model: {listed(ours[columns < 0])}")
        self._check_numbers(numbers)
        matrix = as_input(X)
        with sklearn_wording():
            check_entries(matrix)
        return take_columns(matrix, columns)

    def _check_numbers(self, columns: Ints | None) -> None:
        """scikit-learn takes numbered columns by position, even when they have been reordered."""
        keys = self._vocabulary.keys
        if columns is None or not self._vocabulary.is_numbered:
            return
        known = self._numbered_columns if keys is None else as_array(keys)
        if known is not None and not np.array_equal(columns, known) and set(columns) == set(known):
            raise ValueError("X has the columns of the training data in another order")


def _column_numbers(X: Matrix) -> Ints | None:
    columns = np.asarray(() if column_names(X) else getattr(X, "columns", ()))
    return columns.astype(np.int64) if columns.dtype.kind in "iu" else None
