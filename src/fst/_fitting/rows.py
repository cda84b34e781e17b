"""`Rows`: training rows, with all that belongs to each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fst._data.labels import MultiLabels
from fst._util import sparse
from fst._util.types import Array, Codes, Floats, Ints, Matrix

_SHORT_TEXT = 2**15


@dataclass(frozen=True, eq=False)
class Rows:
    """Training rows. Each field has an entry for each row.

    `codes`, `groups` and `copies` count from 0.
    """

    X: Matrix
    codes: Codes
    weights: Floats
    """What each row added to the counts, and what leaving it out takes away."""
    stands_for: Floats | None = None
    """In a sample, for how many rows of its weight each one stands."""
    groups: Codes | None = None
    copies: Codes | None = None
    """Equal for copies and near-copies, which folds keep together unless there are `groups`."""
    multilabels: MultiLabels | None = None
    """The labels of multi-label rows. A row's code is then that of its rarest label."""
    texts: Array | None = None
    """What X is yet to be tokenised from, or the sequences from which reads will be simulated."""
    numbers: Ints | None = None
    """In a large corpus, where each row stands."""
    leaders: Ints | None = None
    """There too: its number, or that of the sample's row with which it stays in one fold."""

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        """The rows of all the parts, which have the same fields."""
        parts = list(parts)
        fields = {}
        for name, first in vars(parts[0]).items():
            if first is not None:
                fields[name] = _stacked([getattr(part, name) for part in parts])
        return cls(**fields)

    @property
    def importances(self) -> Floats:
        """Each row's weight in a mean over the rows."""
        return self.weights if self.stands_for is None else self.weights * self.stands_for

    def take(self, at: Ints) -> "Rows":
        taken = {name: field[at] for name, field in vars(self).items() if field is not None}
        return Rows(**taken)

    def with_short_texts(self) -> "Rows":
        """The rows with just the starts of their texts, which are enough to compare them by."""
        if self.texts is None:
            return self
        starts = [text[:_SHORT_TEXT] for text in self.texts.tolist()]
        return replace(self, texts=np.array(starts, object))

    def distinct(self) -> "Rows":
        """The rows, with only the first of any copies."""
        if self.copies is None:
            return self
        return self.take(np.unique(self.copies, return_index=True)[1])

    def one_label_each(self) -> "Rows":
        """The rows, each repeated for each of its labels."""
        if self.multilabels is None:
            return self
        at, codes = self.multilabels.pairs()
        copies = at.astype(np.int32) if self.copies is None else self.copies[at]
        repeated = replace(self, multilabels=None).take(at)
        return replace(repeated, codes=codes, copies=copies)


def _stacked(fields: list[Any]) -> Any:
    if isinstance(fields[0], MultiLabels):
        return replace(fields[0], marks=_stacked([field.marks for field in fields]))
    return sparse.vstack(fields, "csr") if sparse.issparse(fields[0]) else np.concatenate(fields)
