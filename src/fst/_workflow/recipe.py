"""`Recipe`: the settings of a model, each of which may be left open."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from typing import Any

from fst._data.labels import check_separator
from fst._data.terms import as_terms
from fst._models.rules import RULES
from fst._models.scaling import DAMPINGS
from fst._search.plan import Plan
from fst._util.checks import MAX_COUNT, flag, moderate_number, whole_number
from fst._util.messages import option

CLASSIFIERS = ("refined", *RULES)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """See `fst.train`. It is checked when made, so that a slip shows before any long work."""

    k: Any = None
    terms: str | None = None
    min_df: int | None = None
    classifier: str | None = None
    damping: str | None = None
    unit: float | None = None
    alpha: Any = None
    sigma: Any = None
    penalty: float | None = None
    blend: float | None = None
    calibrate: bool | None = None
    precision: float | None = None
    ranks: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any], plan: Plan | None = None) -> "Recipe":
        """From those of a caller's options that are a model's. A `plan` needs `k`."""
        if plan and options.get("k") is None and plan.given():
            raise ValueError(f"{option(next(iter(plan.given())))} has no use without {option('k')}")
        recipe = cls(**{f.name: options[f.name] for f in fields(cls) if f.name in options})
        is_tuned = isinstance(recipe.smoothing, str)
        return recipe.with_smoothing(None) if is_tuned else recipe

    def __post_init__(self) -> None:
        for name, known in (("classifier", CLASSIFIERS), ("damping", DAMPINGS)):
            if (value := getattr(self, name)) is not None and str(value) not in known:
                raise ValueError(f"{option(name)} must be one of {', '.join(known)}, not {value!r}")
        if self.k is not None and not (isinstance(self.k, str) and self.k == "auto"):
            whole_number(self.k, 'k, unless "auto",', 1)
        if self.terms is not None:
            as_terms(self.terms)
        if self.min_df is not None:
            whole_number(self.min_df, option("min_df"), 1)
        if self.calibrate is not None:
            flag(self.calibrate, "calibrate")
        for name in ("unit", "penalty", "blend"):
            if (value := getattr(self, name)) is not None and (name, value) != ("blend", 0):
                moderate_number(value, option(name))
        check_separator(self.ranks, option("ranks"))
        if (share := self.precision) is not None:
            if not (isinstance(share, Real) and 0 < share < 1):
                raise ValueError(f"{option('precision')} must lie between 0 and 1, not {share!r}")
            if self.calibrate is not None and not self.calibrate:
                raise ValueError(f"{option('precision')} needs a model that is calibrated")
        self._check_use()
        self._check_smoothing()

    def _check_use(self) -> None:
        unused = ["alpha" if self.parameter == "sigma" else "sigma"]
        unused += ["penalty", "blend"] * self.is_bayes
        unused += ["damping", "unit"] * self.reads_presence
        for name in unused:
            if getattr(self, name) is not None:
                cure = f"; it takes {option(self.parameter)}" * (name == unused[0])
                which = self.classifier or "default"
                raise ValueError(f"{option(name)} has no use with the {which} classifier{cure}")

    def _check_smoothing(self) -> None:
        name, value = self.parameter, self.smoothing
        if value is None or (isinstance(value, str) and value == "auto"):
            return
        may_be_0 = name == "alpha" and not self.asks_for_refining
        if not (isinstance(value, Real) and 0 <= float(value) <= MAX_COUNT and (value or may_be_0)):
            least = "of at least 0" if may_be_0 else "above 0"
            raise ValueError(f'{option(name)} must be "auto" or a number {least}, not {value!r}')

    def for_several_labels(self) -> "Recipe":
        """Only the correction of a refined model can give several."""
        if self.is_bayes or self.alpha == 0:
            raise ValueError(
                "plain Naive Bayes gives one label a row; several need the refined one"
            )
        for name in ("blend", "ranks"):
            if getattr(self, name):
                raise ValueError(f"{option(name)} has no use with several labels a row")
        return self.but(classifier="refined", blend=0.0).filled(alpha=1.0)

    @property
    def asks_for_refining(self) -> bool:
        return self.classifier == "refined" or (self.penalty, self.blend) != (None, None)

    @property
    def is_bayes(self) -> bool:
        return self.classifier in RULES

    @property
    def cut(self) -> tuple[str | None, int]:
        """The settings that decide which features there are."""
        return self.terms, self.min_df or 1

    @property
    def reads_presence(self) -> bool:
        return self.classifier in ("bernoulli", "linear")

    @property
    def parameter(self) -> str:
        """The name of the smoothing."""
        return "sigma" if self.classifier == "linear" else "alpha"

    @property
    def smoothing(self) -> Any:
        return getattr(self, self.parameter)

    def with_smoothing(self, value: float | None) -> "Recipe":
        return self.but(**{self.parameter: value})

    def but(self, **settings: Any) -> "Recipe":
        return replace(self, **settings)

    def filled(self, **settings: Any) -> "Recipe":
        """With these settings where it leaves them open."""
        return self.but(**{n: value for n, value in settings.items() if getattr(self, n) is None})

    def options(self) -> dict[str, Any]:
        """The settings that are not open."""
        return {name: value for name, value in asdict(self).items() if value is not None}
