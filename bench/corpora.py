"""The corpora, as int64 CSR counts and integer labels in memory."""

import gzip
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import fst

TEXTS: dict[str, tuple[str, dict[str, Any]]] = {
    "newsgroups": ("svm.gz", {}),
    "reuters52": ("arff.gz", {}),
    "banking77": ("csv", {"label": "category"}),
}


class Part(NamedTuple):
    X: Any
    y: Any


def path(name: str, part: str = "train") -> Path:
    return Path(os.environ["FST_DATA"], "data", name, f"{part}.{TEXTS[name][0]}")


def unpacked(name: str, folder: str, copies: int = 1) -> Path:
    """The train file without its compression, `copies` times over."""
    target, content = Path(folder, path(name).stem), gzip.decompress(path(name).read_bytes())
    with target.open("wb") as file:
        file.writelines([content] * copies)
    return target


@cache
def load(name: str) -> tuple[Part, Part]:
    """The train and test parts."""
    options = TEXTS[name][1]
    train = fst.read(path(name), min_df=2 if options else 1, **options)
    test = fst.read(path(name, "test"), like=train, **options)
    classes = np.unique(train.y)

    def part(data: fst.Dataset) -> Part:
        arrays = (
            data.X.data.astype(np.int64),
            data.X.indices.astype(np.int32),
            data.X.indptr.astype(np.int32),
        )
        return Part(sparse.csr_array(arrays, data.X.shape), np.searchsorted(classes, data.y))

    return part(train), part(test)
