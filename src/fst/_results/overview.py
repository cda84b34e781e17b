"""What the commands say of their data before the work begins."""

from typing import Any

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.labels import MultiLabels, as_multilabels, is_multilabel
from fst._results.tally import plain_decision, plain_number, start_test
from fst._util.checks import as_labels, as_weights
from fst._util.messages import counted
from fst._util.types import Array


def sizes(data: Dataset | ClassCounts) -> dict[str, Any]:
    """The (weighted) rows, the features and the classes."""
    if isinstance(data, ClassCounts):
        rows = data.rows
    else:
        rows = as_weights(data.sample_weight, data.X.shape[0])
    return {
        "n_rows": plain_number(rows.sum()),
        "n_features": data.vocabulary.size,
        "n_classes": len(_labels(data)[0]),
    }


def described(sizes: dict[str, Any]) -> str:
    nouns = {"n_rows": "row", "n_features": "feature", "n_classes": "class"}
    return ", ".join(counted(size, nouns[key]) for key, size in sizes.items())


def check_test(training: Dataset | ClassCounts, test: Dataset, role: str) -> None:
    """Refuse test data that could not be scored, ahead of any long work."""
    start_test(plain_decision(*_labels(training), training.vocabulary.ranks), test, role)


def _labels(data: Dataset | ClassCounts) -> tuple[Array, MultiLabels | None]:
    """The classes, and the rows' labels where they have several."""
    if isinstance(data, ClassCounts):
        return data.classes, None
    if not is_multilabel(data.y):
        return as_labels(data.y, data.X.shape[0])[0], None
    multilabels = as_multilabels(data.y, data.X.shape[0])
    return multilabels.classes, multilabels
