"""Files that invite a silent misread. Each of tests/cases comes with another of its kind."""

import json
import re

import pytest

import fst
from fst import read
from read_support import case, empty_folder, parquet, predicted, said, table, write  # noqa: F401


@pytest.fixture
def train():
    return read(case("train.csv"))


def test_prediction_keeps_rows_that_look_like_totals_or_are_empty(train):
    assert len(predicted(case("average.csv"), train)[0]) == 4
    assert read(case("average.csv")).y.tolist() == ["good", "average", "poor", "poor"]
    assert len(predicted(write("a.csv", "id,text\n1,rice\n,\nTotal,\n4,roses\n"), train)[0]) == 4
    assert len(predicted(write("b.csv", "text\nrice\n\nroses\n\n"), train)[0]) == 3
    path = write("c.csv", "label,aa,bb\nx,1,2\n,,\ny,0,3\nx,4,0\nTotal,5,5\n")
    counts = read(path)
    rows, notes = predicted(path, counts)
    assert (counts.X.shape[0], len(rows), rows[1][1]) == (3, 5, {})
    assert "looks like a total" in notes


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (case("lines.txt").read_text(), 3),
        ("Hello, is there rice\n\nboil it, then rest\n\n", 4),
        ("message\nrice\n", 2),
        ('"Early" rice\tnow\n> boil the rice\n', 2),
        ("id,text\n1,boil the rice\n", 1),
    ],
)
def test_plain_text_is_lines_unless_it_plainly_has_a_header(train, text, rows):
    assert len(predicted(write("a.txt", text), train)[0]) == rows


@pytest.mark.parametrize("text", ["text\nrice\nroses\n", "id;query\n1;boil the rice\n2;prune it\n"])
def test_text_that_could_be_lines_or_a_table_is_named(train, text):
    path = write("a.txt", text)
    with pytest.raises(ValueError, match=r"--format\) to lines or to csv"):
        predicted(path, train)
    assert [len(predicted(path, train, format=name)[0]) for name in ("lines", "csv")] == [3, 2]


def test_quoted_cells_between_tabs():
    with pytest.raises(ValueError, match=r"line 2: .*--quotes.*--no-quotes"):
        read(case("quoted.tsv"))
    assert read(case("quoted.tsv"), quotes=True).y.tolist() == ["x", "y", "y"]
    assert read(case("quoted.tsv"), quotes=False).y.tolist() == ["x", "second", "y", "y"]
    path = write("a.tsv", 'text\tlabel\n"aa\tbb\tcc\n\n""dd"" ee"\tx\nff gg\ty\n')
    assert [(y, len(terms)) for y, terms in table(read(path))] == [("x", 5), ("y", 2)]
    path = write("b.tsv", 'label\ttext\nx\t"aa bb\ny\tcc"\ny\tdd ee\n')
    assert [len(read(path, quotes=quotes).y) for quotes in (False, True)] == [3, 2]
    for later, n_rows in ('a "stray" quote', 4), ('"a ""doubled"" quote"', 3):
        assert len(read(write("c.tsv", f"{path.read_text()}x\t{later}\n")).y) == n_rows


def test_joined_exports():
    assert read(case("joined.csv")).y.tolist() == ["x", "y"]
    part = '\ufeff"label";"aa"\r\n"x";1\r\n'
    assert table(read(write("a.csv", part * 3))) == [("x", {"aa": 1})] * 3


def test_oranges_header_lines():
    assert read(case("orange.tab")).y.tolist() == ["garden"] * 2 + ["kitchen"] * 2
    path = write(
        "a.tab", "aa\tbb\tage\tkind\nc\tc\tc\t0 1\n\t\tmeta\tclass\n1\t2\t50\t0\n0\t3\t9\t1\n"
    )
    assert table(read(path)) == [("0", {"aa": 1, "bb": 2}), ("1", {"bb": 3})]


def test_a_pandas_index_is_no_feature():
    for name in ("pandas-index.parquet", "pandas-index.csv"):
        assert read(case(name)).feature_names.tolist() == ["a", "b"]
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"year": [7, 7, 9], "cell": [3, 1, 3], "aa": 1, "label": list("xyx")})
    frame.set_index(["year", "cell"]).to_parquet("a.parquet")
    assert read("a.parquet").feature_names.tolist() == ["aa"]
    path = write("a.csv", ",Unnamed: 0,aa,label\n0,4,1,x\n1,4,2,y\n")
    assert read(path).feature_names.tolist() == ["aa"]


