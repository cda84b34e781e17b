"""A `Selection` and a `Report` in a saved file."""

from dataclasses import asdict
from typing import Any

import numpy as np

from fst._data.subset import Subset
from fst._models.report import Report
from fst._models.selection import Selection, SubsetsBySize
from fst._store.archive import Content, Record, require
from fst._util.types import Ints


def pack_selection(found: Selection, *, words: bool) -> Content:
    sizes = list(found.values)
    return {
        "n_features": int(found.n_features),
        "features": np.asarray(found.features, np.int64),
        "names": found.names,
        "value": np.array([found.value], np.float64),
        "finished": found.finished,
        "criterion": found.criterion,
        "search": found.search,
        "sizes": np.array(sizes, np.int64),
        "values": np.array([found.values[size] for size in sizes], np.float64),
        "ends": np.array([found.subsets.ends[size] for size in sizes], np.int64),
        "log": found.subsets.log,
        "details": found.details and {k: _pack_column(k, v) for k, v in found.details.items()},
        "words": found.words if words else None,
        "notes": list(found.notes),
        "report": found.report and asdict(found.report),
        "curves": found.curves and [list(map(list, curve.items())) for curve in found.curves],
    }


def unpack_selection(record: Record) -> Selection:
    n_features = record.get("n_features", int)
    features = record.array("features", np.int64)
    log = record.array("log", np.int64)
    require(np.array_equal(Subset(n_features, features), features), "features are out of order")
    names = record.strings("names") if record.has("names") else None
    require(names is None or len(names) == len(features), "names has the wrong size")
    sizes = record.array("sizes", np.int64)
    values = record.array("values", np.float64, len(sizes))
    ends = record.array("ends", np.int64, len(sizes))
    require(((log >= 0) & (log < n_features)).all(), "log has a feature out of range")
    require(
        ((ends >= 0) & (ends <= len(log))).all()
        and np.array_equal(_sizes_along(log)[ends], sizes)
        and (np.diff(sizes) > 0).all(),
        "the subsets do not have their sizes",
    )
    return Selection(
        features=features.copy(),
        value=float(record.array("value", np.float64, 1)[0]),
        finished=record.get("finished", bool),
        names=names,
        criterion=record.get("criterion", str),
        search=record.get("search", str),
        n_features=n_features,
        subsets=SubsetsBySize(
            n_features, log, dict(zip(sizes.tolist(), ends.tolist(), strict=True))
        ),
        values=dict(zip(sizes.tolist(), values.tolist(), strict=True)),
        details=_unpack_details(record, len(features)),
        notes=tuple(record.strings("notes")) if record.has("notes") else (),
        words=_unpack_words(record.record("words")) if record.has("words") else None,
        report=unpack_report(record.record("report")) if record.has("report") else None,
        curves=_unpack_curves(record.get("curves", list)) if record.has("curves") else None,
    )


def _pack_column(name: str, values: list[Any]) -> Any:
    if name != "class":
        return np.array(values, np.int64 if name == "step" else np.float64)
    return [label if isinstance(label, str | int | float) else str(label) for label in values]


def _unpack_details(selection: Record, size: int) -> dict[str, list[Any]] | None:
    if not selection.has("details"):
        return None
    record = selection.record("details")
    details = {
        key: record.get(key, list) if key == "class" else record.array(key, size=size).tolist()
        for key in record.values
    }
    require(len(details.get("class", range(size))) == size, "class has the wrong size")
    return details


def _unpack_words(record: Record) -> dict[str, list[str]]:
    return {term: record.strings(term) for term in record.values}


def unpack_report(record: Record) -> Report:
    keys = "accuracy", "macro_f1", "micro_f1", "majority", "calibration_error"
    numbers = {key: record.get(key, float) for key in (*keys, "coverage", "precision")}
    tables = {
        key: record.get(key, list)
        for key in ("per_class", "bins", "curve", "ranks", "confusions", "class_curves")
    }
    for table in tables.values():
        require(all(type(entry) is dict for entry in table), "report is wrong")
    return Report(
        **numbers,
        **tables,
        threshold=record.optional("threshold", float),
        auc=record.optional("auc", float),
        several_labels=record.get("several_labels", bool),
        notes=tuple(record.strings("notes")),
    )


def _unpack_curves(curves: list[Any]) -> Any:
    try:
        ours, chi2 = ({int(size): float(value) for size, value in curve} for curve in curves)
    except TypeError:
        raise ValueError("curves are of the wrong type") from None
    return ours, chi2


def _sizes_along(log: Ints) -> Ints:
    """The size of the subset after none, one, two... of the log's entries."""
    order = np.argsort(log, kind="stable")
    earlier = np.arange(len(log)) - np.searchsorted(log[order], log[order])
    steps = np.zeros(len(log) + 1, np.int64)
    steps[order + 1] = 1 - 2 * (earlier % 2)
    return steps.cumsum()
