"""Labels reach the right rows, test rows stay out of training, and no file is lost."""

import shutil
from pathlib import Path

import pytest

import fst
from cli_support import ok, refusal
from read_support import case, empty_folder, said, table, write  # noqa: F401

BY_SAMPLE = "sample,group\nS3,b\nS1,a\nS2,a\nS4,b\n"


def chi2(data):
    return dict(zip(data.feature_names, fst.score(data, "chi2").round(4).tolist(), strict=True))


def labels(*arguments, **options):
    return [row["label"] for row in fst.predict(*arguments, **options)]


@pytest.mark.parametrize("name", ["b.h5ad", "b.fasta.gz", "b.ARFF", "b.h5"])
def test_no_output_takes_the_name_of_another_format(name):
    ok("train -o model.fst", case("ens-train.csv"))
    precious = write(name, b"cells")
    for line in ("predict model.fst", "score", "train", "count", "select -k 1"):
        assert "does not write" in refusal(f"{line} -o {name}", case("ens-train.csv"))
    with pytest.raises(ValueError, match=name):
        fst.save(fst.load("model.fst"), name)
    assert precious.read_bytes() == b"cells"


def test_a_column_that_could_name_the_rows_joins_them():
    data = fst.read(case("patient-ids.csv"), labels=case("patient-ids-labels.csv"))
    assert chi2(data) == {"g1": 6.4, "g2": 10.2857}
    mice = write("mice.tsv", "x\tcage_no\ty\n1\t30\t0\n0\t10\t2\n5\t20\t5\n")
    data = fst.read(mice, labels=write("y.csv", "cage_no,diet\n10,fat\n20,lean\n30,none\n"))
    assert table(data) == [("none", {"x": 1}), ("fat", {"y": 2}), ("lean", {"x": 5, "y": 5})]


def test_mothur_is_joined_by_its_groups():
    data = fst.read(case("one.shared"), labels=case("s4-shuffled.tsv"))
    assert data.y.tolist() == list("aabb")
    assert list(chi2(data)) == ["Otu1", "Otu2", "Otu3"]
    assert chi2(data)["Otu1"] == 13.2353
    other = write(
        "b.txt", "label\tGroup\tnumOtus\tA\tB\nunique\tS4\t2\t1\t0\nunique\tS1\t2\t0\t3\n"
    )
    assert table(fst.read(other, labels=write("y.csv", BY_SAMPLE))) == [
        ("b", {"A": 1}),
        ("a", {"B": 3}),
    ]


def test_a_table_of_labels_goes_by_position_only_if_nothing_could_name_the_rows():
    y = write("y.csv", BY_SAMPLE)
    data = fst.read(write("a.csv", "g1,g2\n1,0\n1,1\n0,2\n0,2\n"), labels=y)
    assert (data.y.tolist(), "in their order" in said(data)) == (list("baab"), True)
    with pytest.raises(ValueError, match="name"):
        fst.read(write("b.csv", "well,g1\nA1,1\nA2,1\nA3,0\nA4,0\n"), labels=y)


def test_a_sample_in_several_rows_is_refused():
    with pytest.raises(ValueError, match=r"'S1'"):
        fst.read(case("two-cutoffs.shared"), labels=case("s4-labels.tsv"))
    rows = "sample,g1,g2\nS1,1,0\nS2,2,0\nS3,0,1\nS4,0,2\nS2,3,1\n"
    with pytest.raises(ValueError, match=r"'S2'"):
        fst.read(write("a.csv", rows), labels=write("y.csv", BY_SAMPLE))


def test_names_of_features_may_stand_last():
    data = fst.read(case("names-last.tsv"), transpose=True, labels=case("names-last-labels.csv"))
    assert table(data)[0] == ("a", {"E. coli": 1, "Vibrio": 22})
    assert data.X.shape == (4, 2)
    middle = write("a.csv", "S1,S2,gene,S3,S4\n1,2,Sst,3,4\n5,6,Vip,7,8\n")
    data = fst.read(middle, transpose=True, labels=write("y.csv", BY_SAMPLE))
    assert table(data)[::3] == [("a", {"Sst": 1, "Vip": 5}), ("b", {"Sst": 4, "Vip": 8})]


