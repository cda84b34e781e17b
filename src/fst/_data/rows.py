"""`Rows`: the container for checked, labelled rows."""

from dataclasses import dataclass, replace

import numpy as np

from fst._data.tags import Tags
from fst._util.types import Array, Codes, Floats, Ints, Matrix


@dataclass(frozen=True, eq=False)
class Rows:
    """Each field has an entry for each row. `codes`, `groups` and `copies` count from 0."""

    X: Matrix
    codes: Codes
    weights: Floats
    """What each row added to the counts, and what leaving it out takes away."""
    stands_for: Floats | None = None
    """In a sample, for how many rows of its weight each one stands."""
    groups: Codes | None = None
    copies: Codes | None = None
    """Equal for equal rows, which folds keep together unless there are `groups`."""
    tags: Tags | None = None
    """Where a row may have several labels. Its code is then that of the rarest."""
    texts: Array | None = None
    """The sequences that X was cut from, where pieces of them will be needed."""

    @property
    def importances(self) -> Floats:
        """Each row's weight in a mean over the rows."""
        return self.weights if self.stands_for is None else self.weights * self.stands_for

    def take(self, at: Ints) -> "Rows":
        return Rows(*(None if own is None else own[at] for own in vars(self).values()))  # type: ignore[arg-type]

    def distinct(self) -> "Rows":
        """With only the first of any copies."""
        if self.copies is None:
            return self
        return self.take(np.unique(self.copies, return_index=True)[1])

    def one_label_each(self) -> "Rows":
        """With a copy of each row for each of its labels."""
        if self.tags is None:
            return self
        at, codes = self.tags.pairs()
        copies = at.astype(np.int32) if self.copies is None else self.copies[at]
        return replace(replace(self, tags=None).take(at), codes=codes, copies=copies)
