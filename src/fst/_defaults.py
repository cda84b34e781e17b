"""Every default that depends on the data, and the values that `train` tries beside them.

An option that the caller gives is used as it is. One that is left as None gets its value here, from
plain facts about the data. Each rule has its evidence beside it. The figures are points of accuracy
in the suite, on training rows, as ``python -m bench rules`` prints them.
"""

from typing import Literal

from fst._util.types import Floats

# Terms

PLAIN_TEXT_TERMS = "words"
PLAIN_SEQUENCE_TERMS = "dna-canonical:8"
"""These two are for `read`, `count` and `select`, and wherever the options name features."""


def text_terms(*, usual_words: float, n_characters: int) -> str:
    """Substrings gain 7 points on short texts and 2 on a few long ones, but none on many."""
    is_ample = usual_words >= 40 and n_characters >= 5_000_000
    return "words:1-2" if is_ample else "chars:1-5+words:1-2"


def sequence_terms(*, is_taxonomy: bool) -> str:
    """Genera gain nothing by shorter k-mers. A few classes may differ in just a short motif."""
    return PLAIN_SEQUENCE_TERMS if is_taxonomy else "dna-canonical:4-8"


def is_taxonomy(*, has_ranks: bool, n_rows: int, n_classes: int) -> bool:
    """Whether sequences are references: they have lineages, or more classes than rows a class."""
    return has_ranks or n_classes**2 > n_rows


def min_df(*, n_characters: int) -> int:
    """For texts. The terms of a single one gain 2 points in a small corpus, and none in a large."""
    return 1 if n_characters < 100_000 else 2


def most_characters(*, usual_characters: float) -> int:
    """Terms are learned from so much of a text, so that an attachment cannot fill the memory."""
    return int(min(max(20 * usual_characters, 10_000), 1_000_000))


MAX_FEATURES = 1_000_000
"""The most terms that are learned from texts. Those in the fewest texts go first."""


# The model

OTHER_VALUES = {
    "blend": (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0),
    "unit": (1 / 16, 1 / 4, 1.0, 4.0, 16.0),
    "penalty": (1 / 32, 1 / 8, 1 / 2, 2.0, 8.0, 32.0, 128.0),
}
"""Ascending. They are tried outwards from the usual value, for as long as that gains."""

UNTUNED_ALPHA = 1.0
"""Laplace's smoothing: for a search and its model, and for `select` with `test`."""
LOW_QUANTILE = 0.1
"""Where rows are not normalised, this quantile of the values counts as one occurrence."""


def classifier(
    *, has_rows: bool, n_classes: int, is_taxonomy: bool, is_unsmoothed: bool
) -> Literal["refined", "multinomial"]:
    """Refined wherever the SVM can be fitted. On genera it takes longer, and gains nothing."""
    can_refine = has_rows and n_classes >= 2 and not is_unsmoothed
    return "refined" if can_refine and not is_taxonomy else "multinomial"


def settings_to_try(
    *, selects: bool, is_normalized_table: bool, is_multilabel: bool, error_rate: float
) -> list[str]:
    """Those of a refined model, in the order of their trials. No other gains in the mean.

    `error_rate` is that of the usual settings on the held-out rows, for one label a row.
    """
    names = ["unit"] if is_normalized_table else []
    # A penalty takes a new fit, which is quick with a k. It gains only where labels are noisy.
    if selects or is_multilabel or error_rate > 0.25:
        names.append("penalty")
    return [*names, "blend"]


def damping(*, names_naive_bayes: bool) -> Literal["log", "none"]:
    """Whoever names a Naive Bayes gets the textbook's."""
    return "none" if names_naive_bayes else "log"


def normalizes(*, names_naive_bayes: bool, gives_unit: bool) -> bool:
    """Whoever gives a unit has said that the values mean the same in every row."""
    return not (names_naive_bayes or gives_unit)


def unit(low_value: float, *, names_naive_bayes: bool, gives_smoothing: bool) -> float:
    """What counts as one occurrence in rows that are not normalised, given a low value of them."""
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
    return UNTUNED_ALPHA if selects else 0.1