def test_row_ids_in_arff():
    data = read(case("row-number.arff"))
    assert (data.feature_names.tolist(), data.row_names[-1]) == (["a"], "12")
    assert read(case("row-number.arff"), id="none").feature_names.tolist() == ["ID", "a"]
    head = (
        "@attribute a real\n@attribute n real\n@attribute doc_id string\n@attribute c {x}\n@data\n"
    )
    path = write("a.arff", head + "".join(f"{{0 2,1 {i},2 d{i}}}\n" for i in range(12)))
    assert read(path).feature_names.tolist() == ["a"]


def test_a_count_that_is_called_like_a_row_number():
    assert read(case("not-an-id.csv")).feature_names.tolist() == ["NO", "Copy Number", "g1"]
    path = write(
        "a.csv",
        "Id,Ticket No,aa,label\n" + "".join(f"{i * 7 % 12},{9000 - i},1,x\n" for i in range(12)),
    )
    data = read(path)
    assert data.feature_names.tolist() == ["aa"]
    assert "set id (--id) to none" in said(data)
    assert read(path, id="none").X.shape[1] == 3
    assert read(path, id="Ticket No").feature_names.tolist() == ["Id", "aa"]


def test_the_class_comes_first_after_wekas_text_filters():
    assert read(case("class-first.arff")).y.tolist() == ["garden"] * 2 + ["kitchen"] * 2
    text = case("class-first.arff").read_text().replace("@@class@@", "topic")
    with pytest.raises(ValueError, match=r"plainly the label; .*--label"):
        read(write("a.arff", text))
    filtered = text.replace("notes", "'notes-weka.filters.StringToWordVector-R1-C-N0'")
    assert read(write("b.arff", filtered)).y[-1] == "kitchen"


def test_parquet_bytes_are_text_and_records_are_not():
    assert {"café", "bowl"} <= set(read(case("bytes.parquet")).feature_names)
    path = parquet("a.parquet", post=["thé vert".encode()], about=[{"a": "bb cc"}], label=[b"x"])
    assert table(read(path)) == [("x", {"thé": 1, "vert": 1})]
    with pytest.raises(ValueError, match="'about' holds several values"):
        read(path, text="about")


def test_nan_is_missing():
    assert "left out: 1 of 3, such as line 1" in said(read(case("nan.jsonl")))
    rest = case("nan.jsonl").read_text().partition("\n")[2]
    assert table(read(write("a.jsonl", rest))) == [("y", {}), ("y", {"red": 1, "sky": 1})]
    assert len(read(parquet("a.parquet", text=["aa", "bb"], label=[1.0, float("nan")])).y) == 1


def test_a_feature_map_gives_names_and_their_ids():
    with pytest.raises(ValueError, match=r"ids 1 to 3, but .* has 3 names, from id 0"):
        read(case("featmap.svm"), feature_names=case("featmap.txt"))
    data = read(write("a.svm", "0 1:2\n"), feature_names=case("featmap.txt"))
    assert table(data) == [(0, {"rice": 2})]
    assert table(read("a.svm", feature_names=write("map", "1\taa\n2\tbb\n"))) == [(0, {"aa": 2})]


def test_a_guessed_label_with_a_class_for_each_row():
    with pytest.raises(ValueError, match=r"--no-header"):
        read(case("no-header.csv"))
    with pytest.raises(ValueError, match="--no-header"):
        read(case("no-header.csv"), text="Roses open early this year")
    path = write("a.csv", "cell,aa,bb\n" + "".join(f"c{i},1,2\n" for i in range(6)))
    with pytest.raises(ValueError, match=r"6 classes in 6 rows.*--label"):
        read(path)
    assert len(set(read(path, label="cell").y)) == 6


def test_no_label_is_guessed_for_prediction(train):
    for path in (case("unlabelled.csv"), write("a.csv", "text,desk\nrice,a\nroses,a\n")):
        rows, notes = predicted(path, train)
        assert {y for y, _ in rows} == {None}
        assert "Labels are" not in notes
        assert read(path, like=train).y is None


def test_a_symmetric_matrix_that_is_cut_short():
    text = "%%MatrixMarket matrix array integer symmetric\n3 3\n1\n2\n3\n4\n5\n"
    for path, y in ((case("cut-short.mtx"), "x\ny\n"), (write("a.mtx", text), "x\ny\nx\n")):
        with pytest.raises(ValueError, match="cut short"):
            read(path, labels=write("y", y))
    assert read(write("b.mtx", text + "6\n"), labels="y").X.sum() == 31


