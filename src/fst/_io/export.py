"""`export`: a classifier as plain weights. docs/export.md describes the two forms."""

import csv
import json
import math
from pathlib import Path
from typing import IO, Any

import numpy as np

from fst._models.linear import LinearModel
from fst._store.store import as_classifier
from fst._util.atomic import atomic_write
from fst._util.files import PathLike
from fst._util.limits import check_limit
from fst._util.public import public
from fst._util.wording import cell, printable, shown, spelled

MAX_WEIGHTS = 2**26


@public
def export(model: Any, path: PathLike) -> None:
    """Write a classifier's terms, weights and intercepts, for use without fst or Python.

    This is what ``fst export`` writes. A row's score for a class is the class's intercept plus each
    term's count times its weight, and the label is the class with the highest score.

    Parameters
    ----------
    model : classifier or path
        One of fst's fitted classifiers, or the file in which one was saved.
    path : str or Path
        The file to write. Its name must end in .json or .csv.

    Raises
    ------
    ValueError
        If the file could not hold the model exactly, as with a smoothing of 0.

    Examples
    --------
    >>> import json, pathlib
    >>> fst.export(fst.train(["cheap pills", "lunch"], ["spam", "ham"]), "weights.json")
    >>> weights = json.loads(pathlib.Path("weights.json").read_text())
    >>> weights["classes"], weights["terms"], weights["cutting"]["kind"]
    (['ham', 'spam'], ['cheap', 'lunch', 'pills'], 'words')
    """
    if (kind := Path(path).suffix.lower()) not in (".json", ".csv"):
        raise ValueError(f"the name of an export must end in .json or .csv: {path}")
    model = as_classifier(model)
    content = _content(model._model, model._source)
    with atomic_write(path, "w") as file:
        if kind == ".json":
            print(json.dumps(content, allow_nan=False), file=file)
        else:
            _write_table(content, file)


def _content(model: LinearModel, source: Any) -> dict[str, Any]:
    model.require_finite("an export")
    vocabulary, terms = model.vocabulary, model.vocabulary.terms
    check_limit(len(model.classes) * vocabulary.size, MAX_WEIGHTS, "weights (classes x terms)")
    features = np.arange(vocabulary.size)
    by_column = vocabulary.keys is None and source is not None
    cutting = terms and {
        "kind": terms.kind,
        "shortest": terms.shortest,
        "longest": terms.longest,
        "lowercase": terms.lowercase and not terms.is_dna,
        "pattern": terms.word_pattern() if terms.kind == "words" else None,
    }
    return {
        "format": "fst-weights",
        "version": 1,
        "cutting": cutting,
        "binarize": model.scaling.threshold or 0.0 if model.scaling.binary else None,
        "calibration": model.temperature and model.temperature._asdict(),
        "classes": model.classes.tolist(),
        "intercepts": [x if math.isfinite(x) else None for x in model.weights.intercepts.tolist()],
        "terms": list(map(str, source[0].tolist())) if by_column else vocabulary.spell(features),
        "weights": model.weights.dense().tolist(),
    }


def _write_table(content: dict[str, Any], file: IO[str]) -> None:
    labels = list(map(spelled, content["classes"]))
    for text in (*labels, *content["terms"]):
        if printable(text.replace("\n", "")) != text.replace("\n", ""):
            raise ValueError(
                f"{shown(text)} has a control character, which CSV cannot hold; use .json"
            )
    settings = (
        {"binarize": content["binarize"]}
        | (content["cutting"] or {})
        | (content["calibration"] or {})
    )
    writer, blank = csv.writer(file, lineterminator="\n"), [""] * len(labels)
    writer.writerow(["row", "name", *map(cell, labels)])
    writer.writerows(
        ["setting", name, value, *blank[1:]]
        for name, value in settings.items()
        if value is not None
    )
    writer.writerow(["intercept", "", *("-inf" if x is None else x for x in content["intercepts"])])
    writer.writerows(
        ["term", cell(term), *weights]
        for term, *weights in zip(content["terms"], *content["weights"], strict=True)
    )
