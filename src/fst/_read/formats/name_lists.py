"""Files with one feature name a line, or a table of them."""

from typing import NamedTuple

from fst._read.labels import unquote
from fst._read.source import Source
from fst._util.checks import MAX_FEATURES, check_limit


class Named(NamedTuple):
    names: dict[str, list[str]]
    """Each way in which the file names the features, the usual one first."""
    first_id: int | None = None
    """The id of the first name, if the file says it."""


def read_names(source: Source) -> Named:
    """A list, XGBoost's feature map or 10x's table of genes."""
    lines = [text.strip() for _, text in source.filled_lines()]
    check_limit(len(lines), MAX_FEATURES, "features")
    if not (lines and all("\t" in line for line in lines)):
        return Named({"": list(map(unquote, lines))})
    ids, symbols = zip(*(map(unquote, line.split("\t")[:2]) for line in lines), strict=True)
    if ids[0] in ("0", "1") and all(n == str(i) for i, n in enumerate(ids, int(ids[0]))):
        return Named({"": list(symbols)}, int(ids[0]))
    return Named({"ids": list(ids), "symbols": list(symbols)})