def test_columns_that_describe_features_are_no_samples():
    other = "Geneid,Chr,Start,End,Strand,Length,S1,S2,S3,S4\n"
    other += "g1,1,5,99,+,95,9,7,0,1\ng2,2,1,80,-,80,0,1,8,6\n"
    for path in (case("featurecounts.txt"), write("a.csv", other)):
        ok(f"train {path} --transpose -o model --labels", case("s4-labels.tsv"))
        assert ok(f"predict model {path} --transpose").out.split() == list("aabb")


def test_a_row_for_each_sample_and_taxon_is_refused():
    rows = [f"c{i // 3},{'abc'[i % 3]}gene,{i * 7 % 5},{'xy'[i // 6]}" for i in range(12)]
    other = write("a.csv", "\n".join(["cell,gene,umis,site", *rows]))
    for path in (case("tidy.csv"), other):
        with pytest.raises(ValueError, match="pivot"):
            fst.read(path, label="site")


def test_test_rows_are_never_trained_on():
    assert "test" in refusal("train -o m", case("splits"))
    assert "test" in refusal("train -o m", case("splits2"), "--test", case("splits2/test.csv"))
    for split in ("train", "test"):
        for i, text in enumerate(["red wine", "blue sky"]):
            write(f"texts/{split}/c{i}/a.txt", text)
    assert "'test'" in refusal("train texts -o m")
    shutil.copy(case("ens-train.csv"), "a.csv")
    Path("link.csv").symlink_to("a.csv")
    write("parts/part-0.csv", Path("a.csv").read_text())
    for data, test in [("a.csv", "a.csv"), ("a.csv", "link.csv"), ("parts", "parts/part-0.csv")]:
        for line in ("train -o m", "select -k 2"):
            assert "training data" in refusal(f"{line} {data} --test {test}")


def test_a_model_that_lacks_much_of_its_evidence_gives_no_labels():
    ok("train -o model", case("ens-train.csv"))
    other = write("a.csv", "ENSG04.1,ENSG03.2\n3,0\n")
    for path in (case("ens-new.csv"), other):
        message = refusal("predict model", path)
        assert "%" in message
        assert "--allow-missing" in message
        assert ok("predict model --allow-missing", path).out
        with pytest.raises(ValueError, match="allow_missing"):
            fst.load("model").predict(fst.read(path, like=fst.load("model")))
    nearly_all = write("b.csv", "ENSG01.4,ENSG02.7,ENSG03.2\n9,0,0\n0,9,0\n")
    assert labels("model", nearly_all) == ["T", "B"]


@pytest.mark.parametrize("word", ["NA", "n/a"])
def test_one_rule_for_a_label_that_may_mean_none(word):
    def outcome(*arguments, **options):
        try:
            return fst.read(*arguments, **options).y.tolist()
        except ValueError:
            return "refused"

    y = ["a", word, "b", "a", "b"]
    rows = [f"S{i},{i + 1},{label}" for i, label in enumerate(y)]
    inside = outcome(write("a.csv", "\n".join(["id,g,label", *rows])))
    counts = write("b.csv", "\n".join(["id,g", *(row.rpartition(",")[0] for row in rows)]))
    pairs = "\n".join(["id,label", *(f"S{i},{label}" for i, label in enumerate(y))])
    assert outcome(counts, labels=write("y.csv", pairs)) == inside != "refused"


@pytest.mark.parametrize(("heading", "options"), [("intent", []), ("topic", ["--no-quotes"])])
def test_a_model_from_lists_finds_the_labels_of_a_file(heading, options):
    texts, y = ["red wine", "white wine", "blue sky", "red sky"], ["drink"] * 2 + ["view"] * 2
    fst.save(fst.train(texts, y), "model")
    write("a.csv", "\n".join([f"text,{heading}", *map(",".join, zip(texts, y, strict=True))]))
    assert "recall" in ok("predict model a.csv --per-class", *options).err.lower()
    write("b.csv", "\n".join(["text", *texts]))
    assert "--label" in refusal("predict model b.csv --per-class")


def test_internal_settings_are_no_options():
    for name in ("is_shard", "earlier", "purpose"):
        with pytest.raises(TypeError, match=name):
            fst.count(case("ens-train.csv"), **{name: True})
