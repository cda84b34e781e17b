"""Files that were misread or wrongly refused. Each has a second input of the same kind."""

import gzip
import json
import mailbox
import shutil
from email.message import EmailMessage
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import fst
from cli_support import ok, refusal
from fst._read.compression import zstd
from read_support import case, empty_folder, parquet, said, shrink_batches, write  # noqa: F401


def given(name):
    return case("files") / name


@pytest.fixture(scope="module")
def model():
    return fst.train(given("parts"))


def answers(model, path, **options):
    return [row["label"] for row in fst.predict(model, path, **options)]


def texts(path, model=None, **options):
    return fst.read(path, like=model, **options).texts


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


# Loss and silent misreads


@pytest.mark.parametrize("name", ["answers.csv", "zz.csv"])
def test_a_part_that_lacks_the_text_is_named(model, name):
    shutil.copytree(given("parts"), "parts")
    fst.save(model, "model.fst")
    ok("predict model.fst parts -o", f"parts/{name}")
    message = refusal("predict model.fst parts -o other.csv")
    assert f"{name}: this part lacks the column 'text'" in message
    assert len(answers(model, "parts", ignore=name)) == 6


def test_parts_with_other_labels_or_counts_are_named():
    write("texts/a.csv", "text,label\nred wine,x\n")
    write("texts/b.csv", "text,kind\nblue sky,y\n")
    with pytest.raises(ValueError, match=r"b\.csv: this part lacks the column 'label'"):
        fst.read("texts")
    write("counts/a.csv", "label,aa,bb\nx,1,2\n")
    write("counts/b.csv", "label,bb,Aa\ny,1,2\n")
    with pytest.raises(ValueError, match=r"b\.csv: this part has counts in the column 'Aa'"):
        fst.read("counts")


def test_a_cell_that_is_like_a_heading_is_data(model):
    assert texts(given("class-named-text.csv"), model)[0] == "text my sister that i am late"
    assert len(answers(model, given("class-named-text.csv"))) == 5
    path = write("a.csv", "query,kind\nwhat is it,category\nsay hello,label\nsay bye,chat\n")
    assert texts(path, model) == ["what is it", "say hello", "say bye"]


@pytest.mark.parametrize(
    "content",
    [
        given("comma-lines.txt").read_text(),
        "Alright, thanks\n",
        "Yes; please\nNo; thanks\n",
        "10:30 11:00 or later\n",
        '{"quoted" in braces}\nand more\n',
        "> you wrote\n...\n",
    ],
)
def test_lines_with_punctuation_are_lines(model, content):
    assert texts(write("a.txt", content), model) == content.splitlines()


def test_shards_named_json_are_tables(model):
    assert len(answers(model, given("shards-json"))) == 4
    assert fst.count(given("shards-json"), label="metadata.queue").rows.sum() == 4
    write("arrays/a.json", json.dumps([{"text": "a b"}, {"text": "c d"}], indent=2))
    assert texts("arrays", model) == ["a b", "c d"]
    assert len(texts("arrays", model, format="folder")) == 1


def test_shards_without_a_suffix_are_read_or_named(model):
    rows = json_lines([{"text": "a b"}, {"text": "c d"}])
    write("hadoop/part-00000", rows)
    write("packed/00.gz", gzip.compress(rows.encode()))
    assert texts("hadoop", model) == texts("packed", model, format="jsonl") == ["a b", "c d"]
    with pytest.raises(ValueError, match=r"holds JSON Lines; set format \(--format\) to jsonl"):
        answers(model, "packed")


def test_a_stray_file_among_shards_is_named(model):
    with pytest.raises(ValueError, match=r"stats\.json"):
        answers(model, given("shards-stats"))
    assert len(answers(model, given("shards-stats"), ignore="stats.json")) == 4
    shutil.copytree(given("parts"), "parts")
    write("parts/notes.txt", "made on Monday")
    with pytest.raises(ValueError, match=r"leave out 'notes\.txt' with ignore"):
        answers(model, "parts")


def test_what_is_left_out_of_a_folder_is_told():
    data = fst.read(given("by-class"))
    assert sorted(data.y.tolist()) == ["contract"] * 2 + ["invoice"] * 2 + ["license"] * 2
    for name in "readme.csv", "a.csv", "_old/b.csv", ".hidden/c.csv":
        write(f"parts/{name}", "text,label\nred wine,x\n")
    write("parts/README.md", "About")
    write("parts/_SUCCESS", "")
    data = fst.read("parts")
    assert len(data.y) == 2
    assert "'README.md', '_old/b.csv'." in said(data)
    assert "'.hidden'" in said(data)


