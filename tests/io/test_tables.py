"""CSV, TSV, JSON Lines and Parquet, as counts and as text."""

import json
import os
from datetime import datetime

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from fst._read.reading import read
from read_support import empty_folder, parquet, table, write  # noqa: F401

COUNTS = "label,aa,bb\nx,1,2.5\ny,0,3\nx,4,0\n"
ROWS = [("x", {"aa": 1, "bb": 2.5}), ("y", {"bb": 3}), ("x", {"aa": 4})]
TEXTS = 'text,label\n"Red, red wine",x\nblue sky,y\n"the ""red""\nsky",x\n'
TERMS = [
    ("x", {"red": 2, "wine": 1}),
    ("y", {"blue": 1, "sky": 1}),
    ("x", {"the": 1, "red": 1, "sky": 1}),
]
ANY_TABLE = {
    "clean": lambda t: t,
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "mixed ends": lambda t: t.replace("\n", "\r\n", 1).rstrip(),
    "mark": lambda t: "\ufeff" + t,
    "semicolons": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "bars": lambda t: t.replace(",", "|"),
    "sep line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "spaces": lambda t: t.replace(",", ", "),
    "capitals": lambda t: t.replace("label", "Label ").replace("text", "TEXT"),
    "empty rows": lambda t: "\n" + t.replace("\n", "\n\n  \n", 1) + ",\n\n",
    "title": lambda t: "My data\n" + t,
    "padded title": lambda t: "My data;\n;\n" + t.replace(",", ";"),
    "export details": lambda t: "Exported,2024-01-31\nBy,me\n\n" + t,
    "title with a comma": lambda t: "Tickets, March 2024\n" + t,
}


@pytest.mark.parametrize("way", ANY_TABLE)
def test_a_table_saved_another_way_reads_the_same(way):
    assert table(read(write("a.csv", ANY_TABLE[way](COUNTS)))) == ROWS
    assert table(read(write("b.csv", ANY_TABLE[way](TEXTS)))) == TERMS


@pytest.mark.parametrize(
    ("spoil", "flag", "options"),
    [
        (lambda t: "Exported on:,2024-01-31\nBy,me\n" + t, "--header-line", {"header_line": 3}),
        (lambda t: t + t.partition("\n")[0], "--repeated-header", {"repeated_header": True}),
        (lambda t: t + ("Total,5,5.5" if t == COUNTS else "Total,3"), "--totals", {"totals": True}),
    ],
)
def test_what_only_counts_can_settle_is_named_among_texts(spoil, flag, options):
    assert table(read(write("a.csv", spoil(COUNTS)))) == ROWS
    path = write("b.csv", spoil(TEXTS))
    with pytest.raises(ValueError, match=flag):
        read(path)
    assert table(read(path, **options)) == TERMS


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("label;aa;bb\nx;1;2,5\ny;0;3\nx;4,0;0\n", "'label'"),
        ('label,aa,bb\nx,1,"2,5"\ny,0,3\nx,4,0\n', "'label'"),
        ('"label","aa","bb",\n"x","1.0","25e-1",\n"y","0","3",\n"x","4","0",\n', "'label'"),
        ("label,aa,bb\nx,True,2.5\ny,False,3\nx,4,0\n", "'label'"),
        ("aa,bb,kind\n1,2.5,x\n0,3,y\n4,0,x\n", "Labels are the column 'kind'"),
        (",label,aa,bb\n0,x,1,2.5\n1,y,0,3\n2,x,4,0\n", "left out: ''"),
        ("ID,label,aa,bb\n17,x,1,2.5\n5,y,0,3\n8,x,4,0\n", "left out: 'ID'"),
        ("label,aa,bb,doc_id\nx,1,2.5,1\ny,0,3,2\nx,4,0,3\n", "left out: 'doc_id'"),
        ("cell,kind,aa,bb\nAC,x,1,2.5\nGT,y,0,3\nTT,x,4,0\n", "left out: 'cell'"),
        ('"label" "aa" "bb"\n"1" "x" 1 2.5\n"2" "y" 0 3\n"3" "x" 4 0\n'.replace(" ", "\t"), "left"),
        (COUNTS + "Total,5,5.5\n", "totals in line 5 were left out"),
        ("id,label,aa,bb\n1,x,1,2.5\n2,y,0,3\n3,x,4,0\nSum,,5,5.5\n", "totals in line 5"),
        ("label,aa,bb,All\nx,1,2.5,3.5\ny,0,3,3\nx,4,0,4\nAll,5,5.5,10.5\n", "'All' is the sum"),
        (COUNTS + "Total (n=3),5,5.5\n", "totals in line 5 were left out"),
        ("label,aa,bb,PatientID\nx,1,2.5,71\ny,0,3,72\nx,4,0,73\n", "left out: 'PatientID'"),
        (COUNTS.replace("\ny", "\n\ny"), "such as line 3, were left out"),
        ("Counts\n" + COUNTS, "header is line 2"),
    ],
)
def test_counts_among_other_things(text, note):
    data = read(write("a.csv", text))
    assert table(data) == ROWS
    assert note in " ".join(data.notes)


