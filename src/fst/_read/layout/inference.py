"""`infer`: the `Layout` of a sheet. All that is guessed about its columns is guessed here.

An option decides first, then an earlier file or the training data, then what the file declares.
The remaining roles are guessed from the headings and the first cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fst._data.vocabulary import Layout
from fst._read.job import Job
from fst._read.layout import checks
from fst._read.layout.column import ColumnSample, columns_named, find_column, listed_names
from fst._read.layout.label_column import given_label, guess_label, indicator_columns, layout_advice
from fst._read.layout.labels_file import LabelsFile
from fst._read.sheet import Sheet, named_width
from fst._util.messages import listed, note, option, shown


def infer(sheet: Sheet, job: Job, labels_file: LabelsFile | None) -> Layout:
    options = job.options
    if sheet.header or sheet.metadata.is_annotation:
        layout = _Inference(sheet, job).layout(labels_file)
    else:
        layout = Layout(text=sheet.metadata.texts)
    if lacking := [name for name in job.known.features if not columns_named(name, layout.features)]:
        raise ValueError(f"the model needs the columns {listed(lacking)}, which are not here")
    return layout._replace(
        label_separator=options.label_separator, ranks=options.ranks, max_ranks=options.max_ranks
    )


@dataclass
class _Roles:
    """The positions of the columns whose roles are settled so far."""

    label: int | None = None
    indicators: Sequence[int] = ()
    text: Sequence[int] = ()
    features: Sequence[int] = ()
    counts: Sequence[int] = ()
    groups: int | None = None
    id: int | None = None


class _Inference:
    """Settles the roles of one sheet's columns, a step at a time."""

    def __init__(self, sheet: Sheet, job: Job) -> None:
        self.job = job
        self.options = job.options
        self.metadata = sheet.metadata
        self.header = sheet.header[: named_width(sheet.header)]
        self.columns = {
            position: ColumnSample(position, self.header[position], cells)
            for position, cells in sheet.sample.items()
            if position < len(self.header)
        }
        self.roles = _Roles()
        self.excluded: set[int] = set()
        """The columns that are to be ignored, and those of further labels."""

    def layout(self, labels_file: LabelsFile | None) -> Layout:
        roles = self.roles
        self._assign_named()
        is_text_named = bool(roles.text)
        taken = {roles.label, roles.groups, roles.id, *roles.text, *roles.features, *self.excluded}
        free = [column for i, column in sorted(self.columns.items()) if i not in taken]
        is_id_open = roles.id is None and self.options.id is None
        if labels_file and is_id_open and not self.metadata.is_annotation:
            roles.id = labels_file.join_column(free)
            free = [column for column in free if column.position != roles.id]
        named_id = roles.id
        ids = self._assign_typed(free) if self.metadata.is_typed else self._assign_by_cells(free)
        layout = self._by_heading(ids, is_text_named=is_text_named)
        self._note_roles(layout, named_id)
        return layout

    # The roles that are named

    def _assign_named(self) -> None:
        """Assign the roles that the options, an earlier file or this file give."""
        job = self.job
        options = self.options
        header = self.header
        roles = self.roles
        option_of_column: dict[int, str] = {}

        def claim(position: int, option_name: str) -> None:
            first = option_of_column.setdefault(position, option_name)
            if first != option_name:
                raise ValueError(f"{option(first)} and {option(option_name)} name the same column")

        def applies(name: str) -> bool:
            """Whether to look for a column. New data may lack those that only training needs."""
            return job.sets_features or bool(columns_named(name, header))

        for name in filter(applies, options.ignore):
            position = find_column(name, header, "ignore")
            claim(position, "ignore")
            self.excluded.add(position)
        if options.labels is None and options.groups is not None and applies(options.groups):
            roles.groups = find_column(options.groups, header, "groups")
            claim(roles.groups, "groups")
        roles.text = [find_column(name, header, "text") for name in options.text]
        for position in roles.text:
            claim(position, "text")
        roles.features = self._named_features()
        for position in roles.features:
            if position != roles.groups:
                claim(position, "feature")
        roles.id = self._named_id()
        if roles.id is not None:  # The ids may also be the groups, or be ignored.
            option_of_column.setdefault(roles.id, "id")

        # Numbers for headings mean the same only in a table that is laid out the same.
        earlier_texts = job.known.text
        recalls = not options.no_header or all(columns_named(n, header) for n in earlier_texts)
        if options.labels is None:
            roles.indicators = indicator_columns(header, self.metadata, job)
            for position in roles.indicators:
                claim(position, "label_columns")
                self.excluded.add(position)
        if self._needs_label():
            claimed = set(option_of_column)
            roles.label = given_label(header, claimed, self.metadata, job, recalls=recalls)
            if roles.label is not None:
                claim(roles.label, "label")
        if recalls and not roles.text:
            matches = [
                set(columns_named(name, header)).difference(option_of_column)
                for name in earlier_texts
            ]
            roles.text = [positions.pop() for positions in matches if len(positions) == 1]
            if 0 < len(roles.text) < len(earlier_texts):
                raise ValueError(
                    f"the training text was the columns {listed(earlier_texts)}, and only some of "
                    f"them are here; name those to use with {option('text')}: {listed(header)}"
                )
        self._exclude_other_labels()

    def _named_features(self) -> list[int]:
        """A model has its own, in its own order."""
        job = self.job
        names = self.options.feature
        if not job.sets_features:
            if unknown := [name for name in names if not columns_named(name, job.known.features)]:
                raise ValueError(
                    f"{option('feature')} is {listed(unknown)}, but the model has none"
                )
            names = ()
        if not names:
            names = tuple(name for name in job.known.features if columns_named(name, self.header))
        return [find_column(name, self.header, "feature") for name in names]

    def _named_id(self) -> int | None:
        name = self.metadata.id if self.options.id is None else self.options.id
        if name is None:
            return None
        may_be_absent = name == "none" or "id" in self.job.borrowed
        if may_be_absent and not columns_named(name, self.header):
            return None
        return find_column(name, self.header, "id")

    def _exclude_other_labels(self) -> None:
        """Leave out the labels that the file declares, where an option has chosen others."""
        chosen = {self.roles.label, *self.roles.indicators}
        others = [name for name in self.metadata.labels if self.header.index(name) not in chosen]
        if others:
            note(f"The other labels were left out: {listed(others)}.")
            self.excluded.update(map(self.header.index, others))

    def _needs_label(self) -> bool:
        """Whether a column of labels is yet to be found."""
        roles = self.roles
        return roles.label is None and not roles.indicators and self.options.labels is None

    # The roles that are guessed

    def _assign_typed(self, free: list[ColumnSample]) -> list[ColumnSample]:
        """Assign the other roles by the columns' declared types, and return those taken for ids."""
        job = self.job
        metadata = self.metadata
        header = self.header
        roles = self.roles
        if not job.sets_features and not metadata.is_annotation:
            free = self._without_training_features(free)
        if self.options.text and not {header[i] for i in roles.text} <= set(metadata.texts):
            raise ValueError(f"{option('text')} must name a string {metadata.column_noun}")
        if self._needs_label():
            roles.label = guess_label(free, header, metadata, job)

        ids = []
        if not metadata.is_annotation:
            filled = [column for column in free if column.position != roles.label and column.cells]
            ids = self._row_ids([c for c in filled if c.is_numeric or c.has_id_heading])
        taken = {roles.label, roles.groups, roles.id, *self.excluded}
        taken.update(column.position for column in ids)
        if ids and roles.id is None:
            roles.id = ids[0].position

        strings = [i for i in map(header.index, metadata.texts) if i not in taken]
        if not roles.text or not set(roles.text) <= set(strings):
            roles.text = strings
        if not metadata.is_annotation:
            not_counts = metadata.not_counts.union(metadata.texts)
            taken.update(i for i, column in self.columns.items() if column.name in not_counts)
            roles.counts = [i for i in range(len(header)) if i not in taken]
        return ids

    def _without_training_features(self, columns: list[ColumnSample]) -> list[ColumnSample]:
        """The columns that give no feature of the training data, and so may have another role."""
        features = [self.metadata.first_features.get(c.name, c.name) for c in columns]
        found = self.job.trained.find(features)
        return [column for column, feature in zip(columns, found, strict=True) if feature < 0]

    def _assign_by_cells(self, free: list[ColumnSample]) -> list[ColumnSample]:
        """Assign the other roles by what the cells look like, and return those taken for ids."""
        job = self.job
        roles = self.roles
        named_texts = [self.columns[i] for i in roles.text]
        checks.refuse_nested(
            named_texts or [c for c in free if c.name.lower() == "text"], "one text"
        )
        checks.refuse_nested([self.columns[i] for i in roles.features], "one value")
        nested = [column for column in free if column.is_nested]
        free = [column for column in free if not column.is_nested]

        # Where the training data was a table too, only its features are counts, and none is an id.
        follows_table = not job.sets_features and not job.trained.terms
        if follows_table:
            is_trained = job.trained.find(list(self.header)) >= 0
            features = {c for c in free if is_trained[c.position] and c.is_numeric}
            ids = self._row_ids([column for column in free if column not in features])
        else:
            features = {column for column in free if column.is_numeric}
            ids = self._row_ids(free)
        free = [column for column in free if column not in ids]
        counts = [c for c in free if c in features and c.name not in self.metadata.not_counts]

        guessed_text = None if roles.text else self._guess_text(free, counts)
        if guessed_text:
            roles.text = [guessed_text.position]
        if roles.text or roles.features:
            counts = []
        if self._needs_label():
            taken = set(roles.text)
            if not job.sets_features:
                taken.update(column.position for column in counts)
            candidates = [column for column in free if column.position not in taken] + nested
            has_text = bool(roles.text or roles.features)
            roles.label = guess_label(
                candidates, self.header, self.metadata, job, has_text=has_text
            )
        counts = [column for column in counts if column.position != roles.label]
        roles.counts = [column.position for column in counts]

        self._check_table(guessed_text, counts, follows_table=follows_table)
        if roles.id is None and self.options.id is None:
            roles.id = self._guess_row_names(ids)
        return ids

    def _row_ids(self, columns: list[ColumnSample]) -> list[ColumnSample]:
        """The columns that name or number the rows. An option or an earlier file may settle it."""
        if self.options.id is not None:
            return []
        earlier = self.job.earlier or Layout()
        earlier_counts = set(earlier.counts)
        return [
            column
            for column in columns
            if column.name in earlier.left_out
            or (column.name not in earlier_counts and column.is_id)
        ]

    def _guess_text(
        self, free: list[ColumnSample], counts: list[ColumnSample]
    ) -> ColumnSample | None:
        """The column of raw text, or None for a table of counts."""
        job = self.job
        options = self.options
        free = [column for column in free if column.name not in self.metadata.not_labels]
        words = [c for c in free if not c.is_numeric and not c.has_label_heading]
        if self.roles.features:  # Then there need be no text.
            words = [column for column in words if column.has_text_heading or column.is_prose]
        if not words or (job.known.features and not job.known.text):
            return None
        wants_text = bool(job.trained.terms or options.terms or self.roles.features)
        if not job.sets_features and not wants_text and counts:
            # Beside a text, a column such as "year" may happen to be called like a training term.
            has_many_features = len(counts) >= min(job.trained.size / 2, 10)
            if has_many_features or not any(column.is_prose for column in words):
                return None
            counts = []
        if self.roles.label is None:
            named_like_labels = [column for column in free if column.has_label_heading]
            if len(named_like_labels) == 1:
                counts = [column for column in counts if column not in named_like_labels]
        has_counts = not wants_text and sum(not c.has_label_heading for c in counts) > 1

        usual = [column for column in words if column.has_text_heading]
        if len(usual) == 1 and (usual[0].is_prose or not has_counts):
            return usual[0]
        if has_counts:
            if rivals := usual or [column for column in words if _has_sentences(column)]:
                raise self._unclear_text(rivals)
            return None

        prose = [column for column in words if column.is_prose]
        if len(prose) > 1:  # Labels may have several words too, but they repeat.
            prose = [c for c in prose if 2 * c.n_distinct > len(c.values)] or prose
        if len(prose) == 1:
            return prose[0]
        has_other_label = (
            self.roles.label is not None
            or options.labels
            or options.label_columns
            or len(free) > len(words)
        )
        if len(words) == 1 and (wants_text or (has_other_label and not counts)):
            return words[0]
        if counts and not prose and not wants_text:
            return None
        raise self._unclear_text(words)

    def _unclear_text(self, candidates: list[ColumnSample]) -> ValueError:
        return ValueError(
            f"no column is plainly the text; name one with {option('text')}, or leave out "
            f"{listed_names(candidates)} with {option('ignore')}"
            f"{layout_advice(self.header, self.options)}: {listed(self.header)}"
        )

    def _check_table(
        self, guessed_text: ColumnSample | None, counts: list[ColumnSample], *, follows_table: bool
    ) -> None:
        """Refuse a table in which the roles that were found make no sense."""
        roles = self.roles
        label = None if roles.label is None else self.columns[roles.label]
        if label:
            checks.refuse_record_of_labels(label)
        if not self.options.no_header and self.options.header_line is None:
            checks.check_header(label, guessed_text, counts, self.options)
        if not roles.text and follows_table:
            self.job.trained.check_letter_case(self.header)
        if not (roles.text or roles.features or counts):
            wanted = "counts" if self.job.sets_features else "a feature of the training data"
            raise ValueError(f"no column holds text or {wanted}: {listed(self.header)}")
        if self.job.sets_features and counts:
            spare = [c for c in self._spare_columns() if c.name not in self.metadata.not_counts]
            ids_and_groups = [
                self.columns[i] for i in (roles.id, roles.groups) if i in self.columns
            ]
            checks.refuse_long_table(spare, ids_and_groups, counts)

    def _guess_row_names(self, ids: list[ColumnSample]) -> int | None:
        """The column that best names the rows, if any can."""

        def could_name_rows(column: ColumnSample) -> bool:
            is_like_an_index = column.position == 0 or column.name in self.metadata.not_counts
            return column in ids or (is_like_an_index and not (column.repeats or column.is_prose))

        def is_bare_index(column: ColumnSample) -> bool:
            return column.is_numeric and not column.has_id_heading

        best = min(filter(could_name_rows, self._spare_columns()), key=is_bare_index, default=None)
        return None if best is None else best.position

    def _spare_columns(self) -> list[ColumnSample]:
        """The unused columns that hold plain values, and that no option has excluded."""
        return [
            column
            for column in self._unused_columns(self.roles.id)
            if column.values and not column.is_nested and column.position not in self.excluded
        ]

    def _unused_columns(self, id_column: int | None) -> list[ColumnSample]:
        """The columns that have a heading or a value, but no role."""
        roles = self.roles
        used = {roles.label, roles.groups, id_column, *roles.indicators}
        used.update(roles.text, roles.features, roles.counts)
        return [
            column
            for position, column in self.columns.items()
            if position not in used and (column.name or column.values)
        ]

    # The outcome

    def _by_heading(self, ids: list[ColumnSample], *, is_text_named: bool) -> Layout:
        roles = self.roles
        header = self.header
        is_typed = self.metadata.is_typed
        # An id is worth remembering only if it could have been taken for a count.
        if is_typed:
            left_out = tuple(column.name for column in ids if column.name)
        elif roles.text or roles.features:
            left_out = ()
        else:
            left_out = tuple(column.name for column in ids if column.name and column.is_numeric)
        # Several string attributes that nobody named are tokenised apart, and not joined.
        are_texts_joined = not is_typed or is_text_named or len(roles.text) == 1
        texts = tuple(header[i] for i in roles.text)
        singles = [i for i in (roles.label, roles.groups, roles.id) if i is not None]
        checks.refuse_shared_headings(
            [*singles, *roles.indicators, *roles.text, *roles.features], header
        )
        return Layout(
            label=None if roles.label is None else header[roles.label],
            label_columns=tuple(header[i] for i in roles.indicators),
            text=texts if are_texts_joined else (),
            features=tuple(header[i] for i in roles.features),
            left_out=left_out,
            layer=self.metadata.layer,
            counts=tuple(map(header.__getitem__, roles.counts)),
            separate_texts=() if are_texts_joined else texts,
            groups=None if roles.groups is None else header[roles.groups],
            id=None if roles.id is None else header[roles.id],
        )

    def _note_roles(self, layout: Layout, named_id: int | None) -> None:
        noun = self.metadata.column_noun
        if layout.label is not None:
            note(f"Labels are the {noun} {shown(layout.label)}.")
        if layout.label_columns:
            note(f"Each of these {noun}s is a label: {listed(layout.label_columns)}.")
        if texts := layout.text + layout.separate_texts:
            nouns = noun if len(texts) == 1 else f"{noun}s"
            note(f"Text is the {nouns} {listed(texts)}.")
        if layout.features:
            note(f"Further features are from {listed(layout.features)}.")
        if layout.left_out and self.job.sets_features:
            note(
                f"Taken for row ids: {listed(layout.left_out)}. "
                f"If not so, set {option('id')} to none."
            )
        if self.metadata.is_typed or self.job.keeps_records:
            return
        if unused := self._unused_columns(named_id):
            sentence = f"Columns left out: {listed_names(unused)}."
            could_serve = any(c.position not in (*self.excluded, self.roles.id) for c in unused)
            if could_serve and self.job.sets_features and not layout.counts:
                sentence += (
                    f" To learn from one, name it with {option('feature')} or {option('text')}."
                )
            note(sentence)
        if self.job.sets_features:
            checks.note_doubtful_counts([self.columns[i] for i in self.roles.counts], layout.label)


def _has_sentences(column: ColumnSample) -> bool:
    """Whether its values have more than four words on average."""
    return column.is_prose and bool(np.mean([value.count(" ") for value in column.values]) > 3)
