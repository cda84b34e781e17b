"""The public sample files and the corpora."""

import numpy as np
import pytest
from scipy.io import arff, mmread
from sklearn.datasets import load_svmlight_file

import fst
from fst import count, merge
from fst._read.reading import read
from read_support import empty_folder, table, write  # noqa: F401
from support import reference

READ = {  # rows, features, classes, the sum of all counts
    "arff/ReutersCorn-test.arff": (604, 7680, 2, 79083),
    "arff/ReutersCorn-test_counts.arff": (604, 10076, 2, 84773),
    "arff/contact-lenses.arff": (24, 9, 3, 96),
    "arff/iris.arff": (150, 4, 3, 2078.2),
    "arff/quoted_nominal.arff": (6, 1, 2, 242),
    "arff/quoted_nominal_spaces.arff": (6, 1, 2, 242),
    "arff/test1.arff": (1, 4, 1, 1),
    "arff/vote.arff": (435, 32, 2, 435 * 16 - 392),
    "arff/weather.nominal.arff": (14, 10, 2, 56),
    "arff/weather.numeric.arff": (14, 7, 2, 2201),
    "arff/weather_weighted_dense.arff": (14, 7, 2, 2201),
    "arff/weather_weighted_sparse.arff": (14, 7, 2, 2201),
}
MATRICES = {
    "mtx/10x_matrix.mtx.gz": 507,
    "mtx/32bit_integer_dense_example.mtx": 2,
    "mtx/32bit_integer_sparse_example.mtx": 2,
    "mtx/64bit_integer_sparse_general_example.mtx": 2,
    "mtx/symmetric_pattern_example.mtx": 5,
}
REFUSED = {
    "arff/issue69.arff": "no attribute is plainly the label",
    "arff/missing.arff": "no attribute is plainly the label",
    "arff/nodata.arff": "no rows",
    "arff/test11.arff": "line 10: the value '-0.1' is negative",
    "arff/test2.arff": "line 12: the attribute 'attr9' repeats the value 'bla'",
    "arff/test5.arff": "line 19: the value '-0.1' is negative",
    "arff/test7.arff": "line 3: .* type 'date'",
    "arff/test9.arff": "line 3: .* type 'relational'",
    "mtx/empty_lines_example.mtx": "line 8: the value '-2.8E2' is negative",
    "svmlight/heart_scale": "line 1: the value '-0.320755' is negative",
    "svmlight/svmlight_classification.txt": "line 3: the value '-5.2' is negative",
    "svmlight/svmlight_invalid.txt": "line 1: the label 'python' is not a number",
    "svmlight/svmlight_invalid_order.txt": "line 1: the value '-5.2' is negative",
    "svmlight/svmlight_multilabel.txt": "line 2: the value '-5.2' is negative",
}


@pytest.fixture
def formats(shared):
    return shared / "formats"


def test_every_sample_has_a_test(formats):
    assert {f"{p.parent.name}/{p.name}" for p in formats.glob("[ams]*/*")} == {
        *READ,
        *MATRICES,
        *REFUSED,
    }


@pytest.mark.parametrize("name", READ)
def test_read(formats, name):
    data = read(formats / name)
    assert (*data.X.shape, len(set(data.y)), data.X.sum()) == pytest.approx(READ[name])


@pytest.mark.parametrize("name", ["iris", "weather.numeric", "contact-lenses", "vote"])
def test_dense_arff_is_what_scipy_reads(formats, name):
    path = formats / "arff" / f"{name}.arff"
    records, meta = arff.loadarff(path)
    expected = []
    for *values, label in records.tolist():
        cells = zip(meta.names(), values, strict=False)
        row = [(f"{a}={v.decode()}", 1) if isinstance(v, bytes) else (a, v) for a, v in cells]
        expected.append((label.decode(), {a.strip("'"): v for a, v in row if "=?" not in a}))
    assert table(read(path)) == expected


def test_wekas_dense_and_sparse_weighted_files_agree(formats):
    plain = read(formats / "arff/weather.numeric.arff")
    for kind in ("dense", "sparse"):
        data = read(formats / f"arff/weather_weighted_{kind}.arff")
        assert table(data) == table(plain)
        assert data.sample_weight.tolist() == ([1.5, 2, 0.5, 1] * 4)[:14]


def test_files_without_a_plain_class_once_it_is_named(formats):
    assert table(read(formats / "arff/issue69.arff", label="y"))[0] == (
        "0",
        {'input1="mean"': 1, 'input2=\\"mean\\"': 1, "input3=mean": 1},
    )
    with pytest.raises(ValueError, match="line 8: a count is missing"):
        read(formats / "arff/missing.arff", label="yap")


@pytest.mark.parametrize("name", MATRICES)
def test_matrix(formats, name):
    data = read(formats / name, labels=write("y", "x\n" * MATRICES[name]))
    assert abs(data.X - mmread(formats / name, spmatrix=False)).max() == 0


@pytest.mark.parametrize("name", REFUSED)
def test_refused(formats, name):
    with pytest.raises(ValueError, match=REFUSED[name]):
        read(formats / name, labels=write("y", "x\n" * 5) if name.startswith("mtx") else None)


@pytest.mark.parametrize(
    ("name", "min_df", "test_rows"),
    [
        ("newsgroups/{}.svm.gz", 1, 7532),
        ("reuters52/{}.arff.gz", 1, 2568),
        ("reuters52/{}.tsv.gz", 2, 2568),
        ("banking77/{}.csv", 2, 3080),
    ],
)
def test_text_corpora(shared, name, min_df, test_rows):
    path = shared / "data" / name.format("train")
    data = read(path, min_df=min_df)
    facts = reference("corpora")[path.parent.name]
    assert (*data.X.shape, len(set(data.y)), data.X.nnz, data.X.sum()) == tuple(
        facts[key] for key in ("rows", "features", "classes", "nonzeros", "tokens")
    )
    test = read(shared / "data" / name.format("test"), like=data)
    assert test.X.shape == (test_rows, facts["features"])
    assert (
        merge(count([path]), min_df=min_df).tokens != fst.ClassCounts.from_data(data).tokens
    ).nnz == 0


def test_svmlight_is_what_scikit_learn_reads(shared):
    path = shared / "data/newsgroups/test.svm.gz"
    X, y = load_svmlight_file(path)
    data = read(path)
    assert (data.X != X).nnz == 0
    assert np.array_equal(data.y, y)


def test_cells(shared):
    cells = shared / "data/cells"
    files = {"labels": cells / "labels.txt", "feature_names": cells / "genes.txt"}
    data = read(cells / "matrix.mtx.gz", transpose=True, **files)
    assert (*data.X.shape, len(set(data.y)), data.X.nnz) == (297, 15564, 5, 1810635)
    assert (data.feature_names[8], data.X[0, 8]) == (
        files["feature_names"].read_text().split()[8],
        2,
    )
