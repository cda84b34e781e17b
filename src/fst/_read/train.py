"""`train`: a `Classifier` from rows in memory, or from files of any size."""

import os
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Literal, Unpack

from numpy.typing import ArrayLike

from fst._data.dataset import Dataset
from fst._data.frames import dataset_of_table, is_table_of_texts
from fst._fitting.corpus import Corpus
from fst._read.corpus import read_corpus
from fst._read.job import Job
from fst._read.options import ReadOptions
from fst._read.training_files import check_apart, read_test, training_job, untokenised
from fst._results.overview import labels_in
from fst._search.options import lists_features
from fst._search.search import Progress
from fst._store import is_path
from fst._store.estimator import SavedEstimator
from fst._store.stand_in import estimator_of
from fst._util import public
from fst._util.checks import check_same_order, column_names, refuse_measurements
from fst._util.files import OF_DATA, PathLike, refuse_repeats
from fst._util.messages import option, shown
from fst._util.options import from_keywords, with_options
from fst._workflow.options import ModelOptions, checked_model_options
from fst._workflow.retraining import earlier_model
from fst._workflow.terms import TrainingSource
from fst._workflow.train import train_model

if TYPE_CHECKING:
    from fst._estimators.base_classifier import BaseClassifier
    from fst._estimators.classifier import Classifier
    from fst._keywords import TrainKeywords

_OF_READING = {declared.name for declared in fields(ReadOptions)}
_OF_THE_MODEL = {declared.name for declared in fields(ModelOptions)}


@public
@with_options(ModelOptions, ReadOptions)
def train(
    X: Any,
    y: Any = None,
    k: int | Literal["auto"] | None = None,
    *,
    groups: ArrayLike | str | None = None,
    validation: Any = None,
    previous: "BaseClassifier | None" = None,
    progress: Progress | None = None,
    notify: Callable[[str], object] | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | PathLike | None = None,
    **options: "Unpack[TrainKeywords]",
) -> "Classifier":
    """Make the most accurate model that fst can, from all features or from the best `k`.

    This is what ``fst train`` saves. It needs no option: whatever you leave open is chosen on
    held-out training rows. The model predicts from what it was trained on: texts, a Dataset, or a
    matrix as wide as X. It can be saved with `fst.save`.

    Parameters
    ----------
    X : texts, matrix, path, Dataset, AnnData or ClassCounts
        A list of strings, or counts as rows by features. Or a file, a folder or a list of files, of
        any size: their rows go to a temporary file once they are many. The options of `fst.read`,
        such as `label` and `text`, are for files. Or a pandas, Polars or Arrow frame of texts,
        categories and numbers: all its columns are used, unless `text` or `feature` name some.
    y : array-like, optional
        A label for each row. For several, a list of labels for each row, or a matrix of 0 and 1
        with a column for each label. Files, a Dataset and ClassCounts have their own.
    k : int or "auto", optional
        How many features to choose. "auto" gives the smallest model that is about as good as any.
        By default all stay.
    groups : array-like, optional
        The group of each row, such as a patient. Its rows are held out together. For files or an
        AnnData, the name of that column.
    validation : Dataset, AnnData, (X, y) or, beside files, a path, optional
        Rows of your own to hold out, such as the latest week's. They take the place of the folds:
        they choose the settings, calibrate, and give ``validation_``. They are not trained on.
    previous : classifier, optional
        An earlier model. Its settings hold where you give none, `k` too, and its features stay
        unless others are clearly better. So few labels change, and ``changes_`` says what did.
    progress : callable, optional
        Called with each step of the last search, the one on all rows.
    notify : callable, optional
        Called with a few words on the state of the work, such as "step 3 of 5, tuning".
    sample_weight, feature_names
        As for `fst.select`. For files, `feature_names` is as for `fst.read`.
    **options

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
    >>> from pathlib import Path
    >>> _ = Path("mail.csv").write_text("body,kind\\ncheap pills,spam\\nlunch at noon,ham\\n")
    >>> fst.train("mail.csv", label="kind").predict(["free lunch"]).tolist()
    ['ham']
    """
    if k is None and isinstance(y, int):
        k, y = y, None  # Data that has its own labels may be followed by k at once.
    arguments: dict[str, Any] = {
        "validation": validation,
        "previous": previous,
        "progress": progress,
        "notify": notify,
    }
    of_rows: dict[str, Any] = {"groups": groups, "feature_names": feature_names}
    paths = _paths_in(X, y)
    if paths is None:
        columns: dict[str, Any] = {
            "text": options.pop("text", None),
            "feature": options.pop("feature", None),
        }
        if any(columns.values()) and (column_names(X) or is_table_of_texts(X)):
            check_same_order(X, y=y, sample_weight=sample_weight, groups=groups)
            named = ReadOptions(**columns)
            X = dataset_of_table(X, named.text, named.feature)
            columns = {}
        for name in [
            *filter(columns.get, columns),
            *sorted(options.keys() & _OF_READING - _OF_THE_MODEL),
        ]:
            raise ValueError(f"{option(name)} has no use but with a file")
        from fst._estimators.classifier import Classifier, as_trained  # It imports scikit-learn.

        classifier = Classifier(k, **options)  # type: ignore[misc]
        return as_trained(classifier.fit(X, y, sample_weight, **of_rows, **arguments))
    if y is not None or sample_weight is not None:
        raise ValueError(
            f"files hold their own labels and weights; name a column with {option('label')}"
        )
    return train_on_files(paths, k, of_rows | options, read_corpus, **arguments)


