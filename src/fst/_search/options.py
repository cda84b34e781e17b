"""`SearchOptions`: the options of `select` and `FeatureSelector`, which `train` takes too."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from fst import _defaults, criteria
from fst._data.labels import check_separator
from fst._data.subset import Subset
from fst._models.selection import Selection
from fst._scoring.scores import SCORES, ScoreName
from fst._search.search import SEARCHES, SearchName, procedure_of
from fst._util.checks import flag, moderate_number, positive_number, whole_number
from fst._util.messages import option
from fst._util.options import check_each, declare, given_options, number_or_word


class Fittable(Protocol):
    """A scikit-learn classifier."""

    def fit(self, X: Any, y: Any) -> Any: ...


CriterionName: TypeAlias = Literal["likelihood", "bhattacharyya"] | ScoreName
CriterionLike: TypeAlias = CriterionName | criteria.Criterion | Callable[[Subset], float] | Fittable
Features: TypeAlias = Iterable[int | str] | Selection

CRITERIA = tuple(dict.fromkeys(["likelihood", "bhattacharyya", *SCORES]))
FEATURE_LISTS = "start", "keep", "barred"
_CRITERION_PARAMS = {
    "likelihood": ("alpha", "beta", "epsilon"),
    "bhattacharyya": ("alpha", "priors"),
    "estimator": ("cv", "scoring"),
}


def _parse_criterion_params(text: str) -> dict[str, Any]:
    params = {}
    for setting in text.split(","):
        name, equals, value = setting.partition("=")
        if not equals:
            raise ValueError("write each setting as name=value, as in alpha=0.5,beta=3")
        params[name.strip().lower()] = number_or_word(value)
    return params


def _check_sample(value: Any, name: str) -> None:
    if value != "all":
        whole_number(value, f'{name}, unless "all",', 2)


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchOptions:
    """None leaves an option to `fst._defaults`.

    Making one checks nothing, as scikit-learn's estimators must take any value until `fit`.
    """

    class_weight: Literal["balanced"] | Mapping[Any, float] | None = declare(
        "Give all classes the same say, so that rare ones are not neglected.",
        details='That is "balanced", which costs some accuracy. A mapping from labels multiplies '
        "the weight of each class's rows.",
        switch_value="balanced",
        everyday=True,
    )
    label_separator: str | None = declare(
        "What stands between the labels of a row that has several.",
        details='"none" says that each text in y is one label, even if it looks like several.',
        check=check_separator,
        metavar="MARK",
    )
    criterion: CriterionLike | None = declare(
        f"What makes a set of features good: {', '.join(CRITERIA)}.",
        details="The likelihood is how well Naive Bayes on the set predicts each row from the "
        "others. Bhattacharyya needs only counts. The name of a score, as in `fst.score`, gives a "
        "plain ranking. It may also be a scikit-learn classifier, a function from a `Subset` to a "
        "number, or one of `fst.criteria`.",
        shown_default="likelihood; bhattacharyya for counts without a sample",
        metavar="NAME",
        parse=str.lower,
    )
    criterion_params: Mapping[str, Any] | None = declare(
        "Settings of the criterion, such as alpha=0.5,beta=3.",
        details='A mapping: "alpha", "beta" and "epsilon" of the likelihood, "alpha" and "priors" '
        'of bhattacharyya, or "cv" and "scoring" for a classifier.',
        metavar="NAME=X,...",
        parse=_parse_criterion_params,
        repeats=True,
    )
    search: SearchName = declare(
        f"How sets are tried: {', '.join(SEARCHES)}.",
        default="forward",
        metavar="NAME",
        parse=str.lower,
    )
    delta: int | None = declare(
        "How far past k a floating or retreating search goes, or how deep an oscillating or "
        "dynamic one swings.",
        shown_default="5; 2 for swings",
        metavar="N",
        parse=int,
    )
    start: Features | None = declare(
        "The features to start from, such as an earlier selection.",
        details="A number is a column, and a string is a name. With this, `keep` or `barred`, "
        "texts are split into words unless you give `terms`.",
        metavar="FILE",
    )
    keep: Features | None = declare("Features that must stay.", metavar="FILE")
    barred: Features | None = declare(
        "Features that may not be chosen.",
        details="The data may lack some of the names, as with a stop list.",
        metavar="FILE",
    )
    time_limit: float | None = declare(
        "End a search after this many seconds, with the best subset so far.",
        check=positive_number,
        metavar="SECONDS",
        parse=float,
    )
    sample: int | Literal["all"] | None = declare(
        "The likelihood evaluates subsets on at most this many rows, or on all.",
        details="The classifier's counts always come from all rows.",
        shown_default=f"{_defaults.EVALUATION_ROWS}",
        check=_check_sample,
        metavar="N|all",
        parse=number_or_word,
    )
    stable: bool | None = declare(
        "Stability selection: choose the features on which searches of parts of the rows agree.",
        details="Other samples then give much the same set. Each feature's share of the "
        '"votes" is in the details of the selection.',
        shown_default="for small and wide tables",
        check=flag,
    )
    n_jobs: int | None = declare(
        "The most threads to use.",
        details="The result does not depend on it.",
        shown_default="every CPU",
        metavar="N",
        parse=int,
    )


AnySearchOptions = TypeVar("AnySearchOptions", bound=SearchOptions)

_USED_WITHOUT_SEARCH = "class_weight", "label_separator", "n_jobs"


def checked_search_options(options: AnySearchOptions) -> AnySearchOptions:
    """The options, after every check that needs no data, so that a slip shows before long work."""
    check_each(options)
    procedure_of(options.search, options.delta)
    _check_criterion(options)
    for name in FEATURE_LISTS:
        features = getattr(options, name)
        if isinstance(features, Iterator):  # Each fold reads the features anew.
            options = replace(options, **{name: list(features)})  # type: ignore[arg-type]
    return options


def given_for_search(options: SearchOptions) -> dict[str, Any]:
    """The given options that only a search uses."""
    names = {declared.name for declared in fields(SearchOptions)} - set(_USED_WITHOUT_SEARCH)
    return {name: value for name, value in given_options(options).items() if name in names}


def lists_features(options: SearchOptions) -> bool:
    """Whether the options refer to particular features, which must then stay what they are."""
    has_list = any(getattr(options, name) is not None for name in FEATURE_LISTS)
    return has_list or is_ready_made(options.criterion)


def kind_of(criterion: Any) -> str | None:
    """The criterion's name, or "estimator" for a classifier. None if it is ready-made or open."""
    if isinstance(criterion, str):
        return criterion
    return "estimator" if hasattr(criterion, "fit") else None


