"""Every default that depends on the data, and the values that `train` tries beside them.

An option that the caller gives is used as it is. One that is left as None gets its value here, from
plain facts about the data. Where a function gives several values, the first is the usual one, and
`_workflow/choose.py` tries the others on held-out rows. docs/training.md has the same for users.
"""

from typing import Literal

# Terms

PLAIN_TEXT_TERMS = "words"
PLAIN_SEQUENCE_TERMS = "dna-canonical:8"
"""These two are for `read`, `count` and `select`, which try nothing."""

_WORDS_AND_SUBSTRINGS = "chars:1-5+words:1-2"
_WORDS_AND_PAIRS = "words:1-2"
_SHORT_KMERS = "dna-canonical:4-8"
_MANY_TEXTS = 2000


def text_terms(*, selects: bool, lists_features: bool) -> list[str]:
    if lists_features:  # A list of words would not bar or keep their substrings.
        return [PLAIN_TEXT_TERMS]
    if selects:  # A search for each kind of terms would cost too much.
        return [_WORDS_AND_SUBSTRINGS]
    return [_WORDS_AND_SUBSTRINGS, _WORDS_AND_PAIRS]


def sequence_terms(
    *, selects: bool, lists_features: bool, has_ranks: bool, n_rows: int, n_classes: int
) -> list[str]:
    if lists_features or has_ranks or _are_classes_scarce(n_rows, n_classes):
        return [PLAIN_SEQUENCE_TERMS]
    if selects:
        return [_SHORT_KMERS]
    return [PLAIN_SEQUENCE_TERMS, _SHORT_KMERS]


def text_min_dfs(
    *, selects: bool, n_texts: int, is_naive_bayes: bool, is_weighted: bool
) -> list[int]:
    """For words and substrings. Of sequences and of tables, every feature stays."""
    if is_naive_bayes or is_weighted:
        return [1]
    if n_texts >= _MANY_TEXTS:  # Among so many, a term of a single text is not worth a try.
        return [2]
    return [1] if selects else [1, 2]


# The model

OTHER_DAMPINGS = ("presence",)
OTHER_VALUES = {
    "blend": (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0),
    "penalty": (1 / 32, 1 / 8, 1 / 2, 2.0, 8.0, 32.0, 128.0),
    "alpha": (0.003, 0.03, 0.3, 3.0),
}
"""Ascending. They are tried outwards from the usual value, for as long as that gains."""

LOW_QUANTILE = 0.1
"""Among a table's values, that of the one which counts as one occurrence. See `unit`."""

UNTUNED_ALPHA = 1.0
"""Where nothing is tuned: for `select` with `test`, `FeatureSelector`, and several labels a row."""
UNTUNED_MULTILABEL_PENALTY = 2.0
"""For `select` with `test`, where rows have several labels."""


def classifier(
    *, n_rows: int, n_classes: int, is_taxonomy: bool, is_unsmoothed: bool
) -> Literal["refined", "multinomial"]:
    """Refined, wherever the correction can be fitted and can pay. Bare counts have no rows."""
    can_refine = n_rows > 0 and n_classes >= 2 and not is_unsmoothed
    if can_refine and not is_taxonomy and not _are_classes_scarce(n_rows, n_classes):
        return "refined"
    return "multinomial"


def _are_classes_scarce(n_rows: int, n_classes: int) -> bool:
    """Whether classes are many and have few rows each, as genera of a few sequences do."""
    return n_classes >= 50 and n_rows < 10 * n_classes


def damping(*, names_naive_bayes: bool) -> Literal["log", "none"]:
    """Whoever names a Naive Bayes gets the textbook's."""
    return "none" if names_naive_bayes else "log"


def unit(low_value: float, *, names_naive_bayes: bool, gives_smoothing: bool) -> float:
    """What counts as one occurrence, given a value that is low among those of the data."""
    if not names_naive_bayes:
        return low_value
    if gives_smoothing:
        return 1.0
    return whole_unit(low_value)


def whole_unit(low_value: float) -> float:
    """For plain Naive Bayes: counts stay as they are, and fractions are raised to their size."""
    return low_value if low_value < 1 - 1e-10 else 1.0


def refined_alpha(*, selects: bool) -> float:
    """The smoothing of a refined model. That of plain Naive Bayes is tuned."""
    return 1.0 if selects else 0.03


def blend(*, selects: bool) -> float:
    return 0.1 if selects else 0.01


def penalty(*, selects: bool, is_noisy: bool) -> float:
    return 8.0 if selects and is_noisy else 0.5


def tolerance(*, n_rows: int) -> float:
    """The gradient at which the SVM's solver stops. Few rows leave new ones with small margins."""
    return min(n_rows**0.5 / 1000, 0.1)


def is_noisy(*, is_stable: bool, n_classes: int) -> bool:
    """Whether held-out rows say too little to go by, as where votes choose for two classes."""
    return is_stable and n_classes == 2


# The search

SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000)
"""Those that `evaluate` and ``k="auto"`` try."""
EVALUATION_ROWS = 50_000
"""The most rows on which the likelihood evaluates a subset. docs/benchmarks.md has the reason."""
PILOT_FEATURES = 500
"""The best features by chi2, on which a smoothing is tuned if a search needs it beforehand."""


def criterion(*, has_rows: bool) -> Literal["likelihood", "bhattacharyya"]:
    return "likelihood" if has_rows else "bhattacharyya"


def is_stable(*, n_rows: int, n_features: int) -> bool:
    """Whether `train` and `evaluate` choose a table's features by votes: it is small and wide."""
    return 20 <= n_rows <= min(1000, n_features)


# Held-out rows

FOLDS = 5
ENOUGH_HELD_OUT_ROWS = 1000
"""`train` uses further folds only until so many rows have been held out."""
FEWEST_ROWS_TO_COMPARE = 30
"""Fewer held-out rows cannot tell two settings apart, so the usual values stay."""
CLEAR_GAIN = 1.0
"""The standard errors by which a value must do better than the usual one to replace it."""


def most_rows_of_a_fold(n_classes: int) -> int:
    """The held-out rows that `train` scores. They are fewer where classes are very many."""
    return min(max(2**23 // n_classes, ENOUGH_HELD_OUT_ROWS), 10_000)


def is_costly(*, n_nonzeros: int, n_classes: int) -> bool:
    """Whether a refined model takes so long that no setting is worth fitting it again."""
    return n_nonzeros * n_classes > 2e9
