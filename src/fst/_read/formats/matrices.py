"""Files that hold a bare matrix: Matrix Market and .npz.

SciPy reads both formats. Their entries may come in any order, so a file is read whole.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tokenize import TokenError

import numpy as np

from fst._read.formats.name_files import barcodes_beside
from fst._read.sheet import MATRIX_IDS, Chunk, FormatRequest, Metadata, Sheet
from fst._read.source import Source, TextBlock
from fst._util import sparse
from fst._util.checks import MAX_FEATURES, as_rows, check_limit
from fst._util.messages import listed, shown
from fst._util.sparse import tidy
from fst._util.threads import thread_count
from fst._util.types import Array, Sparse

_MAX_DECLARED_ROWS = 2**28  # Each row costs memory, even if it is empty.
_MTX_HEADER = re.compile(rb"(?:[ \t]*+(?:%.*)?\n)*+.*\n")
_INTEGER = rb"\d++"
_REAL = rb"(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"


def _matrix_sheet(
    shape: tuple[int, int],
    load: Callable[[], Sparse],
    *,
    transpose: bool,
    row_names: Array | None = None,
) -> Sheet:
    """A sheet of one chunk. `load` is called only once the declared shape has passed its checks."""
    n_rows, width = shape[::-1] if transpose else shape
    check_limit(width, MAX_FEATURES, "features")
    check_limit(n_rows, _MAX_DECLARED_ROWS, "rows")
    if row_names is not None and len(row_names) != n_rows:
        row_names = None

    def counts() -> Sparse:
        return tidy(as_rows(load().T if transpose else load()))

    chunk = Chunk(n_rows, counts=counts, feature_names=MATRIX_IDS, row_names=row_names)
    return Sheet(
        lambda _count_columns: iter([chunk]),
        metadata=Metadata(unlabelled_kind="a matrix"),
        shape=(n_rows, width),
    )


# Matrix Market


def mtx_sheet(source: Source, request: FormatRequest) -> Sheet:
    transpose = request.options.transpose
    row_names = None
    if source.path and transpose:  # 10x's barcodes name the columns of its matrix.mtx.
        row_names = barcodes_beside(source.path, source.encoding)
    return read_mtx(source, transpose=transpose, row_names=row_names, n_jobs=request.n_jobs)


def read_mtx(
    source: Source, *, transpose: bool, row_names: Array | None, n_jobs: int | None
) -> Sheet:
    """The sheet of a Matrix Market file. Its entries are parsed when the counts are asked for."""
    from scipy.io import mminfo, mmread
    from threadpoolctl import threadpool_limits

    content = b"".join(block.text for block in source.blocks())
    try:
        n_rows, width, n_entries, layout, field, symmetry = mminfo(io.BytesIO(content))
    except OverflowError:
        raise source.error("the declared size is past every limit") from None

    def load() -> Sparse:
        if field == "complex" or symmetry == "skew-symmetric":
            raise source.error(f"a {field} {symmetry} matrix does not hold counts")
        if symmetry != "general" and n_rows != width:
            raise source.error(f"a {symmetry} matrix must be square")
        if n_entries > len(content):
            raise source.error(f"the file is too short for its {n_entries:,} declared entries")
        header = _MTX_HEADER.match(content)
        start = header.end() if header else 0
        _check_entries(content, start, layout, field, source)
        if layout == "array" and symmetry != "general":
            _check_triangle(content[start:], width, source)
        text = content
        if text.find(b"+", start) >= 0:
            text = re.sub(rb"(?<=\s)\+", b"", text)  # SciPy takes no plus sign.
        try:
            with threadpool_limits(thread_count(n_jobs), "scipy"):
                return mmread(io.BytesIO(text), spmatrix=False)
        except (OverflowError, ValueError) as error:
            raise source.error(str(error)) from None

    return _matrix_sheet((n_rows, width), load, transpose=transpose, row_names=row_names)


def _check_entries(content: bytes, start: int, layout: str, field: str, source: Source) -> None:
    """Refuse a line from `start` on that is no entry.

    SciPy stops at a value's first odd character, so it would read 1,5 as 1.
    """
    parts = [_INTEGER, _INTEGER] if layout == "coordinate" else []
    if field != "pattern":
        parts.append(rb"\+?+" + (_INTEGER if "integer" in field else _REAL))
    usual_entry = b" ".join(parts)  # It is tried first because it matches faster.
    any_entry = rb"[ \t]++".join(parts)
    entries = re.compile(rb"(?:%b\n|[ \t]*+(?:%b[ \t]*+)?+\n)*+" % (usual_entry, any_entry))
    valid = entries.match(content, start)
    if not valid or valid.end() == len(content):
        return
    offset = valid.end()
    words = content[offset : content.index(b"\n", offset)].decode().split() or [""]
    if words[-1].startswith("-"):
        cause = f"the value {shown(words[-1])} is negative, but counts are at least 0"
    else:
        cause = f"{shown(' '.join(words))} is not an entry of a {layout} {field} matrix"
    raise source.error(cause, TextBlock(1, content).line_at(offset))


def _check_triangle(values: bytes, width: int, source: Source) -> None:
    """Refuse a dense symmetric matrix that lacks values, which SciPy would take for zeros."""
    found = len(values.split())
    expected = width * (width + 1) // 2
    if found != expected:
        raise source.error(
            f"the file has {found:,} of its {expected:,} values, and may be cut short"
        )


# scipy.sparse.save_npz


def npz_sheet(source: Source, request: FormatRequest) -> Sheet:
    path = source.seekable_path
    if not zipfile.is_zipfile(path):
        raise source.error("this is not an .npz file, or it is cut short")
    with _reporting_damaged_npz(), np.load(path, allow_pickle=False) as arrays:
        if not {"format", "shape", "data"} <= set(arrays):
            raise source.error(
                f"this holds {listed(arrays)}, not a matrix saved by scipy.sparse.save_npz"
            )
        shape = arrays["shape"]
    if shape.shape != (2,):
        raise source.error("the matrix must have two dimensions")

    def load() -> Sparse:
        with _reporting_damaged_npz():
            return sparse.load_npz(path)

    return _matrix_sheet(tuple(shape.tolist()), load, transpose=request.options.transpose)


@contextmanager
def _reporting_damaged_npz() -> Iterator[None]:
    """Turn the many ways in which a damaged archive fails into one error."""
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        SyntaxError,
        TokenError,
    ) as error:
        raise ValueError(f"the .npz file is damaged ({error})") from None
