"""`train`: from texts, rows or counts to a model in one call."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from fst._estimators.classifier import Classifier
from fst._search.plan import Features
from fst._search.search import Progress
from fst._util import public

_OF_FIT = ("sample_weight", "groups", "previous", "feature_names", "progress", "notify")


@public
def train(
    X: Any,
    y: ArrayLike | None = None,
    k: int | str | None = None,
    *,
    terms: str | None = None,
    min_df: int | None = None,
    classifier: str | None = None,
    damping: str | None = None,
    unit: float | None = None,
    alpha: float | str | None = None,
    sigma: float | str | None = None,
    penalty: float | None = None,
    blend: float | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    calibrate: bool | None = None,
    precision: float | None = None,
    ranks: str | None = None,
    label_separator: str | None = None,
    groups: Any = None,
    criterion: Any = None,
    criterion_params: Mapping[str, Any] | None = None,
    search: str = "forward",
    delta: int | None = None,
    start: Features = None,
    keep: Features = None,
    barred: Features = None,
    time_limit: float | None = None,
    sample: int | str | None = None,
    stable: bool | None = None,
    previous: Any = None,
    progress: Progress | None = None,
    notify: Callable[[str], object] | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    n_jobs: int | None = None,
) -> Classifier:
    """Make the most accurate model that fst can, from all features or from the best `k`.

    This is what ``fst train`` saves. It needs no option: whatever you leave open is chosen on
    held-out training rows. The model predicts from what it was trained on: texts, a Dataset, or a
    matrix as wide as X. It can be saved with `fst.save`.

    Parameters
    ----------
    X : texts, matrix, Dataset, AnnData or ClassCounts
        A list of strings, or counts as rows by features.
    y : array-like, optional
        A label for each row. For several, a list of labels for each row, or a matrix of 0 and 1
        with a column for each label. A Dataset and ClassCounts have their own.
    k : int or "auto", optional
        How many features to choose. "auto" gives the smallest model that is about as good as any.
        By default all stay.
    terms, min_df, classifier, damping, unit, alpha, sigma, penalty, blend, class_weight, calibrate
        As for `Classifier`.
    precision, ranks, label_separator, stable
        As for `Classifier`.
    criterion, criterion_params, search, delta, start, keep, barred, time_limit, sample, n_jobs
        As for `Classifier`.
    groups, previous, progress, notify, sample_weight, feature_names
        As for `Classifier.fit`.

    Returns
    -------
    Classifier
        Its ``settings_`` say what was chosen, and its ``validation_`` what accuracy to expect.

    Examples
    --------
    >>> texts = ["cheap pills now", "cheap loans now", "lunch at noon", "lunch moved to one"]
    >>> labels = ["spam", "spam", "ham", "ham"]
    >>> fst.train(texts, labels).predict(["free lunch"]).tolist()
    ['ham']
    >>> fst.train(texts, labels, k=2, terms="words").feature_names_in_.tolist()
    ['cheap', 'lunch']
    """
    options = {name: value for name, value in locals().items() if name not in ("X", "y")}
    if k is None and isinstance(y, int):
        options["k"], y = y, None
    beside = {name: options.pop(name) for name in _OF_FIT}
    return Classifier(**options).fit(X, y, **beside)