def test_an_index_that_is_saved_as_a_range_joins_the_labels():
    data = fst.read(given("range-index.parquet"), labels=given("range-index-labels.csv"))
    assert (data.y.tolist(), data.feature_names.tolist()) == (list("xxxyyy"), ["a", "b"])
    pd.DataFrame({"a": [1, 5, 1, 5, 1, 5], "b": 2})[::-2].to_parquet("b.parquet")
    labels = write("b.csv", ",label\n1,one\n3,three\n5,five\n")
    assert fst.read("b.parquet", labels=labels).y.tolist() == ["five", "three", "one"]


def test_a_table_of_labels_is_never_joined_by_a_doubtful_key():
    counts = write("a.csv", "aa,bb\n1,0\n1,1\n0,2\n")
    shuffled = write("shuffled.csv", ",label\n2,z\n0,x\n1,y\n")
    with pytest.raises(ValueError, match=r"--id\), or set it to none"):
        fst.read(counts, labels=shuffled)
    assert fst.read(counts, labels=shuffled, id="none").y.tolist() == list("zxy")
    two_keys = write("b.csv", "index,sample,aa\n0,s1,1\n1,s2,1\n2,s3,0\n")
    labels = write("labels.csv", "index,sample,label\n0,s3,z\n1,s1,x\n2,s2,y\n")
    with pytest.raises(ValueError, match="by 'index' or by 'sample'"):
        fst.read(two_keys, labels=labels)
    assert fst.read(two_keys, labels=labels, id="sample", ignore="index").y.tolist() == list("xyz")


def test_mulan_s_labels_are_in_the_file_beside():
    data = fst.read(given("mulan.arff"))
    assert (data.y[0], len(data.feature_names)) == (["l0", "l2"], 5)
    shutil.copy(given("mulan.arff"), "scene-train.arff")
    nested = '<label name="l0"><label name="l1"/></label>'
    write("scene.xml", f'<labels xmlns="http://mulan.sourceforge.net/labels">{nested}</labels>')
    assert fst.read("scene-train.arff").y[2] == ["l1"]


@pytest.mark.parametrize("name", ["mothur-silva", "gtdb", "rdp11", "pr2-long", "unite-insd"])
def test_the_lineages_of_reference_sets(name):
    data = fst.read(given(f"headers/{name}.fa"), ranks="|" if "pr2" in name else ";")
    assert len(set(data.y)) == 4
    assert f"the first is {data.y[0]!r}" in said(data)
    assert "P0" in data.y[0].replace("|", ";").split(";")[1]


def test_lineages_that_would_begin_with_an_id_are_named():
    path = write("a.fa", "".join(f">X{i}:Bacteria;P0;G{i % 2}\nACGTACGTAA\n" for i in range(6)))
    with pytest.raises(ValueError, match=r"begin with an id.*--labels"):
        fst.read(path, ranks=";")


@pytest.mark.parametrize("ending", ["g__", "D_3__", "__", "D_2__;D_3__"])
def test_a_rank_without_a_name(ending):
    labels = [f"a;b;{ending}", "a;b", "a;c;d"] * 4
    model = fst.train(["red wine", "red wine", "blue sky"] * 4, labels, ranks=";")
    assert model.classes_.tolist() == ["a;b", "a;c;d"]


@pytest.mark.parametrize(("name", "mark"), [("hash-labels", "#"), ("spaced-labels", "space")])
def test_labels_that_any_mark_joins_are_named(name, mark):
    with pytest.raises(ValueError, match=f"--label-separator\\) to '?{mark}"):
        fst.read(given(f"{name}.csv"))
    assert len(fst.train(given(f"{name}.csv"), label_separator=mark).classes_) == 4


@pytest.mark.parametrize(
    "classes",
    [
        ["very bad", "bad", "neutral", "good", "very good"],
        [f"{kind}_{time}" for kind in "TBN" for time in ("early", "mid", "late")],
        ["card_arrival", "lost_card", "card_lost_abroad", "arrival"],
    ],
)
def test_marks_within_names_join_nothing(classes):
    path = write("a.csv", "text,label\n" + "".join(f"some words,{c}\n" for c in classes * 2))
    assert sorted(set(fst.read(path).y)) == sorted(classes)


@pytest.mark.parametrize("mark", [";", " | ", "#", " > "])
def test_several_lineages_in_a_cell_are_named(mark):
    labels = ["Home > Garden", "Toys > Cars", f"Home > Garden{mark}Toys > Cars"] * 2
    path = write("a.tsv", "text\tlabel\n" + "".join(f"some words\t{c}\n" for c in labels))
    with pytest.raises(ValueError, match="several lineages"):
        fst.read(path, ranks=">")
    with pytest.raises(ValueError, match="several lineages"):
        fst.train(["some words"] * 6, labels, ranks=">")


