"""`fst train` on large data, as whole processes, beside fastText and `vsearch --sintax`."""

import gzip
import json
import re
import shutil
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fst
from bench import corpora
from bench.cases import SOURCES, Rows
from bench.measure import durations
from bench.memory import measured
from bench.report import figure, row, table, verdict

FST = "from fst._cli import main; main()"
TRAIN_FASTTEXT = """
import fasttext, sys
model = fasttext.train_supervised(
    sys.argv[1], wordNgrams=2, dim=32, lr=0.5, epoch=10, thread=2, verbose=0
)
"""
FASTTEXT = f"""{TRAIN_FASTTEXT}
if sys.argv[2:]:
    print(model.test(sys.argv[2])[1])
"""
PROGRAM = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""
TURNS = 3


class Targets(NamedTuple):
    """Each is a must and an aim."""

    accuracy: tuple[float, float]
    time: tuple[float, float]
    megabytes: tuple[int, int]


TARGETS = {
    "imdb": Targets((0.908, 0.915), (1, 0.3), (600, 300)),
    "dialogues": Targets((0.706, 0.715), (3, 1), (900, 400)),
}


def at_most(job: str, value: float, targets: tuple[float, float]) -> str:
    outcome = verdict(job, value <= targets[0], value <= targets[1])
    return f"{outcome} ({targets[0]:g}, {targets[1]:g})"


def trained(data: Path, model: Path, *options: object) -> tuple[float, float]:
    """The seconds and the megabytes of the command."""
    return measured(FST, "train", data, *options, "--threads", 2, "-o", model)[1:]


def shards(name: str, work: Path) -> Path:
    if name == "imdb":
        return corpora.folder(name) / "train"
    (folder := work / name).mkdir(exist_ok=True)
    for part in corpora.folder(name).glob("part-*"):
        shutil.copyfile(part, folder / part.name)
    return folder


def accuracy_of(model: fst.Classifier, name: str) -> float:
    test = SOURCES[name]()[1]
    return model.score(test.X.tolist(), test.y)


def for_fasttext(rows: Rows, file: Path) -> Path:
    """Shuffled, in lower case and with punctuation set apart, as its tutorial advises."""
    with file.open("w") as lines:
        for i in np.random.default_rng(0).permutation(len(rows.y)):
            text = re.sub(r"([.!?,'/()\"])", r" \1 ", rows.X[i].lower())
            print(f"__label__{rows.y[i].replace(' ', '_')}", *text.split(), file=lines)
    return file


def beside_fasttext(work: Path) -> None:
    """The two take turns. Times and memory are medians."""
    table("Large data", "Data", "Figure", "fst", "fastText", "(Must, aim)")
    model = work / "model.fst"
    for name, targets in TARGETS.items():
        data = shards(name, work)
        train, test = map(for_fasttext, SOURCES[name](), (work / "train.txt", work / "test.txt"))
        turns = [(*trained(data, model), *measured(FASTTEXT, train)[1:]) for _ in range(TURNS)]
        seconds, peak, their_seconds, their_peak = map(statistics.median, zip(*turns, strict=True))
        ours = accuracy_of(fst.load(model), name)
        theirs = float(measured(FASTTEXT, train, test)[0])
        must, aim = targets.accuracy
        outcome = f"{verdict(f'{name}, accuracy', ours >= must, ours >= aim)} ({must}, {aim})"
        row(name, "accuracy", f"{ours:.3f}", f"{theirs:.3f}", outcome)
        ratio = seconds / their_seconds
        times = f"{figure(seconds)} s, {ratio:.2f}x", f"{figure(their_seconds)} s"
        row(name, "time", *times, at_most(f"{name}, time", ratio, targets.time))
        peaks = f"{peak:.0f} MB", f"{their_peak:.0f} MB"
        row(name, "memory", *peaks, at_most(f"{name}, memory", peak, targets.megabytes))


def _made_of_sentences(
    imdb: Rows, n_rows: int, n_sentences: int, n_classes: int
) -> Iterator[dict[str, str]]:
    """A class takes its sentences from its own share of the reviews, which have one sentiment."""
    rng = np.random.default_rng(0)
    shares = np.array_split(imdb.X[np.argsort(imdb.y, kind="stable")], n_classes)
    pools = [re.split(r"(?<=[.!?]) ", " ".join(share)) for share in shares]
    for label in np.arange(n_rows) * n_classes // n_rows:
        pool = pools[label]
        text = " ".join(pool[i] for i in rng.integers(len(pool), size=n_sentences))
        yield {"text": text, "label": f"c{label}"}


def grown(work: Path) -> None:
    columns = "Rows", "Sentences of a text", "Classes", "Text", "Time", "Memory", "Over the first"
    table("Texts made of imdb's sentences", *columns, "(Must, aim)")
    imdb = SOURCES["imdb"]()[0]
    first = None
    for shape in (25_000, 11, 2), (250_000, 11, 2), (25_000, 110, 2), (25_000, 11, 20):
        with (data := work / "grown.jsonl").open("w") as file:
            file.writelines(json.dumps(one) + "\n" for one in _made_of_sentences(imdb, *shape))
        seconds, peak = trained(data, work / "model.fst")
        first = first or (seconds, peak)
        outcome = at_most("ten times imdb", peak, (1500, 700)) if shape[0] > 25_000 else ""
        costs = f"{data.stat().st_size / 1e6:.0f} MB", f"{figure(seconds)} s", f"{peak:.0f} MB"
        ratios = f"{seconds / first[0]:.1f}x, {peak / first[1]:.1f}x"
        row(*(f"{size:,}" for size in shape), *costs, ratios, outcome)


