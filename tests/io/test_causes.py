"""A sound file is read whole, and the refusal of any other names the true cause."""

import bz2
import gzip
import lzma
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fst
from cli_support import ok, refusal, start
from read_support import case, empty_folder, parquet, table, write  # noqa: F401

FRAME = pd.DataFrame({"g1": range(1, 25), "g2": [3, 0, 7] * 8, "label": ["x", "y~"] * 12})
FRAME["g1"] = FRAME["g1"] * 7 % 25
X = np.array([[5, 0, 1], [4, 1, 0], [0, 6, 1], [1, 7, 0]], np.float32)


def cells(**more):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"ct": list("aabb")}, [f"c{i}" for i in range(4)])
    return anndata.AnnData(X, obs, pd.DataFrame(index=["e1", "e2", "e3"]), **more)


def limited(line, kind, amount):
    """The one line with which a run fails under a limit of the operating system."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces these limits")
    import resource

    limit = getattr(resource, kind), (amount, amount)
    process = start(f"{line} -q -j 1", preexec_fn=lambda: resource.setrlimit(*limit))
    [message] = process.communicate()[1].splitlines()
    assert process.returncode == 1
    return message


@pytest.mark.parametrize("name", ["part.{}.parquet", "{}.part", "export-{}.csv"])
def test_parts_go_by_their_numbers(name):
    Path("parts").mkdir()
    for i in range(12):
        save = FRAME[2 * i : 2 * i + 2].to_parquet if "parquet" in name else None
        (save or FRAME[2 * i : 2 * i + 2].to_csv)(f"parts/{name.format(i)}", index=False)
    assert fst.read("parts").X[:, [0]].toarray().ravel().tolist() == FRAME["g1"].tolist()


def test_partitions_are_read_as_their_writer_reads_them():
    dataset = pytest.importorskip("pyarrow.dataset")
    rows = pytest.importorskip("pyarrow").Table.from_pandas(FRAME, preserve_index=False)
    FRAME.to_csv("a.csv", index=False)
    expected = sorted(map(str, table(fst.read("a.csv"))))
    for flavor in ("hive", None):
        how = {"format": "parquet", "partitioning": ["label"], "partitioning_flavor": flavor}
        dataset.write_dataset(rows, str(flavor), **how)
        assert sorted(map(str, table(fst.read(str(flavor))))) == expected


@pytest.mark.parametrize(("log", "system"), [("_delta_log", "Delta Lake"), (".hoodie", "Hudi")])
def test_a_table_with_a_log_is_refused(log, system):
    parquet("t/part-0.parquet", g=[1, 2], label=["a", "b"])
    write(f"t/{log}/0.json", "{}")
    assert system in refusal("score t")


@pytest.mark.parametrize("module", [bz2, lzma, gzip])
def test_every_compressed_stream_is_read_or_named(module):
    first, second = (module.compress(text) for text in (b"g,label\n1,a\n", b"2,b\n" * 50))
    assert fst.read(write("a.csv", first + second)).X.shape[0] == 51
    for at in (0, 1, 12):
        damaged = bytearray(second)
        damaged[at] ^= 0x55
        assert "damaged" in refusal("score", write("a.csv", first + damaged))


@pytest.mark.parametrize(
    "lines", [[b"g,label\n1,a\n", b"2,b\n"], [b"text,label\nab,a\n", b"c,b\n"]]
)
def test_bgzip_needs_its_end_marker(lines):
    def block(text):
        compressed = zlib.compress(text, wbits=-15)
        size = struct.pack("<H", len(compressed) + 25)
        head = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + size
        return head + compressed + struct.pack("<II", zlib.crc32(text), len(text))

    blocks = [*map(block, lines), block(b"")]
    assert fst.read(write("a.csv.gz", b"".join(blocks))).y.tolist() == ["a", "b"]
    for kept in (1, 2):
        assert "end marker" in refusal("score", write("a.csv.gz", b"".join(blocks[:kept])))


@pytest.mark.parametrize("is_saved", [False, True])
def test_raw_and_a_layer_of_that_name(is_saved):
    source = cells(layers={"raw": 2 * X})
    source.raw = source.copy()
    if is_saved:
        source.write_h5ad("a.h5ad")
        source = "a.h5ad"
    with pytest.raises(ValueError, match=r"layers/raw.*raw/X|raw/X.*layers/raw"):
        fst.read(source, label="ct", layer="raw")
    sums = [fst.read(source, label="ct", layer=name).X.sum() for name in ("raw/X", "layers/raw")]
    assert sums == [X.sum(), 2 * X.sum()]


@pytest.mark.parametrize("gap", [None, ""])
def test_the_index_stands_in_for_a_missing_symbol(gap):
    source = cells()
    source.var["symbol"] = pd.Categorical([gap, "Sst", gap])
    source.write_h5ad("a.h5ad")
    for each in (source, "a.h5ad"):
        names = fst.read(each, label="ct", gene_names="symbol").feature_names
        assert names.tolist() == ["e1", "Sst", "e3"]


def test_a_lone_carriage_return_ends_no_text():
    y = write("y", "a\nb\n")
    assert (
        table(fst.read(write("a", "red\rwine\nsky\n"), format="lines", labels=y))
        == table(fst.read(write("b.txt", "__label__a red\rwine\r\n__label__b sky\r\n")))
        == [("a", {"red": 1, "wine": 1}), ("b", {"sky": 1})]
    )


def test_sound_parquet_is_read():
    expected = pd.read_parquet(case("catbool.parquet"))
    assert fst.read(case("catbool.parquet")).X.shape[0] == len(expected)
    FRAME.assign(g2=FRAME["g2"].astype("category"), g1=FRAME["g1"].astype("float16")).to_parquet(
        "a.parquet"
    )
    assert fst.read("a.parquet").X.sum() == FRAME["g1"].sum() + FRAME["g2"].sum()


def test_files_without_content_are_named():
    pd.DataFrame().to_parquet("a.parquet")
    pd.DataFrame(index=["a", "b"]).to_parquet("b.parquet", index=False)
    for name in ("a.parquet", "b.parquet"):
        assert name in refusal("score", name)
    for y in (case("header-only-labels.csv"), write("y.tsv", "sample\tgroup\n\n")):
        assert y.name in refusal("score", case("plain-counts.csv"), "--labels", y)


def tenx(path):
    h5py, matrix = pytest.importorskip("h5py"), sparse.csr_array(X.astype(np.int32))
    with h5py.File(path, "w") as file:
        for name in ("data", "indices", "indptr"):
            file[f"matrix/{name}"] = getattr(matrix, name)
        file["matrix/shape"], file["matrix/barcodes"] = [3, 4], np.array(list("wxyz"), "S")
        for name in ("id", "name"):
            file[f"matrix/features/{name}"] = np.array(["e1", "e2", "e3"], "S")


def test_a_compressed_hdf5_file_is_read_unless_the_temporary_folder_is_full():
    tenx("a.h5")
    cells().write_h5ad("b.h5ad")
    write("y", "a\na\nb\nb\n")
    for name in ("a.h5", "b.h5ad"):
        compressed = write(f"{name}.gz", gzip.compress(Path(name).read_bytes()))
        assert fst.read(compressed, labels="y").X.toarray().tolist() == X.tolist()
        assert "TMPDIR" in limited(f"score {compressed} --labels y", "RLIMIT_FSIZE", 1000)


@pytest.mark.parametrize("number", [32001, 32015])  # Blosc and Zstandard
def test_an_hdf5_filter_that_is_not_installed(number):
    cells().write_h5ad("a.h5ad")
    with pytest.importorskip("h5py").File("a.h5ad", "r+") as file:
        attributes = dict(file.pop("X").attrs)
        how = {"chunks": X.shape, "compression": number, "allow_unknown_filter": True}
        made = file.create_dataset("X", X.shape, X.dtype, **how)
        made.id.write_direct_chunk((0, 0), b"compressed")
        made.attrs.update(attributes)
    assert "not installed" in refusal("score a.h5ad --label ct")


def test_an_hdf5_file_that_is_open_elsewhere():
    cells().write_h5ad("a.h5ad")
    tenx("b.h5")
    write("y", "a\na\nb\nb\n")
    for name in ("a.h5ad", "b.h5"):
        with pytest.importorskip("h5py").File(name, "r+"):
            assert "open for writing" in start(f"score {name} --labels y").communicate()[1]


def test_each_file_has_its_encoding():
    texts, y = case("utf8-texts.csv"), case("cp1252-labels.csv")
    assert "--labels-encoding" in refusal("score", texts, "--labels", y)
    data = fst.read(texts, labels=y, labels_encoding="cp1252")
    assert "café" in data.feature_names
    assert not "".join(data.y).isascii()
    write("a.svm", "0 1:2\n1 2:1\n")
    write("names", "thé\ncafé\n".encode("cp1252"))
    assert "--feature-names-encoding" in refusal("score a.svm --feature-names names")
    write("b.csv", "text,label\nthé,x\ncafé,y\n")
    write("c.csv", "text,label\nthé,x\ncafé,y\n".encode("cp1252"))
    assert "--test-encoding" in refusal("train b.csv --test c.csv -o m")
    assert "1.000" in "".join(ok("train b.csv --test c.csv -o m --test-encoding cp1252")[1:])


def test_formats_that_are_not_read_are_named():
    counts, workbook = case("plain-counts.csv"), case("labels.xlsx")
    assert "CSV" in refusal("score", counts, "--labels", workbook)
    assert "CSV" in refusal("score", write("a.ods", workbook.read_bytes()))
    assert "biom convert" in refusal("score", case("json.biom"))
    assert "biom convert" in refusal("score", write("b.biom", b"\x89HDF\r\n\x1a\n\0"))


def test_proteins_are_cut_into_substrings():
    y = write("y", "a\na\nb\nb\n")
    for path in (case("protein.faa"), write("a.fasta", case("protein.faa").read_text().lower())):
        assert "hlave" in fst.read(path, labels=y).feature_names


def test_lefse_has_a_line_of_subjects():
    other = write("a.csv", "site,gut,gut,skin,skin\nsex,f,m,f,m\nAlpha,9,7,0,1\nBeta,0,1,8,6\n")
    for path in (case("lefse.tsv"), other):
        data = fst.read(path, transpose=True, label="site")
        assert (data.y.tolist(), data.X.sum()) == (["gut", "gut", "skin", "skin"], 32)


def test_lines_that_begin_with_a_label():
    assert fst.read(case("ft-trailing-comma.txt")).y.tolist() == ["tea", "tea", "milk", "milk"]
    assert fst.read(write("b", "__label__1 , a cat, a dog\n__label__2 , rain\n")).X.shape[0] == 2
    for text in ('spam buy "cheap", now\nham lunch at "one\n', "1 good film\n0 dull film\n" * 3):
        assert "__label__" in refusal("score", write("a.txt", text))


@pytest.mark.parametrize("size", ["S2", "S16"])
def test_fixed_size_names_of_columns(size):
    cells().write_h5ad("a.h5ad")
    with pytest.importorskip("h5py").File("a.h5ad", "r+") as file:
        file["obs"].attrs["column-order"] = np.array(["ct"], size)
    assert fst.read("a.h5ad", label="ct").y.tolist() == list("aabb")


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
def test_cells_in_a_dask_array(kind):
    source = cells()
    source.X = pytest.importorskip("dask.array").from_array(X, (2, 3)).map_blocks(kind)
    assert fst.read(source, label="ct").X.toarray().tolist() == X.tolist()


@pytest.mark.parametrize(("shape", "more"), [(f"{2**28} 2", ""), (f"2 {2**28}", "--transpose")])
def test_declared_rows_are_refused_before_they_take_memory(shape, more):
    write("a.mtx", f"%%MatrixMarket matrix coordinate integer general\n{shape} 1\n1 1 1\n")
    write("y", "a\nb\n")
    assert "2 labels" in limited(f"score a.mtx --labels y {more}", "RLIMIT_DATA", 2**30)


@pytest.mark.parametrize("line", ["score a.fa --terms dna:21", "count a.fa --terms dna:31 -o c"])
def test_too_many_terms_for_the_memory(line):
    bases = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), 2 * 10**7).tobytes()
    write("a.fa", b">a\n" + bases + b"\n>b\nACGT\n")
    write("y", "a\nb\n")
    message = limited(f"{line} --labels y", "RLIMIT_DATA", 2**29)
    assert "memory" in message
    assert "--terms" in message


DAMAGE = """
import pathlib, random, sys
import fst
name, options = sys.argv[1], eval(sys.argv[2])
sound, draw = pathlib.Path(name).read_bytes(), random.Random(0)
for turn in range(120):
    copy = bytearray(sound[: draw.randrange(len(sound))] if turn % 6 == 0 else sound)
    if turn % 6:
        copy[draw.randrange(len(copy))] ^= 1 << draw.randrange(8)
    pathlib.Path("damaged-" + name).write_bytes(copy)
    try:
        data = fst.read("damaged-" + name, **options)
        print(data.X.toarray().tolist(), data.y.tolist(), data.feature_names.tolist())
    except ValueError as error:
        assert "damaged-" in str(error) and "\\n" not in str(error), error
"""


@pytest.mark.parametrize(
    "name", ["a.parquet", "a.npz", "a.h5ad", "a.h5", "a.csv.gz", "a.csv.bz2", "a.csv.xz"]
)
def test_damaged_copies_give_the_same_data_or_one_line(name):
    write("y", "a\na\nb\nb\n")
    options = {} if "csv" in name or "parquet" in name else {"labels": "y"}
    if name == "a.parquet":
        FRAME.to_parquet(name, write_page_checksum=True)
    elif name == "a.npz":
        sparse.save_npz(name, sparse.csr_array(X))
    elif name == "a.h5ad":
        cells().write_h5ad(name, compression="gzip")
    else:
        tenx(name) if name == "a.h5" else FRAME.to_csv(name, index=False)
    done = subprocess.run(
        [sys.executable, "-c", DAMAGE, name, repr(options)], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    data = fst.read(name, **options)
    expected = f"{data.X.toarray().tolist()} {data.y.tolist()}"
    if not name.startswith("a.h5"):  # HDF5 has no checksums by default
        assert all(line.startswith(expected) for line in done.stdout.splitlines())
