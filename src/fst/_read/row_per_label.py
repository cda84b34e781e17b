"""Files in which a text with several labels has a row for each."""

from collections.abc import Iterable, Iterator

import numpy as np

from fst._read.batch import Batch, stack
from fst._util.messages import counted, note, option

_MOST_TEXTS = 100_000
"""So many are remembered, by their hashes, in the search for such rows."""


class RowsPerLabel:
    """Counts the texts that come again with another label."""

    def __init__(self) -> None:
        self._label_of_text: dict[int, object] = {}
        self._with_several: set[int] = set()
        self._has_seen_all = True

    def look_at(self, batch: Batch) -> None:
        if batch.texts is None or batch.y is None or batch.layout.ranks:
            return
        if len(self._label_of_text) >= _MOST_TEXTS:
            self._has_seen_all = False
            return
        for key, label in zip(map(hash, batch.texts), batch.y.tolist(), strict=True):
            if self._label_of_text.setdefault(key, label) != label:
                self._with_several.add(key)

    def note_any(self) -> None:
        if n_texts := len(self._with_several - {hash("")}):
            note(
                f"Rows with the same text have different labels, for "
                f"{'' if self._has_seen_all else 'at least '}{counted(n_texts, 'text')}. If a "
                f"text has a row for each of its labels, set {option('row_per_label')}."
            )


def joined_by_text(batches: Iterable[Batch]) -> Iterator[Batch]:
    """One batch with a row for each text, which has the labels of all its rows."""
    batches = list(batches)
    if not batches:
        return
    rows = stack(batches)
    if rows.texts is None:
        raise ValueError(f"{option('row_per_label')} has no use: this holds counts, not text")
    if rows.y is None:
        yield rows
        return
    first_rows: dict[str, int] = {}
    labels: dict[str, dict[object, None]] = {}
    for row, (text, label) in enumerate(zip(rows.texts, rows.y.tolist(), strict=True)):
        first_rows.setdefault(text, row)
        of_row = label if isinstance(label, tuple) else (label,)
        labels.setdefault(text, {}).update(dict.fromkeys(of_row))
    y = np.fromiter(map(tuple, labels.values()), object, len(labels))
    yield rows.take(np.array(list(first_rows.values())))._replace(y=y)
