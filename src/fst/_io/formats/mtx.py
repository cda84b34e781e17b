"""Matrix Market, read by SciPy. Entries come in any order, so the file is read whole."""

import io
import re
from collections.abc import Iterator

from fst._io.batch import Batch
from fst._io.formats.matrix import matrix_batch
from fst._io.options import Options
from fst._io.source import Block, Source
from fst._util.types import Sparse
from fst._util.wording import shown

_HEADER = re.compile(rb"(?:[ \t]*+(?:%.*)?\n)*+.*\n")
_COUNT = {"integer": rb"\d++", "real": rb"(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"}


def batches(source: Source, options: Options) -> Iterator[Batch]:
    from scipy.io import mminfo, mmread

    whole = Block(1, b"".join(block.text for block in source.blocks()))
    try:
        n_rows, width, n_entries, layout, field, symmetry = mminfo(io.BytesIO(whole.text))
    except OverflowError:
        raise source.error("the declared size is past every limit") from None

    def load() -> Sparse:
        if field == "complex" or symmetry == "skew-symmetric":
            raise source.error(f"a {field} {symmetry} matrix does not hold counts")
        if symmetry != "general" and n_rows != width:
            raise source.error(f"a {symmetry} matrix must be square")
        if n_entries > len(whole.text):
            raise source.error(f"the file is too short for its {n_entries:,} declared entries")
        _check_lines(whole, layout, field, source)
        try:
            return mmread(io.BytesIO(whole.text), spmatrix=False)
        except OverflowError as error:
            raise source.error(str(error)) from None

    yield matrix_batch((n_rows, width), load, source, options)


def _check_lines(whole: Block, layout: str, field: str, source: Source) -> None:
    """SciPy stops silently at the first odd character of a value: 1,5 would be read as 1."""
    parts = [rb"\d++"] * 2 * (layout == "coordinate")
    parts += [] if field == "pattern" else [_COUNT["integer" if "integer" in field else "real"]]
    entry = rb"[ \t]++".join(parts)
    lines = re.compile(rb"(?:%b\n|[ \t]*+(?:%b[ \t]*+)?+\n)*+" % (b" ".join(parts), entry))
    header = _HEADER.match(whole.text)
    sound = lines.match(whole.text, header.end() if header else 0)
    if sound and (at := sound.end()) < len(whole.text):
        words = whole.text[at : whole.text.index(b"\n", at)].decode().split() or [""]
        cause = f"{shown(' '.join(words))} is not an entry of a {layout} {field} matrix"
        if words[-1].startswith("-"):
            cause = f"the value {shown(words[-1])} is negative, but counts are at least 0"
        raise source.error(cause, whole.line_at(at))
