"""Labels from a file of their own: a table joined by row name, or a list that goes by position."""

from collections.abc import Iterable, Iterator

import numpy as np

from fst._data.annotated import left_out
from fst._read.batch import Batch
from fst._read.labels import LABEL_NAMES, clean, unquote
from fst._read.options import Options
from fst._read.source import Source, opened
from fst._read.tables.columns import find, matching
from fst._read.tables.splitting import find_separator, split
from fst._util.types import Array
from fst._util.wording import counted, listed, option, shown


def require_labels(what: str, source: Source, options: Options) -> None:
    """Refuse training data of a kind that holds no labels, unless a file has them."""
    if options.labels is None and options.like is None:
        raise source.error(f"{what} holds no labels; give a file of them as {option('labels')}")


def joined(batches: Iterable[Batch], source: Source, options: Options) -> Iterator[Batch]:
    """The batches with the labels and groups of the file `labels`."""
    labels, rows, lacking, width = None, 0, 0, 0
    example = None
    for batch in batches:
        labels = labels or _Labels(batch.row_names, source, options)
        size, width = batch.X.shape
        if labels.places is None:
            at = np.arange(rows, rows + size)
        else:
            assert batch.row_names is not None
            at = np.array([labels.places.get(name, -1) for name in batch.row_names.tolist()])
            labels.matched |= bool((at >= 0).any())
        rows += size
        if at[-1] >= len(labels.y):
            continue  # the rest is only counted, for the message
        known = (at >= 0) & (labels.y[at] != "")
        groups = None if labels.groups is None else labels.groups[at]
        batch = batch._replace(y=labels.y[at], groups=groups)
        if not known.all():
            lacking += int((~known).sum())
            if example is None and batch.row_names is not None:
                example = batch.row_names[known.argmin()]
            if options.predicting:
                batch = batch._replace(y=None, groups=None)
            else:
                batch = batch.take(np.flatnonzero(known))
        if batch.groups is not None and (empty := batch.groups == "").any():
            name = labels.ids[at[known][empty.argmax()]]
            raise source.error(f"the group of {shown(name)} is missing in {options.labels}")
        if batch.X.shape[0]:
            yield batch
    if labels:
        labels.check(rows, width, example)
    if lacking == rows > 0 and not options.predicting:
        raise source.error(f"no row has a label in {options.labels}")
    if lacking and not options.predicting:
        source.note(left_out(lacking, rows, example))


