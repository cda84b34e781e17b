"""`Parts`: all that a fitted estimator holds, without scikit-learn, which is slow to import."""

from dataclasses import dataclass, field
from typing import Any

from fst._data.vocabulary import Vocabulary
from fst._models.bayes import Bayes
from fst._models.decision import Decision
from fst._models.linear import Model
from fst._util.types import Ints

NOT_SAVED = "<not saved:"
"""How the note begins that stands in a saved file for a parameter which it cannot hold."""


@dataclass(frozen=True, eq=False)
class Parts:
    kind: str
    """The name of the estimator's class."""
    parameters: dict[str, Any]
    vocabulary: Vocabulary
    from_frame: bool = False
    numbered_columns: Ints | None = None
    made: Bayes | Model | None = None
    """That of a classifier."""
    decision: Decision | None = None
    """None for the likeliest class."""
    source: tuple[Ints, int] | None = None
    is_weighted: bool = False
    attributes: dict[str, Any] = field(default_factory=dict)
    """Those that it has, such as ``selection_`` and ``settings_``."""

    @property
    def model(self) -> Model:
        assert self.made
        return self.made.model if isinstance(self.made, Bayes) else self.made

    @property
    def decided(self) -> Decision:
        return self.decision or Decision(self.model.classes)


def parts_of(thing: Any) -> Parts | None:
    """Those of one of our estimators, which must be fitted. None for anything else."""
    return thing._parts() if hasattr(thing.__class__, "_parts") else None
