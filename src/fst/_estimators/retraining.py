"""`Earlier`: a model that a new one is to stay close to."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.labels import has_several
from fst._data.subset import Subset
from fst._estimators.parts import NOT_SAVED, Parts, parts_of
from fst._models.decision import MultiLabelDecision
from fst._search.renewing import Previous
from fst._util.messages import option
from fst.criteria import Criterion

_OF_CLASSIFIER = "classifier", "damping", "unit", "alpha", "sigma", "penalty", "blend"


class Earlier:
    def __init__(self, model: Any) -> None:
        if not ((parts := parts_of(model)) and parts.made):
            raise ValueError(f"{option('previous')} must be a fitted classifier, as from fst.load")
        self._model = copy(model)  # it may be the one that is fitted anew
        self._parts = parts

    def options(self, given: Mapping[str, Any], y: Any) -> dict[str, Any]:
        """A caller's, with the earlier model's settings for those left open."""
        parts, found = self._parts, self._parts.attributes.get("selection_")
        own = dict(parts.attributes.get("settings_") or {"k": found and len(found.features)})
        own["terms"] = parts.vocabulary.terms and str(parts.vocabulary.terms)
        if own.get("calibrate") or given["precision"] is not None:
            own["calibrate"] = None  # which is True wherever that can be
        unfit = ["search", "delta", "start", "stable"]  # it has a search of its own
        if given["classifier"] not in (None, own.get("classifier")):
            unfit += _OF_CLASSIFIER
        if has_several(y, given["label_separator"]) and not isinstance(
            parts.decision, MultiLabelDecision
        ):
            unfit += [*_OF_CLASSIFIER, "ranks"]
            unfit += ["class_weight"] * isinstance(own.get("class_weight"), Mapping)
        if given["criterion"] is not None or isinstance(own.get("criterion"), Criterion):
            unfit += ["criterion", "criterion_params", "sample"]  # an object holds the earlier rows
        left = [name for name in own if name not in unfit and given.get(name) is None]
        for name in left:
            if isinstance(own[name], str) and own[name].startswith(NOT_SAVED):
                raise ValueError(
                    f"{option('previous')} was trained with a {option(name)} that a saved file "
                    "cannot hold; give it again"
                )
        return dict(given) | {name: own[name] for name in left}

    def previous(self, given: Mapping[str, Any]) -> Previous:
        classes = self._parts.model.classes.tolist()
        return Previous(classes, _features(self._parts), gave_barred=given["barred"] is None)

    def changes(self, model: Any, X: Any) -> dict[str, Any]:
        """As ``changes_`` of a `Classifier` that has been trained on X."""
        new = parts_of(model)
        assert new
        before, after = (dict.fromkeys(map(str, _features(own))) for own in (self._parts, new))
        return {
            "came": [name for name in after if name not in before],
            "went": [name for name in before if name not in after],
            "changed": self._changed(model, X),
        }

    def _changed(self, model: Any, X: Any) -> float | None:
        if isinstance(X, ClassCounts):
            return None
        try:
            before = self._model._label_sets(X)
        except ValueError:  # the rows lack most of its features
            return None
        return float(np.mean([a != b for a, b in zip(before, model._label_sets(X), strict=True)]))


def _features(parts: Parts) -> list[str] | Subset:
    own = parts.vocabulary
    if own.keys is not None:
        return own.spell(np.arange(own.size))
    return Subset(parts.source[1], parts.source[0]) if parts.source else ~Subset(own.size)
