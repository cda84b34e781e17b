"""Files with one label or one feature name a line."""

import numpy as np

from fst._data.names import as_names
from fst._io.labels import clean, unquote
from fst._io.options import PathLike
from fst._io.source import Source, opened
from fst._util.limits import MAX_FEATURES, check_limit
from fst._util.types import Array


def read_labels(path: PathLike, data: Source) -> Array:
    """The labels for the matrix `data`."""
    with opened(path, data.encoding) as source:
        lines = _filled(source)
        if len(set(lines)) == len(lines) > 2 and all(set(line) & set("\t,;") for line in lines):
            raise source.error("this looks like a table, but must hold just one label a line")
        return np.array([clean(unquote(line)) for line in lines], object)


def read_names(path: PathLike, data: Source) -> Array:
    """The feature names for `data`. Of a tab-separated table, as 10x's genes.tsv, column 1."""
    with opened(path, data.encoding) as source:
        lines = _filled(source)
        check_limit(len(lines), MAX_FEATURES, "features")
        if lines and all("\t" in line for line in lines):
            data.note(f"Feature names are the first column of {source.name}.")
            lines = [line.partition("\t")[0] for line in lines]
        return as_names(map(unquote, lines), len(lines))


def _filled(source: Source) -> list[str]:
    if source.path and source.path.is_dir():
        raise source.error("this is a folder, not a file with one entry a line")
    return [text for _, line in source.lines() if (text := line.strip())]
