"""What is said of a chosen term: the class that it points to, and how it occurs there."""

from typing import Any

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._plots.terms import Columns
from fst._scoring.columnwise import as_counts
from fst._scoring.multinomial import token_shares
from fst._scoring.scores import points_to, score
from fst._util.ties import best_first
from fst._util.types import Floats, Ints


def describe(counts: ClassCounts, features: Ints) -> Columns:
    """For each of some features:

    "class", the one that it points to; "rate" and "rate_elsewhere", the share of the rows that hold
    it in that class and in the others; "share", that class's share of its occurrences; and "chi2".
    """
    own = counts.take(features, sample=False)
    codes, cells, rows = points_to(own, token_shares(counts)), own.cells, counts.rows
    is_own = cells.classes == codes[cells.features()]
    inside, outside = (cells.by_feature(cells.presence * where) for where in (is_own, ~is_own))
    tokens = cells.by_feature(cells.tokens)
    return {
        "class": counts.classes[codes].tolist(),
        "rate": (inside / rows[codes].clip(1e-300)).tolist(),
        "rate_elsewhere": (outside / (rows.sum() - rows[codes]).clip(1e-300)).tolist(),
        "share": (cells.by_feature(cells.tokens * is_own) / tokens.clip(1e-300)).tolist(),
        "chi2": score(own, "chi2", n_jobs=1).tolist(),
    }


def listing(
    data: Dataset | ClassCounts, values: Floats, k: int | None, n_jobs: int | None
) -> tuple[list[int], list[str], list[float], list[Any]]:
    """The `k` features with the best scores, or all: their columns, names, scores and classes."""
    counts, order = as_counts(data, "a listing", n_jobs), best_first(values, k)
    classes = counts.classes[points_to(counts.take(order, sample=False), token_shares(counts))]
    return order.tolist(), counts.vocabulary.spell(order), values[order].tolist(), classes.tolist()