def test_words_keep_their_marks():
    assert "किताब" in read(case("hindi.csv")).feature_names
    assert {"izmir", "bilgi"} <= set(read(case("turkish.csv")).feature_names)
    assert read(write("a.csv", "text,label\nபுத்தகம்,x\n")).feature_names.tolist() == ["புத்தகம்"]


def test_reads_are_for_a_model_of_sequences(train):
    sequences = read(case("sequences.tsv"), terms="dna:3")
    other = write("reads", "@a 1\nATG\nGCA\n+a 1\n@@@\n+++\n@b\nGGC\n+\nIII\n")
    for path in (case("reads.fastq"), other):
        assert len(predicted(path, sequences)[0]) == 2
        with pytest.raises(ValueError, match="holds sequences, but the training data was text"):
            predicted(path, train)


def test_an_otu_table():
    labels = write("samples.csv", "sample,group\nS4,b\nS3,b\nS1,a\nS2,a\n")
    text = case("biom.tsv").read_text().partition("\n")[2].replace("\t", ",")
    other = write("a.csv", text.replace("#OTU ID", "name").replace("taxonomy", "Consensus Lineage"))
    for path in (case("biom.tsv"), other):
        data = read(path, transpose=True, labels=labels)
        assert table(data)[0] == ("a", {"OTU_1": 9, "OTU_3": 2})
        assert (data.X.shape, data.y.tolist()) == ((4, 3), list("aabb"))
        with pytest.raises(ValueError, match=r"--transpose.*--labels"):
            read(path)


def test_names_in_another_letter_case():
    human = read(case("human.csv"))
    with pytest.raises(ValueError, match="1 of 4 features was found, and 3 differ only in letter"):
        predicted(case("mouse.csv"), human)
    lower = read(write("a.csv", "cd3e,cd19,label\n1,2,T\n"))
    with pytest.raises(ValueError, match="0 of 4 features were found, and 2 differ"):
        human.vocabulary.align(lower.X, lower.vocabulary)


@pytest.mark.parametrize(
    "labels", [("a; b", "a;b", "a;b;"), ("k|p", "k | p"), ("T  cell", "T cell")]
)
def test_labels_that_differ_in_spaces_or_a_last_mark(labels):
    path = write("a.tsv", "label\taa\n" + "".join(f"{label}\t1\n" for label in labels))
    assert "look alike" in said(read(path))


def test_words_that_plainly_fail(train):
    thai = write("a.csv", "text,label\nหนังสือเล่มนี้ดีมาก,x\n")
    rna = write("b.csv", "label,read\nx,acguacguacguuuagc\ny,ggcuacguacguuuagc\n")
    for path in (case("chinese.csv"), thai):
        assert "--terms chars" in said(read(path))
        assert "--terms" not in said(read(path, terms="chars"))
    for path in (case("sequences.tsv"), rna):
        kmers = read(path, terms="dna-canonical").feature_names.tolist()
        assert read(path).feature_names.tolist() == kmers
    assert "--terms" not in said(train)


@pytest.mark.parametrize("kind", ["csv", "parquet", "jsonl"])
def test_a_folder_of_parts_is_one_table(kind):
    for label, year, count in (("x%2Fz", 2023, 1), ("y", 2024, 2)):
        name = f"parts/label={label}/year={year}/part-0.{kind}"
        if kind == "parquet":
            parquet(name, aa=[count])
        else:
            write(name, f"aa\n{count}\n" if kind == "csv" else json.dumps({"aa": count}))
    write("parts/_SUCCESS", "")
    assert table(read("parts")) == [("x/z", {"aa": 1}), ("y", {"aa": 2})]


def test_parts_side_by_side():
    for name, rows in {"a": "red wine,x\n", "b": "", "c": "blue sky,y\n"}.items():
        write(f"parts/{name}.csv", "text,label\n" + rows)
    assert read("parts").y.tolist() == fst.count("parts").classes.tolist() == ["x", "y"]
    write("parts/d.csv", "text,label\naa,\n")
    assert re.search(r"left out: 1 of 3, such as line 2 of .*d\.csv", said(read("parts")))


@pytest.mark.parametrize("name", ["id", "tally"])
def test_shards_agree_on_what_is_an_id(name):
    head = f"{name},aa,label\n"
    a = write("a.csv", head + "".join(f"{i},1,x\n" for i in range(1, 13)))
    b = write("b.csv", head + "3,1,y\n3,1,y\n")
    assert fst.count([a, b]).feature_names.tolist() == ["aa"]
    assert fst.count([b, a]).tokens.toarray().tolist() == [[78, 12], [6, 2]]
    with pytest.raises(ValueError, match=f"the column '{name}' is a feature in some"):
        fst.merge([fst.count(a), fst.count(b)])
