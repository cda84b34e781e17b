"""Stage three: each row gets its label, from its own file or another, or is found to lack one."""

import numpy as np

from fst._data.annotated import left_out
from fst._data.labels import SEPARATORS
from fst._read.batch import Batch
from fst._read.job import Job
from fst._read.labels import split_cells
from fst._read.roles.batches import Placed
from fst._read.roles.columns import Roles
from fst._read.roles.label_table import Labels, LabelTable
from fst._read.sheet import Sheet
from fst._read.source import Source
from fst._util.checks import MAX_CLASSES, check_limit
from fst._util.messages import counted, note, option, shown
from fst._util.types import Array


class Labeller:
    """For all the rows of one source, in order."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.table = None if job.options.labels is None else LabelTable(job)
        self._labels: Labels | None = None
        self._used = np.zeros(0, bool)
        self._rows = self._lacking = self._width = 0
        self._example: object = None
        self._classes: set[object] = set()

    def begin(self, sheet: Sheet) -> None:
        """Refuse a sheet that cannot get its labels, before its rows are read."""
        if self.table is None and self._job.learns and (what := sheet.declared.lacks_labels):
            cure = f", or set {option('label')} to header" * bool(sheet.declared.terms)
            raise ValueError(
                f"{what} holds no labels; give a file of them as {option('labels')}{cure}"
            )
        if self.table and sheet.shape and (first := next(sheet.chunks([]))).row_names is None:
            self._labels, self._width = self.table.labels(None), sheet.shape[1]
            self._check_length(first.size)

    def labelled(self, placed: Placed, sheet: Sheet, roles: Roles, source: Source) -> Batch | None:
        """The batch, less the rows that are left out. None if that is all of them."""
        batch, job = placed.batch, self._job
        if self.table:
            is_guess = roles.id is not None and job.options.id is None
            if (joined := self._joined(batch, self.table, once=is_guess)) is None:
                return None
            batch = joined
        elif batch.y is not None:
            batch = batch._replace(y=split_cells(batch.y, job.label_separator))
        self._rows += placed.batch.X.shape[0]
        rows, may_lack = (
            np.arange(batch.X.shape[0]),
            bool(self.table) or sheet.declared.is_annotation,
        )
        if (y := batch.y) is not None and (is_lacking := _gaps(y)).any():
            row = int(is_lacking.argmax())
            if self._example is None and batch.row_names is not None:
                self._example = batch.row_names[row]
            if may_lack and (job.learns or job.tests or (self.table and not job.predicts)):
                self._lacking += int(is_lacking.sum())
                batch = batch.take(rows := np.flatnonzero(~is_lacking))
            elif job.learns:
                cause = f"the label is missing{_cure(y)}"
                raise source.error(cause, placed.line(row), sheet.unit)
            else:
                note("Rows lack a label, so the file counts as unlabelled.")
                batch = batch._replace(y=None)
        if (groups := batch.groups) is not None and (is_lacking := _gaps(groups)).any():
            row = int(is_lacking.argmax())
            if job.learns and may_lack and batch.row_names is not None:
                raise ValueError(f"the group of {shown(batch.row_names[row])} is missing")
            if job.learns:
                raise source.error("the group is missing", placed.line(int(rows[row])), sheet.unit)
            batch = batch._replace(groups=None)
        cells = set() if batch.y is None else set(batch.y.tolist())
        sets = {cell for cell in cells if isinstance(cell, tuple)}
        if sets and job.predicts and not job.trained.label_separator:
            note("Rows have several labels, but the model gives one, so they are not compared.")
            batch = batch._replace(y=None)
        self._classes.update(cells - sets, *sets)
        check_limit(len(self._classes), MAX_CLASSES, "classes")
        return batch if len(rows) else None

    def _joined(self, batch: Batch, table: LabelTable, *, once: bool) -> Batch | None:
        """With `once`, two rows of one name are refused."""
        labels = self._labels = self._labels or table.labels(batch.row_names)
        size, self._width = batch.X.shape
        if labels.places is None:
            if self._job.is_shard:
                raise ValueError(
                    f"{option('labels')} goes by position here, so it is for one file; "
                    "count each, then merge the counts"
                )
            if self._rows + size > len(labels.y):  # the rest is only counted, for the message
                self._rows += size
                return None
            at = np.arange(self._rows, self._rows + size)
        else:
            assert batch.row_names is not None
            at = np.array([labels.places.get(name, -1) for name in batch.row_names.tolist()])
            times = np.bincount(at[at >= 0], minlength=len(labels.y))
            self._used = times + self._used if len(self._used) else times
            if once and self._used.max() > 1:
                raise ValueError(
                    f"several rows have the name {shown(labels.ids[self._used.argmax()])}; keep "
                    f"one for each, or if they share a label, name that column with {option('id')}"
                )
        y, groups = (
            None if own is None else np.append(own, "")[at] for own in (labels.y, labels.groups)
        )
        choices = batch.choices._replace(
            label=labels.heading or batch.choices.label, label_columns=labels.columns
        )
        return batch._replace(y=y, groups=groups, choices=choices)

    def finish(self) -> None:
        """Refuse labels that prove to be for other data, once all its rows have been seen."""
        labels, file = self._labels, self._job.options.labels
        if labels and labels.places is None:
            self._check_length(self._rows)
        elif labels and not self._used.any():
            raise ValueError(
                f"no row's name is in {file}: the rows have names such as {shown(self._example)}, "
                f"and that table has such as {shown(labels.ids[-1])}; to go by position, give a "
                f"plain list of labels, or set {option('id')} to none"
            )
        if self._lacking == self._rows > 0:
            raise ValueError(f"no row has a label{f' in {file}' if file else ''}")
        if self._lacking:
            note(left_out(self._lacking, self._rows, self._example))

    def _check_length(self, rows: int) -> None:
        assert self._labels is not None
        options, size, width, hint = self._job.options, len(self._labels.y), self._width, ""
        if size == rows:
            return
        if size == width > 0:
            hint = f"; {'leave out' if options.transpose else 'set'} {option('transpose')}"
        elif size - 1 in (rows, width):
            hint = f"; if its first line is a heading, give that as {option('label')}"
        elif size + 1 == rows:
            hint = "; a table needs a header"
        features = f" of {counted(width, 'feature')}" * bool(width)
        raise ValueError(
            f"the data has {counted(rows, 'row')}{features}, "
            f"but {options.labels} has {counted(size, 'label')}{hint}"
        )


def _cure(y: Array) -> str:
    """For a missing label among cells that may hold several."""
    cells = set(y.tolist())
    if any(isinstance(cell, tuple) for cell in cells):
        return "; a row without any has an empty list"
    if any(isinstance(cell, str) and not set(SEPARATORS).isdisjoint(cell) for cell in cells):
        return f"; if a row may have several labels or none, set {option('label_separator')}"
    return ""


def _gaps(values: Array) -> Array:
    """The rows that have no value."""
    if values.dtype != object:
        return values != values
    return values == "" if "" in set(values.tolist()) else np.zeros(len(values), bool)
