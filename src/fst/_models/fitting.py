"""A classifier by name, with its smoothing, as `train` and `evaluate` take it."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from scipy import sparse

from fst._data.training import Rows, Training
from fst._models.bayes import Bayes
from fst._models.folds import splits
from fst._models.golden import BOUNDS
from fst._models.rules import RULES, Bernoulli, Multinomial, Rule
from fst._models.screened import cross_validation
from fst._models.tuner import tune
from fst._util.limits import MAX_COUNT
from fst._util.wording import option, warn

TUNING_FOLDS = 10
_MOST_SCORES, _LEAST_ROWS = 2**27, 10_000  # rows x classes past which a sample of rows is held out


@dataclass(frozen=True)
class Recipe:
    """Checked when it is made, so that a slip shows before any long work."""

    classifier: str = "multinomial"
    alpha: float | str | None = None
    sigma: float | str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.classifier, str) or self.classifier not in RULES:
            raise ValueError(
                f"{option('classifier')} must be one of {', '.join(RULES)}, not {self.classifier!r}"
            )
        name, value = self.parameter, self.smoothing
        if getattr(self, other := "alpha" if name == "sigma" else "sigma") is not None:
            raise ValueError(
                f"{option(other)} has no use with the {self.classifier} classifier; "
                f"it takes {option(name)}"
            )
        is_number = isinstance(value, Real) and 0 <= float(value) <= MAX_COUNT
        if not (self.tunes or (is_number and (value or name == "alpha"))):
            least = "of at least 0" if name == "alpha" else "above 0"
            raise ValueError(f'{option(name)} must be "auto" or a number {least}, not {value!r}')

    @property
    def parameter(self) -> str:
        """The name of the smoothing."""
        return "sigma" if self.classifier == "linear" else "alpha"

    @property
    def smoothing(self) -> Any:
        given = getattr(self, self.parameter)
        return {"alpha": 1.0, "sigma": "auto"}[self.parameter] if given is None else given

    @property
    def tunes(self) -> bool:
        return isinstance(self.smoothing, str) and self.smoothing == "auto"

    def check(self, training: Training) -> None:
        """Refuse data that cannot be tuned on, and warn where the default is known to be bad."""
        if self.tunes:
            require_judges(training, self.parameter)
        terms = training.vocabulary.terms
        if terms and terms.is_dna and self.alpha is None and self.parameter == "alpha":
            warn(
                "the default smoothing, alpha 1, is often far too strong for k-mers; "
                'set alpha to "auto" (--alpha auto)'
            )

    def fit(self, training: Training) -> Bayes:
        """For a fold, which gets no warning on how tuning went."""
        rule, smoothing = rule_for(RULES[self.classifier](), training), self.smoothing
        if self.tunes:
            smoothing = _best(rule, training, TUNING_FOLDS, "neg_log_loss") or 1.0
        return Bayes(rule, training.counts, float(smoothing))


def rule_for(rule: Rule, training: Training) -> Rule:
    """With the priors that balanced data asks for, if the rule goes by priors."""
    if training.balance and isinstance(rule, Multinomial | Bernoulli):
        return replace(rule, class_prior=training.balance.priors)
    return rule


def require_judges(training: Training, parameter: str) -> None:
    if not training.can_judge:
        raise ValueError(
            f"tuning needs rows, which these counts do not hold: give {option(parameter)} a "
            f"number, or count with {option('sample')}"
        )


def tuned(rule: Rule, training: Training, cv: Any, scoring: str, parameter: str) -> float:
    """The best smoothing by cross-validation, with a warning if that is at a bound or unknown."""
    if scoring not in ("neg_log_loss", "accuracy"):
        raise ValueError(f"scoring must be 'neg_log_loss' or 'accuracy', not {scoring!r}")
    require_judges(training, parameter)
    if (best := _best(rule, training, cv, scoring)) is None:
        message = f"{parameter} cannot be tuned, as no held-out row tells its values apart; it is 1"
    elif best in BOUNDS:
        message = (
            f"the tuned {parameter}, {best:g}, is at a bound of the search "
            f"({BOUNDS[0]:g} to {BOUNDS[1]:g}); a number beyond it may do better"
        )
    else:
        return best
    from sklearn.exceptions import ConvergenceWarning

    warn(message, ConvergenceWarning)
    return best or 1.0


def _best(rule: Rule, training: Training, cv: Any, scoring: str) -> float | None:
    counts, groups = training.counts, training.rows.groups if training.rows else None
    may_sample = isinstance(cv, Integral) and groups is None
    judges = training.judges(
        max(_MOST_SCORES // len(counts.classes), _LEAST_ROWS) if may_sample else None
    )
    judges = judges._replace(X=sparse.csr_array(judges.X))
    rows = Rows(*judges[:3], groups)
    folds = splits(cv, rows, counts.classes)
    return tune(cross_validation(rule, counts, judges, folds, training.n_jobs), scoring)
