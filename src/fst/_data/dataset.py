"""`Dataset`: what `read` gives."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from fst._data.vocabulary import Vocabulary
from fst._migrations import dataset_state
from fst._util import public
from fst._util.messages import option, shown
from fst._util.sparse import issparse, take_columns
from fst._util.types import Array, Floats, Ints, Matrix, Sparse


class Absent(NamedTuple):
    """The training features that some data lacks."""

    features: Ints
    size: int
    """The number of all the training features."""
    example: str
    """An absent feature, and the name in the data that is most like it."""

    @classmethod
    def of(cls, trained: Vocabulary, given: Vocabulary) -> "Absent | None":
        """The features of `trained` that are not in `given`, or None if all are."""
        names = trained.spell(np.arange(trained.size))
        features = np.flatnonzero(given.find(names) < 0)
        if not len(features):
            return None
        name = names[features[0]]
        given_names = given.spell(np.arange(given.size))
        places = trained.find(given_names)
        unknown = [other for other, at in zip(given_names, places, strict=True) if at < 0]
        nearest = max(unknown, key=lambda other: _common_prefix_length(name, other), default=None)
        example = shown(name)
        if nearest is not None and 2 * _common_prefix_length(name, nearest) > len(name):
            example += f" (the data has {shown(nearest)})"
        return cls(features, trained.size, example)

    def described(self) -> str:
        return (
            f"Absent training features, such as {self.example}, count as 0: "
            f"{len(self.features):,} of {self.size:,}."
        )

    def check(self, evidence: Floats) -> None:
        """Refuse data that lacks half or more of the `evidence` of a model's features."""
        lost = evidence[self.features].sum()
        if 2 * lost >= evidence.sum() > 0:
            raise ValueError(
                f"the data lacks {len(self.features):,} of the model's {self.size:,} features, "
                f"such as {self.example}, which hold {lost / evidence.sum():.0%} of its evidence; "
                "name them as in training, or to count them as 0, read the data with like set to "
                f"the model and {option('allow_missing')}"
            )


def _common_prefix_length(a: str, b: str) -> int:
    """The length of their common start, in any letter case."""
    pairs = zip(a.casefold(), b.casefold(), strict=False)
    return next((i for i, (x, y) in enumerate(pairs) if x != y), min(len(a), len(b)))


@public
@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled rows and the names of their features, as `fst.read` gives them.

    A Dataset is accepted wherever ``X, y`` are. Its names, and the way in which its texts were
    tokenised, go along into the result. It keeps those texts too, so that `fst.train` can choose
    another kind of terms, unless you gave `fst.read` one.

    Attributes
    ----------
    X : scipy.sparse.csr_array
        The counts, rows by features, as float64.
    y : array or None
        A label for each row, or a list of them if rows may have several. None only for a file
        without labels that was read with `like`.
    sample_weight : array or None
        A weight for each row, if the file has any.
    notes : tuple of str
        The choices made in reading, such as which column holds the labels.
    groups : array or None
        The group of each row, if `groups` named a column. Cross-validation keeps a group together.
    row_names : array or None
        Each row's id, file name, barcode or sequence id, where the file has them.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("notes.csv").write_text("text,label\\nred red wine,drink\\nred sky,view\\n")
    >>> data = fst.read("notes.csv")
    >>> data.feature_names.tolist(), data.y.tolist()
    (['red', 'sky', 'wine'], ['drink', 'view'])
    >>> data.X.toarray()
    array([[2., 0., 1.],
           [1., 1., 0.]])
    """

    X: Sparse
    y: Array | None
    sample_weight: Floats | None
    notes: tuple[str, ...]
    vocabulary: Vocabulary
    groups: Array | None = None
    row_names: Array | None = None
    min_df: int = 1
    _raw: tuple[list[str], Sparse, float] | None = None
    """The texts, if X was counted from any, and that X with its sum."""
    has_usual_terms: bool = False
    """Whether nobody asked for the kind of terms, so that training may choose another."""
    absent: Absent | None = None
    """The training features that its file lacked, unless the reader allowed that."""

    @property
    def feature_names(self) -> Array:
        """A string for each column of X."""
        names = self.vocabulary.names
        assert names is not None
        return names

    @property
    def texts(self) -> list[str] | None:
        """The raw texts, unless X has been replaced or changed since they were tokenised."""
        if self._raw is None:
            return None
        texts, X, total = self._raw
        return texts if X is self.X and _checksum(X) == total else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            "vocabulary": self.vocabulary.state(),
            "absent": self.absent and tuple(self.absent),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dataset_state(state)
        absent = Absent(*state["absent"]) if state.get("absent") else None
        vars(self).update(state, vocabulary=Vocabulary.restored(state["vocabulary"]), absent=absent)

    def __repr__(self) -> str:
        return "<Dataset of {} rows x {} features>".format(*self.X.shape)


def with_texts(data: Dataset, texts: list[str]) -> Dataset:
    """`data`, whose X was counted from these texts."""
    return replace(data, _raw=(texts, data.X, _checksum(data.X)))


def of_texts(
    texts: list[str],
    y: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    row_names: Array | None = None,
) -> Dataset:
    """Texts that are yet to be tokenised. X has a row for each, and no columns."""
    X = np.empty((len(texts), 0))  # A sparse one would cost the import of SciPy.
    data = Dataset(X, y, sample_weight, (), Vocabulary(0), groups, row_names, has_usual_terms=True)
    return with_texts(data, texts)


def is_untokenised(data: Dataset) -> bool:
    """Whether it is from `of_texts`."""
    return data.X.shape[1] == 0 and data.texts is not None


def _checksum(X: Matrix) -> float:
    return X.data.sum() if issparse(X) else X.sum()


def with_features(data: Dataset, features: Ints) -> Dataset:
    """Some columns, in the order given."""
    return replace(
        data, X=take_columns(data.X, features), vocabulary=data.vocabulary.take(features)
    )
