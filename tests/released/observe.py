"""What a program can see of a release. Run under a release, this pins it in a folder:

    python tests/released/observe.py tests/released/v4

It uses public names alone. A folder that a release has written is never written again.
"""

import contextlib
import csv
import inspect
import io
import json
import pickle
import re
import shutil
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

import fst
import fst.dask
from fst._cli import main

TEXTS = [
    ("water the roses at dawn", "garden"),
    ("prune the roses in spring, किताब बहुत अच्छी", "garden"),
    ("roses like water and cafe\u0301s", "garden"),
    ("boil the rice for ten minutes", "kitchen"),
    ("rinse the rice in cold water, İzmir", "kitchen"),
    ("rice and कहानी बुरी लगी", "kitchen"),
]
X = np.array([[3, 0, 1, 0], [2, 1, 0, 0], [0, 4, 1, 1], [1, 2, 0, 3], [0, 0, 5, 1], [1, 0, 2, 2]])
Y = ["ant", "ant", "bee", "bee", "cow", "cow"]
FRAME = pd.DataFrame(X, columns=["a", "b", "c", "d"])
NEW_TEXTS = [  # spellings on which releases differ
    "water the rice",
    "ROSES like caf\u00e9s and cafe\u0301s",
    "\uff52\uff49\uff43\uff45 and ro\u200bses, ri\u200dce",
    "कहानी बहुत अच्छी 😍",
    "",
]
TICKETS = pd.DataFrame(
    {"body": [text for text, _ in TEXTS], "channel": [*"wwmmwm"], "amount": [1, 2, None, 8, -3, 9]}
)
SEQUENCES = ["ACGTACGGTCAGT", "ACGTACGGTGAGU", "TTGACCATTTGAC", "ttgaccNtttgacc"] * 2
COMMANDS = [
    "select texts.csv -k 3 --criterion bhattacharyya --test texts.csv",
    "select texts.csv -k 3 --criterion chi2 --search backward --time-limit 1e-9",
    "score texts.csv -k 4",
    "evaluate texts.csv -k 2,3 --cv 2 --criterion bhattacharyya",
    "train texts.csv -k 3 --criterion chi2 --test texts.csv -o narrow.fst",
    "train texts.csv --classifier linear --sigma 0.5 -o linear.fst",
    "predict text-model.fst texts.csv",
    "predict text-model.fst texts.csv --probabilities",
    "count texts.csv -o counts.fst",
    "merge text-counts.fst -o merged.fst",
    "select text-counts.fst -k 3 --min-df 2 --test texts.csv",
    "predict text-model.fst texts.csv --ids --top 2 --threshold 0.6 --explain",
    "train texts.csv --terms chars --alpha auto --calibrate --balanced -k 4 -o tuned.fst",
    "train texts.csv --label-separator ; -k 4 -o several.fst",
    "train texts.csv --previous text-model.fst -o again.fst",
    "select texts.csv -k 3 --stable --terms chars",
]


def write_inputs():
    """The files that `COMMANDS` read. The commands get texts that every release cuts alike."""
    plain = [(text.split(",")[0].encode("ascii", "ignore").decode(), y) for text, y in TEXTS]
    for name, rows in (("texts.csv", plain), ("marks.csv", TEXTS)):
        with open(name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
    Path("ids.svm").write_text("0 1:2 3:1\n1 2:1 3:4\n")
    Path("names.txt").write_text("x\ny\nz\n")


def command(line):
    """Standard output, or None if the command is refused."""
    out = io.StringIO()
    if "--test texts.csv" in line:  # the step that the changelog gives
        line = line.replace("--test texts.csv", f"--test {shutil.copy('texts.csv', 'again.csv')}")
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()):
        try:
            main(line.split())
        except SystemExit as end:
            return None if end.code else out.getvalue()


def outputs(lines):
    """The JSON and the CSV heading of each command."""
    return {
        line: {
            "json": json.loads(command(f"{line} --json")),
            "csv": (table := command(f"{line} --csv")) and table.partition("\n")[0],
        }
        for line in lines
    }


def flags():
    names = {line.split()[0] for line in COMMANDS} | {"demo", "export"}
    found = {n: re.findall(r"(?m)^  (-\S+(?:, -\S+)?)", command(f"{n} --help")) for n in names}
    return {n: sorted(", ".join(found[n]).split(", ")) for n in sorted(names)}


def signatures():
    """For each public callable its parameters: name, whether it goes by position, and default."""
    things = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (fst, fst.criteria, fst.dask)
        for name in module.__all__
    }
    for name, thing in list(things.items()):
        if isinstance(thing, type):
            own = (m for m in dir(thing) if not m.startswith(("_", "set_")) or m == "set_params")
            things |= {f"{name}.{member}": getattr(thing, member) for member in own}
    return {name: _parameters(thing) for name, thing in things.items()}


def _parameters(thing):
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        [p.name, p.kind is not p.KEYWORD_ONLY, None if p.default is p.empty else repr(p.default)]
        for p in parameters
        if not p.name.startswith("_") and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    ]


