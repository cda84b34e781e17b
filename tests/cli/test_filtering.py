"""`fst predict` as a corpus filter: its outputs, copied fields, and folders of shards."""

import csv
import gzip
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import fst
from cli_support import COMMAND, ok, refusal, report, run
from fst._read.compression import zstd
from fst._read.source import opened
from read_support import case, empty_folder, shrink_batches, write  # noqa: F401

FILTER = "predict model.fst shards -o kept/ --copy all --class good --at-least 0.8"
WORDS = {"good": ["fine", "clear", "true", "so"], "bad": ["spam", "click", "win", "so"]}
ODD_ROW = (
    '{"id":"-Xk3_a",  "text": "fine clear \\u00e9 true", "n": 123456789012345678901234567890, '
    '"x": 1.10, "meta": {"tags": ["a", {"b": null}], "n": 9007199254740993}, "prediction": "mine"}'
)


def made_up(n_rows, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(WORDS), n_rows).tolist()
    noisy = [[label, label, label, rng.choice(list(WORDS))] for label in labels]
    return [" ".join(rng.choice(WORDS[kind]) for kind in kinds) for kinds in noisy], labels


@pytest.fixture(scope="module")
def trained():
    return fst.train(*made_up(400, 0))


@pytest.fixture
def model(trained):
    fst.save(trained, "model.fst")
    return trained


def content(path):
    with opened(path, "utf-8") as source:
        return source.content().decode()


def records(path):
    return [json.loads(line) for line in content(path).splitlines()]


def shards(n_shards=5, n_rows=30, repeats=1):
    """Writes them, and gives each one's rows by its name."""
    by_name = {}
    for i in range(n_shards):
        rows = [{"id": f"{i}-{j}", "text": text} for j, text in enumerate(made_up(n_rows, i)[0])]
        by_name[name := f"{i}.jsonl.zst"] = rows * repeats
        lines = "".join(json.dumps(row) + "\n" for row in rows) * repeats
        write(f"shards/{name}", zstd.compress(lines.encode()))
    return by_name


def files(folder):
    paths = Path(folder).rglob("[!.]*")
    return {
        p.relative_to(folder).as_posix(): p.read_bytes()
        for p in paths
        if p.is_file() and ".fst" not in p.parts
    }


# One output


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_a_copied_row_of_json_stays_as_it_was_written(model, suffix):
    ok(
        "predict model.fst --copy all --class good -o",
        f"a.jsonl{suffix}",
        write("in.jsonl", ODD_ROW),
    )
    assert content(f"a.jsonl{suffix}").startswith(ODD_ROW[:-1] + ", ")
    [row] = records(f"a.jsonl{suffix}")
    share = model.predict_proba([row["text"]])[0, 1]
    assert (row["prediction"], row["fst_prediction"], row["probability_good"]) == (
        "mine",
        "good",
        share,
    )
    assert bool(suffix) != Path(f"a.jsonl{suffix}").read_bytes().startswith(b"{")


def test_single_fields_are_copied_to_each_format(model):
    line = "predict model.fst in.jsonl --copy id --copy n --copy x --copy meta --copy meta.n -o"
    write("in.jsonl", ODD_ROW + '\n{"id": "b", "text": "spam"}\n')
    original = json.loads(ODD_ROW)
    for name in "a.jsonl", "a.csv", "a.parquet":
        ok(line, name)
    first, second = records("a.jsonl")
    assert first == {key: original[key] for key in ("id", "n", "x", "meta")} | {
        "meta.n": 2**53 + 1,
        "prediction": "good",
    }
    assert ('"x": 1.10' in content("a.jsonl"), second) == (True, {"id": "b", "prediction": "bad"})
    cells = next(csv.DictReader(io.StringIO(content("a.csv"))))
    assert [cells[key] for key in ("id", "n", "x")] == ["'-Xk3_a", str(original["n"]), "1.10"]
    assert json.loads(cells["meta"]) == original["meta"]
    columns = parquet.read_table("a.parquet").to_pydict()
    assert (columns["id"], columns["meta.n"]) == (["-Xk3_a", "b"], [2**53 + 1, None])
    assert (columns["n"][0], json.loads(columns["meta"][0])) == (
        str(original["n"]),
        original["meta"],
    )
    assert "'url', but no column has that name" in refusal("predict model.fst in.jsonl --copy url")


