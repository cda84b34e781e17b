"""Whether a table's classes differ in how deeply their rows were counted."""

import numpy as np

from fst._fitting.training_data import TrainingData
from fst._util.sparse import tidy
from fst._util.types import Array, Codes

_LARGE_EFFECT = 0.14
"""Cohen's large share of the variance."""
_SIGNIFICANCE = 0.001


def depth_notes(data: TrainingData, *, normalizes: bool) -> tuple[str, ...]:
    """A note if the rows' sums alone, or their zeros alone, tell the classes apart."""
    rows = data.rows
    if rows is None or rows.multilabels or data.vocabulary.terms:
        return ()
    X = tidy(rows.X)
    is_used = rows.weights > 0
    sums = X.sum(axis=1)
    # Proportions have equal sums, but for rounding.
    sums = (sums / sums.max(initial=1e-300)).astype(np.float32)
    measures = {"totals": sums, "numbers of zeros": np.diff(X.indptr)}
    telling = [
        name
        for name, values in measures.items()
        if _differs_by_class(values[is_used], rows.codes[is_used])
    ]
    if not telling:
        return ()
    note = (
        f"The depth differs by class: the rows' {' and '.join(telling)} alone tell classes apart. "
        "If that comes from how they were counted, the accuracy will not hold elsewhere."
    )
    if "totals" in telling and normalizes:
        note += " To learn from totals, set normalize to False (--no-normalize)."
    return (note,)


def _differs_by_class(values: Array, codes: Codes) -> bool:
    """Whether Kruskal and Wallis's test finds a large effect of the class."""
    from scipy.special import chdtrc

    _, places, n_tied = np.unique(values, return_inverse=True, return_counts=True)
    _, classes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    n_rows = len(values)
    if len(n_tied) < 2 or not 1 < len(sizes) < n_rows:
        return False
    ranks = (n_tied.cumsum() - n_tied / 2)[places]
    ranks -= ranks.mean()
    statistic = (n_rows - 1) * (np.bincount(classes, ranks) ** 2 / sizes).sum() / (ranks @ ranks)
    effect = (statistic - len(sizes) + 1) / (n_rows - len(sizes))
    return bool(effect >= _LARGE_EFFECT and chdtrc(len(sizes) - 1, statistic) < _SIGNIFICANCE)