def objects():
    counts = fst.ClassCounts.from_data(FRAME, Y, sample_weight=[0.5, 1, 1, 2, 1, 1])
    model = fst.MultinomialModel(counts, [0, 2, 3], alpha=0.5)
    model.narrow_to([0, 2])
    found = fst.select(FRAME, Y, 2, criterion="bhattacharyya", search="floating")
    return {
        "counts": counts,
        "text counts": fst.load("text-counts.fst"),
        "dataset": fst.read("marks.csv"),
        "named ids": fst.read("ids.svm", feature_names="names.txt"),
        "ids": fst.read("ids.svm"),
        "selection": found,
        "interrupted": fst.Interrupted(found),
        "step": fst.criteria.Step(found.subsets[2], 1.5),
        "model": model,
        "multinomial": fst.MultinomialNB(alpha=[1, 2, 0.5, 0]).fit(FRAME, Y),
        "complement": fst.ComplementNB(norm=True).fit(pd.DataFrame(X), Y),
        "bernoulli": fst.BernoulliNB(binarize=1.0).fit(X, Y),
        "linear": fst.LinearNB(sigma=0.25).fit(counts),
        "text model": fst.load("text-model.fst"),
        "unfitted": fst.MultinomialNB(alpha=0.5),
        "selector": fst.FeatureSelector(criterion="chi2", barred=["d"], cv=2).fit(FRAME, Y),
        "pipeline": make_pipeline(
            fst.FeatureSelector(2, criterion="chi2", start=None), fst.ComplementNB()
        ).fit(X, Y),
        "score sum": fst.criteria.ScoreSum(counts, "chi2"),
        "function": fst.criteria.Function(len, 4),
        "estimator": fst.criteria.Estimator(fst.MultinomialNB(), X, Y, cv=2),
    }


def saved_objects():
    """Those that are pinned as saved files too. Each name begins with what it takes."""
    texts, labels = zip(*TEXTS, strict=True)
    words = {"classifier": "multinomial", "terms": "words", "alpha": 1, "calibrate": False}
    chars = words | {"terms": "chars", "k": 20}
    reads = SEQUENCES, list("aabbaabb")
    return {
        "texts-words": fst.train(texts, labels, **words),
        "texts-pairs": fst.train(texts, labels, **words | {"terms": "words:1-2", "alpha": 0}),
        "texts-calibrated": fst.train(texts, labels, **chars | {"calibrate": True}),
        "texts-balanced": fst.train(texts[1:], labels[1:], **chars, class_weight="balanced"),
        "texts-linear": fst.train(texts, labels, classifier="linear", sigma=0.5),
        "texts-default": fst.train(texts, labels),
        "texts-vectorizer": fst.Vectorizer("chars:2-3").fit(texts),
        "reads-dna": fst.train(*reads, **words | {"terms": "dna:4", "alpha": 0.1}),
        "reads-canonical": fst.train(*reads, terms="dna-canonical:3", classifier="bernoulli"),
        "matrix-narrowed": fst.train(X, Y, k=2, classifier="complement"),
        "frame-narrowed": fst.train(FRAME, Y, k=3, min_df=2, calibrate=True),
        "frame-selector": fst.FeatureSelector(2, class_weight="balanced").fit(FRAME, Y),
        "sampled-counts": fst.count("marks.csv", sample=4),
        "texts-small": fst.train(texts * 2, labels * 2, 6, previous=fst.train(texts, labels, 6)),
        "texts-several": fst.train(texts, [[y, *["rice"] * ("ri" in x)] for x, y in TEXTS]),
        "texts-unsure": fst.train(texts, labels, precision=0.5),
        "texts-ranks": fst.train(texts, [f"home;{y}" for y in labels], ranks=";"),
        "reads-ranks": fst.train(reads[0], [f"x;{y}" for y in reads[1]], ranks=";", terms="dna:3"),
        "matrix-several": fst.train(X, pd.get_dummies(Y).iloc[:, ::-1]),
        "frame-stable": fst.FeatureSelector(2, stable=True).fit(FRAME, Y),
        "texts-one-class": fst.train(texts, labels, precision={"garden": 0.25}),
        "tickets-fields": fst.train(TICKETS, labels),
        "tested-selection": fst.select(FRAME, Y, 2, test=(FRAME, Y)),
    }


def pickled_objects():
    return {
        **objects(),
        **saved_objects(),
        "whole-evaluation": fst.evaluate(FRAME, Y, k=[2, 3], cv=2),
        "whole-report": fst.MultinomialNB().fit(X, Y).report(X, Y),
        "likelihood": fst.criteria.Likelihood(X, Y, alpha=0.5),
    }


def facts(name, thing):
    """What public names show of one of the `pickled_objects`, as JSON values."""
    found = _saved_facts(name, thing) if "-" in name else _facts(name, thing)
    return json.loads(json.dumps(found, default=lambda a: np.asarray(a).tolist()))