def test_a_row_for_each_label():
    path = given("row-per-label.csv")
    by_text = pd.read_csv(path).groupby("text", sort=False)["label"].unique().map(list)
    n_several = sum(len(labels) > 1 for labels in by_text)
    assert f"for {n_several} texts. If" in said(fst.read(path))
    assert fst.read(path, row_per_label=True).y.tolist() == by_text.tolist()
    rows = [("red wine", "x"), ("blue sky", "y"), ("red wine", "z")]
    apart = write("a.jsonl", json_lines({"text": text, "label": label} for text, label in rows))
    assert "--row-per-label" in said(fst.read(apart))
    assert fst.read(apart, row_per_label=True).y.tolist() == [["x", "z"], ["y"]]


def test_a_model_of_one_class_is_named():
    message = refusal("train --text text -o a.fst", given("accept-reject.jsonl"))
    assert "'TOPIC' in the column 'label'" in message
    model = fst.train(given("accept-reject.jsonl"), text="text", label="answer")
    assert model.classes_.tolist() == ["accept", "reject"]
    with pytest.raises(ValueError, match="nothing to tell apart"):
        fst.train(write("a.txt", "__label__x red wine\n__label__x blue sky\n"))


@pytest.mark.parametrize("name", ["validation", "valid", "dev", "val"])
def test_a_folder_with_held_out_parts_is_named(name):
    for part in "train", name:
        write(f"tables/{part}-00000-of-00001.csv", "text,label\nred wine,x\n")
        write(f"texts/{part}/x/1.txt", "red wine")
    for folder in "tables", "texts":
        with pytest.raises(ValueError, match=f"holds both 'train.*' and '{name}"):
            fst.read(folder)


def test_times_are_no_counts():
    assert fst.read(given("durations.parquet")).feature_names.tolist() == ["a", "b"]
    frame = pd.DataFrame({"a": [1, 5, 1, 5], "b": 2, "label": list("xyxy")})
    frame["month"] = pd.PeriodIndex(["2024-01", "2024-01", "2024-05", "2024-02"], freq="M")
    frame.to_parquet("a.parquet")
    data = fst.read("a.parquet")
    assert (data.feature_names.tolist(), "'month'" in said(data)) == (["a", "b"], True)


def message(subject, body):
    mail = EmailMessage()
    mail["From"] = "someone@example.org"
    mail["Subject"] = subject
    mail.set_content(body, charset="latin-1", cte="base64")
    mail.add_alternative("<p>not again</p>", subtype="html")
    mail.add_attachment("an attachment", filename="a.txt")
    return mail


def test_mail_is_decoded(model):
    data = fst.read(given("mail"))
    assert all("grüße" in text and "Content-Type" not in text for text in data.texts)
    assert len(answers(model, given("mail/spam/0.eml"))) == 1
    box = mailbox.mbox("inbox")
    for subject in "Café", "Tea":
        box.add(message(subject, "Grüße\nFrom me"))
    box.close()
    expected = [f"someone@example.org\n{subject}\nGrüße\nFrom me\n" for subject in ("Café", "Tea")]
    assert texts("inbox", model) == expected
    write("maildir/x/0001", message("Café", "Grüße\nFrom me").as_bytes())
    write("maildir/y/all.mbox", Path("inbox").read_bytes())
    data = fst.read("maildir")
    assert (data.texts, data.y.tolist()) == ([expected[0], *expected], list("xyy"))


# Refusals and false causes


def test_zstd():
    expected = fst.read(given("nested.jsonl"), label="metadata.queue").texts
    write("folder/a.jsonl.zst", given("nested.jsonl.zst").read_bytes())
    first, rest = given("nested.jsonl").read_bytes().split(b"\n", 1)
    skipped = b"\x50\x2a\x4d\x18\x01\0\0\0?"
    frames = skipped + zstd.compress(first + b"\n") + zstd.compress(rest)
    for path in given("nested.jsonl.zst"), "folder", write("frames", frames):
        assert texts(path, label="metadata.queue") == expected
    with pytest.raises(ValueError, match="damaged or cut short"):
        fst.read(write("short.jsonl.zst", frames[:-9]), label="metadata.queue")


