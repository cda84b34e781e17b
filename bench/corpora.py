"""The corpora, as int64 CSR counts and integer labels in memory."""

import gzip
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

import fst

TEXTS: dict[str, tuple[str, dict[str, Any]]] = {
    "newsgroups": ("svm.gz", {}),
    "reuters52": ("arff.gz", {}),
    "banking77": ("csv", {"label": "category"}),
}
OTUS = {
    "gevers-ileum": ("otus", "gevers.tsv.gz", "gevers-ileum.labels.tsv", None),
    "gevers-rectum": ("otus", "gevers.tsv.gz", "gevers-rectum.labels.tsv", None),
    "turnbaugh": ("otus", "turnbaugh.tsv.gz", "turnbaugh-obese.labels.tsv", "ControlVar"),
    "microbiome": ("microbiome", "otus.tsv.gz", "samples.tsv", "ControlVar"),
}
"""Each task's folder, table, file of labels, and column of groups."""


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


RAW = {
    "banking77": ("train.csv", "test.csv"),
    "reuters52": ("train.tsv.gz", "test.tsv.gz"),
    "languages": ("train.csv", "test.csv"),
}
MORE_RAW = dict.fromkeys(("clinc150", "trec", "sst2"), ("train.csv.gz", "test.csv.gz"))


def folder(name: str) -> Path:
    return Path(os.environ["FST_DATA"], "data", name)


def _table(file: Path) -> tuple[list[str], Any]:
    rows = pd.read_csv(file, sep="\t" if ".tsv" in file.name else ",", keep_default_na=False)
    return rows["text"].tolist(), rows["label" if "label" in rows else "category"].to_numpy(str)


@cache
def texts(name: str) -> tuple[Part, Part]:
    """The train and test parts, with a list of strings as X."""
    train, test = (Part(*_table(folder(name) / file)) for file in (RAW | MORE_RAW)[name])
    return train, test


@cache
def sequences(part: str = "train") -> list[str]:
    """Those of a part of rrna."""
    packed = (folder("rrna") / f"{part}.fasta.gz").read_bytes()
    records = gzip.decompress(packed).decode().split(">")
    return ["".join(record.split("\n")[1:]) for record in records[1:]]


@cache
def kmers() -> Part:
    labels = folder("rrna") / "taxonomy.tsv.gz"
    data = fst.read(folder("rrna") / "train.fasta.gz", labels=labels, terms="dna")
    return Part(data.X, np.unique(data.y, return_inverse=True)[1])


@cache
def dialogues() -> tuple[Part, Any]:
    """The four train shards as one matrix of words, and the dialogue of each row."""
    rows = pd.concat(
        pd.read_csv(f, keep_default_na=False) for f in sorted(folder("dialogues").glob("part-*"))
    )
    X = fst.Vectorizer(min_df=2).fit_transform(rows["text"])
    return Part(X, rows["label"].factorize(sort=True)[0]), rows["dialogue"].factorize()[0]