def test_terms_that_look_like_headings_stay_counts():
    data = read(write("a.csv", "text,id,no,class,label\n1,1,0,2,total\n2,0,1,3,y\n1,1,0,0,total\n"))
    assert data.feature_names.tolist() == ["text", "id", "no", "class"]
    assert data.y.tolist() == ["total", "y", "total"]


def test_a_column_that_numbers_the_rows_is_left_out_whatever_its_name():
    text = "aa,sample,label\n" + "".join(f"1,{i},{i % 2}\n" for i in range(1, 12))
    assert read(write("a.csv", text)).feature_names.tolist() == ["aa"]


def test_a_wide_table():
    X = np.random.default_rng(0).poisson(0.3, (12, 5000))
    lines = [
        [*(f"g{j}" for j in range(5000)), "type"],
        *([*x, "ab"[i % 2]] for i, x in enumerate(X)),
    ]
    data = read(write("a.csv", "\n".join(",".join(map(str, line)) for line in lines)))
    assert np.array_equal(data.X.toarray(), X)


def test_a_lone_quote_in_tsv_swallows_no_row():
    text = 'label\ttext\nx\t"aa bb\ny\tcc dd"\nx\t"ee" ff\ny\t"\n'
    assert table(read(write("a.tsv", text))) == [
        ("x", {"aa": 1, "bb": 1}),
        ("y", {"cc": 1, "dd": 1}),
        ("x", {"ee": 1, "ff": 1}),
        ("y", {}),
    ]


def test_texts_and_labels_stay_text():
    labels = ["NA", "null", "None", "007", "7", "7.0"]
    expected = [(label, {"null": 1}) for label in labels]
    assert (
        table(read(write("a.csv", "label,text\n" + "".join(f"{y},null\n" for y in labels))))
        == expected
    )
    lines = "\n".join(json.dumps({"label": y, "text": "null"}) for y in labels)
    assert table(read(write("a.jsonl", lines))) == expected


def test_labels_differ_only_in_what_can_be_seen():
    data = read(write("a.csv", "label,aa\ncafé,1\n cafe\u0301 ,1\nCafé,1\n"))
    assert data.y.tolist() == ["café", "café", "Café"]
    assert "'Café' and 'café' look alike" in data.notes[-1]


@pytest.mark.parametrize("min_df", [1, 2])
def test_text_features_are_count_vectorizers(min_df):
    texts = ["Élan zebra 10 a_b élan", "9 ZEBRA 10 x", "", "100 élan 99 99"]
    lines = "".join(f"{i},{text},{i % 2}\n" for i, text in enumerate(texts))
    data = read(write("a.csv", "id,words,stars\n" + lines), min_df=min_df)
    peer = CountVectorizer(min_df=min_df)
    assert np.array_equal(data.X.toarray(), peer.fit_transform(texts).toarray())
    assert data.feature_names.tolist() == peer.get_feature_names_out().tolist()
    assert data.notes[:2] == ("Labels are the column 'stars'.", "Text is the column 'words'.")


def test_options_name_the_columns():
    path = write("a.csv", "p,q,r,s\nx,u,aa bb,cc dd\n")
    assert table(read(path, label="Q", text="s")) == [("u", {"cc": 1, "dd": 1})]
    with pytest.raises(
        ValueError, match=r"label \(--label\) is 'z', but no .*: 'p', 'q', 'r', 's'"
    ):
        read(path, label="z")
    with pytest.raises(ValueError, match="same column"):
        read(path, label="p", text="p")


def test_json_lines():
    counts = (
        '{"bb": 2.5, "aa": 1, "label": "x"}\n\n{"label": "y", "bb": 3}\n{"label": "x", "aa": 4}'
    )
    assert table(read(write("a.jsonl", counts))) == ROWS
    texts = '{"label": 1, "text": "aa", "tags": [1]}\n{"label": true, "text": null}'
    assert table(read(write("b.jsonl", texts))) == [("1", {"aa": 1}), ("True", {})]


