"""`export`: a classifier as plain weights. docs/export.md describes the two forms."""

import csv
import json
import math
import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from fst._data.fields import Field
from fst._data.terms import INVISIBLE, Kind, Terms, plain_class
from fst._models.decision import REACH, SILENCE, LineageDecision, MultiLabelDecision
from fst._models.model import Model
from fst._models.scaling import LEAST_TRUST, Calibration
from fst._models.text_scoring import blank_term
from fst._models.weights import Weights
from fst._store import as_model
from fst._util import public
from fst._util.files import PathLike, atomic_write, refuse_output, writing_to
from fst._util.messages import cell, option, printable, shown, spelled
from fst._util.threads import ranges

Line = list[int | float] | None
"""A term's classes and weights in turn, or None if the term has no weight at all."""

_WEIGHTS_AT_A_TIME = 2**17
_AS_JSON = "invisible", "replace", "pattern", "fields"
"""The settings that a cell of CSV holds as JSON."""


@public
def export(model: Any, path: PathLike) -> None:
    """Write a classifier's terms, weights and intercepts, for use without fst or Python.

    This is what ``fst export`` writes. A row's score for a class is the class's intercept plus each
    term's scaled count times its weight. Only the weights that set a class apart are written.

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
    kind = Path(path).suffix.lower()
    if kind not in (".json", ".csv"):
        raise ValueError(f"the name of an export must end in .json or .csv: {path}")
    if isinstance(model, str | os.PathLike):
        with writing_to([path]):
            refuse_output(model)
    model = as_model(model)
    head = _head(model)
    write = _write_json if kind == ".json" else _write_table
    with atomic_write(path, "w") as file:
        write(head, _lines(model.weights), file)


def _head(model: Model) -> dict[str, Any]:
    """All of an export but the terms' lines."""
    decision = model.decision
    model.require_finite("an export")
    if isinstance(decision, LineageDecision) and decision.threshold is not None:
        raise ValueError(
            f"an export cannot truncate lineages; train the model without {option('precision')}"
        )
    vocabulary = model.vocabulary
    scaling = model.scaling
    weights = model.weights
    terms = vocabulary.terms
    names = vocabulary.spell(np.arange(vocabulary.size))
    if vocabulary.keys is None and model.columns.kept is not None:
        names = list(map(str, model.columns.kept.tolist()))
    blank_column = blank_term(vocabulary)
    blank = names[blank_column] if blank_column >= 0 else None
    calibration = model.calibration or Calibration()
    offsets = np.zeros(len(model.classes)) if calibration.offsets is None else calibration.offsets
    binarize = None
    if scaling.damping == "presence":
        binarize = scaling.threshold or 0.0
    class_terms = weights.class_terms
    if _is_dense(weights):  # Dense lines include the class terms already.
        class_terms = class_terms * 0
    is_multilabel = isinstance(decision, MultiLabelDecision)
    return {
        "format": "fst-weights",
        "version": 3,
        "cutting": [_tokeniser_settings(terms, kind) for kind in terms.kinds] if terms else None,
        "fields": [_field_settings(field) for field in terms.fields] if terms else [],
        "binarize": binarize,
        "scaling": {
            "target_sum": scaling.target_sum,
            "by_rarest": scaling.by_rarest,
            "unit": scaling.unit,
            "log": scaling.damping == "log",
            "by_length": scaling.by_length,
        },
        "calibration": calibration.values() | {"least": LEAST_TRUST, "blank": blank},
        "offsets": offsets.tolist(),
        "without_terms": model.blank
        and {"best": model.blank.best, "probabilities": model.blank.probabilities.tolist()},
        "ramp": {"shift": SILENCE, "reach": REACH} if is_multilabel else None,
        "classes": model.classes.tolist(),
        "thresholds": decision.thresholds.tolist(),
        "biases": [x if math.isfinite(x) else None for x in weights.intercepts.tolist()],
        "baselines": (class_terms / weights.divisors).tolist(),
        "terms": names,
    }


def _tokeniser_settings(terms: Terms, kind: Kind) -> dict[str, Any]:
    return {
        "kind": kind.name,
        "shortest": kind.shortest,
        "longest": kind.longest,
        "invisible": plain_class(INVISIBLE.pattern) if terms.normalizes else None,
        "normalize": "NFKC" if terms.normalizes else None,
        "lowercase": not kind.is_dna,
        "replace": list(terms.replacements.items()) or None,
        "pattern": terms.plain_pattern(kind),
        "prefix": terms.prefix(kind),
    }