def test_fields_of_json_get_the_types_that_all_rows_fit(model, monkeypatch):
    shrink_batches(monkeypatch, 200)
    early = {"text": "fine", "a": None, "b": 1, "c": 1, "d": 2**60 + 1, "e": 1, "m": {"x": 1}}
    late = {
        "text": "spam",
        "a": "z",
        "b": 0.5,
        "c": "one",
        "d": 0.5,
        "e": 2**63,
        "m": {"y": "z"},
        "new": 1,
    }
    write("in.jsonl", "\n".join(map(json.dumps, [early] * 250 + [late])))
    ok("predict model.fst in.jsonl --copy all -o a.parquet")
    rows = parquet.read_table("a.parquet").to_pylist()
    as_text = {"c": "1", "d": str(2**60 + 1)}
    assert rows[0] == early | as_text | {
        "m": {"x": 1, "y": None},
        "new": None,
        "prediction": "good",
    }
    assert rows[-1] == late | {
        "c": "one",
        "d": "0.5",
        "m": {"x": None, "y": "z"},
        "prediction": "bad",
    }
    assert "later row has the field 'new'" in refusal(
        "predict model.fst in.jsonl --copy all -o a.csv"
    )
    assert not Path("a.csv").exists()


def test_parquet_keeps_its_types(model):
    table = pa.table(
        {
            "text": pa.array(["fine true", "spam win", "clear fine"], pa.large_string()),
            "n": pa.array([2**64 - 1, 0, None], pa.uint64()),
            "price": [Decimal("1.10")] * 3,
            "when": pa.array([1, 2, 3], pa.timestamp("ns")),
            "meta": [{"tags": ["a"], "raw": b"\xff"}] * 3,
            "kind": pa.array(list("aba")).dictionary_encode(),
        }
    )
    parquet.write_table(table, "in.parquet")
    line = "predict model.fst in.parquet --copy all --class good --at-least 0.5 -o"
    ok(line, "a.parquet")
    written = parquet.read_table("a.parquet")
    assert written.select(table.column_names) == parquet.read_table("in.parquet").take([0, 2])
    assert written["prediction"].to_pylist() == ["good", "good"]
    ok(line, "a.jsonl")
    assert f'"n": {2**64 - 1}, "price": 1.10, "when": "1970-01-01 00:00:00.000000001"' in content(
        "a.jsonl"
    )


def test_csv_keeps_its_cells_and_its_guard(model):
    rows = [["id", "text", "prediction"], ["007", " fine\ttrue\n", "-3"], ["=1+1", "spam", "@b"]]
    with open("in.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    ok("predict model.fst in.csv --copy all -o a.csv")
    assert list(csv.reader(io.StringIO(content("a.csv")))) == [
        [*rows[0], "fst_prediction"],
        [*rows[1], "good"],
        ["'=1+1", "spam", "'@b", "bad"],
    ]
    as_json = ok("predict model.fst in.csv --copy all --jsonl").out.splitlines()
    assert [list(json.loads(line).values())[:3] for line in as_json] == rows[1:]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.json", "a.jsonl.zst"])
def test_a_filter_may_keep_nothing(model, name):
    line = "predict model.fst --class good --at-least 1 --top 2 --explain --probabilities --ids -o"
    result = ok(line, name, write("in.txt", "fine\nspam\n"))
    assert "Predicted 2 rows, kept 0 and skipped 0." in result.err
    if name == "a.json":
        assert json.loads(content(name))["predictions"] == []
    elif name == "a.jsonl.zst":
        assert zstd.decompress(Path(name).read_bytes()) == b""
    else:
        frame = pd.read_csv(name) if name == "a.csv" else pd.read_parquet(name)
        assert (len(frame), frame.columns[2]) == (0, "probability_good")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--at-least 0.5", "needs a class"),
        ("--class fine", "the model has only 'bad', 'good'"),
        ("--class good --at-least 80", "between 0 and 1"),
        ("--task 0/2", "unless -o is a folder"),
        ("-o kept/ --task 2/2", "from 0 to 15"),
        ("-o shards/kept/", "must lie apart"),
        ("-o ./", "must lie apart"),
        ("-o a.npz", "does not write .npz"),
        ("--layout qiime2", "trained with ranks"),
        ("--copy id --json", "write .jsonl"),
    ],
)
def test_a_slip_is_named(model, more, cause):
    shards(2)
    assert cause in refusal(f"predict model.fst shards {more}")


