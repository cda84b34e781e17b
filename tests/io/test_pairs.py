"""svmlight, ARFF and TRN."""

import tracemalloc

import pytest

from fst._read.reading import read
from read_support import empty_folder, shrink_batches, table, write  # noqa: F401

pytestmark = pytest.mark.kernel

HEAD = "@relation r\n@attribute a numeric\n@attribute class {x, y}\n@data\n"
TRN = "#datafile\n#title three rows\n; a comment\n#features 3\n#classes 2 2,1\n"


def test_svmlight_as_people_write_it():
    data = read(write("a.svm", "# comment\n+1 qid:3 5:1 2:1 # more\n\n1.0\n-1\t2:0.5 2:1 3:0"))
    assert table(data) == [(1, {"2": 1, "5": 1}), (1, {}), (-1, {"2": 1.5})]
    assert data.feature_names.tolist() == ["1", "2", "3", "4", "5"]
    assert data.y.dtype.kind == "i"
    assert data.sample_weight is None


def test_svmlight_starts_at_0_if_any_id_is_0():
    data = read(write("a.svm", "0.5 2:1\n1 0:0\n"))
    assert data.feature_names.tolist() == ["0", "1", "2"]
    assert data.y.tolist() == [0.5, 1]


def test_arff_as_people_write_it():
    text = (
        "% comment\n@RELATION r\n@Attribute 'it\\'s, ok' REAL % why\n@attribute b\tInteger\n"
        "@attribute \"the kind\" { a, 'b c' }\n\n@DaTa\n% comment\n"
        "1, 2, 'b c'\n{0 3}, {0.5}\n0\t4\ta {2} % tabs\n{ 2 'b c', 1 1 }\n"
    )
    data = read(write("a.arff", text))
    assert table(data) == [
        ("b c", {"it's, ok": 1, "b": 2}),
        ("a", {"it's, ok": 3}),
        ("a", {"b": 4}),
        ("b c", {"b": 1}),
    ]
    assert data.sample_weight.tolist() == [1, 0.5, 2, 1]
    assert data.notes == ("Labels are the attribute 'the kind'.",)


MIXED = (
    "@attribute note string\n@attribute sky {sun, rain}\n@attribute wet numeric\n"
    "@attribute play {yes, no}\n@data\n'Wet,\\nwet day',rain,2,no\n?,?,1,yes\n{0 dry}\n"
)


def test_arff_strings_are_tokenised_and_nominal_values_are_features():
    data = read(write("a.arff", MIXED))
    assert table(data) == [
        ("no", {"note=wet": 2, "note=day": 1, "sky=rain": 1, "wet": 2}),
        ("yes", {"wet": 1}),
        ("yes", {"note=dry": 1, "sky=sun": 1}),
    ]
    assert data.feature_names.tolist() == sorted(data.feature_names)


def test_any_arff_attribute_can_be_the_label():
    path = write("a.arff", MIXED + "x,sun,1.0,no\n")
    assert read(path, label="WET").y.tolist() == ["2", "1", "0", "1"]


def test_arff_text_picks_one_string_attribute():
    path = write(
        "a.arff", "@attribute a string\n@attribute b string\n@attribute c {x}\n@data\naa,bb,x"
    )
    assert table(read(path)) == [("x", {"a=aa": 1, "b=bb": 1})]
    assert table(read(path, text="b")) == [("x", {"bb": 1})]
    with pytest.raises(ValueError, match="must name a string attribute"):
        read(path, text="c")


@pytest.mark.parametrize("rest", ["#data\n4 0 1\n2 0 0\n0 5 1\n", "4 0\n1 2\t0 0 0\n\n5 1"])
def test_trn(rest):
    data = read(write("a.trn", TRN + rest))
    assert table(data) == [(0, {"0": 4, "2": 1}), (0, {"0": 2}), (1, {"1": 5, "2": 1})]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.svm", "1 1:1\n\n2 1:-1", "line 3: the value '-1' is negative"),
        ("a.svm", "1 1:nan", "line 1: the value 'nan' is not a finite number"),
        ("a.svm", "1 1:1e999", "'1e999' is not a finite number"),
        ("a.svm", "1 1:1,5 2:1", "'1,5' is not a finite number"),
        ("a.svm", "1 1:1 2", "'2' is not a pair"),
        ("a.svm", "1 1:", "a count is missing"),
        ("a.svm", "9007199254740993 1:1", "label is too large"),
        ("a.svm", "1\n2\n", "no features"),
        ("a.arff", HEAD + "1,x\n?,x", r"line 6: a count is missing \('\?'\)"),
        ("a.arff", HEAD + "1,x\n1,X", "line 6: 'X' is not a declared value of 'class'"),
        ("a.arff", HEAD + "1", "line 5: the row has fewer values than the 2"),
        ("a.arff", HEAD + "1,x,2", "more values than the 2"),
        ("a.arff", HEAD + "1,,x", "a value is empty"),
        ("a.arff", HEAD + "1,'x", "quote"),
        ("a.arff", HEAD + "{2 1}", "index '2' is past the last of the 2"),
        ("a.arff", HEAD + "{0 1", "closing }"),
        ("a.arff", HEAD + "{1 x,1 y}", "index 1 is repeated"),
        ("a.arff", HEAD + "1,x,{-1}", "weight"),
        ("a.arff", "@attribute a real\n" + HEAD + "1,1,x", "'a' is repeated"),
        ("a.arff", "@attribute a real\n@attribute b {x", "line 2: .* not a list"),
        ("a.arff", "@attribute a real\n1", "line 2: expected '@attribute"),
        ("a.arff", "@attribute a real\n", "no @data"),
        ("a.arff", "@data\n1", "no @attribute"),
        ("a.trn", TRN + "1 1 1\n1 1", "end after 1 of the header's 3 rows"),
        ("a.trn", TRN + "1 1 1\n" * 4, "line 9: there are more numbers"),
        ("a.trn", TRN + "1 1 1\n1 x", r"line 7: the value is not a finite number \('x'\)"),
        ("a.trn", "#features 1\n#classes 2 1\n1", "2 classes, but gives 1 sizes"),
        ("a.trn", "#features 1\n1", "no #classes"),
        ("a.trn", "#features x\n1", "line 1: #features must be followed by whole numbers"),
    ],
)
def test_faults_are_named(name, text, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        read(write(name, text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.svm", f"1 {10**15}:1"),
        ("a.svm", f"1 {2**26}:1"),
        ("a.svm", f"1 {2**64 + 1}:1"),
        ("a.arff", f"{HEAD}{{{10**12} 1}}"),
        ("a.trn", f"#features {10**12}\n#classes 1 1\n1"),
        ("a.trn", f"#features 1\n#classes {10**12} 1\n1"),
        ("a.mtx", f"%%MatrixMarket matrix coordinate real general\n1 {10**12} 1\n1 1 1"),
        ("a.mtx", f"%%MatrixMarket matrix coordinate real general\n{10**12} 1 1\n1 1 1"),
    ],
)
def test_sizes_past_a_limit_are_refused_with_little_memory(name, text):
    path = write(name, text)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="past the limit of"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_too_many_classes_are_refused_before_the_end_of_the_file(monkeypatch):
    shrink_batches(monkeypatch, 2**14)
    text = "".join(f"{i} 1:1\n" for i in range(80_000)) + "bad"
    with pytest.raises(ValueError, match="classes are past the limit of 65,536"):
        read(write("a.svm", text))