def train_on_files(
    paths: list[PathLike],
    k: Any,
    options: dict[str, Any],
    read: Callable[[list[PathLike], Job], Dataset | Corpus],
    *,
    validation: Any,
    previous: "BaseClassifier | None",
    **arguments: Any,
) -> "Classifier":
    """`train` for files, which are read by the given function."""
    of_model = {name: value for name, value in options.items() if name not in _OF_READING}
    model_options = from_keywords(ModelOptions, of_model)
    n_jobs = checked_model_options(model_options).n_jobs  # A slip must not cost a long read.
    reading = ReadOptions(**{name: options[name] for name in options.keys() & _OF_READING})
    refuse_repeats(paths)
    for path in paths if is_path(validation) else ():
        check_apart(os.fspath(path), os.fspath(validation), "validation")

    data = read(paths, training_job(reading, n_jobs, previous, is_shard=len(paths) > 1))
    if is_path(validation):
        validation = read_test(validation, data, reading, n_jobs, "validation")
    return train_on_read(data, k, model_options, reading, validation, previous, **arguments)


def train_on_read(
    data: TrainingSource,
    k: Any,
    options: ModelOptions,
    reading: ReadOptions,
    validation: Any,
    previous: "BaseClassifier | None",
    **arguments: Any,
) -> "Classifier":
    """`train` for what has been read from files. As in `fst.load`, scikit-learn can wait."""
    classes, multilabels = labels_in(data)
    refuse_measurements(classes)
    if len(classes) == 1 and multilabels is None:
        column = data.vocabulary.layout.label
        where = "" if column is None else f" in the column {shown(column)}"
        raise ValueError(
            f"every row has the label {shown(classes[0])}{where}, so there is nothing to tell "
            f"apart; if another column has the answers, name it with {option('label')}"
        )
    earlier = None if previous is None else earlier_model(previous)
    shared = {name: value for name, value in reading.given().items() if name in _OF_THE_MODEL}
    if not data.vocabulary.terms:
        shared.pop("terms", None)  # They were for a table's columns of text, or for the test data.
    options = replace(options, **shared)
    if not lists_features(options):  # Those may be columns of the data as it is.
        data = untokenised(data)
    model = train_model(data, k, options, validation=validation, earlier=earlier, **arguments)
    parameters = dict(sorted({"k": k, **vars(options)}.items()))
    return estimator_of(SavedEstimator("Classifier", parameters, model.vocabulary, model))


def _paths_in(X: Any, y: Any) -> list[PathLike] | None:
    """None unless X names files. Texts have labels beside them, and files do not."""
    if isinstance(X, os.PathLike):
        return [X]
    if isinstance(X, str):
        return [X] if _seems_a_path(X) or (y is None and " " not in X) else None
    if not (isinstance(X, list | tuple) and X and all(map(is_path, X))):
        return None
    are_paths = isinstance(X[0], os.PathLike) or (y is None and _seems_a_path(X[0]))
    return list(X) if are_paths else None


def _seems_a_path(text: str) -> bool:
    return os.path.exists(text) or os.path.splitext(text)[1].lower() in OF_DATA