@pytest.mark.parametrize("name", ["a.parquet", "[a].parquet", "label=z/a.parquet", "http:/a"])
def test_parquet_is_read_from_the_very_file_named(name):
    parquet("a.parquet", label=["z"], other=[1])
    columns = {"label": ["x", "y", "x"], "aa": [1, 0, 4], "bb": [2.5, 3, 0]}
    assert table(read(parquet(name.replace(":", ":" * (os.name != "nt")), **columns))) == ROWS


def test_parquet_text_and_faults():
    seen = [datetime(2024, 1, 31)] * 2
    path = parquet("a.parquet", label=[1, 2], text=["aa bb", None], seen=seen, tags=[[1], []])
    assert table(read(path)) == [("1", {"aa": 1, "bb": 1}), ("2", {})]
    with pytest.raises(ValueError, match="row 2: the count in the column 'aa' is missing"):
        read(parquet("b.parquet", label=["x", "y"], aa=[1, None]))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", COUNTS + "x,1,\n", "line 5: the count in the column 'bb' is missing"),
        ("a.csv", COUNTS + "x,-1,1\n", "line 5: the value in the column 'aa' is negative"),
        ("a.csv", COUNTS + "x,NA,1\n", r"line 5: .* not a finite number \('NA'\)"),
        ("a.csv", COUNTS + "x,inf,1\n", "line 5: .* not a finite number"),
        ("a.csv", "label,aa,bb\nx,1 kg,1\ny,2 kg,1\n", "line 2: .* not a finite number"),
        ("a.csv", "label,aa,bb\nx,NA,1\ny,NA,1\n", "line 2: .* not a finite number"),
        ("a.csv", 'label,aa\nx,"1,234"\n', "line 2: .* ambiguous"),
        ("a.csv", "label;aa\nx;1.234\n", "line 2: .* ambiguous"),
        ("a.csv", "label;aa\nx;1,5\ny;1.234\n", "line 3: .* ambiguous"),
        ("a.csv", COUNTS + "x,1\n", "line 5: the row has 2 cells, but the header names 3"),
        ("a.csv", TEXTS + "aa, bb,x\n", "line 6: the row has 3 cells"),
        ("a.csv", TEXTS + '"aa bb,x\ncc,y\n', "line 6: a quote does not close"),
        ("a.csv", "label,aa,aa\nx,1,1\n", "'aa' is repeated"),
        ("a.csv", "label,,aa\nx,1,1\n", "column 2 has no name"),
        ("a.csv", "aa,bb\n1,2\n", r"plainly the label; .*\(--label\). The columns are: 'aa', 'bb'"),
        ("a.csv", "kind,class,aa\nx,1,2\nx,0,1\n", "plainly the label"),
        ("a.csv", "label,p,q\nx,aa bb,cc dd\n", r"plainly the text; .*\(--text\)"),
        ("a.csv", "document,aa,bb,label\nd1,1,2,x\nd2,0,1,y\n", "leave out 'document' with ignore"),
        ("a.xlsx", b"PK\x03\x04\0\0", "save its sheet as CSV"),
        ("a.csv", "x,1,2\ny,3,4\nx,5,6\n", "must be a header"),
        ("a.tsv", "x\tsee you at the gate\ny\twin a prize\n", "must be a header"),
        ("a.csv", "label,aa\n", "no rows"),
        ("a.csv", "\n \n", "no rows"),
        (
            "a.jsonl",
            '{"label": "x", "aa": 1}\n{"label": "x",}',
            "line 2: each line must be one JSON",
        ),
        ("a.jsonl", '{"label": "x", "aa": 1}\n[1]', "line 2: .* not a list"),
        ("a.jsonl", '{"label": ["x", ["y"]], "text": "aa"}', "must hold labels"),
        (
            "a.jsonl",
            '{"label": "x", "text": "aa"}\n{"label": "x"}',
            "line 2: the key 'text' is missing",
        ),
        ("a.jsonl", '{"label": "x", "aa": 1}\n{"label": "x", "aa": null}', "line 2: .* missing"),
        ("a.parquet", "label,aa\nx,1\ny,2\n", "not a Parquet file"),
    ],
)
def test_faults_are_named(name, text, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        read(write(name, text))


@pytest.mark.parametrize("way", ["semicolons", "bars", "tabs", "title", "padded title"])
def test_the_separator_is_found_under_unknown_headings(way):
    assert table(read(write("a.csv", ANY_TABLE[way](COUNTS.replace("label", "kind"))))) == ROWS
    texts = ANY_TABLE[way](TEXTS.replace("text,label", "post,kind"))
    assert table(read(write("b.csv", texts))) == TERMS


def test_an_accent_stored_apart_stays_in_its_word():
    assert table(read(write("a.csv", "label,text\nx,cafe\u0301s\n"))) == [("x", {"caf\u00e9s": 1})]


def test_a_total_that_does_not_add_up_is_kept_with_a_note():
    data = read(write("a.csv", COUNTS + "Total,9,1\n"))
    assert data.y[-1] == "Total"
    assert "not the sum" in data.notes[-1]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (COUNTS + "Yhteensä,5,5.5\n", "line 5 is the sum of those above"),
        (COUNTS + "x Total,5,2.5\n", "line 5 is called a total"),
        ("label,aa,bb,cc\nx,1,2,3\ny,0,3,3\nx,4,0,4\n", "'cc' is the sum of the others"),
        ("label,aa,label_id\nx,1,0\ny,0,1\nx,4,0\n", "perhaps ids or codes: 'label_id'"),
        ("label,aa,bb,key\n" + "".join(f"x,1,2,{i * i}\n" for i in range(20)), "codes: 'key'"),
        ("label\taa\nx\t1.234\ny\t12\n", "The point in '1.234'"),
        ("label,aa\n1,1\n1.0,2\n", "'1' and '1.0' look alike"),
    ],
)
def test_doubtful_data_is_read_with_a_note(text, note):
    assert note in read(write("a.csv", text)).notes[-1]


