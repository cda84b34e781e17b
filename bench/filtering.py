"""`fst predict` as a filter of zstd shards, beside a Python loop over fastText."""

import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import fst
from bench import corpora
from bench.cases import SOURCES
from bench.large import FST, PROGRAM, TRAIN_FASTTEXT, for_fasttext
from bench.memory import measured
from bench.report import figure, row, table, verdict
from fst._read.compression import zstd

SAVE_FASTTEXT = TRAIN_FASTTEXT + "model.save_model(sys.argv[2])"
LOOP = f"""
import fasttext, json, pathlib, sys
import {zstd.__name__} as zstd
model = fasttext.load_model(sys.argv[1])
(out := pathlib.Path(sys.argv[3])).mkdir()
for shard in sorted(pathlib.Path(sys.argv[2]).iterdir()):
    with zstd.open(shard, "rt") as lines, zstd.open(out / shard.name, "wt") as kept:
        for line in lines:
            record = json.loads(line)
            text = record["text"].lower().replace("\\n", " ") + "\\n"
            chances = {{label: p for p, label in model.f.predict(text, 2, 0.0, "strict")}}
            if chances["__label__pos"] >= 0.8:
                record["p_pos"] = chances["__label__pos"]
                kept.write(json.dumps(record) + "\\n")
"""
TURNS = 3
N_SHARDS = 16
ROWS_A_SHARD = 6250


def _shards(folder: Path, n_shards: int, n_rows: int) -> Path:
    """imdb's test reviews, as often over as it takes, with an id and a nested field."""
    texts = SOURCES["imdb"]()[1].X
    folder.mkdir()
    for shard in range(n_shards):
        with zstd.open(folder / f"{shard:04}.jsonl.zst", "wt") as file:
            for i in range(shard * n_rows, (shard + 1) * n_rows):
                text = texts[i * 7 % len(texts)]  # The stride mixes the two classes.
                print(json.dumps({"id": i, "text": text, "meta": {"n": len(text)}}), file=file)
    return folder


def _filtered(model: Path, shards: Path, out: Path, n_cores: int) -> tuple[float, float]:
    shutil.rmtree(out, ignore_errors=True)
    options = "--copy", "all", "--class", "pos", "--at-least", 0.8, "--threads", n_cores
    return _cost(FST, "predict", model, shards, *options, "-o", f"{out}{os.sep}")


def _looped(model: Path, shards: Path, out: Path) -> tuple[float, float]:
    shutil.rmtree(out, ignore_errors=True)
    return _cost(LOOP, model, shards, out)


def _cost(code: str, *arguments: object) -> tuple[float, float]:
    """The seconds, and the megabytes of the largest process."""
    peak, seconds, _ = measured(PROGRAM, sys.executable, "-c", code, *arguments)
    return seconds, float(peak)


def beside_fasttext(work: Path, model: Path) -> None:
    theirs = work / "fasttext.bin"
    measured(SAVE_FASTTEXT, for_fasttext(SOURCES["imdb"]()[0], work / "train.txt"), theirs)
    shards = _shards(work / "shards", N_SHARDS, ROWS_A_SHARD)
    out = work / "kept"
    turns = []
    for _ in range(TURNS):
        ours = (*_filtered(model, shards, out, 1), *_filtered(model, shards, out, 2))
        turns.append((*_looped(theirs, shards, out), *ours))
    loop, loop_peak, one, one_peak, two, two_peak = map(statistics.median, zip(*turns, strict=True))

    table("Filtering zstd shards", "Tool", "Rows a second", "Memory", "Ratio", "(Must, aim)")
    n_rows = N_SHARDS * ROWS_A_SHARD
    row("a Python loop over fastText", figure(n_rows / loop), f"{loop_peak:.0f} MB", "", "")
    for name, seconds, peak, ratio, must, aim in (
        ("fst, one core, over the loop", one, one_peak, loop / one, 1.5, 4),
        ("fst, two cores, over one", two, two_peak, one / two, 1.6, 1.9),
    ):
        outcome = f"{verdict(name, ratio >= must, ratio >= aim)} ({must}, {aim})"
        row(name, figure(n_rows / seconds), f"{peak:.0f} MB", f"{ratio:.2f}x", outcome)


def grown(work: Path, model: Path) -> None:
    columns = "Shards", "Rows of each", "One core", "Two cores, over one", "Memory", "Flat"
    table("Filtering more", *columns)
    first_peak = None
    for shape in (4, ROWS_A_SHARD), (40, ROWS_A_SHARD), (4, 10 * ROWS_A_SHARD):
        shards = _shards(work / "grown", *shape)
        seconds, peak = _filtered(model, shards, work / "kept", 1)
        gain = seconds / _filtered(model, shards, work / "kept", 2)[0]
        shutil.rmtree(shards)
        outcome = verdict("flat memory", peak <= 1.2 * first_peak) if first_peak else ""
        first_peak = first_peak or peak
        costs = f"{figure(seconds)} s", f"{gain:.2f}x", f"{peak:.0f} MB"
        row(*(f"{size:,}" for size in shape), *costs, outcome)


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        fst.save(fst.train(corpora.folder("imdb") / "train"), model := Path(work, "model.fst"))
        beside_fasttext(Path(work), model)
        grown(Path(work), model)
