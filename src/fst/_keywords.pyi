# Written by tests/keywords.py from the declarations of the options. Do not edit.

from collections.abc import Mapping
from fst._models.scaling import Damping
from fst._search.options import CriterionLike
from fst._search.options import Features
from fst._search.search import SearchName
from fst._workflow.options import ClassifierName
from typing import Any
from typing import Literal
from typing import TypedDict

class SearchKeywords(TypedDict, total=False):
    class_weight: Literal['balanced'] | Mapping[Any, float] | None
    """Give all classes the same say, so that rare ones are not neglected."""
    label_separator: str | None
    """What stands between the labels of a row that has several."""
    criterion: CriterionLike | None
    """What makes a set of features good: likelihood, bhattacharyya, chi2, information-gain,
    mutual-information, bi-normal-separation, document-frequency."""
    criterion_params: Mapping[str, Any] | None
    """Settings of the criterion, such as alpha=0.5,beta=3."""
    search: SearchName
    """How sets are tried: rank, forward, backward, floating, floating-backward, retreating,
    oscillating, dynamic, exhaustive."""
    delta: int | None
    """How far past k a floating or retreating search goes, or how deep an oscillating or dynamic
    one swings."""
    start: Features | None
    """The features to start from, such as an earlier selection."""
    keep: Features | None
    """Features that must stay."""
    barred: Features | None
    """Features that may not be chosen."""
    time_limit: float | None
    """End a search after this many seconds, with the best subset so far."""
    sample: int | Literal['all'] | None
    """The likelihood evaluates subsets on at most this many rows, or on all."""
    stable: bool | None
    """Stability selection: choose the features on which searches of parts of the rows agree."""
    n_jobs: int | None
    """The most threads to use."""

class ModelKeywords(TypedDict, total=False):
    class_weight: Literal['balanced'] | Mapping[Any, float] | None
    """Give all classes the same say, so that rare ones are not neglected."""
    label_separator: str | None
    """What stands between the labels of a row that has several."""
    criterion: CriterionLike | None
    """What makes a set of features good: likelihood, bhattacharyya, chi2, information-gain,
    mutual-information, bi-normal-separation, document-frequency."""
    criterion_params: Mapping[str, Any] | None
    """Settings of the criterion, such as alpha=0.5,beta=3."""
    search: SearchName
    """How sets are tried: rank, forward, backward, floating, floating-backward, retreating,
    oscillating, dynamic, exhaustive."""
    delta: int | None
    """How far past k a floating or retreating search goes, or how deep an oscillating or dynamic
    one swings."""
    start: Features | None
    """The features to start from, such as an earlier selection."""
    keep: Features | None
    """Features that must stay."""
    barred: Features | None
    """Features that may not be chosen."""
    time_limit: float | None
    """End a search after this many seconds, with the best subset so far."""
    sample: int | Literal['all'] | None
    """The likelihood evaluates subsets on at most this many rows, or on all."""
    stable: bool | None
    """Stability selection: choose the features on which searches of parts of the rows agree."""
    n_jobs: int | None
    """The most threads to use."""
    terms: str | None
    """How texts are tokenised, as for `fst.Vectorizer`."""
    min_df: int | None
    """Use only features that occur in at least this many rows."""
    classifier: ClassifierName | None
    """The kind of model: refined, multinomial, complement, bernoulli, linear."""
    damping: Damping | None
    """What becomes of a count x: log gives log2(1 + x), presence gives 1, and none leaves it."""
    unit: float | None
    """The value that counts as one occurrence. Values are divided by it."""
    alpha: float | Literal['auto'] | None
    """The smoothing of every classifier but linear."""
    sigma: float | Literal['auto'] | None
    """The smoothing of the linear classifier."""
    penalty: float | None
    """How strongly the correction of a refined model is regularised."""
    blend: float | None
    """The weight of Naive Bayes in a refined model."""
    calibrate: bool | None
    """Make the probabilities mean what they say. The labels do not change."""
    precision: float | None
    """Abstain where the model is unsure, so that this share of the labels is right."""
    ranks: str | None
    """The labels are lineages (hierarchical labels), whose ranks are joined by this, as by ";"."""
