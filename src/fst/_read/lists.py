"""Files with one feature name a line, or a table of them."""

from typing import NamedTuple

import numpy as np

from fst._data.annotated import told_apart
from fst._data.names import as_names
from fst._read.labels import unquote
from fst._read.options import Options, PathLike
from fst._read.source import Source, opened
from fst._util.limits import MAX_FEATURES, check_limit
from fst._util.types import Array
from fst._util.wording import option, shown


class Named(NamedTuple):
    names: Array
    first_id: int | None = None
    """The id of the first name, if the file says it."""


def read_names(path: PathLike, data: Source, options: Options, usual: str = "ids") -> Named:
    """The feature names for `data`: a list, XGBoost's feature map or 10x's table of genes."""
    with opened(path, data.encoding) as source:
        lines = [text.strip() for _, text in source.filled_lines()]
        check_limit(len(lines), MAX_FEATURES, "features")
        first = None
        if lines and all("\t" in line for line in lines):
            ids, symbols = zip(*(map(unquote, line.split("\t")[:2]) for line in lines), strict=True)
            if ids[0] in ("0", "1") and all(n == str(i) for i, n in enumerate(ids, int(ids[0]))):
                lines, first = list(symbols), int(ids[0])
            else:
                lines = genes(list(ids), list(symbols), usual, data, options)
        else:
            lines = list(map(unquote, lines))
        return Named(as_names(told_apart(lines, data.note), len(lines)), first)


def genes(
    ids: list[str], symbols: list[str], usual: str, source: Source, options: Options
) -> list[str]:
    """One of the two kinds of names: as the option says, else as in training, else the `usual`."""
    kinds = {"ids": ids, "symbols": symbols}
    kind = options.gene_names or usual
    if kind not in kinds:
        raise ValueError(f"{option('gene_names')} must be symbols or ids, not {shown(kind)}")
    other = "ids" if kind == "symbols" else "symbols"
    if options.gene_names is None and options.like is not None:
        found = {k: (options.trained.find(np.array(kinds[k], object)) >= 0).sum() for k in kinds}
        kind = max(kind, other, key=found.__getitem__)
    elif options.gene_names is None and ids != symbols:
        source.note(
            f"Features have names such as {shown(kinds[kind][0])}; for such as "
            f"{shown(kinds[other][0])}, set {option('gene_names')} to {other}."
        )
    return kinds[kind]
