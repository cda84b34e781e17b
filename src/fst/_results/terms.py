"""What is said of a chosen term: the class that it points to, and how it occurs there."""

from typing import Any

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._scoring.columnwise import as_counts
from fst._scoring.multinomial import token_shares
from fst._scoring.scores import points_to, score
from fst._util.ties import best_first
from fst._util.types import Floats, Ints


def describe(counts: ClassCounts, features: Ints) -> dict[str, list[Any]]:
    """Columns that describe some features.

    They are "class", the one that a feature points to; "rate" and "rate_elsewhere", the share of
    the rows that hold it in that class and in the others; "share", that class's share of its
    occurrences; and "chi2".
    """
    chosen = counts.take(features, sample=False)
    cells = chosen.cells
    codes = points_to(chosen, token_shares(counts))
    is_in_its_class = cells.classes == codes[cells.features()]
    rows_inside = counts.rows[codes]
    rows_outside = counts.rows.sum() - rows_inside
    return {
        "class": counts.classes[codes].tolist(),
        "rate": _shares(cells.by_feature(cells.presence * is_in_its_class), rows_inside),
        "rate_elsewhere": _shares(
            cells.by_feature(cells.presence * ~is_in_its_class), rows_outside
        ),
        "share": _shares(
            cells.by_feature(cells.tokens * is_in_its_class), cells.by_feature(cells.tokens)
        ),
        "chi2": score(chosen, "chi2", n_jobs=1).tolist(),
    }


def _shares(parts: Floats, wholes: Floats) -> list[float]:
    """The share of nothing is 0."""
    return (parts / wholes.clip(1e-300)).tolist()


def listing(
    data: Dataset | ClassCounts, values: Floats, k: int | None, n_jobs: int | None
) -> tuple[list[int], list[str], list[float], list[Any]]:
    """The `k` features with the best scores, or all: their columns, names, scores and classes."""
    counts = as_counts(data, "a listing", n_jobs)
    order = best_first(values, k)
    classes = counts.classes[points_to(counts.take(order, sample=False), token_shares(counts))]
    return order.tolist(), counts.vocabulary.spell(order), values[order].tolist(), classes.tolist()
