"""AnnData, in files and in memory, and 10x's output."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import fst
from fst import _util as extras
from fst import read
from fst._data.annotated import from_annotated, make_unique
from read_support import empty_folder, predicted, said, shrink_batches, table, write  # noqa: F401

X = np.random.default_rng(0).poisson(0.8, (30, 7)).astype(np.float32)
Y = np.array(list("TBM") * 10, object)
GENES = [f"G{j}" for j in range(7)]
LAYOUTS = [np.asarray, sparse.csr_matrix, sparse.csc_matrix]


def annotated(X=X, **more):
    anndata, pandas = pytest.importorskip("anndata"), pytest.importorskip("pandas")
    size = X.shape[0]
    obs = pandas.DataFrame({"kind": np.resize(Y, size), "donor": np.arange(size) // 10})
    obs.index = [f"c{i}" for i in range(size)]
    var = pandas.DataFrame({"ids": [f"E{j}" for j in range(7)]}, index=GENES)
    return anndata.AnnData(X, obs, var, **more)


def saved(cells, name="a.h5ad"):
    cells.write_h5ad(name, compression="gzip")
    return name


@pytest.mark.parametrize("place", [saved, lambda cells: cells])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_the_same(layout, place, monkeypatch):
    shrink_batches(monkeypatch, 16)
    source = place(annotated(layout(X)))
    data = read(source, label="kind", groups="donor")
    assert np.array_equal(data.X.toarray(), X)
    assert (data.y.tolist(), data.feature_names.tolist()) == (Y.tolist(), GENES)
    assert (data.groups[-1], data.row_names[-1]) == ("2", "c29")
    assert predicted(source, data)[0] == table(data)
    by_id = read(source, label="kind", gene_names="ids")
    assert by_id.feature_names[0] == "E0"
    assert predicted(source, by_id)[0] == table(by_id)


@pytest.mark.parametrize("place", [saved, lambda cells: cells])
def test_what_is_not_counts_is_refused_with_the_layers_that_are(place):
    cells = annotated(np.log1p(X), layers={"counts": X, "scaled": X - 1})
    cells.raw = annotated(2 * X)[:, :4].copy()
    source = place(cells)
    with pytest.raises(ValueError, match=r"X holds fractions.*'counts', 'raw' hold counts.* X"):
        read(source, label="kind")
    with pytest.raises(ValueError, match=r"'scaled' holds negative values.*'counts'"):
        read(source, label="kind", layer="scaled")
    for layer, expected in {"counts": X, "X": np.log1p(X), "raw": 2 * X[:, :4]}.items():
        data = read(source, label="kind", layer=layer)
        assert np.array_equal(data.X.toarray(), expected)
        assert predicted(source, data)[0] == table(data)
        assert np.array_equal(from_annotated(cells, like=data.vocabulary).X.toarray(), expected)
    with pytest.raises(ValueError, match=r'fst.read\(cells, label=..., layer="counts"\)'):
        from_annotated(cells, "kind")


@pytest.mark.parametrize("dtype", ["category", "Int64", "float64"])
def test_cells_without_a_label(dtype):
    cells = annotated()
    cells.obs["donor"] = cells.obs["donor"].astype(dtype).where(cells.obs["kind"] != "B")
    data = read(saved(cells), label="donor")
    assert (data.X.shape[0], set(data.y)) == (20, set("012"))
    assert "left out: 10 of 30, such as 'c1'" in said(data)
    assert len(predicted("a.h5ad", data)[0]) == read("a.h5ad", like=data).X.shape[0] == 30
    with pytest.warns(UserWarning, match="10 of 30"):
        assert fst.ClassCounts.from_data(cells, "donor").classes.tolist() == [0, 1, 2]


def test_labels_from_a_table():
    data = read(saved(annotated()), labels=write("y.csv", ",kind\nc7,x\nc2,y\n"))
    assert (data.y.tolist(), data.row_names.tolist()) == (["y", "x"], ["c2", "c7"])


def test_faults_are_named(monkeypatch):
    whole = Path(saved(annotated())).read_bytes()
    with pytest.raises(ValueError, match=r"obs .*--label.* 'kind', 'donor'"):
        read("a.h5ad")
    with pytest.raises(ValueError, match=r"b\.h5ad: .*cut short"):
        read(write("b.h5ad", whole[: len(whole) // 2]), label="kind")
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="pip install h5py"):
        read("a.h5ad", label="kind")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_counting_streams_the_rows(layout, monkeypatch):
    shrink_batches(monkeypatch, 2**13)
    monkeypatch.setattr("fst._read.formats.h5ad.PROBE_VALUES", 2**10)
    peaks = []
    for times in (1000, 5000):
        path = saved(annotated(layout(np.tile(X, (times, 1)))))
        tracemalloc.start()
        counts = fst.count(path, label="kind", n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert counts.tokens.sum() == times * X.sum()
    assert peaks[1] < (3 if layout is sparse.csc_matrix else 1.5) * peaks[0]  # a column is held


def test_repeated_names_avoid_those_that_are_taken():
    assert make_unique(["a", "a", "a-1", "a"]) == ["a", "a-2", "a-1", "a-3"]


def test_a_10x_folder():
    write("out/hg/matrix.mtx", "%%MatrixMarket matrix coordinate integer general\n2 2 1\n2 1 5\n")
    write("out/hg/genes.tsv", "E1\tA\nE2\tA\n")
    labels = write("y.csv", "Barcode,Cluster\nTT-1,2\nAA-1,1\n")
    with pytest.raises(ValueError, match=r"no barcodes\.tsv"):
        read("out", labels=labels)
    write("out/hg/barcodes.tsv", "AA-1\nTT-1\n")
    assert table(read("out", labels=labels)) == [("1", {"A-1": 5}), ("2", {})]
    by_id = read("out/hg", labels=labels, gene_names="ids")
    assert predicted("out", by_id)[0] == [(None, {"E2": 5}), (None, {})]


@pytest.mark.parametrize(("version", "shape"), [("v2", (12, 343)), ("v3", (1107, 507))])
def test_10x_files_and_folders_agree(shared, version, shape):
    pytest.importorskip("h5py")
    labels = write("y", "x\n" * shape[0])
    a, b = (read(shared / "formats/tenx" / (version + end), labels=labels) for end in ("", ".h5"))
    assert (a.X.shape, (a.X != b.X).nnz) == (shape, 0)
    assert a.feature_names.tolist() == b.feature_names.tolist()
    assert a.row_names.tolist() == b.row_names.tolist()


def test_pancreas_is_what_anndata_reads(shared):
    path = shared / "data/pancreas/cells.h5ad"
    cells = pytest.importorskip("anndata").read_h5ad(path)
    data = read(path, label="cell_type", layer="counts")
    assert (cells.layers["counts"] != data.X).nnz == 0
    assert data.y.tolist() == cells.obs["cell_type"].tolist()
