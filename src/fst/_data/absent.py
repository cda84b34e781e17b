"""`Absent`: the training features that new data does not have."""

from typing import NamedTuple

import numpy as np

from fst._data.vocabulary import Vocabulary
from fst._util.types import Floats, Ints
from fst._util.wording import option, shown


class Absent(NamedTuple):
    features: Ints
    size: int
    """Of the training features."""
    example: str
    """One of them, and the name in the data that is most like it."""

    @classmethod
    def of(cls, trained: Vocabulary, own: Vocabulary) -> "Absent | None":
        names = trained.spell(np.arange(trained.size))
        if not len(features := np.flatnonzero(own.find(names) < 0)):
            return None
        name, others = names[features[0]], own.spell(np.arange(own.size))
        others = [other for other, at in zip(others, trained.find(others), strict=True) if at < 0]
        nearest = max(others, key=lambda other: _shared(name, other), default=None)
        is_near = nearest is not None and 2 * _shared(name, nearest) > len(name)
        example = shown(name) + f" (the data has {shown(nearest)})" * is_near
        return cls(features, trained.size, example)

    def described(self) -> str:
        return (
            f"Absent training features, such as {self.example}, count as 0: "
            f"{len(self.features):,} of {self.size:,}."
        )

    def check(self, evidence: Floats) -> None:
        """Refuse data that lacks half or more of the `evidence` of a model's features."""
        if 2 * (lost := evidence[self.features].sum()) >= evidence.sum() > 0:
            raise ValueError(
                f"the data lacks {len(self.features):,} of the model's {self.size:,} features, "
                f"such as {self.example}, which hold {lost / evidence.sum():.0%} of its evidence; "
                "name them as in training, or to count them as 0, read the data with like set to "
                f"the model and {option('allow_missing')}"
            )


def _shared(a: str, b: str) -> int:
    """The length of their common start."""
    pairs = zip(a.casefold(), b.casefold(), strict=False)
    return next((i for i, (x, y) in enumerate(pairs) if x != y), min(len(a), len(b)))