@pytest.mark.parametrize("layout", ["qiime2", "ranks"])
def test_lineages_as_other_tools_take_them(layout):
    reference = case("files/headers/gtdb.fa")
    ok("train --ranks ; -o genera.fst", reference)
    sequence = reference.read_text().splitlines()[1]
    write("reads.fa", f">-a1 first\n{sequence}\n>b2\n{'AC' * 100}\n")
    ok("predict genera.fst reads.fa --threshold 0.6 -o a.tsv --layout", layout)
    header, known, junk = (line.split("\t") for line in content("a.tsv").splitlines())
    ranks = ["d__Bacteria", "p__P0", "g__G0", "s__G0 alba"]
    if layout == "qiime2":
        assert header == ["Feature ID", "Taxon", "Confidence"]
        assert (known[:2], junk[:2]) == (["-a1", ";".join(ranks)], ["b2", "Unassigned"])
        assert 0.6 <= float(known[2]) <= 1
    else:
        assert header == ["id", "Domain", "Phylum", "Genus", "Species"]
        assert (known, junk) == (["-a1", *ranks], ["b2", *["NA"] * 4])


# Shards


def test_cores_and_tasks_keep_the_rows_that_predict_proba_picks(model):
    by_name = shards()
    counts = report(FILTER)
    for name, rows in by_name.items():
        shares = model.predict_proba([row["text"] for row in rows])[:, 1]
        expected = [
            row | {"prediction": "good", "probability_good": share}
            for row, share in zip(rows, shares, strict=True)
            if share >= 0.8
        ]
        assert records(f"kept/{name}") == expected != []
    n_kept = sum(len(records(f"kept/{name}")) for name in by_name)
    assert (counts["read"], counts["kept"], counts["skipped"]) == (150, n_kept, 0)
    for task in range(3):
        ok(FILTER.replace("kept", "tasks"), "-j", 1, "--task", f"{task}/3")
        assert len(files("tasks")) == [2, 4, 5][task]
    assert files("tasks") == files("kept")


def test_each_output_has_its_shard_s_name_and_format(model):
    frame = pd.DataFrame({"text": ["fine true", "spam win"], "n": [1, 2]})
    savers = {
        "year=1/a.parquet": frame.to_parquet,
        "a.csv.gz": lambda path: frame.to_csv(path, sep=";", index=False),
        "a.json": lambda path: frame.to_json(path, orient="records"),
        "a.json.gz": lambda path: frame.to_json(path, orient="records", lines=True),
    }
    for i, (name, save) in enumerate(savers.items()):
        save(write(f"in{i}/{name}", ""))
        ok(f"predict model.fst in{i} -o out{i}/ --copy all")
        assert list(files(f"out{i}")) == [name]
    expected = frame.assign(prediction=["good", "bad"]).to_dict("records")
    assert parquet.ParquetFile("out0/year=1/a.parquet").read().to_pylist() == expected
    assert pd.read_csv("out1/a.csv.gz", sep=";").to_dict("records") == expected
    assert json.loads(content("out2/a.json")) == records("out3/a.json.gz") == expected
    write("lines/a.txt", "fine true\n")
    ok("predict model.fst lines --format lines -o out4/ --copy all")
    assert files("out4") == {"a.txt.csv": b"text,prediction\nfine true,good\n"}