@pytest.mark.parametrize("gap", ["\n", ",\n", "\r\r\n"])
@pytest.mark.parametrize(
    "lines",
    [
        ["aa,bb,outcome", "5,0,n", "4,1,n", "1,3,y", "0,4,n"],
        ["aa,bb,outcome", "5,0,n", "1,3,y", "0,4,y"],
        ["post,kind", "red wine,ad", "old wine,ad", "blue sky,review", "red sky,ad"],
        ["post,kind", "red wine,review", "blue sky,review", "red sky,review"],
    ],
)
def test_a_row_after_an_empty_one_is_not_the_header(lines, gap):
    clean = table(read(write("a.csv", "\n".join(lines))))
    assert len(clean) == len(lines) - 1
    for at in range(1, len(lines)):
        text = "\n".join(lines[:at]) + "\n" + gap + "\n".join(lines[at:])
        assert table(read(write("b.csv", text))) == clean


@pytest.mark.parametrize(("one", "zero"), [("1.0e+00", "0.0e+00"), ("True", "false")])
def test_counts_called_like_a_text_are_counts_however_spelled(one, zero):
    text = f"label,message,aa\nx,{one},{zero}\ny,{zero},{one}\n"
    assert table(read(write("a.csv", text))) == [("x", {"message": 1}), ("y", {"aa": 1})]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "label,key,aa,document,bb\nx,7,1,d1,2.5\ny,9,0,d2,3\nx,7,4,d3,0\n"),
        (
            "a.jsonl",
            "\n".join(json.dumps({"label": y, "key": 7, "document": "d"} | x) for y, x in ROWS),
        ),
        (
            "a.arff",
            "@attribute key real\n@attribute aa real\n@attribute document {d, e}\n"
            "@attribute bb real\n@attribute c {x, y}\n@data\n-7,1,d,2.5,x\n{3 3,4 y}\n?,4,e,0,x\n",
        ),
    ],
)
def test_columns_can_be_ignored(name, text):
    data = read(write(name, text), ignore=["KEY", "document"])
    assert table(data) == ROWS
    assert data.feature_names.tolist() == ["aa", "bb"]
    assert table(read(write("b.csv", COUNTS), ignore="key", like=data)) == ROWS
    with pytest.raises(ValueError, match=r"ignore \(--ignore\) is 'z', but no column"):
        read(name, ignore="z")


def test_a_quoted_cell_does_not_decide_the_separator():
    path = write("a.csv", 'kind,post\na,"one; two; three"\nb,"xx; y; zz"\na,red sky\n')
    assert read(path).y.tolist() == ["a", "b", "a"]


def test_a_row_without_a_text_gets_a_note():
    assert "such as line 2" in read(write("a.csv", "text,label\n,-\nred sky,x\n")).notes[-1]
