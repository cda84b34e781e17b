"""`Labeller`: each row gets its label, from its own file or another, or is found to lack one."""

from collections.abc import Callable

import numpy as np

from fst._data.annotated import unlabelled_note
from fst._data.labels import SEPARATORS
from fst._data.lineages import with_first_ranks
from fst._read.batch import Batch
from fst._read.job import Job
from fst._read.labels import split_cells
from fst._read.layout.labels_file import LabelsFile, ListedLabels
from fst._read.row_per_label import RowsPerLabel
from fst._read.sheet import Sheet
from fst._read.source import Source
from fst._util.checks import MAX_CLASSES, check_limit
from fst._util.messages import counted, note, option, shown
from fst._util.types import Array, Ints


class Labeller:
    """Labels all the rows of one source, in order.

    Call `begin` for each sheet, `labelled` for each of its batches, and at last `finish`.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self.labels_file = None if job.options.labels is None else LabelsFile(job)
        self._listed: ListedLabels | None = None
        self._times_joined = np.zeros(0, np.int64)
        """For each listed label, the rows that have its name."""
        self._n_rows = 0
        self._n_features = 0
        self._n_unlabelled = 0
        self._unlabelled_name: object = None
        """The name of the first row that lacks a label."""
        self._first_unlabelled = ""
        """The place of that row in its file."""
        self._classes: set[object] = set()
        self._rows_per_label = RowsPerLabel()

    def begin(self, sheet: Sheet) -> None:
        """Refuse a sheet that cannot get its labels, before its rows are read."""
        kind = sheet.metadata.unlabelled_kind
        if self.labels_file is None and self._job.sets_features and kind:
            advice = f"give a file of them as {option('labels')}"
            if sheet.metadata.terms:  # Only a file of sequences says what its terms are.
                advice += f", or set {option('label')} to header"
            raise ValueError(f"{kind} holds no labels; {advice}")
        if self.labels_file and sheet.shape and next(sheet.chunks([])).row_names is None:
            n_rows, self._n_features = sheet.shape
            self._listed = self.labels_file.labels(None)
            self._check_length(self._listed, n_rows)

    def labelled(
        self,
        batch: Batch,
        line_of: Callable[[int], int],
        sheet: Sheet,
        source: Source,
    ) -> Batch | None:
        """The batch with its labels, less the rows that are left out, or None if that is all."""
        job = self._job
        first_row = self._n_rows
        self._n_rows += batch.n_rows
        if self.labels_file:
            if self._listed is None:
                has_columns = bool(sheet.header)
                self._listed = self.labels_file.labels(batch.row_names, has_columns=has_columns)
            joined = self._joined(batch, self._listed, first_row)
            if joined is None:
                return None
            batch = joined
        elif batch.y is not None:
            batch = batch._replace(y=split_cells(batch.y, job.label_separator))
        max_ranks = job.options.max_ranks or job.trained.layout.max_ranks
        if batch.y is not None and max_ranks:
            separator = job.options.ranks or str(job.trained.layout.ranks)
            batch = batch._replace(y=with_first_ranks(batch.y, separator, max_ranks))

        def error(cause: str, row: int) -> Exception:
            return source.error(cause, line_of(row), sheet.unit)

        batch, kept_rows = self._without_missing_labels(
            batch, lambda row: f"{sheet.unit} {line_of(row)} of {source.name}"
        )
        has_named_groups = self.labels_file is not None or sheet.metadata.is_annotation
        if batch.groups is not None and _is_missing(batch.groups).any():
            row = int(_is_missing(batch.groups).argmax())
            if job.sets_features and has_named_groups and batch.row_names is not None:
                raise ValueError(f"the group of {shown(batch.row_names[row])} is missing")
            if job.sets_features:
                raise error("the group is missing", int(kept_rows[row]))
            batch = batch._replace(groups=None)
        batch = self._with_classes_checked(batch)
        if job.sets_features and not job.options.row_per_label:
            self._rows_per_label.look_at(batch)
        return batch if batch.n_rows else None

    def finish(self) -> None:
        """Refuse labels that prove to be for other data, once all its rows have been seen."""
        listed = self._listed
        path = self._job.options.labels
        if listed and listed.entry_of_name is None:
            self._check_length(listed, self._n_rows)
        elif listed and not self._times_joined.any():
            raise ValueError(
                f"no row's name is in {path}: the rows have names such as "
                f"{shown(self._unlabelled_name)}, and that table has such as "
                f"{shown(listed.row_names[-1])}; to go by position, give a plain list of labels, "
                f"or set {option('id')} to none"
            )
        if self._n_unlabelled == self._n_rows > 0:
            raise ValueError(f"no row has a label in {path}" if path else "no row has a label")
        if self._n_unlabelled:
            name = self._unlabelled_name
            example = self._first_unlabelled if name in (None, "") else shown(name)
            sentence = unlabelled_note(self._n_unlabelled, self._n_rows, example)
            note(sentence + _advice_on_missing(self._classes))
        self._rows_per_label.note_any()

    def _without_missing_labels(
        self, batch: Batch, place_of: Callable[[int], str]
    ) -> tuple[Batch, Ints]:
        """A batch in which every row has a label or none has, and the rows that it has kept."""
        all_rows = np.arange(batch.n_rows)
        if batch.y is None:
            return batch, all_rows
        is_missing = _is_missing(batch.y)
        if not is_missing.any():
            return batch, all_rows
        first_missing = int(is_missing.argmax())
        if not self._first_unlabelled:
            self._first_unlabelled = place_of(first_missing)
            if batch.row_names is not None:
                self._unlabelled_name = batch.row_names[first_missing]
        if self._job.needs_labels:
            self._n_unlabelled += int(is_missing.sum())
            kept_rows = np.flatnonzero(~is_missing)
            return _with_whole_labels(batch.take(kept_rows)), kept_rows
        note("Rows lack a label, so the file counts as unlabelled.")
        return batch._replace(y=None), all_rows

    def _with_classes_checked(self, batch: Batch) -> Batch:
        """The batch, without labels that the model cannot be compared with. Classes are counted."""
        if batch.y is None:
            return batch
        labels = set(batch.y.tolist())
        label_sets = {label for label in labels if isinstance(label, tuple)}
        if (
            label_sets
            and self._job.keeps_every_row
            and not self._job.trained.layout.label_separator
        ):
            note("Rows have several labels, but the model gives one, so they are not compared.")
            batch = batch._replace(y=None)
        self._classes.update(labels - label_sets)
        for label_set in label_sets:
            self._classes.update(label_set)
        check_limit(len(self._classes), MAX_CLASSES, "classes")
        return batch

    def _joined(self, batch: Batch, listed: ListedLabels, first_row: int) -> Batch | None:
        """The batch with the labels and groups of the file, or None if the file has too few."""
        self._n_features = batch.X.shape[1]
        if listed.entry_of_name is not None:
            assert batch.row_names is not None
            entries = np.array([listed.entry_of_name.get(n, -1) for n in batch.row_names.tolist()])
            is_id_guessed = batch.layout.id is not None and self._job.options.id is None
            self._count_joins(listed, entries, refuses_repeats=is_id_guessed)
        elif self._job.is_shard:
            raise ValueError(
                f"{option('labels')} goes by position here, so it is for one file; "
                "count each, then merge the counts"
            )
        elif first_row + batch.n_rows > len(listed.y):
            return None  # The further rows are only counted, for the error that `finish` raises.
        else:
            entries = np.arange(first_row, first_row + batch.n_rows)

        def looked_up(values: Array) -> Array:
            return np.append(values, "")[entries]  # The entry -1 picks the empty string.

        return batch._replace(
            y=looked_up(listed.y),
            groups=None if listed.groups is None else looked_up(listed.groups),
            layout=batch.layout._replace(
                label=listed.heading or batch.layout.label, label_columns=listed.label_columns
            ),
        )

    def _count_joins(self, listed: ListedLabels, entries: Ints, *, refuses_repeats: bool) -> None:
        if not len(self._times_joined):
            self._times_joined = np.zeros(len(listed.y), np.int64)
        self._times_joined += np.bincount(entries[entries >= 0], minlength=len(listed.y))
        if refuses_repeats and self._times_joined.max() > 1:
            name = listed.row_names[self._times_joined.argmax()]
            raise ValueError(
                f"several rows have the name {shown(name)}; keep one for each, or if they share a "
                f"label, name that column with {option('id')}"
            )

    def _check_length(self, listed: ListedLabels, n_rows: int) -> None:
        """Refuse labels that go by position, unless there is one for each row."""
        options = self._job.options
        n_labels = len(listed.y)
        if n_labels == n_rows:
            return
        advice = ""
        if n_labels == self._n_features > 0:
            advice = f"; {'leave out' if options.transpose else 'set'} {option('transpose')}"
        elif n_labels - 1 in (n_rows, self._n_features):
            advice = f"; if its first line is a heading, give that as {option('label')}"
        elif n_labels + 1 == n_rows:
            advice = "; a table needs a header"
        size = counted(n_rows, "row")
        if self._n_features:
            size += f" of {counted(self._n_features, 'feature')}"
        raise ValueError(
            f"the data has {size}, but {options.labels} has {counted(n_labels, 'label')}{advice}"
        )


def _advice_on_missing(classes: set[object]) -> str:
    """A further sentence where some rows lack a label and others seem to have several, or ""."""
    if any(isinstance(label, str) and not set(SEPARATORS).isdisjoint(label) for label in classes):
        return f" If a row may have several labels or none, set {option('label_separator')}."
    return ""


def _with_whole_labels(batch: Batch) -> Batch:
    """Numbers that were floats only to make room for a missing one are integers again."""
    y = batch.y
    if y is not None and y.dtype.kind == "f" and (y == np.rint(y)).all():
        return batch._replace(y=y.astype(np.int64))
    return batch


def _is_missing(values: Array) -> Array:
    """For each row, whether its value is NaN or an empty string."""
    if values.dtype != object:
        return values != values
    if "" in set(values.tolist()):  # This is much quicker than comparing each object.
        return values == ""
    return np.zeros(len(values), bool)
