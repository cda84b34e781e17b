"""A loaded classifier that labels texts before scikit-learn, which takes a second, is imported.

This is the one place where the runtime tier reaches up: it asks the public package for the
estimator's class, and only once that is needed.
"""

import os
import sys
from threading import RLock
from typing import Any

import fst
from fst._data.tokenising import is_list_of_strings
from fst._store.estimator import SavedEstimator
from fst._util.types import Floats
from fstcore import linear

_importing = RLock()
# A fork waits for it, as the child could never finish an import that another thread has begun.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_importing.acquire,
        after_in_parent=_importing.release,
        after_in_child=_importing.release,
    )


def estimator_of(saved: SavedEstimator) -> Any:
    """The estimator itself, or a stand-in where that spares an import."""
    if saved.model and saved.vocabulary.terms and "sklearn" not in sys.modules:
        return type(saved.kind, (StandIn,), {"__module__": "fst"})(saved)
    return _real_estimator(saved)


class StandIn:
    """It answers for a list of texts. On any other use, it becomes the estimator itself."""

    def __init__(self, saved: SavedEstimator) -> None:
        assert saved.model
        self._saved = saved
        saved.model.prepare_before_forks()
        self.classes_ = saved.model.classes.copy()
        self.n_jobs = saved.parameters.get("n_jobs")

    def predict(self, X: Any) -> Any:
        saved = vars(self).get("_saved")  # Another thread may have made it real meanwhile.
        if saved and is_list_of_strings(X):
            return saved.model.labels(X, self.n_jobs)
        return _made_real(self).predict(X)

    def predict_proba(self, X: Any) -> Floats:
        saved = vars(self).get("_saved")
        if saved and is_list_of_strings(X):
            return saved.model.by_class(X, linear.PROBA, self.n_jobs)
        return _made_real(self).predict_proba(X)

    def __fst_save__(self) -> SavedEstimator:
        saved = vars(self).get("_saved")
        if saved is None:
            return _made_real(self).__fst_save__()
        # The caller may have set a parameter, which does not make it real.
        changed = {name: value for name, value in vars(self).items() if name in saved.parameters}
        return saved._replace(parameters=saved.parameters | changed)

    def __getattr__(self, name: str) -> Any:
        return getattr(_made_real(self), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The estimator's class, for `isinstance`, which a change of class would mislead."""
        with _importing:
            return getattr(fst, type(self).__name__)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _made_real(self).__reduce_ex__(protocol)

    def __dir__(self) -> list[str]:
        return dir(_made_real(self))

    def __repr__(self) -> str:
        return repr(_made_real(self))


def _real_estimator(saved: SavedEstimator) -> Any:
    kind = getattr(fst, saved.kind)
    unknown = saved.parameters.keys() - kind().get_params().keys()
    if unknown:
        raise ValueError(f"{saved.kind} has no parameters {sorted(unknown)}")
    estimator = kind(**saved.parameters)
    estimator.__fst_load__(saved)
    return estimator


def _made_real(stand_in: Any) -> Any:
    """The same object, with the class and the attributes of the estimator."""
    with _importing:
        attributes = vars(stand_in)
        if "_saved" in attributes:
            estimator = _real_estimator(attributes["_saved"])
            attributes.update(vars(estimator) | attributes)
            # A plain assignment would meet the property above.
            vars(object)["__class__"].__set__(stand_in, type(estimator))
            del attributes["_saved"]
    return stand_in
