"""Streamed counts equal one pass."""

import json
import tracemalloc
from itertools import permutations

import numpy as np
import pytest

import fst
from cli_support import assert_same_counts
from fst import count, merge
from fst._read.formats import delimited
from fst._read.reading import read
from read_support import empty_folder, read_batches, shrink_batches, table, write  # noqa: F401
from support import corpus

X, Y = corpus(rows=45, features=30, length=5)
X[:30, 0] = 0  # only the last shard uses id 0
X, Y = X[X.any(axis=1)], np.sort(Y[X.any(axis=1)])
TERMS = [f"t{j}" for j in range(30)]


def pairs(x, form):
    return [form.format(j=j, n=x[j]) for j in np.flatnonzero(x)]


def words(x):
    return " ".join(np.repeat(TERMS, x))


ATTRIBUTES = "".join(f"@attribute {term} numeric\n" for term in TERMS)
FILES = {
    "a.svm": ("", lambda x, y: " ".join([str(y), *pairs(x, "{j}:{n}")])),
    "a.arff": (
        ATTRIBUTES + "@attribute class {0,1,2,3}\n@data\n",
        lambda x, y: f"{{{','.join(pairs(x, '{j} {n}'))},30 {y}}}" + ",{0.5}" * (y == 1),
    ),
    "text.arff": (
        "@attribute z real\n@attribute s string\n@attribute class {0,1,2,3}\n@data\n",
        lambda x, y: f"1,'{words(x)}',{y}",
    ),
    "a.csv": (",".join([*TERMS, "label\n"]), lambda x, y: ",".join(map(str, [*x, y]))),
    "a.tsv": ("label\ttext\n", lambda x, y: f"{y}\t{words(x)}"),
    "a.jsonl": (
        "",
        lambda x, y: json.dumps({"label": str(y)} | {TERMS[j]: int(x[j]) for j in x.nonzero()[0]}),
    ),
}


def save(name, rows, prefix=""):
    head, line = FILES[name]
    return write(prefix + name, head + "".join(line(X[i], int(Y[i])) + "\n" for i in rows))


def facts(counts):
    arrays = counts.classes, counts.rows, counts.feature_names, *counts.cells
    return [array.tolist() for array in arrays], counts.vocabulary.terms


@pytest.mark.parametrize("name", FILES)
def test_shards_in_any_order_and_any_batches_equal_one_pass(name, monkeypatch):
    path = save(name, range(len(X)))
    data, rare = read(path), read(path, min_df=4)
    assert 0 < rare.X.shape[1] < data.X.shape[1]
    shards = [save(name, rows, str(rows[0])) for rows in np.array_split(np.arange(len(X)), 3)]
    shrink_batches(monkeypatch)
    assert table(read(path)) == table(data)
    batches = list(read_batches(path))
    assert len(batches) > 3
    assert [row for batch in batches for row in table(batch)] == table(data)
    assert sum((batch.notes for batch in batches), ()) == data.notes
    for n_jobs, order in enumerate(permutations(shards), 1):
        counts = count(order, n_jobs=n_jobs)
        assert facts(counts) == facts(fst.ClassCounts.from_data(data))
        assert facts(merge([count([shard]) for shard in order])) == facts(counts)
        assert facts(merge(counts, min_df=4)) == facts(fst.ClassCounts.from_data(rare))


def test_progress_and_notes_are_reported(monkeypatch):
    shrink_batches(monkeypatch)
    rows, notes = [], []
    count(
        [save("a.csv", range(len(X)), n) for n in "12"], progress=rows.append, notify=notes.append
    )
    assert rows == sorted(set(rows))
    assert rows[0] < len(X)
    assert rows[-1] == 2 * len(X)
    assert notes == ["Labels are the column 'label'."]


@pytest.mark.parametrize("name", ["a.svm", "a.arff", "a.csv", "a.tsv"])
def test_memory_does_not_grow_with_the_rows(name, monkeypatch):
    shrink_batches(monkeypatch, 4096)
    monkeypatch.setattr(delimited, "BLOCK", 4096)
    peaks = []
    for times in (1, 60, 240):
        path = save(name, list(range(len(X))) * times)
        tracemalloc.start()
        count([path], n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_files_that_do_not_belong_together_are_refused():
    with pytest.raises(ValueError, match=r"a\.csv: files with numbered and with named"):
        count([save("a.svm", [0]), save("a.csv", [0])])
    trn = [write(f"{n}.trn", f"#features {n}\n#classes 1 1\n" + "1 " * n) for n in (1, 2)]
    with pytest.raises(ValueError, match=r"2\.trn: there are 2 features, but 1 in earlier"):
        count(trn)
    with pytest.raises(ValueError, match="goes by position here, so it is for one file"):
        count([write("a", "aa"), write("b", "bb")], format="lines", labels=write("y", "x"))
    with pytest.raises(ValueError, match="no files"):
        count([])


@pytest.mark.kernel
@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("sample", [None, 9])
@pytest.mark.parametrize("terms", ["words:1-2", "chars+words", "dna-canonical:3-12"])
def test_terms_in_the_kernels_table_give_the_counts_of_one_pass(monkeypatch, terms, sample):
    rng, words = np.random.default_rng(0), ["acgtacgtacgtta", "ggc", "café", "雨天", "tttacg", "a"]
    rows = [f"{' '.join(rng.choice(words, i % 5))} w{i // 4},c{i // 7}\n" for i in range(30)]
    paths = [write(f"{i}.csv", "".join(["text,label\n", *rows[i::3]])) for i in range(3)]
    data = fst.read(write("all.csv", "".join(["text,label\n", *rows])), terms=terms)
    expected = fst.ClassCounts.from_data(data, sample=sample)
    shrink_batches(monkeypatch)
    parts = [fst.count(path, terms=terms, sample=sample) for path in paths]
    for found in (fst.count(paths, terms=terms, sample=sample), fst.merge(parts)):
        fst.save(found, "counts")
        assert_same_counts(found := fst.load("counts"), expected)
        assert not sample or (found.sample.X != expected.sample.X).nnz == 0