def test_nested_fields_go_by_a_dotted_name():
    data = fst.read(given("nested.jsonl"), label="metadata.queue")
    assert data.y.tolist() == ["billing", "shipping"] * 2
    docs = [{"body": "red wine"}, {"body": "blue sky"}]
    meta = [{"a.b": {"topic": "x"}}, {"a.b": {"topic": "y"}}]
    lines = json_lines({"doc": doc, "meta": more} for doc, more in zip(docs, meta, strict=True))
    for path in write("a.jsonl", lines), parquet("a.parquet", doc=docs, meta=meta):
        model = fst.train(path, text="doc.body", label="meta.a.b.topic")
        rows = fst.predict(model, path)
        assert ([row["label"] for row in rows], rows.report.accuracy) == (["x", "y"], 1)


def test_a_record_of_labels_is_named():
    for options in {}, {"label": "cats"}:
        with pytest.raises(ValueError, match=r"--label-columns.*'cats\.pos', 'cats\.neg'"):
            fst.read(given("cats.jsonl"), **options)
    data = fst.read(given("cats.jsonl"), label_columns="cats.pos,cats.neg")
    assert data.y[:2].tolist() == [["cats.pos"], ["cats.neg"]]


UNLABELLED = {
    "a.csv": ("text,label\n", "some words,{}\n", "no label,\n"),
    "a.jsonl": ("", '{{"text": "some words", "label": "{}"}}\n', '{"text": "no label"}\n'),
    "a.txt": ("", "__label__{} some words\n", "no label\n"),
    "a.svm": ("", "{} 1:1 2:1\n", "1:1\n"),
    "a.arff": ("@attribute a numeric\n@attribute class {0,1}\n@data\n", "1,{}\n", "1,?\n"),
}


@pytest.mark.parametrize("name", UNLABELLED)
@pytest.mark.parametrize("at", [0, 40])
def test_rows_without_a_label_have_one_rule(monkeypatch, name, at):
    shrink_batches(monkeypatch, 256)
    head, labelled, unlabelled = UNLABELLED[name]
    rows = [labelled.format(i % 2) for i in range(40)]
    path = write(name, head + "".join([*rows[:at], unlabelled, *rows[at:]]))
    data = fst.read(path)
    assert list(map(str, data.y)) == ["0", "1"] * 20
    assert "Rows without a label were left out: 1 of 41" in said(data)
    assert fst.count(path).rows.sum() == 40
    assert len(answers(fst.train(path), path)) == 41


def test_a_partly_labelled_file_trains_and_tests():
    assert len(fst.read(given("partly-labelled.csv")).y) == 40
    shutil.copy(given("partly-labelled.csv"), "test.csv")
    result = ok("train --test test.csv --json -o a.fst", given("partly-labelled.csv"))
    assert sum(entry["rows"] for entry in json.loads(result.out)["per_class"]) == 40


@pytest.mark.parametrize("at", [0, 40])
def test_among_several_labels_a_line_without_any_has_none(monkeypatch, at):
    shrink_batches(monkeypatch, 256)
    lines = ["__label__a one"] * 40
    lines.insert(at, "none at all")
    lines.insert(20, "__label__a __label__b two")
    assert fst.read(write("a.txt", "\n".join(lines))).y.tolist().count([]) == 1


def test_lines_with_a_list_of_labels():
    assert len(fst.read(given("lines.txt"), labels=given("lines-labels.txt")).y) == 60
    lines = ['"Well, no', 'he said, "yes"', "so, then"]
    path = write("a.txt", "\n".join(lines))
    assert texts(path, labels=write("labels.txt", "x\ny\nx\n")) == lines


def test_other_quotes_are_read_by_the_option_that_is_named():
    with pytest.raises(ValueError, match="--quote-mark"):
        fst.read(given("single-quotes.csv"), no_header=True)
    data = fst.read(given("single-quotes.csv"), no_header=True, quote_mark="'")
    assert (len(data.y), data.texts[0].endswith("; neduvi zolotana mebe")) == (60, True)
    for path in given("backslash-quotes.csv"), write("a.csv", 'text,label\n"say \\"no\\" now",x\n'):
        with pytest.raises(ValueError, match="--escape"):
            fst.read(path)
        assert '"no"' in texts(path, escape="\\")[0]


def test_several_labels_in_svmlight():
    assert fst.read(given("several-labels.svm")).y[:3].tolist() == [[0, 2], [1], []]
    path = write("a.svm", "# a, b\n 1:1\n3 1:2\n10,3,7 2:1 # c,d\n")
    assert fst.read(path).y.tolist() == [[], [3], [10, 3, 7]]