def test_an_empty_shard_gives_an_empty_output(model):
    write("json/a.jsonl.gz", gzip.compress(b""))
    write("json/b.jsonl", "")
    write("csv/a.csv", "id,text\n")
    write("csv/b.csv", "id,text\n1,fine\n")
    frame = pd.DataFrame({"text": ["fine"], "n": [1]})
    frame[:0].to_parquet(write("parquet/a.parquet", ""))
    frame.to_parquet("parquet/b.parquet")
    for name in "json", "csv", "parquet":
        ok(f"predict model.fst {name} -o {name}-out/ --copy all")
    assert gzip.decompress(files("json-out")["a.jsonl.gz"]) == files("json-out")["b.jsonl"] == b""
    assert files("csv-out")["a.csv"] == b"id,text,prediction\n"
    empty, filled = (parquet.read_table(f"parquet-out/{name}.parquet") for name in "ab")
    assert (empty.num_rows, empty.schema) == (0, filled.schema)


def test_a_second_run_does_only_what_has_changed(model):
    shards()
    first = report(FILTER)
    expected = files("kept")
    assert report(FILTER) == first | {"done_before": 5}
    Path("kept/0.jsonl.zst").unlink()
    write("kept/1.jsonl.zst", "damaged")
    assert (report(FILTER)["done_before"], files("kept")) == (3, expected)
    shutil.copy2("shards/3.jsonl.zst", "shards/2.jsonl.zst")
    assert report(FILTER)["done_before"] == 4
    assert files("kept")["2.jsonl.zst"] == expected["3.jsonl.zst"]


def test_the_results_of_other_runs_are_never_mixed_in(model):
    shards()
    ok(FILTER)
    expected = files("kept")
    assert "differs in 'at_least'" in refusal(FILTER.replace("0.8", "0.7"))
    shutil.copytree("shards", "others")
    assert "differs in 'input'" in refusal(FILTER.replace("shards", "others"))
    Path("shards/4.jsonl.zst").unlink()
    assert "'4.jsonl.zst', for which the input has no shard" in refusal(FILTER)
    fst.save(fst.train(*made_up(100, 9)), "model.fst")
    assert "differs in 'model'" in refusal(FILTER)
    assert "fst predict has not written" in refusal(FILTER.replace("kept", "others"))
    assert files("kept") == expected


@pytest.mark.skipif(os.name != "posix", reason="links need a privilege")
def test_a_shard_that_links_into_the_output_is_safe(model):
    shards(1)
    write("kept/a.jsonl", '{"text": "fine"}\n')
    Path("shards/a.jsonl").symlink_to("../kept/a.jsonl")
    assert "is an input of this run" in refusal(FILTER)
    assert content("kept/a.jsonl") == '{"text": "fine"}\n'


@pytest.mark.parametrize(
    ("suffix", "head", "good", "bad"),
    [
        ("jsonl", b"", b'{"text": "fine true"}\n', b'{"text": "fi\n'),
        ("jsonl", b"", b'{"text": "fine true"}\n', b'{"body": "fine"}\n'),
        ("jsonl", b"", b'{"text": "fine true"}\n', b'{"text": "\xff"}\n'),
        ("jsonl", b"", b'{"text": "fine true"}\n', b"[1]\n"),
        ("csv", b"id,text\n", b"1,fine true\n", b"1,fine,true\n"),
    ],
    ids=["cut short", "no text", "no UTF-8", "no object", "a cell too many"],
)
def test_a_bad_line_stops_its_shard_or_is_skipped(model, suffix, head, good, bad):
    write(f"shards/a.{suffix}", head + good * 3 + bad + good)
    write(f"shards/b.{suffix}", head + good)
    result = run(FILTER)
    assert result.status == 1
    assert f"a.{suffix}, line {4 + bool(head)}: " in result.err.splitlines()[-1]
    assert "--skip-bad-lines" in result.err
    assert list(files("kept")) == [f"b.{suffix}"]
    result = ok(FILTER, "--skip-bad-lines")
    assert "Read 5 rows, kept 5 and skipped 1, in 2 shards" in result.out
    assert run(FILTER).status == 1
    rows = fst.predict(model, "shards", skip_bad_lines=True)
    assert (len(list(rows)), rows.n_skipped) == (5, 1)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_a_run_that_is_killed_at_any_moment_ends_the_same(model, name):
    shards(6, repeats=400)
    inputs = files("shards")
    ok(FILTER.replace("kept", "whole"))
    expected = files("whole")
    moments = [
        lambda: Path("kept/.fst").exists(),
        lambda: any(Path("kept/.fst").glob("*.tmp")),
        lambda: any(Path("kept").glob("*.zst")),
        lambda: len(list(Path("kept/.fst").glob("*.done"))) >= 3,
    ]
    for moment in moments:
        shutil.rmtree("kept", ignore_errors=True)
        with subprocess.Popen(
            [*COMMAND, *FILTER.split(), "-j", "2"], stderr=subprocess.PIPE
        ) as job:
            wait_until(lambda: moment() or job.poll() is not None)  # noqa: B023
            job.send_signal(getattr(signal, name))
            assert b"Traceback" not in job.stderr.read()  # The pipe ends with the last worker.
        assert files("kept").items() <= expected.items()
        ok(FILTER)
        assert (files("kept"), files("shards")) == (expected, inputs)
        assert not list(Path("kept").rglob("*.tmp"))


