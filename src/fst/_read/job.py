"""`Job`: the options of reading, what is known beforehand, and which rows to give."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from fst._data.inputs import check_terms
from fst._data.labels import WHOLE
from fst._data.terms import Terms
from fst._data.vocabulary import Layout, Vocabulary
from fst._read.options import ReadOptions
from fst._store.estimator import saved_form

_UNTRAINED = Vocabulary(0)


@dataclass(frozen=True)
class Job:
    options: ReadOptions
    like: Any = None
    """The training data or model whose `vocabulary` the rows are to have. See `as_like`."""
    n_jobs: int | None = None
    needs_labels: bool = True
    """Whether a row without a label is left out."""
    keeps_every_row: bool = False
    """Whether even empty rows and totals stay, so that answers can be joined to the file."""
    tokenises_later: bool = False
    """Whether texts can stay as they are, as their terms are yet to be chosen."""
    allows_missing: bool = False
    """Whether a model may label the rows even if they lack half of its evidence."""
    keeps_folders: bool = False
    """Whether an output has the input's folders, whose values its rows then need not hold."""
    keeps_records: bool = False
    """Whether each batch is to have its rows as the file has them, so that they can be copied."""
    on_bad_line: Callable[[ValueError], object] | None = None
    """As for a `Source`."""
    borrowed: frozenset[str] = frozenset()
    """The options that were given for another file, and hold here only where they have a use."""
    is_shard: bool = False
    """Whether other files are read with this one."""
    partition: int | None = None
    """If set, a folder that is one table is read only for its file at this place."""
    earlier: Layout | None = None
    earlier_terms: Terms | None = None
    """These two are those of the first of several files, and hold for the rest."""
    previous: Layout | None = None
    """That of a model which is trained again."""

    def __post_init__(self) -> None:
        if self.like is not None and getattr(self.like, "vocabulary", _UNTRAINED).keys is None:
            raise ValueError("the training data has no feature names to match a file's features to")
        if self.trained.terms:
            check_terms(self.options.terms, self.trained)

    @property
    def sets_features(self) -> bool:
        """Whether no training data has set them already."""
        return self.like is None

    @property
    def has_open_terms(self) -> bool:
        """Whether training has yet to learn the terms of texts."""
        if self.sets_features:
            return self.tokenises_later and self.options.terms is None
        return self.trained.terms is not None and not self.trained.size

    @property
    def trained(self) -> Vocabulary:
        """The vocabulary of the training data, or else an empty one."""
        return _UNTRAINED if self.like is None else self.like.vocabulary

    @property
    def known(self) -> Layout:
        """The layout of an earlier file, or else that of the training data."""
        return self.earlier or self.previous or self.trained.layout

    @property
    def label_separator(self) -> str | None:
        """The separator by which cells of labels are split, if they are."""
        separator = self.options.label_separator or self.trained.layout.label_separator
        return None if separator == WHOLE else separator

    def quiet(self) -> "Job":
        """The job for a first look at a file, whose bad lines will be counted when it is read."""
        return replace(self, on_bad_line=self.on_bad_line and str)

    def following(self, layout: Layout, terms: Terms | None) -> "Job":
        """The job for further files, once one has had this layout and these terms."""
        return self if self.earlier else replace(self, earlier=layout, earlier_terms=terms)


def as_like(given: Any) -> Any:
    """A Dataset, counts or a model as they are, and for an estimator its model or its saved form.

    The features of a matrix without names are known by their columns.
    """
    saved = saved_form(given)
    like = given if saved is None else saved.model or saved
    vocabulary = getattr(like, "vocabulary", None)
    if vocabulary is None or vocabulary.keys is not None:
        return like
    columns = getattr(like, "columns", None)
    if columns is None or columns.kept is None:
        numbered = replace(vocabulary, keys=range(vocabulary.size), width=vocabulary.size)
    else:
        numbered = replace(vocabulary, keys=np.asarray(columns.kept, np.int64), width=columns.width)
    return SimpleNamespace(vocabulary=numbered, classes=getattr(like, "classes", ()))