def _saved_facts(name, thing):
    if isinstance(thing, fst.Report):
        return vars(thing)
    if isinstance(thing, fst.Evaluation):
        return vars(thing) | {"report": vars(thing.report)}
    if isinstance(thing, fst.Selection):
        return [_facts(name, thing), thing.details, vars(thing.report)]
    if isinstance(thing, fst.ClassCounts):
        value = fst.criteria.Likelihood(thing).value([0, 1, 2])
        cut = fst.read("marks.csv", like=thing).X.toarray()
        return [_facts(name, thing), thing.n_sampled, value, cut]
    inputs = {"texts": NEW_TEXTS, "reads": ["ACTGACCGTACGT", "GACCAT"], "matrix": X, "frame": FRAME}
    inputs["tickets"] = TICKETS.assign(channel=[*"wxmWmw"], amount=[0, 1.5, 99, None, -7, 8])
    data = inputs[name.partition("-")[0]]
    if hasattr(thing, "transform"):
        rows = thing.transform(data)
        return [thing.get_feature_names_out(), getattr(rows, "toarray", lambda: rows)()]
    names = "alpha_", "sigma_", "class_count_", "class_log_prior_", "feature_names_in_"
    names += "threshold_", "settings_", "changes_"
    return {
        "type": type(thing).__name__,
        "labels": thing.predict(data),
        "probabilities": thing.predict_proba(data),
        "answers": list(fst.predict(thing, data, threshold=0.6)),
        "reasons": None if name == "texts-pairs" else thing.explain(data),
        "selection": getattr(thing, "selection_", None) and _facts(name, thing.selection_),
        **{name: getattr(thing, name) for name in names if hasattr(thing, name)},
    }


def _facts(name, thing):
    if isinstance(thing, fst.ClassCounts):
        tables = thing.tokens.toarray(), thing.presence.toarray(), (thing + thing).rows
        return [thing.classes, thing.rows, thing.feature_names, *tables]
    if isinstance(thing, fst.Dataset):
        again = fst.read("marks.csv" if name == "dataset" else "ids.svm", like=thing)
        return [thing.X.toarray(), thing.y, thing.feature_names, thing.notes, again.X.toarray()]
    if isinstance(thing, fst.Interrupted):
        return _facts(name, thing.selection)
    if isinstance(thing, fst.Selection):
        path = [[size, list(thing.subsets[size]), value] for size, value in thing.values.items()]
        return [thing.features, thing.names, thing.value, thing.finished, thing.search, path]
    if isinstance(thing, fst.criteria.Step):
        return [list(thing.subset), thing.value]
    if isinstance(thing, fst.criteria.Criterion):
        return [fst.search(thing, 2).features, fst.search(thing, 2, "rank").value]
    if isinstance(thing, fst.MultinomialModel):
        return [
            list(thing.active),
            thing.theta(),
            thing.mutual_information(),
            thing.bhattacharyya(),
        ]
    if isinstance(thing, fst.FeatureSelector):
        chosen = np.asarray(thing.transform(FRAME)), thing.get_feature_names_out()
        return [*chosen, thing.cv_results_["accuracy"], thing.fit(FRAME, Y).k_]
    if name == "text model":
        return thing.predict_proba(fst.read("marks.csv", like=thing).X)
    data = FRAME if name == "multinomial" else X
    fitted = thing.fit(X, Y) if name == "unfitted" else thing
    return [fitted.predict(data), fitted.predict_proba(data), thing.fit(data, Y).predict(data)]


def programs(page):
    """A page's examples in Python. Those of commands count if they write a folder."""
    found = []
    blocks = re.findall(r"(?ms)^```(python|sh)\n(.*?)^```\n(\n```output)?", page.read_text("utf-8"))
    for language, code, has_output in blocks:
        if language == "python":
            found.append(code)
        elif has_output and "/ " in code:
            line = code.removeprefix("fst ").strip()
            found.append(f"from released import observe\nassert observe.command({line!r})\n")
    return found


def pin(folder, manual):
    write_inputs()
    command("train marks.csv -o text-model.fst")
    command("count texts.csv -o text-counts.fst")
    for name in ("text-model.fst", "text-counts.fst"):
        shutil.copy(name, folder)
    for name, thing in saved_objects().items():
        fst.save(thing, folder / f"{name}.fst")
    (folder / "objects.pickle").write_bytes(pickle.dumps(pickled_objects()))
    joblib.dump(pickled_objects(), folder / "objects.joblib")
    pages = [manual / "README.md", *sorted(manual.glob("docs/*.md"))]
    pinned = {
        "facts": {name: facts(name, thing) for name, thing in pickled_objects().items()},
        "outputs": outputs(COMMANDS),
        "flags": flags(),
        "signatures": signatures(),
        "manual": {page.name: programs(page) for page in pages if programs(page)},
    }
    lines = (
        f"{json.dumps(part)}: {{\n"
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}"
        for part, entries in pinned.items()
    )
    (folder / "pinned.json").write_text("{" + ",\n".join(lines) + "}\n")


if __name__ == "__main__":
    places = Path(sys.argv[1]).resolve(), Path.cwd()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        pin(*places)