FORK = """
import os, sys, fst

def private_megabytes():
    lines = open("/proc/self/smaps_rollup").read().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Private_Dirty")) / 1024

model = fst.load("wide.fst")
if os.fork() == 0:
    model.predict(["w1 w2"])
    print(private_megabytes(), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_workers_that_fork_from_a_loaded_model_share_its_memory():
    texts = [" ".join(f"w{i}" for i in range(first, 600_000, 60)) for first in range(60)]
    fst.save(
        fst.train(texts, np.arange(60) % 2, terms="words", classifier="multinomial"), "wide.fst"
    )
    assert float(subprocess.check_output([sys.executable, "-c", FORK])) < 10


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_line_breaks_within_a_cell_are_copied_as_they_are(model, end):
    texts = ["good\r\nfilm", "bad\rfilm", "fine", "so\nso"]
    Path("a.csv").write_bytes(end.join(["n,text", *(f'1,"{text}"' for text in texts), ""]).encode())
    lines = ok("predict model.fst a.csv --copy all --jsonl").out.splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_values_of_folders_are_copied_and_never_replaced(model, suffix):
    part = pd.DataFrame({"n": [1], "text": ["good film"]})
    for value in "AB":
        Path(f"in/prediction={value}").mkdir(parents=True)
        path = f"in/prediction={value}/0.{suffix}"
        if suffix == "jsonl":
            part.to_json(path, orient="records", lines=True)
        else:
            getattr(part, f"to_{suffix}")(path, index=False)
    ok("predict model.fst in --copy all -o one.parquet")
    assert pd.read_parquet("one.parquet")["prediction"].tolist() == ["A", "B"]
    ok("predict model.fst in --copy all -o out/")
    ok("predict model.fst out --copy all -o again.csv")
    names = ["n", "text", "fst_prediction", "prediction", "fst_fst_prediction"]
    assert pd.read_csv("again.csv").columns.tolist() == names


def test_a_first_shard_without_the_text_does_not_choose_the_column(model):
    write("in/a.jsonl", '{"title": "good film"}\n')
    write("in/b.jsonl", '{"title": "good film", "text": "bad film"}\n')
    assert "a.jsonl" in run("predict model.fst in -o out/").err.splitlines()[-1]
    assert [path.name for path in Path("out").glob("*.jsonl")] == ["b.jsonl"]


def test_skipping_is_advised_only_where_it_helps(model):
    write("in/a.csv", 'n,text\n1,good\n2,"open\n3,bad\n')
    error = run("predict model.fst in -o out/").err.splitlines()[-1]
    assert "a.csv, line 3" in error
    assert "--skip-bad-lines" not in error


def test_strings_among_numbers_gain_no_quotes_in_parquet(model):
    write("a.jsonl", '{"id": 1, "text": "good"}\n{"id": "doc-2", "text": "bad"}\n')
    ok("predict model.fst a.jsonl --copy id -o a.parquet")
    assert pd.read_parquet("a.parquet")["id"].tolist() == ["1", "doc-2"]


def test_our_own_answers_are_not_taken_for_true_labels(model):
    write("a.csv", "n,text\n1,good film\n")
    ok("predict model.fst a.csv --copy all -o b.csv")
    assert "accuracy" not in ok("predict model.fst b.csv").err