def routes(work: Path) -> None:
    """The cluster is two processes on this machine, so only its accuracy says much."""
    from distributed import Client, LocalCluster

    import fst.dask

    columns = "One machine", "Dask", "Its loss (must, aim)", "Counts with a sample"
    table("Accuracy of the routes", "Data", *columns, "The same with `words` and 20,000 rows")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    for name, terms in ("imdb", "words:1-2"), ("dialogues", "chars+words:1-2"):
        data = shards(name, work)
        alone = accuracy_of(fst.train(data), name)
        with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster):
            together = accuracy_of(fst.dask.train(data), name)
        counted = []
        for options in {"terms": terms, "sample": 100_000}, {"sample": 20_000}:
            counts = fst.merge([fst.count(part, **options) for part in sorted(data.iterdir())])
            counted.append(f"{accuracy_of(fst.train(counts, min_df=2), name):.3f}")
        loss = alone - together
        outcome = f"{loss:.3f}: {at_most(f'{name} by Dask', loss, (0.007, 0.002))}"
        row(name, f"{alone:.3f}", f"{together:.3f}", outcome, *counted)


def _records(file: Path) -> Iterator[tuple[str, str]]:
    text = gzip.decompress(file.read_bytes()).decode()
    for record in text.split(">")[1:]:
        header, _, sequence = record.partition("\n")
        yield header.split()[0], sequence


def _written(file: Path, records: Iterable[tuple[str, str]]) -> Path:
    file.write_text("".join(f">{name}\n{sequence}" for name, sequence in records))
    return file


def greengenes(work: Path) -> None:
    folder = corpora.folder("greengenes")
    if not folder.is_dir():
        print(f"\nGreengenes was skipped, as there is no {folder}.")
        return
    taxonomy = folder / "97_otu_taxonomy.txt.gz"
    references = list(_records(folder / "97_otus.fasta.gz"))
    columns = "Preparing", "Its memory", "Reads a second", "Their memory", "(Must, aim)"
    table("Greengenes", "Tool, references", *columns)
    every_read = _records(corpora.folder("amplicons") / "reads.fasta.gz")
    reads = _written(work / "reads.fasta", some_reads := list(islice(every_read, 1000)))
    one_read = _written(work / "read.fasta", some_reads[:1])

    def rate(seconds: float, seconds_for_one: float) -> str:
        return figure((len(some_reads) - 1) / (seconds - seconds_for_one))

    model = work / "model.fst"
    times = []
    for part in references[::11], references:
        data = _written(work / "references.fasta", part)
        seconds, peak = trained(data, model, "--labels", taxonomy, "--ranks", ";")
        times.append(seconds)
        predict = "predict", model, "--threshold", 0.8, "--threads", 2, "-o", work / "out.csv"
        _, for_all, answering_peak = measured(FST, *predict, reads)
        speed = rate(for_all, measured(FST, *predict, one_read)[1])
        outcome = at_most("Greengenes, memory", peak, (2000, 1000)) if part is references else ""
        costs = f"{figure(seconds)} s", f"{peak:.0f} MB", speed, f"{answering_peak:.0f} MB"
        row(f"fst, {len(part):,}", *costs, outcome)
    ratio = times[1] / times[0]
    row(
        "the second over the first",
        f"{ratio:.1f}x",
        "",
        "",
        "",
        at_most("its time", ratio, (13, 8)),
    )
    if not shutil.which("vsearch"):
        return

    lines = gzip.decompress(taxonomy.read_bytes()).decode().splitlines()
    lineages = dict(line.split("\t") for line in lines)

    def sintax_header(name: str) -> str:
        ranks = re.findall(r"(\w)__([^;]+)", lineages[name].replace(",", " "))
        return f"{name};tax={','.join(map(':'.join, ranks))};"

    data = _written(work / "sintax.fasta", ((sintax_header(n), s) for n, s in references))
    sintax = (
        "vsearch",
        "--db",
        data,
        "--strand",
        "both",
        "--threads",
        2,
        "--tabbedout",
        work / "out",
    )
    peak, indexing, _ = measured(PROGRAM, *sintax, "--sintax", one_read)
    answering_peak, for_all, _ = measured(PROGRAM, *sintax, "--sintax", reads)
    costs = f"{figure(indexing)} s, in each run", f"{float(peak):.0f} MB", rate(for_all, indexing)
    row(f"vsearch --sintax, {len(references):,}", *costs, f"{float(answering_peak):.0f} MB", "")


def saved(work: Path) -> None:
    table("The saved file", "Model", "Size", "Loading", "(Must, aim)")
    fst.save(fst.train(*corpora.texts("banking77")[0]), file := work / "model.fst")
    size = file.stat().st_size / 1e6
    [seconds] = durations(lambda: fst.load(file))
    outcome = at_most("the saved file", size, (2, 1))
    row("banking77, all terms", f"{size:.2f} MB", f"{figure(seconds * 1e3)} ms", outcome)


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        for part in beside_fasttext, grown, routes, greengenes, saved:
            part(Path(work))