def test_lists_of_floats_and_of_other_libraries_are_several_labels():
    assert fst.train(given("float-lists.parquet")).classes_.tolist() == [0, 1, 2]
    flags = parquet("a.parquet", text=["a b", "c d"], labels=[[True, False], [True, True]])
    assert fst.train(flags).classes_.tolist() == [0, 1]
    X = ["red wine", "blue sky", "red sky"] * 4
    lists = [["x"], ["y"], ["x", "y"]] * 4
    for y in pl.Series(lists), pa.array(lists), pa.chunked_array([lists]):
        model = fst.train(X, y)
        assert model.predict(X[:3]) == lists[:3]
        assert model.report(X, y).micro_f1 == 1


def test_booleans_have_one_spelling():
    assert fst.read(given("bool.parquet")).y.tolist() == fst.read(given("bool.csv")).y.tolist()
    capitals = write("r.csv", given("bool.csv").read_text().replace("True", "TRUE"))
    for test in given("bool.csv"), capitals:
        result = ok("train --json -o a.fst --test", test, given("bool.parquet"))
        assert json.loads(result.out)["accuracy"] == 1


def test_a_last_record_without_a_sequence_is_as_any_other():
    options = {"label": "header", "terms": "dna:2"}
    assert texts(given("last-empty.fa"), **options) == ["ACGT", ""]
    assert texts(write("a.fa", ">b y\n>a x\nACGT\n>c z"), **options) == ["", "ACGT", ""]


@pytest.mark.parametrize("name", [".zgroup", "zarr.json"])
def test_a_zarr_store_is_named(name):
    write(f"cells.zarr/{name}", "{}")
    write("cells.zarr/X/0", b"\0\xff")
    write("cells.zarr/obs/zarr.json", "{}")
    with pytest.raises(ValueError, match=r"Zarr store; save it as \.h5ad"):
        fst.read("cells.zarr")


@pytest.mark.parametrize("k", [None, 2])
def test_a_matrix_without_names_goes_by_position(k):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = rng.poisson(np.array([[1, 1, 9, 1, 1], [1, 1, 1, 1, 9]])[y])
    model = fst.train(X, y, k)
    sparse.save_npz("a.npz", sparse.csr_array(X))
    assert answers(model, "a.npz") == model.predict(X).tolist()
    assert model.predict(fst.read("a.npz", like=model)).tolist() == model.predict(X).tolist()
    sparse.save_npz("b.npz", sparse.csr_array(np.hstack([X, X])))
    with pytest.raises(ValueError, match="10 features, but the training matrix had 5"):
        answers(model, "b.npz")


def test_counts_with_ranks_train_or_are_refused_at_once():
    assert "give the files to train" in refusal(
        "count --ranks ; -o a.fst", given("headers/gtdb.fa")
    )
    path = write("a.csv", "text,label\n" + "red wine,a;b\nblue sky,a;c\n" * 4)
    assert fst.train(fst.count(path, ranks=";")).predict(["wine"]).tolist() == ["a;b"]


def test_two_columns_that_could_be_the_label_are_named():
    rows = "".join(f"some words {i},{i % 3},{'ab'[i % 2]}\n" for i in range(12))
    with pytest.raises(ValueError, match=r"plainly the label.*'stars', 'country'"):
        fst.read(write("a.csv", "review,stars,country\n" + rows))


@pytest.mark.parametrize(
    ("top", "row", "line"),
    [
        ("Exported by,Anna\nid,text\n", "{i},red wine", 2),
        ("Exported on,May\n\nutterance,intent\n", "red wine {i},drink", 3),
    ],
)
def test_a_title_as_wide_as_the_table_is_not_its_header(top, row, line):
    model = fst.train(["red wine", "blue sky"], ["x", "y"], terms="words")
    path = write("a.csv", top + "".join(row.format(i=i) + "\n" for i in range(4)))
    with pytest.raises(ValueError, match="header_line"):
        list(fst.predict(model, path))
    assert len(list(fst.predict(model, path, header_line=line))) == 4


def test_lines_that_hold_a_usual_heading_are_not_taken_for_a_table():
    model = fst.train(["red wine", "blue sky"], ["x", "y"], terms="words")
    with pytest.raises(ValueError, match="format"):
        list(fst.predict(model, write("a.txt", "ok,message\nyes,thanks\n")))


def test_whole_labels_match_though_a_gap_has_made_them_fractions():
    model = fst.train(write("a.csv", "text,label\nred wine,1.0\nblue sky,2.0\nwhat,\n"))
    test = fst.read(write("b.csv", "text,label\nwine,1\nsky,2\n"), like=model)
    assert model.report(test).accuracy == 1
