"""One table, written by pandas, pyarrow and Dask in their ordinary ways, gives one Dataset."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet
import pytest

import fst
from read_support import empty_folder, shrink_batches, table  # noqa: F401

WORDS = ["red", "wine,", '"blue"', "sky;", "café", "über\n", "tab\t", "it's", "雨天"]
LABELS = ["x", "y z", "a/b", "é", "50%", "7up~"]


def drawn(seed):
    """A table of texts or of counts, and its rows as `table` gives them."""
    draw = np.random.default_rng(seed)
    y = draw.choice(draw.choice(LABELS, 3, False), n := draw.integers(20, 60)).tolist()
    if seed % 3 == 0:
        texts = [" ".join(draw.choice(WORDS, draw.integers(2, 9))) for _ in y]
        vectorizer = fst.Vectorizer()
        X = vectorizer.fit_transform(texts).toarray()
        frame, names = pd.DataFrame({"text": texts}), vectorizer.get_feature_names_out()
    else:
        X = draw.poisson(draw.choice([0.5, 4, 300], 5), (n, 5)) / draw.choice([1, 1, 4], 5)
        frame = pd.DataFrame(X, columns=(names := ["g1", "Sst", "a b", "µ", "n.2"]))
        for name in frame.columns[(X % 1 == 0).all(axis=0)]:
            frame[name] = frame[name].astype(draw.choice(["int64", "uint16", "Int32", "float32"]))
    kind = draw.choice(["object", "category", "string"])
    frame.insert(draw.integers(frame.shape[1] + 1), "label", pd.Series(y, dtype=kind))
    if seed % 2:
        frame.index = draw.permutation(3 * n)[:n]  # as after filtering and shuffling
    rows = [{k: x for k, x in zip(names, row, strict=True) if x} for row in X.tolist()]
    return frame, list(zip(y, rows, strict=True))


def arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def dask(frame):
    frames = pytest.importorskip("dask.dataframe")
    return frames.from_pandas(frame.reset_index(drop=True), npartitions=12)


IN_ORDER = {
    "a.csv": lambda frame, to: frame.to_csv(to),
    "b.csv.gz": lambda frame, to: frame.to_csv(to, index=False),
    "c.tsv": lambda frame, to: frame.to_csv(to, sep="\t", index=False),
    "d.csv": lambda frame, to: frame.to_csv(to, sep=";", decimal=",", encoding="utf-8-sig"),
    "e.csv": lambda frame, to: frame.to_csv(to, quoting=1, lineterminator="\r\n"),
    "f.jsonl": lambda frame, to: frame.to_json(to, orient="records", lines=True),
    "g.json": lambda frame, to: frame.to_json(to, orient="records", indent=2),
    "h.parquet": lambda frame, to: frame.to_parquet(to),
    "i.parquet": lambda frame, to: frame.to_parquet(to, index=True, compression="zstd"),
    "j.parquet": lambda frame, to: pa.parquet.write_table(arrow(frame), to, row_group_size=7),
    "k.csv": lambda frame, to: pa.csv.write_csv(arrow(frame), to),
    "l": lambda frame, to: pa.dataset.write_dataset(arrow(frame), to, format="csv"),
    "m": lambda frame, to: dask(frame).to_parquet(to),
    "n": lambda frame, to: dask(frame).to_csv(to),
    "o": lambda frame, to: dask(frame).to_csv(f"{to}/rows-*.csv", index=False),
    "p": lambda frame, to: dask(frame).to_json(to),
}
BY_LABEL = {
    "q": lambda frame, to: frame.to_parquet(to, partition_cols=["label"]),
    "r": lambda frame, to: pa.parquet.write_to_dataset(arrow(frame), to, ["label"]),
    "s": lambda frame, to: pa.dataset.write_dataset(
        arrow(frame), to, format="csv", partitioning=["label"], partitioning_flavor="hive"
    ),
}


@pytest.mark.parametrize("seed", range(9))
def test_every_writer_gives_the_same_rows(seed, monkeypatch):
    frame, expected = drawn(seed)
    if seed > 5:
        shrink_batches(monkeypatch)
    for name, save in (IN_ORDER | BY_LABEL).items():
        save(frame, name)
        found, wanted = table(fst.read(name)), expected
        if name in BY_LABEL:
            found, wanted = (
                sorted((y, sorted(x.items())) for y, x in rows) for rows in (found, wanted)
            )
        assert found == wanted, name
