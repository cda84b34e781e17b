"""`Earlier`: a model that a new one is to stay close to."""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.subset import Subset
from fst._data.tags import has_several
from fst._estimators.parts import Parts, parts_of
from fst._models.decision import SeveralLabels
from fst._search.renewing import Previous
from fst._util.wording import option
from fst._workflow.recipe import Recipe


class Earlier:
    def __init__(self, model: Any) -> None:
        if not ((parts := parts_of(model)) and parts.made):
            raise ValueError(f"{option('previous')} must be a fitted classifier, as from fst.load")
        self._model, self._parts = (
            copy(model),
            parts,
        )  # the model may be the one that is fitted anew

    def options(self, given: Mapping[str, Any], y: Any) -> dict[str, Any]:
        """A caller's, with the earlier model's settings for those left open."""
        terms, own = self._parts.vocabulary.terms, self._parts.attributes.get("settings_", {})
        settings = Recipe.of(own).options() | {"terms": terms and str(terms), "calibrate": None}
        has_tags = has_several(y, given["label_separator"])
        is_other = has_tags and not isinstance(self._parts.decision, SeveralLabels)
        if is_other or given["classifier"] not in (None, own.get("classifier")):
            settings = {name: settings.get(name) for name in ("k", "terms", "min_df")}
        settings |= {name: own.get(name) for name in ("class_weight", "label_separator")}
        if not isinstance(
            settings["class_weight"], str
        ):  # a mapping may name classes that are gone
            del settings["class_weight"]
        return dict(given) | {
            name: value for name, value in settings.items() if given[name] is None
        }

    @property
    def previous(self) -> Previous:
        return Previous(self._parts.model.classes.tolist(), _features(self._parts))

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
