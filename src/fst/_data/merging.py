"""Adding and subtracting counts whose classes and features differ."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from fst._data.cells import Cells, gather_cells, less
from fst._data.sample import Sample, joined
from fst._data.sums import Sums
from fst._data.vocabulary import Vocabulary, merged
from fst._util.checks import MAX_CLASSES, check_limit
from fst._util.messages import option, warn
from fst._util.sparse import in_use, places_in, renumbered
from fst._util.types import Array, Floats, Ints

Counts = TypeVar("Counts", bound=Sums)


def add(parts: Sequence[Counts], within: Vocabulary | None = None) -> Counts:
    """The counts that one pass over all the parts' rows would give, `within` these features."""
    vocabulary = within or merged([part.vocabulary for part in parts])
    labelled = [part.classes for part in parts if len(part.classes)] or [parts[0].classes]
    if len({classes.dtype.kind in "biuf" for classes in labelled}) > 1:
        raise ValueError("cannot combine counts whose labels are numbers with ones that are text")
    classes = np.unique(np.concatenate(labelled))
    check_limit(len(classes), MAX_CLASSES, "classes")
    rows, entries = np.zeros(len(classes)), []
    for part in parts:
        features, codes = _places(part, classes, vocabulary)
        rows[codes] += part.rows
        entries.append((features, codes[part.packed.classes], *part.packed[2:]))
    features, codes, tokens, presence = map(np.concatenate, zip(*entries, strict=True))
    held, cells = gather_cells(features, codes, tokens, presence, (len(classes), vocabulary.size))
    sample = _sample(parts, classes, vocabulary)
    return type(parts[0])(classes, rows, cells, vocabulary, held, sample)


def _places(part: Sums, classes: Array, vocabulary: Vocabulary) -> tuple[Ints, Array]:
    """Where the feature of each of a part's cells, and each of its classes, stand in a whole."""
    features = part.vocabulary.places_in(vocabulary, part.packed_features)
    codes = np.searchsorted(classes, part.classes).astype(np.int32)
    return np.repeat(features, np.diff(part.packed.indptr)), codes


def _sample(parts: Sequence[Sums], classes: Array, vocabulary: Vocabulary) -> Sample | None:
    samples = []
    for part in parts:
        if own := part.sample:
            used, indices = in_use(own.X.indices, part.n_features)
            places = part.vocabulary.places_in(vocabulary, used)
            codes = np.searchsorted(classes, part.classes).astype(np.int32)[own.codes]
            X = renumbered(own.X, places[indices], vocabulary.size)
            samples.append(replace(own, X=X, codes=codes))
    if samples and any(part.sample is None and part.rows.any() for part in parts):
        warn(
            "some of the counts have no sample of rows, so their sum has none; "
            f"count every part with {option('sample')} to keep one"
        )
        return None
    return joined(samples) if samples else None


def subtract(whole: Counts, part: Sums) -> Counts:
    """`whole` less `part`. Its features stay; a class that loses all its rows goes."""
    merged([whole.vocabulary, part.vocabulary])
    if not set(part.classes.tolist()) <= set(whole.classes.tolist()):
        raise ValueError("cannot subtract counts that have a class which these lack")
    features, codes = _places(part, whole.classes, whole.vocabulary)
    mine, theirs = whole.packed, part.packed
    if ((at := _cells_in(whole, features, codes[theirs.classes])) < 0).any():
        raise ValueError("cannot subtract counts of a feature that these lack in that class")
    rows = _less(whole.rows, codes, part.rows)
    tokens = _less(mine.tokens, at, theirs.tokens)
    presence = _less(mine.presence, at, theirs.presence)
    stays = (rows > 0) | (whole.rows == 0)
    held = (tokens > 0) | (presence > 0)
    if (held & ~stays[mine.classes]).any():
        raise ValueError("cannot subtract all the rows of a class but not all of its counts")
    cells = Cells(
        np.append(0, held.cumsum())[mine.indptr],
        (stays.cumsum() - 1).astype(np.int32)[mine.classes[held]],
        tokens[held],
        presence[held],
    )
    return type(whole)(whole.classes[stays], rows[stays], cells, whole.vocabulary, whole.held)


def is_part(part: Sums, whole: Sums) -> bool:
    """Whether counts with the same classes and features could be of some of the whole's rows."""
    cells = part.packed
    at = _cells_in(whole, part.packed_features[cells.features()], cells.classes)
    if (at < 0).any():
        return False
    pairs = (part.rows, whole.rows), (cells.tokens, whole.packed.tokens[at])
    return all((own <= total * (1 + 1e-9)).all() for own, total in pairs)


def _cells_in(counts: Sums, features: Ints, codes: Array) -> Ints:
    """The position of the cell of each pair of a feature and a class, or -1."""
    cells, n_classes = counts.packed, len(counts.classes)
    keys = counts.packed_features[cells.features()] * n_classes + cells.classes
    return places_in(features * n_classes + codes, keys)


def _less(totals: Floats, at: Ints, amounts: Floats) -> Floats:
    """`totals` less `amounts` at the positions `at`."""
    taken = np.bincount(at, amounts, len(totals))
    if less(taken.astype(np.float64), totals).any():
        raise ValueError("cannot subtract counts that are larger than these")
    return less(totals, taken)
