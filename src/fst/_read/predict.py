"""`predict`: a model's answer for each row of a file, as the file is read."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

from fst._data.dataset import Dataset, of_texts
from fst._data.inputs import texts_of
from fst._models.model import Model
from fst._read.job import Job
from fst._read.options import ReadOptions
from fst._read.reading import read_batches
from fst._results.predictions import Predictions, Wanted
from fst._store import as_model, is_path, load
from fst._util import public
from fst._util.checks import whole_number
from fst._util.files import PathLike
from fst._util.messages import note, option
from fst._util.options import with_options

if TYPE_CHECKING:
    from fst._estimators.base_classifier import BaseClassifier
    from fst._keywords import ReadKeywords


@public
@with_options(ReadOptions)
def predict(
    model: "BaseClassifier | PathLike",
    data: Any,
    *,
    probabilities: bool = False,
    top: int | None = None,
    threshold: float | None = None,
    explain: bool = False,
    ids: bool = False,
    allow_missing: bool = False,
    notify: Callable[[str], object] | None = None,
    n_jobs: int | None = None,
    **options: "Unpack[ReadKeywords]",
) -> Predictions:
    """Label each row of a file of any size, with as much detail as you ask for.

    This is what ``fst predict`` writes. For just the labels of rows in memory, ``model.predict`` is
    simpler. The options of `fst.read`, such as `text` and `format`, are for a file.

    Parameters
    ----------
    model : classifier or path
        One of fst's fitted classifiers, or the file in which one was saved.
    data : path, texts, matrix, Dataset or AnnData
        A file or folder, which is streamed, or rows as ``model.predict`` takes them.
    probabilities : bool, default False
        Add "probabilities", a list with one for each class.
    top : int, optional
        Add "top", the likeliest classes as a list of dicts with "label" and "probability".
    threshold : float, optional
        Add "probability", that of the likeliest class, and make "label" None where it is below
        this. A lineage is truncated after the last rank that passes, whose confidence is then
        given. With several labels a row, it is what each needs. It takes the place of the model's
        own threshold, and needs a calibrated model, as those of `fst.train` are.
    explain : bool, default False
        Add the fields of ``model.explain``.
    ids : bool, default False
        Add "id": the row's id, file name, barcode or sequence id, or else its number from 1. The
        reading option `id` names a column for this, and implies it.
    allow_missing : bool, default False
        Label the rows of a file even if it lacks half of the model's evidence or more.
    notify : callable, optional
        Called with each note, such as one that counts rows without any known term.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.
    **options

    Returns
    -------
    iterable of dict
        Exactly one for each row, in order, with its "label" and what was asked for. With several
        labels a row, "label" is a list. For lineages, "ranks" has the "label" and the "probability"
        of each rank, whatever the threshold. It can be gone through once. Afterwards its ``n_rows``
        counts the rows, its ``coverage`` is the share that got a whole label, and its ``report`` is
        a `Report` if every row had a true label, or else None. Its ``classes`` are the model's.

    Examples
    --------
    >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"], terms="words")
    >>> for row in fst.predict(model, ["cheap cheap pills", "hello"], threshold=0.8, ids=True):
    ...     print(row["id"], row["label"], row["probability"] > 0.8)
    1 spam True
    2 None False
    """
    if top is not None:
        top = whole_number(top, option("top"), 1)
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
        raise ValueError(f"{option('threshold')} must lie between 0 and 1, not {threshold!r}")
    if "min_df" in options:
        raise ValueError(f"{option('min_df')} has no use where the model sets the features")
    trained = as_model(model)
    if threshold is not None:
        trained = replace(trained, decision=replace(trained.decision, threshold=float(threshold)))
    batches: Iterator[Dataset]
    if isinstance(data, str | os.PathLike):
        if isinstance(data, str) and " " in data and not os.path.exists(data):
            raise ValueError("data is one string, and names no file; write [text] for one text")
        job = Job(ReadOptions.from_keywords(options), trained, "predict", n_jobs, allow_missing)
        batches = read_batches(data, job)
    elif options:
        raise ValueError(f"{option(next(iter(options)))} has no use but with a file")
    else:
        batches = iter([_in_memory(model, trained, data)])
    wanted = Wanted(
        probabilities=probabilities,
        top=top,
        probability=threshold is not None,
        reasons=explain,
        ids=ids or options.get("id") is not None,
    )
    return Predictions(trained, batches, wanted, notify or note, n_jobs)


def _in_memory(classifier: Any, model: Model, data: Any) -> Dataset:
    """Rows that are no file, as one batch."""
    texts = texts_of(data) if model.vocabulary.terms else None
    if texts:
        return replace(data, absent=None) if isinstance(data, Dataset) else of_texts(texts)
    from fst._estimators.base_classifier import matched  # This imports scikit-learn.

    if is_path(classifier):
        classifier = load(classifier)
    return matched(classifier, data)