def is_ready_made(criterion: Any) -> bool:
    """Whether it is a function or a `Criterion`, and so is not made from the data."""
    is_function = callable(criterion) and not hasattr(criterion, "fit")
    return is_function or isinstance(criterion, criteria.Criterion)


def holds_rows(criterion: Any) -> bool:
    """Whether it is a `Criterion` with data of its own, which no fold can hold out."""
    is_function = callable(criterion) or isinstance(criterion, criteria.Function)
    return is_ready_made(criterion) and not is_function


def takes_smoothing(options: SearchOptions) -> bool:
    """Whether the criterion has a smoothing, and `criterion_params` leaves it open."""
    has_one = options.criterion is None or kind_of(options.criterion) in (
        "likelihood",
        "bhattacharyya",
    )
    return has_one and "alpha" not in (options.criterion_params or {})


def refuse_leak(options: SearchOptions, *, cross_validates: bool) -> None:
    """Refuse a criterion that has seen other rows and, in a cross-validation, what may have."""
    if holds_rows(options.criterion):
        raise ValueError(
            "a criterion made from the data has seen the held-out rows of a cross-validation; "
            "give its name or a classifier here, or run it with fst.search"
        )
    has_selection = isinstance(options.start, Selection) or isinstance(options.keep, Selection)
    if cross_validates and has_selection:
        raise ValueError(
            "a Selection as start or keep may have seen the held-out rows of the "
            "cross-validation; if it was made on other data, pass its features or names"
        )


def _check_criterion(options: SearchOptions) -> None:
    criterion = options.criterion
    kind = kind_of(criterion)
    is_known = kind in CRITERIA or hasattr(criterion, "fit") or is_ready_made(criterion)
    if criterion is not None and not is_known:
        raise ValueError(f"unknown criterion {criterion!r}; choose from {', '.join(CRITERIA)}")
    if options.stable and is_ready_made(criterion):
        raise ValueError(f"{option('stable')} needs the name of a criterion, or a classifier")
    if options.sample is not None and criterion is not None and kind != "likelihood":
        raise ValueError(f"{option('sample')} has no use but with the likelihood criterion")

    if not isinstance(options.criterion_params, Mapping | None):
        raise ValueError("criterion_params must be a mapping, such as {'alpha': 0.5}")
    if criterion is None:  # The data will decide between the first two.
        allowed = ("priors", *_CRITERION_PARAMS["likelihood"])
    else:
        allowed = _CRITERION_PARAMS.get(kind or "", ())
    for name, value in (options.criterion_params or {}).items():
        if name not in allowed:
            takes = f"takes only {', '.join(allowed)}" if allowed else "takes none"
            raise ValueError(
                f"{option('criterion_params')} has {name!r}, but the criterion {takes}"
            )
        if name in _CRITERION_PARAMS["likelihood"]:
            moderate_number(value, name)