class _Labels:
    """The file, as far as the names of the data's first rows tell how to take it."""

    def __init__(self, names: Array | None, source: Source, options: Options) -> None:
        assert options.labels is not None
        self.source, self.options, self.matched = source, options, False
        self.groups: Array | None = None
        self.places: dict[str, int] | None = None
        """The row of each name. None if the labels go by position."""
        known = set() if names is None else set(names.tolist())
        with opened(options.labels, options.encoding) as file:
            lines = file.filled_lines()
            if (table := self._table(lines, known, file)) is None:
                self._take_list([clean(unquote(text)) for _, text in lines])
            else:
                self._take_table(table, known)
        if self.places is None and options.is_shard:
            raise source.error(
                f"{option('labels')} goes by position here, so it is for one file; "
                "count each, then merge the counts"
            )
        if odd := {"NA", "nan", "NaN", "None"}.intersection(self.y.tolist()):
            source.note(f"{shown(min(odd))} is a class; for no label, leave the cell empty.")

    def _table(
        self, lines: list[tuple[int, str]], known: set[str], file: Source
    ) -> list[list[str]] | None:
        """Its rows, all as long, or None for a list. A list's labels may hold separators too."""
        texts = [text for _, text in lines]
        if texts and texts[0].lower().startswith("sep="):
            lines, texts = lines[1:], texts[1:]
        mark = find_separator(texts, set(), "")
        if not mark:
            rows = [text.split(None, 1) for text in texts]
            is_table = any(len(row) == 2 and row[0] in known for row in rows)
            return [[clean(cell) for cell in [*row, ""][:2]] for row in rows] if is_table else None
        rows = [list(map(clean, row)) for _, row in split(iter(lines), mark, None, file)]
        rows = [row for row in rows if any(row)]
        full = int(np.median([len(row) for row in rows] or [0]) + 0.5)
        top = next((i for i, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
        if rows and len(rows[0]) == 2 and not rows[0][0]:
            top = 0  # a heading for the labels, and none for the names
        rows = rows[top:]
        if len(rows) > 1 and len(rows[0]) == full - 1:
            rows[0].insert(0, "")  # as R writes row names
        firsts = {row[0] for row in rows}
        if not (
            self.options.label
            or mark == "\t"
            or len(firsts) == len(rows) > 2
            or any(not known.isdisjoint(row) for row in rows)
        ):
            return None
        for row in rows:
            if any(row[full:]):
                raise ValueError(
                    f"the row of {shown(row[0])} has more than {full} cells; "
                    f"a cell that holds {shown(mark)} must be in double quotes"
                )
        return [(row + [""] * full)[:full] for row in rows] or None

    def _take_list(self, labels: list[str]) -> None:
        options = self.options
        if options.label is not None and matching(options.label, labels[:1]):
            labels = labels[1:]
        elif options.like is None:
            for name in ("label", "groups"):
                if getattr(options, name) is not None:
                    raise ValueError(f"this is a plain list, with no column for {option(name)}")
        self.y = self.ids = np.array(labels, object)

    def _take_table(self, rows: list[list[str]], known: set[str]) -> None:
        options, header = self.options, rows[0]
        columns = [np.array(column, object) for column in zip(*rows, strict=True)]
        distinct = [set(column[1:].tolist()) for column in columns]
        key = max(
            (i for i, cells in enumerate(distinct) if not i or len(cells) == len(rows) - 1),
            key=lambda i: len(known & distinct[i]),
        )
        is_numbered = str(options.label).isdecimal() and not matching(str(options.label), header)
        if not (has_header := header[key] not in known and not is_numbered):
            header = [str(n) for n in range(1, len(header) + 1)]
        group = None
        if options.groups and (options.like is None or matching(options.groups, header)):
            group = find(options.groups, header, "groups")
        others = [i for i, cells in enumerate(columns) if i not in (key, group) and any(cells)]
        label = self._label_column(header, others)
        if options.label is not None or len(others) > 1:
            self.source.choices = self.source.choices._replace(label=header[label])
        elif known or (columns[label][1:] == columns[label][0]).any():
            has_header = False  # if there is one, it is just a name that no row has
        body = slice(int(has_header), None)
        self.ids, self.y = columns[key][body], columns[label][body]
        self.groups = None if group is None else columns[group][body]
        where = f"the column {shown(header[label])} of" if has_header else "from"
        if not known:
            self.source.note(
                f"Labels are {where} {options.labels}. The rows have no names to join by, so the "
                "table must be in their order."
            )
            return
        self.source.note(f"Labels are {where} {options.labels}, joined by name.")
        self.places = {}
        for at, name in enumerate(self.ids.tolist()):
            if name and self.y[first := self.places.setdefault(name, at)] != self.y[at]:
                raise ValueError(
                    f"{shown(name)} has two labels: {shown(self.y[first])} and {shown(self.y[at])}"
                )

    def _label_column(self, header: list[str], others: list[int]) -> int:
        options = self.options
        if options.label is not None and (
            matching(options.label, header) or not options.shared or len(others) > 1
        ):
            return find(options.label, header, "label")
        remembered = [i for i in others if header[i] == options.remembered.label]
        usual = [i for i in others if header[i].lower() in LABEL_NAMES]
        for candidates in (remembered, usual, others):
            if len(candidates) == 1:
                return candidates[0]
        raise ValueError(
            f"no column is plainly the label; name one with {option('label')}: {listed(header)}"
        )

    def check(self, rows: int, width: int, example: object) -> None:
        """Refuse labels that prove to be for other data, once all its rows have been seen."""
        options, size = self.options, len(self.y)
        if self.places is not None and not self.matched:
            raise self.source.error(
                f"no row's name is in {options.labels}: the rows have names such as "
                f"{shown(example)}, and that table has such as {shown(self.ids[-1])}"
            )
        if self.places is None and size != rows:
            hint = ""
            if size == width > 0:
                hint = f"; {'leave out' if options.transpose else 'set'} {option('transpose')}"
            elif size - 1 in (rows, width):
                hint = f"; if its first line is a heading, give that as {option('label')}"
            elif size + 1 == rows:
                hint = "; a table needs a header"
            features = f" of {counted(width, 'feature')}" * bool(width)
            raise self.source.error(
                f"the data has {counted(rows, 'row')}{features}, "
                f"but {options.labels} has {counted(size, 'label')}{hint}"
            )
