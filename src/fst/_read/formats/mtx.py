"""Matrix Market, read by SciPy. Entries come in any order, so the file is read whole."""

import io
import re
from pathlib import Path

import numpy as np

from fst._read.formats.matrix import matrix_sheet
from fst._read.labels import unquote
from fst._read.sheet import Request, Sheet
from fst._read.source import Block, Source, opened, plain_name
from fst._util.messages import shown
from fst._util.threads import thread_count
from fst._util.types import Array, Sparse

_HEADER = re.compile(rb"(?:[ \t]*+(?:%.*)?\n)*+.*\n")
_COUNT = {"integer": rb"\d++", "real": rb"(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"}


def sheet(source: Source, request: Request) -> Sheet:
    transpose, names = request.options.transpose, None
    if source.path and transpose:  # 10x's barcodes name the columns of its matrix.mtx
        names = barcodes_beside(source.path, source.encoding)
    return read_matrix(source, transpose, names, request.n_jobs)


def beside(matrix: Path, *names: str) -> Path | None:
    """The file of one of these names that 10x puts beside its matrix.mtx, with the same prefix."""
    prefix = plain_name(matrix.name).removesuffix("matrix.mtx")
    wanted = [prefix + name for name in names if prefix != plain_name(matrix.name)]
    files = sorted(matrix.parent.iterdir()) if wanted else []
    return next((file for file in files if plain_name(file.name) in wanted), None)


def barcodes_beside(matrix: Path, encoding: str) -> Array | None:
    if (path := beside(matrix, "barcodes.tsv")) is None:
        return None
    with opened(path, encoding) as file:
        names = [unquote(text.split("\t")[0].strip()) for _, text in file.filled_lines()]
    return np.array(names, object)


def read_matrix(source: Source, transpose: bool, names: Array | None, n_jobs: int | None) -> Sheet:
    from scipy.io import mminfo, mmread
    from threadpoolctl import threadpool_limits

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
        start, text = _check_lines(whole, layout, field, source), whole.text
        if layout == "array" and symmetry != "general":  # SciPy would fill it up with zeros
            found, expected = len(text[start:].split()), width * (width + 1) // 2
            if found != expected:
                raise source.error(
                    f"the file has {found:,} of its {expected:,} values, and may be cut short"
                )
        if text.find(b"+", start) >= 0:
            text = re.sub(rb"(?<=\s)\+", b"", text)  # SciPy takes no plus sign
        try:
            with threadpool_limits(thread_count(n_jobs), "scipy"):
                return mmread(io.BytesIO(text), spmatrix=False)
        except (OverflowError, ValueError) as error:
            raise source.error(str(error)) from None

    return matrix_sheet((n_rows, width), load, transpose, names)


def _check_lines(whole: Block, layout: str, field: str, source: Source) -> int:
    """Where the entries start. SciPy stops at a value's first odd character: 1,5 would be 1."""
    parts = [rb"\d++"] * 2 * (layout == "coordinate")
    parts += (
        []
        if field == "pattern"
        else [rb"\+?+" + _COUNT["integer" if "integer" in field else "real"]]
    )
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
    return header.end() if header else 0
