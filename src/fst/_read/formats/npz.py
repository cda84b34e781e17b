"""A sparse matrix saved by ``scipy.sparse.save_npz``."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError

import numpy as np

from fst._read.formats.matrix import matrix_sheet
from fst._read.sheet import Request, Sheet
from fst._read.source import Source
from fst._util import sparse
from fst._util.messages import listed
from fst._util.types import Sparse


def sheet(source: Source, request: Request) -> Sheet:
    path = source.file
    if not zipfile.is_zipfile(path):
        raise source.error("this is not an .npz file, or it is cut short")
    with _intact(), np.load(path, allow_pickle=False) as arrays:
        if not {"format", "shape", "data"} <= set(arrays):
            raise source.error(
                f"this holds {listed(arrays)}, not a matrix saved by scipy.sparse.save_npz"
            )
        shape = arrays["shape"]
    if shape.shape != (2,):
        raise source.error("the matrix must have two dimensions")

    def load() -> Sparse:
        with _intact():
            return sparse.load_npz(path)

    return matrix_sheet(tuple(shape.tolist()), load, request.options.transpose)


@contextmanager
def _intact() -> Iterator[None]:
    """Word the many ways in which a damaged archive fails."""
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
