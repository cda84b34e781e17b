"""Training again: what a new model takes from the `previous` one, and how the two differ."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.inputs import aligned, rows_for
from fst._data.lineages import key_of
from fst._data.subset import Subset
from fst._fitting.corpus import Corpus
from fst._models.decision import MultiLabelDecision
from fst._models.model import Model
from fst._search.previous import Previous
from fst._store.estimator import NOT_SAVED, saved_form
from fst._util.messages import option
from fst._util.sparse import take_columns
from fst._workflow.options import ModelOptions
from fst._workflow.terms import TrainingSource, has_several_labels
from fst.criteria import Criterion

_OF_THE_CLASSIFIER = {
    "classifier",
    "damping",
    "normalize",
    "unit",
    "alpha",
    "sigma",
    "penalty",
    "blend",
}


def earlier_model(previous: Any) -> Model:
    saved = saved_form(previous)
    if saved is None or saved.model is None:
        raise ValueError(f"{option('previous')} must be a fitted classifier, as from fst.load")
    return saved.model


def inherited(
    earlier: Model, k: Any, options: ModelOptions, source: TrainingSource
) -> tuple[Any, ModelOptions, Previous]:
    """`k` and the options, with the earlier settings for the open ones; and the `Previous`."""
    settings = _settings_of(earlier)
    if settings.get("calibrate") or options.precision is not None:
        settings["calibrate"] = None  # That is True wherever it can be.
    earlier_k = settings.pop("k", None)
    k = earlier_k if k is None else k
    has_a_search = options.stable or options.start is not None or options.search != "forward"
    if k is not None and has_a_search:
        raise ValueError(
            f"{option('previous')} has its own search, with no start and no votes; leave out "
            f"{option('search')}, {option('start')} and {option('stable')}"
        )

    unfit = _unfit_settings(earlier, settings, options, source)
    taken = {
        name: value
        for name, value in settings.items()
        if name not in unfit and getattr(options, name, False) is None
    }
    for name, value in taken.items():
        if isinstance(value, str) and value.startswith(NOT_SAVED):
            raise ValueError(
                f"{option('previous')} was trained with a {option(name)} that a saved file "
                "cannot hold; give it again"
            )
    previous = Previous(earlier.classes.tolist(), _features(earlier), frozenset(taken))
    return k, replace(options, **taken), previous


def changes(
    earlier: Model, later: Model, source: TrainingSource, n_jobs: int | None
) -> dict[str, Any]:
    """The features that "came" and "went", and the share of the rows whose label "changed"."""
    before = dict.fromkeys(map(str, _features(earlier)))
    after = dict.fromkeys(map(str, _features(later)))
    return {
        "came": [name for name in after if name not in before],
        "went": [name for name in before if name not in after],
        "changed": _share_changed(earlier, later, source, n_jobs),
    }


def _share_changed(
    earlier: Model, later: Model, source: TrainingSource, n_jobs: int | None
) -> float | None:
    """None unless both models can label the rows. Of a corpus, just some are labelled."""
    if isinstance(source, ClassCounts):
        return None
    rows = source.excerpt if isinstance(source, Corpus) else source
    try:
        before = _label_sets(earlier, rows, n_jobs)
    except ValueError:  # The rows lack most of its features.
        return None
    after = _label_sets(later, rows, n_jobs)
    return float(np.mean([a != b for a, b in zip(before, after, strict=True)]))


def _label_sets(model: Model, rows: Dataset, n_jobs: int | None) -> list[set[str]]:
    """Each row's labels, in a form that is the same for any model."""
    sets = []
    for _, block in model.blocks(_input_of(model, rows)):
        for answer in model.decision.labels(model.predict(block, n_jobs)):
            labels = answer if isinstance(answer, list) else [answer]
            sets.append({key_of(label, model.vocabulary.layout.ranks) for label in labels})
    return sets


def _input_of(model: Model, rows: Dataset) -> Any:
    """The texts, or the counts of the model's features: by name, or else by position."""
    if texts := rows_for(model.vocabulary, rows):
        return texts
    kept = model.columns.kept
    lacks_names = model.vocabulary.keys is None or rows.vocabulary.keys is None
    if lacks_names and kept is not None and rows.X.shape[1] == model.columns.width:
        return take_columns(rows.X, kept)
    return aligned(rows, model.vocabulary, lambda: model.evidence)


def _settings_of(model: Model) -> dict[str, Any]:
    """A model that `train` did not make has no settings, but it has its terms and its size."""
    settings = dict(model.settings)
    if not settings and model.selection:
        settings["k"] = len(model.selection.features)
    terms = model.vocabulary.terms
    settings["terms"] = str(terms) if terms else None
    return settings


def _unfit_settings(
    earlier: Model, settings: dict[str, Any], options: ModelOptions, source: TrainingSource
) -> set[str]:
    """The names of the earlier settings that do not suit the new model."""
    unfit = {"search", "delta", "start", "stable"}  # Staying close is a search of its own.
    if options.classifier not in (None, settings.get("classifier")):
        unfit |= _OF_THE_CLASSIFIER
    was_multilabel = isinstance(earlier.decision, MultiLabelDecision)
    if has_several_labels(source, options) and not was_multilabel:
        unfit |= _OF_THE_CLASSIFIER | {"ranks", "max_ranks"}
        if isinstance(settings.get("class_weight"), Mapping):
            unfit.add("class_weight")
    # A criterion object holds the earlier rows.
    if options.criterion is not None or isinstance(settings.get("criterion"), Criterion):
        unfit |= {"criterion", "criterion_params", "sample"}
    return unfit


def _features(model: Model) -> list[str] | Subset:
    """A model's features by name, or else as columns of its training data."""
    vocabulary = model.vocabulary
    if vocabulary.keys is not None:
        return vocabulary.spell(np.arange(vocabulary.size))
    kept = model.columns.kept
    width = model.columns.width
    if kept is None or width is None:
        return ~Subset(vocabulary.size)
    return Subset(width, kept)
