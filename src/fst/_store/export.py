"""`export`: a classifier as plain weights. docs/export.md describes the two forms."""

import csv
import json
import math
from pathlib import Path
from typing import IO, Any

import numpy as np

from fst._data.terms import INVISIBLE, Kind, Terms
from fst._models.linear import LinearModel
from fst._store.store import as_classifier
from fst._util.atomic import atomic_write
from fst._util.files import PathLike
from fst._util.limits import check_limit
from fst._util.public import public
from fst._util.wording import cell, printable, shown, spelled

MAX_WEIGHTS = 2**26
_KEYS = {1: ("intercepts", "weights"), 2: ("biases", "coefficients")}


@public
def export(model: Any, path: PathLike) -> None:
    """Write a classifier's terms, weights and intercepts, for use without fst or Python.

    This is what ``fst export`` writes. A row's score for a class is the class's intercept plus each
    term's scaled count times its weight, and the label is the class with the highest score.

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
    >>> fst.export(fst.train(["cheap pills", "tea"], ["spam", "ham"], terms="words"), "a.json")
    >>> weights = json.loads(pathlib.Path("a.json").read_text())
    >>> weights["classes"], weights["terms"], weights["cutting"][0]["kind"]
    (['ham', 'spam'], ['cheap', 'pills', 'tea'], 'words')
    """
    if (kind := Path(path).suffix.lower()) not in (".json", ".csv"):
        raise ValueError(f"the name of an export must end in .json or .csv: {path}")
    parts = as_classifier(model)
    content = _content(parts.model, parts.source)
    with atomic_write(path, "w") as file:
        if kind == ".json":
            print(json.dumps(content, allow_nan=False), file=file)
        else:
            _write_table(content, file)


def _content(model: LinearModel, source: Any) -> dict[str, Any]:
    model.require_finite("an export")
    vocabulary, terms = model.vocabulary, model.vocabulary.terms
    check_limit(len(model.classes) * vocabulary.size, MAX_WEIGHTS, "weights (classes x terms)")
    features, scaling = np.arange(vocabulary.size), model.scaling
    by_column = vocabulary.keys is None and source is not None
    cuttings = [_cutting(terms, kind) for kind in terms.kinds] if terms else []
    is_scaled = scaling.damping == "log" or scaling.unit != 1 or scaling.by_length
    is_plain = not (is_scaled or len(cuttings) > 1 or (terms and terms.normalizes))
    # A reader of version 1 would misread any other model, so it must not find the weights.
    intercepts, weights = _KEYS[version := 1 if is_plain else 2]
    how = {"unit": scaling.unit, "log": scaling.damping == "log", "by_length": scaling.by_length}
    return {
        "format": "fst-weights",
        "version": version,
        "cutting": (cuttings[0] if is_plain else cuttings) if terms else None,
        "binarize": scaling.threshold or 0.0 if scaling.damping == "presence" else None,
        "scaling": how if is_scaled else None,
        "calibration": model.temperature and model.temperature._asdict(),
        "classes": model.classes.tolist(),
        intercepts: [x if math.isfinite(x) else None for x in model.weights.intercepts.tolist()],
        "terms": list(map(str, source[0].tolist())) if by_column else vocabulary.spell(features),
        weights: model.weights.dense().tolist(),
    }


def _cutting(terms: Terms, kind: Kind) -> dict[str, Any]:
    return {
        "kind": kind.name,
        "shortest": kind.shortest,
        "longest": kind.longest,
        "invisible": INVISIBLE.pattern if terms.normalizes else None,
        "normalize": "NFKC" if terms.normalizes else None,
        "lowercase": terms.lowercase and not kind.is_dna,
        "pattern": terms.word_pattern() if kind.name == "words" else None,
        "prefix": terms.prefix(kind) or None,
    }


def _write_table(content: dict[str, Any], file: IO[str]) -> None:
    labels = list(map(spelled, content["classes"]))
    for text in (*labels, *content["terms"]):
        if printable(text.replace("\n", "")) != text.replace("\n", ""):
            raise ValueError(
                f"{shown(text)} has a control character, which CSV cannot hold; use .json"
            )
    is_plain, cutting = content["version"] == 1, content["cutting"] or []
    intercepts, weights = (content[key] for key in _KEYS[content["version"]])
    heading, intercept, term = (
        ("row", "intercept", "term") if is_plain else ("part", "bias", "coefficient")
    )
    groups = [
        {"binarize": content["binarize"]},
        *([cutting] if isinstance(cutting, dict) else cutting),
        *(content[key] or {} for key in ("scaling", "calibration")),
    ]
    writer, blank = csv.writer(file, lineterminator="\n"), [""] * len(labels)
    writer.writerow([heading, "name", *map(cell, labels)])
    writer.writerows(
        ["setting", name, value, *blank[1:]]
        for settings in groups
        for name, value in settings.items()
        if value is not None
    )
    writer.writerow([intercept, "", *("-inf" if x is None else x for x in intercepts)])
    writer.writerows(
        [term, cell(name), *own] for name, *own in zip(content["terms"], *weights, strict=True)
    )