def penalty(*, n_classes: int) -> float:
    """Each class has more rows against it the more classes there are, and so overfits less."""
    return float(f"{3 / max(n_classes, 1) ** 0.5:.2g}")


def blend(*, selects: bool, are_texts: bool) -> float:
    """The weight of Naive Bayes. With all features, even 0.01 costs a tiny table 2 points."""
    if selects:
        return 0.1
    return 0.01 if are_texts else 0.0


def tolerance(*, n_rows: int, is_averaged: bool, n_chains: int) -> float:
    """The gradient at which the SVM's solver stops. Few rows leave new ones with small margins.

    The mean of the solver's last states is as accurate after two thirds of the passes. A chain of
    blocks sees larger gradients than one machine does for a model that is as accurate.
    """
    return min(n_rows**0.5 / 1000, 0.2 * n_chains**0.25 if is_averaged else 0.1)


# The search

SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000)
"""Those that `evaluate` and ``k="auto"`` try, beside all the features."""
EVALUATION_ROWS = 50_000
"""The most rows on which the likelihood evaluates a subset. docs/benchmarks.md has the reason."""
PILOT_FEATURES = 500
"""The best features by chi2, on which a smoothing is tuned if a search needs it beforehand."""


def criterion(*, has_rows: bool) -> Literal["likelihood", "bhattacharyya"]:
    return "likelihood" if has_rows else "bhattacharyya"


def is_stable(*, n_rows: int, n_features: int) -> bool:
    """Whether a table's features are chosen by votes. They gain 3 points on small, wide ones."""
    return 20 <= n_rows <= min(1000, n_features)


def search_unit(*, votes_on_table: bool) -> float:
    """The lowest counts of a small table are mostly noise. Weighing them less gains a point."""
    return 4.0 if votes_on_table else 1.0


# Held-out rows

FOLDS = 5
NEAR_COPY = 0.6
"""The weighted Jaccard index from which two rows stay in one fold."""
FEWEST_ROWS_TO_COMPARE = 30
"""Fewer held-out rows cannot tell two settings apart, so the usual values stay."""
CLEAR_GAIN = 1.0
"""The standard errors by which a value must do better than the usual one to replace it."""


def n_folds(*, usual_class_size: float, share_with_sample: float) -> int:
    """No more than a class has rows. A fold that lacked some classes would favour just those.

    Where the folds divide only a sample, fewer of them hold out as small a share of all the rows.
    """
    return max(min(int(usual_class_size), round(FOLDS * share_with_sample)), 2)


def enough_held_out_rows(*, chooses_size: bool) -> int:
    """Further folds are used only until so many rows have been held out.

    A size is chosen by the accuracy, which needs more rows than the loss that compares settings.
    """
    return 5000 if chooses_size else 1000


def most_rows_of_a_fold(n_classes: int) -> int:
    """The held-out rows that `train` scores. They are fewer where classes are very many."""
    return min(max(2**23 // n_classes, 1000), 10_000)


# Large data. These follow from the data alone, so that every machine gives the same model.

LARGE_SIZE = 2**23
PART_SIZE = 2**21
"""Both are in characters or non-zero values. A part is what is read at a time."""
BLOCK_ENTRIES = 2**21
"""The non-zero counts that one thread works on at a time."""


def is_large(*, size: int, n_rows: int, are_texts: bool) -> bool:
    """Whether rows are stored in blocks. A table of few rows is no larger than its model may be."""
    return size > LARGE_SIZE and (are_texts or n_rows > 2000)


def sample_rows(*, selects: bool, row_entries: float) -> float:
    """The rows of large data that stay in memory, to be held out and to evaluate subsets on."""
    rows = EVALUATION_ROWS if selects else 20_000
    return rows / max(row_entries / (200 if selects else 50), 1) ** 0.5


def sampling_rates(class_sizes: Floats, usual_rate: float) -> Floats:
    """A rare class is sampled as if it had half the mean size, but never for the most part."""
    rates = usual_rate * class_sizes.mean() / 2 / class_sizes.clip(min=1)
    return rates.clip(max=0.4).clip(min=min(usual_rate, 1))