def _field_settings(field: Field) -> dict[str, Any]:
    """A number that is a category stands as a range which holds it alone."""
    categories = {}
    bounds = []
    for value, term in zip(field.categories, field.terms, strict=False):
        key = field.key_of(value)
        if isinstance(key, float):
            bounds.append((key, math.nextafter(key, math.inf), term))
        else:
            categories[key] = term
    range_terms = field.terms[len(field.categories) :]
    bounds += [(*ends, term) for ends, term in zip(field.ranges, range_terms, strict=True)]
    return {
        "name": field.name,
        "numeric": bool(field.cuts),
        "categories": list(categories.items()),
        "ranges": [
            [low if math.isfinite(low) else None, high if math.isfinite(high) else None, term]
            for low, high, term in bounds
        ],
    }


def _is_dense(weights: Weights) -> bool:
    """Whether a feature's own term differs by class. Otherwise it changes no probability."""
    return bool(np.ptp(weights.divisors) and np.any(weights.feature_terms))


def _lines(weights: Weights) -> Iterator[list[Line]]:
    """The lines of the terms, some at a time."""
    indptr = weights.index.indptr
    n_classes = len(weights.intercepts)
    is_dense = _is_dense(weights)
    if is_dense:
        indptr = np.arange(len(indptr)) * n_classes
    is_active = np.broadcast_to(is_dense or weights.active, len(indptr) - 1)
    sizes = indptr + np.arange(len(indptr))
    for first, last in ranges(sizes, int(sizes[-1]) // _WEIGHTS_AT_A_TIME + 1):
        cells = slice(indptr[first], indptr[last])
        if is_dense:
            features, classes = np.divmod(np.arange(cells.start, cells.stop), n_classes)
            values = weights.at(features, classes)
        else:
            classes = weights.index.classes[cells]
            values = weights.cells[cells] / np.broadcast_to(weights.divisors, n_classes)[classes]
        interleaved: list[int | float] = [0] * (2 * len(values))
        interleaved[::2] = classes.tolist()
        interleaved[1::2] = values.tolist()
        spans = pairwise((2 * (indptr[first : last + 1] - cells.start)).tolist())
        flags = is_active[first:last].tolist()
        yield [
            interleaved[start:stop] if has_weights else None
            for (start, stop), has_weights in zip(spans, flags, strict=True)
        ]


def _write_json(head: dict[str, Any], lines: Iterator[list[Line]], file: IO[str]) -> None:
    encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode
    before = encode(head)[:-1] + ',"coefficients":['
    for some in filter(None, lines):
        file.write(before + encode(some)[1:-1])
        before = ","
    file.write("]}\n")


def _write_table(head: dict[str, Any], lines: Iterator[list[Line]], file: IO[str]) -> None:
    for text in (*map(spelled, head["classes"]), *head["terms"]):
        if printable(text.replace("\n", "")) != text.replace("\n", ""):
            raise ValueError(
                f"{shown(text)} has a control character, which CSV cannot hold; use .json"
            )
    writer = csv.writer(file, lineterminator="\n")
    labels = [cell(spelled(label)) for label in head["classes"]]
    groups = [
        {"binarize": head["binarize"], "fields": head["fields"] or None},
        *(head["cutting"] or ()),
    ]
    groups += [head[key] or {} for key in ("scaling", "calibration", "ramp")]
    writer.writerow(["part", "name", "class", "value"])
    for name, value in (pair for group in groups for pair in group.items()):
        if value not in (None, ""):
            written = json.dumps(value) if name in _AS_JSON else value
            writer.writerow(["setting", name, "", written])
    by_class = {
        "threshold": head["thresholds"],
        "bias": head["biases"],
        "baseline": head["baselines"],
        "offset": head["offsets"],
    }
    if head["without_terms"]:
        writer.writerow(
            ["setting", "best_without_terms", labels[head["without_terms"]["best"]], ""]
        )
        by_class["without_terms"] = head["without_terms"]["probabilities"]
    for part, numbers in by_class.items():
        values = ("-inf" if x is None else x for x in numbers)
        writer.writerows([part, "", *pair] for pair in zip(labels, values, strict=True))
    every = (line for some in lines for line in some)
    for name, line in zip(map(cell, head["terms"]), every, strict=True):
        if line is None:
            writer.writerow(["inert", name, "", ""])
        elif not line:
            writer.writerow(["coefficient", name, "", ""])
        else:
            pairs = zip(line[::2], line[1::2], strict=True)
            writer.writerows(
                ["coefficient", name, labels[int(code)], weight] for code, weight in pairs
            )
