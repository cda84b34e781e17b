"""`Job`: why a file is read. Only the steps after a format know it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from fst._data.inputs import check_terms
from fst._data.labels import WHOLE
from fst._data.terms import Terms
from fst._data.vocabulary import Vocabulary
from fst._read.options import ReadOptions
from fst._store.estimator import saved_form

_UNTRAINED = Vocabulary(0)


class Choices(NamedTuple):
    """What was chosen in reading a file, for later files to follow. Columns go by heading."""

    label: str | None = None
    text: tuple[str, ...] = ()
    layer: str | None = None
    left_out: tuple[str, ...] = ()
    """Columns of numbers that were taken for row ids."""
    counts: frozenset[str] = frozenset()
    label_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    ranks: str | None = None
    max_ranks: int | None = None
    terms: Terms | None = None
    has_sparse_names: bool = False
    """Whether rows name just the features that they hold, so that none is absent."""


@dataclass(frozen=True)
class Job:
    """The options of reading, and what the rows are for."""

    options: ReadOptions
    like: Any = None
    """The training data or model whose `vocabulary` the rows are to have. See `as_like`."""
    purpose: Literal["read", "train", "test", "predict"] = "read"
    n_jobs: int | None = None
    allows_missing: bool = False
    """Whether a model may label the rows even if they lack half of its evidence."""
    is_shard: bool = False
    """Whether other files are counted with this one."""
    partition: int | None = None
    """If set, a folder that is one table is read only for its file at this place."""
    earlier: Choices | None = None
    """The choices for the first of several files, which hold for the rest."""
    previous: Vocabulary | None = None
    """The vocabulary of a model that is trained again, whose columns keep their roles."""

    def __post_init__(self) -> None:
        if self.like is not None and getattr(self.like, "vocabulary", _UNTRAINED).keys is None:
            raise ValueError("the training data has no feature names to match a file's features to")
        if self.trained.terms:
            check_terms(self.options.terms, self.trained)

    @property
    def learns(self) -> bool:
        """Whether the rows set the features, and so need their labels."""
        return self.like is None

    @property
    def has_open_terms(self) -> bool:
        """Whether training has yet to learn the terms of texts."""
        if self.learns:
            return self.purpose == "train" and self.options.terms is None
        return self.trained.terms is not None and not self.trained.size

    @property
    def tests(self) -> bool:
        """Whether this is test data, which shares the training data's options but may need few."""
        return self.purpose == "test"

    @property
    def predicts(self) -> bool:
        """Whether each row is to get a label, so that none may be left out."""
        return self.purpose == "predict"

    @property
    def trained(self) -> Vocabulary:
        """The vocabulary of the training data, or else an empty one."""
        return _UNTRAINED if self.like is None else self.like.vocabulary

    @property
    def remembered(self) -> Choices:
        """The choices for an earlier file, or else those for the training data."""
        if self.earlier:
            return self.earlier
        vocabulary = self.previous or self.trained
        return Choices(
            label=vocabulary.label,
            text=vocabulary.text,
            layer=vocabulary.layer,
            label_columns=vocabulary.label_columns,
        )

    @property
    def label_separator(self) -> str | None:
        """The separator by which cells of labels are split, if they are."""
        separator = self.options.label_separator or self.trained.label_separator
        return None if separator == WHOLE else separator


def as_like(given: Any) -> Any:
    """A Dataset or counts as they are, and for an estimator its model, or else its saved form."""
    saved = saved_form(given)
    if saved is None:
        return given
    return saved.model or saved
