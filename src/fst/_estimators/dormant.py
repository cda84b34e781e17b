"""A loaded classifier that answers texts before scikit-learn, which takes a second, is imported."""

import sys
from threading import Lock
from typing import Any

from fst._data.tokenising import is_list_of_strings
from fst._estimators.parts import Parts
from fst._util.types import Floats
from fstcore import linear

_waking = Lock()


def estimator_of(parts: Parts) -> Any:
    if parts.made and parts.vocabulary.terms and "sklearn" not in sys.modules:
        return type(parts.kind, (Dormant,), {"__module__": "fst"})(parts)
    return _assembled(parts)


def _assembled(parts: Parts) -> Any:
    from fst._estimators.assembly import assembled

    return assembled(parts)


class Dormant:
    """On any other use, the object becomes the estimator that it stands for."""

    def __init__(self, parts: Parts) -> None:
        self._dormant, self.classes_ = parts, parts.model.classes.copy()
        self.n_jobs = parts.parameters.get("n_jobs")

    def predict(self, X: Any) -> Any:
        parts = vars(self).get("_dormant")
        if parts and parts.decision and is_list_of_strings(X):
            return parts.decision.predict(parts.model, X, self.n_jobs)
        answer = _answer(self, X, linear.LABELS)
        return self.classes_[answer[0]] if answer else _awake(self).predict(X)

    def predict_proba(self, X: Any) -> Floats:
        answer = _answer(self, X, linear.PROBA)
        return answer[1] if answer else _awake(self).predict_proba(X)

    def __getattr__(self, name: str) -> Any:
        return getattr(_awake(self), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`, which would be misled if the object changed meanwhile."""
        from fst._estimators.assembly import TYPES

        return TYPES[type(self).__name__]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _awake(self).__reduce_ex__(protocol)

    def __dir__(self) -> list[str]:
        return dir(_awake(self))

    def __repr__(self) -> str:
        return repr(_awake(self))


def _answer(model: Dormant, X: Any, output: int) -> Any:
    parts = vars(model).get("_dormant")  # another thread may have woken it meanwhile
    return parts and not parts.decision and parts.model.answer(X, output, model.n_jobs)


def _awake(model: Any) -> Any:
    with _waking:
        if parts := (own := vars(model)).get("_dormant"):
            estimator = _assembled(parts)
            own.update(vars(estimator) | own)
            vars(object)["__class__"].__set__(model, type(estimator))
            del own["_dormant"]
    return model
