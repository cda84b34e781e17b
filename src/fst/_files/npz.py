"""A sparse matrix saved by ``scipy.sparse.save_npz``."""

import zipfile
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from fst._files.batch import Batch
from fst._files.matrix import matrix_batch
from fst._files.options import Options, listed
from fst._files.source import Source


def batches(source: Source, options: Options) -> Iterator[Batch]:
    path = source.file()
    if not zipfile.is_zipfile(path):
        raise source.error("this is not an .npz file, or it is cut short")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if not {"format", "shape", "data"} <= set(arrays):
                raise source.error(
                    f"this holds {listed(arrays)}, not a matrix saved by scipy.sparse.save_npz"
                )
            shape = arrays["shape"]
        if shape.shape != (2,):
            raise source.error("the matrix must have two dimensions")
        batch = matrix_batch(tuple(shape.tolist()), lambda: sparse.load_npz(path), source, options)
    except (zipfile.BadZipFile, KeyError, NotImplementedError) as error:
        raise source.error(f"the .npz file is damaged ({error})") from None
    yield batch
