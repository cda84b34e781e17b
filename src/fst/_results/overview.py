"""What the commands say of their data before the work begins."""

from typing import Any

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.labels import MultiLabels, as_multilabels, is_multilabel
from fst._fitting.corpus import Corpus
from fst._results.tally import plain_decision, plain_number, start_test
from fst._util.checks import as_labels, as_weights
from fst._util.messages import counted
from fst._util.types import Array


def sizes(data: Dataset | ClassCounts | Corpus) -> dict[str, Any]:
    """The (weighted) rows, the features and the classes."""
    if isinstance(data, ClassCounts):
        n_rows = data.rows.sum()
    elif isinstance(data, Corpus):
        n_rows = data.census.total_weight
    else:
        n_rows = as_weights(data.sample_weight, data.X.shape[0]).sum()
    return {
        "n_rows": plain_number(n_rows),
        "n_features": data.vocabulary.size,
        "n_classes": len(labels_in(data)[0]),
    }


def described(sizes: dict[str, Any]) -> str:
    nouns = {"n_rows": "row", "n_features": "feature", "n_classes": "class"}
    return ", ".join(counted(size, nouns[key]) for key, size in sizes.items())


def check_test(training: Dataset | ClassCounts | Corpus, test: Dataset, role: str) -> None:
    """Refuse test data that could not be scored, ahead of any long work."""
    start_test(plain_decision(*labels_in(training), training.vocabulary.layout.ranks), test, role)


def labels_in(data: Dataset | ClassCounts | Corpus) -> tuple[Array, MultiLabels | None]:
    """The classes, and the rows' labels where they have several."""
    if isinstance(data, ClassCounts):
        return data.classes, None
    if isinstance(data, Corpus):
        return data.census.classes, data.census.multilabels
    if not is_multilabel(data.y):
        return as_labels(data.y, data.X.shape[0])[0], None
    multilabels = as_multilabels(data.y, data.X.shape[0])
    return multilabels.classes, multilabels
