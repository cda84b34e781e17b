"""Several labels, unsure rows and lineages, beside fastText and SINTAX."""

import gzip
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.preprocessing import MultiLabelBinarizer

import fst
from bench import corpora
from bench.models import FASTTEXT, lines_of
from bench.report import figure, row, table, verdict

Lists = Sequence[Sequence[str]]
CONFIDENCE = "0.8"


def tagged(part: str) -> tuple[list[str], list[list[str]]]:
    rows = pd.read_csv(corpora.folder("goemotions") / f"{part}.csv.gz", keep_default_na=False)
    return rows["text"].tolist(), [cell.split(";") for cell in rows["labels"]]


def _f1(truth: Lists, found: Lists) -> list[float]:
    marks = MultiLabelBinarizer().fit([*truth, *found])
    both = marks.transform(truth), marks.transform(found)
    return [f1_score(*both, average=how, zero_division=0) for how in ("micro", "macro")]


def _fasttext(texts: list[str], labels: Lists, new: list[str], settings: dict[str, Any]) -> Any:
    """For each threshold, the labels of the new texts, by one logistic loss for each label."""
    import fasttext

    marks = (" ".join(f"__label__{label}" for label in own) for own in labels)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "train.txt")
        file.write_text("".join(map("{} {}\n".format, marks, lines_of(texts))))
        model = fasttext.train_supervised(str(file), loss="ova", thread=11, verbose=0, **settings)
    answers = list(zip(*model.predict(lines_of(new), k=-1), strict=True))
    return {
        cut: [[n[9:] for n, p in zip(*own, strict=True) if p >= cut] for own in answers]
        for cut in (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
    }


def _tuned_fasttext(texts: list[str], labels: Lists, new: list[str]) -> Lists:
    """With the setting and threshold that do best on the last fifth of the training rows."""
    n, tried = len(texts) * 4 // 5, []
    for settings in (
        {"epoch": 10, "lr": 0.2},
        {"epoch": 5, "lr": 0.5, "wordNgrams": 2},
        FASTTEXT[0],
    ):
        found = _fasttext(texts[:n], labels[:n], texts[n:], settings)
        tried += [(sum(_f1(labels[n:], own)), settings, cut) for cut, own in found.items()]
    _, settings, cut = max(tried, key=lambda trial: trial[0])
    return _fasttext(texts, labels, new, settings)[cut]


def several_labels() -> None:
    (texts, labels), (new, truth) = tagged("train"), tagged("test")
    table("Several labels: goemotions", "Model", "Micro F1", "Macro F1", "Must; aim", "")
    row("fastText", *(f"{x:.3f}" for x in _f1(truth, _tuned_fasttext(texts, labels, new))), "", "")
    for k in (None, 500):
        model = fst.train(texts, labels, k)
        (micro, macro), report = _f1(truth, model.predict(new)), model.report(new, truth)
        assert np.allclose([micro, macro], [report.micro_f1, report.macro_f1], atol=1e-12)
        must, aim = micro >= 0.56 and macro >= 0.44, micro >= 0.58 and macro >= 0.47
        targets = (
            ("0.56, 0.44; 0.58, 0.47", verdict("several labels", must, aim)) if k else ("", "")
        )
        row(f"fst, {k or 'all'} terms", f"{micro:.3f}", f"{macro:.3f}", *targets)


def unsure_rows() -> None:
    table("Unsure rows, at 1,000 terms", "Figure", "Value", "Must, aim", "")
    for name in ("banking77", "clinc150"):
        train, test = corpora.texts(name)
        model = fst.train(*train, 1000, precision=0.95)
        report, job = model.report(*test), f"{name}, precision at `precision=0.95`"
        row(job, f"{report.precision:.3f}", "0.935", verdict(job, report.precision >= 0.935))
        row(f"{name}, coverage there", f"{report.coverage:.3f}", "", "")
    others = pd.read_csv(corpora.folder("clinc150") / "out-of-scope.csv.gz")["text"].tolist()
    top = model.predict_proba(test.X + others).max(axis=1)
    auc, job = roc_auc_score(np.arange(len(top)) < len(test.X), top), "clinc150, out-of-scope AUC"
    row(job, f"{auc:.3f}", "0.940, 0.955", verdict(job, auc >= 0.94, auc >= 0.955))


def _rank_figures(found: dict[str, list[str]]) -> list[float]:
    """From each read's ranks. The truth has six: domain, phylum, class, order, family and genus."""
    truth = pd.read_csv(corpora.folder("amplicons") / "truth.csv.gz", keep_default_na=False)
    given = [found[id] for id in truth["id"]]
    depth, kind = np.array(list(map(len, given))), truth["kind"].to_numpy()
    pairs = zip(given, truth["lineage"], strict=True)
    is_right = np.array([own == lineage.split("; ")[: len(own)] for own, lineage in pairs])
    return [
        np.mean(depth[kind == "known"] == 6),
        np.mean(~is_right[(kind == "known") & (depth == 6)]),
        np.mean(depth[kind == "absent"] == 6),
        np.mean((is_right & np.isin(depth, (4, 5)))[kind == "absent"]),
        np.mean(depth[kind == "junk"] >= 2),
    ]


def _seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start


def _ours(data: Path, work: Path) -> tuple[dict[str, list[str]], float]:
    model, out, labels = work / "model.fst", work / "ours.csv", data / "taxonomy.tsv.gz"
    _seconds(
        "fst",
        "train",
        data / "references.fasta.gz",
        "--labels",
        labels,
        "--ranks",
        ";",
        "-o",
        model,
    )
    reads = data / "reads.fasta.gz"
    seconds = _seconds(
        "fst", "predict", model, reads, "--threshold", CONFIDENCE, "--ids", "-o", out
    )
    rows = pd.read_csv(out, keep_default_na=False)
    cuts = (label.split("; ") if label else [] for label in rows["prediction"])
    return dict(zip(rows["id"], cuts, strict=True)), seconds


def _sintax(data: Path, work: Path) -> tuple[dict[str, list[str]], float]:
    """Its headers cannot hold every character, so each name gets a number."""
    references = fst.read(data / "references.fasta.gz", labels=data / "taxonomy.tsv.gz")
    names = sorted({name for label in references.y for name in label.split("; ")})
    with (base := work / "references.fasta").open("w") as file:
        for i, (label, text) in enumerate(zip(references.y, references.texts, strict=True)):
            ranks = zip("dpcofg", label.split("; "), strict=False)
            print(
                f">r{i};tax={','.join(f'{r}:{names.index(n)}' for r, n in ranks)};\n{text}",
                file=file,
            )
    (reads := work / "reads.fasta").write_bytes(
        gzip.decompress((data / "reads.fasta.gz").read_bytes())
    )
    options = "--db", base, "--sintax_cutoff", CONFIDENCE, "--strand", "both", "--minseqlength", 1
    seconds = _seconds("vsearch", "--sintax", reads, *options, "--tabbedout", out := work / "out")
    lines = (line.split("\t") + [""] * 3 for line in out.read_text().splitlines())
    return {c[0]: [names[int(r[2:])] for r in c[3].split(",") if r] for c in lines}, seconds


def lineages() -> None:
    columns = (
        "Known: a genus",
        "Of those, wrong",
        "Absent: a genus",
        "Absent: right order or family",
    )
    table("Lineages: amplicons", "Tool", *columns, "Junk: a phylum", "Reads a second", "")
    tools = {"vsearch --sintax": _sintax} if shutil.which("vsearch") else {}
    for name, tool in (tools | {"fst": _ours}).items():
        with tempfile.TemporaryDirectory() as work:
            found, seconds = tool(corpora.folder("amplicons"), Path(work))
        known, wrong, absent, stop, junk = figures = _rank_figures(found)
        must = known >= 0.65 and wrong <= 0.035 and absent <= 0.17 and stop >= 0.55 and not junk
        outcome = verdict("lineages", must, known >= 0.8) if name == "fst" else ""
        row(name, *(f"{x:.1%}" for x in figures), figure(len(found) / seconds), outcome)
    row("Must (aim)", "65% (80%)", "3.5%", "17%", "55%", "0", "", "")


def main() -> None:
    several_labels()
    unsure_rows()
    lineages()
