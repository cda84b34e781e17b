"""`predict`: a model's answer for each row of a file, as the file is read."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from fst._data.annotated import is_annotated
from fst._data.dataset import Dataset, of_texts
from fst._data.inputs import rows_for
from fst._data.lineages import key_of
from fst._models.model import Model
from fst._read.job import Job, as_like
from fst._read.options import ReadOptions
from fst._read.reading import read_batches
from fst._results.columns import Wanted
from fst._results.predictions import BadLines, Predictions
from fst._store import as_model, is_path, load
from fst._util import public
from fst._util.checks import whole_number
from fst._util.files import PathLike
from fst._util.messages import Notify, listed, note, option, shown, spelled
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
    class_: Any = None,
    at_least: float | None = None,
    explain: bool = False,
    ids: bool = False,
    allow_missing: bool = False,
    skip_bad_lines: bool = False,
    notify: Callable[[str], object] | None = None,
    n_jobs: int | None = None,
    **options: "Unpack[ReadKeywords]",
) -> Predictions:
    """Label each row of a file of any size, with as much detail as you ask for.

    This is what ``fst predict`` writes. For just the labels of rows in memory, ``model.predict`` is
    simpler. The options of `fst.read`, such as `text` and `format`, are for a file or an AnnData.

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
    class_ : label, optional
        Add "class_probability", the probability of this class.
    at_least : float, optional
        Give only the rows in which `class_` has at least this probability.
    explain : bool, default False
        Add the fields of ``model.explain``.
    ids : bool, default False
        Add "id": the row's id, file name, barcode or sequence id, or else its number from 1. The
        reading option `id` names a column for this, and implies it.
    allow_missing : bool, default False
        Label the rows of a file even if it lacks half of the model's evidence or more.
    skip_bad_lines : bool, default False
        Leave out and count the lines of JSON or CSV that cannot be a row, in place of an error.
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
        ``n_kept`` counts the rows that passed `at_least`, and ``n_skipped`` the bad lines. In place
        of going through it, ``to_frame()`` gives a pandas frame whose index names the rows.

    Examples
    --------
    >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"], terms="words")
    >>> for row in fst.predict(model, ["cheap cheap pills", "hello"], threshold=0.8, ids=True):
    ...     print(row["id"], row["label"], row["probability"] > 0.8)
    1 spam True
    2 None False
    """
    trained = as_model(model)
    task = prediction_task(
        trained,
        options,
        probabilities=probabilities,
        top=top,
        threshold=threshold,
        class_=class_,
        at_least=at_least,
        explain=explain,
        ids=ids,
        allow_missing=allow_missing,
        skip_bad_lines=skip_bad_lines,
        n_jobs=n_jobs,
    )
    if isinstance(data, str) and " " in data and not os.path.exists(data):
        raise ValueError("data is one string, and names no file; write [text] for one text")
    if isinstance(data, str | os.PathLike) or (is_annotated(data) and options):
        return task.on_file(trained, data, notify or note)
    if options:
        raise ValueError(f"{option(next(iter(options)))} has no use but with a file")
    rows = _in_memory(model, trained, data)
    if hasattr(data, "iloc"):
        rows = replace(rows, row_names=np.fromiter(data.index, object, len(data)))
    return task.on_batches(trained, [(rows, None)], notify or note)


class PredictionTask(NamedTuple):
    """What is to be done with each file. The job is yet to be told of the model."""

    wanted: Wanted
    threshold: float | None
    job: Job
    skips_bad_lines: bool

    def counting_bad_lines(self) -> tuple[Job, BadLines]:
        bad_lines = BadLines()
        return replace(self.job, on_bad_line=bad_lines if self.skips_bad_lines else None), bad_lines

    def on_file(self, model: Model, source: Any, notify: Notify) -> Predictions:
        job, bad_lines = self.counting_bad_lines()
        batches = read_batches(source, replace(job, like=as_like(model)))
        return self.on_batches(model, batches, notify, bad_lines)

    def on_batches(
        self,
        model: Model,
        batches: Iterable[tuple[Dataset, Any]],
        notify: Notify,
        bad_lines: BadLines | None = None,
    ) -> Predictions:
        if self.threshold is not None:
            model = model.with_threshold(float(self.threshold))
        return Predictions(model, batches, self.wanted, notify, self.job.n_jobs, bad_lines)


def prediction_task(
    model: Model,
    options: Mapping[str, Any],
    *,
    probabilities: bool,
    top: int | None,
    threshold: float | None,
    class_: Any,
    at_least: float | None,
    explain: bool,
    ids: bool,
    allow_missing: bool,
    skip_bad_lines: bool,
    n_jobs: int | None,
) -> PredictionTask:
    """The arguments of `predict`, checked."""
    if top is not None:
        top = whole_number(top, option("top"), 1)
    for name, share in ("threshold", threshold), ("at_least", at_least):
        if share is not None and not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise ValueError(f"{option(name)} must lie between 0 and 1, not {share!r}")
    if at_least is not None and class_ is None:
        raise ValueError(f"{option('at_least')} needs a class; name it with {option('class_')}")
    if "min_df" in options:
        raise ValueError(f"{option('min_df')} has no use where the model sets the features")
    wanted = Wanted(
        probabilities=probabilities,
        top=top,
        probability=threshold is not None,
        reasons=explain,
        ids=ids or options.get("id") is not None,
        class_code=None if class_ is None else _code_of(class_, model),
        at_least=at_least,
    )
    job = Job(
        ReadOptions.from_keywords(options),
        n_jobs=n_jobs,
        needs_labels=False,
        keeps_every_row=True,
        allows_missing=allow_missing,
    )
    return PredictionTask(wanted, threshold, job, skip_bad_lines)


def _code_of(label: Any, model: Model) -> int:
    ranks = model.vocabulary.layout.ranks
    keys = [key_of(known, ranks) for known in model.classes.tolist()]
    if key_of(label, ranks) not in keys:
        raise ValueError(
            f"{option('class_')} is {shown(spelled(label))}, but the model has only {listed(keys)}"
        )
    return keys.index(key_of(label, ranks))


def _in_memory(classifier: Any, model: Model, data: Any) -> Dataset:
    """Rows that are no file, as one batch."""
    texts = rows_for(model.vocabulary, data)
    if texts:
        return replace(data, absent=None) if isinstance(data, Dataset) else of_texts(texts)
    from fst._estimators.base_classifier import matched  # This imports scikit-learn.

    if is_path(classifier):
        classifier = load(classifier)
    return matched(classifier, data)
