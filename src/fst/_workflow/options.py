"""`ModelOptions`: the options of `train`, `evaluate` and `Classifier`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

from fst._data.labels import check_separator
from fst._data.terms import as_terms
from fst._defaults import MAX_FEATURES
from fst._models.scaling import DAMPINGS, Damping
from fst._search.options import SearchOptions, checked_search_options, given_for_search
from fst._util.checks import MAX_COUNT, flag, moderate_number, whole_number
from fst._util.messages import option
from fst._util.options import declare, given_options, number_or_word, one_of

ClassifierName: TypeAlias = Literal["refined", "multinomial", "complement", "bernoulli", "linear"]
CLASSIFIERS = get_args(ClassifierName)


def _check_blend(value: Any, name: str) -> None:
    if value != 0:
        moderate_number(value, name)


def _check_precision(value: Any, name: str) -> None:
    shares = list(value.values()) if isinstance(value, Mapping) else [value]
    if not (shares and all(isinstance(share, Real) and 0 < float(share) < 1 for share in shares)):
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}")


def _parse_precision(text: str) -> float | dict[str, float]:
    label, equals, share = text.rpartition("=")
    return {label: float(share)} if equals else float(share)


def _parse_smoothing(text: str) -> float | str:
    value = number_or_word(text)
    return value if isinstance(value, str) else float(value)


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelOptions(SearchOptions):
    """The settings of a model, and those of the search with which it may begin."""

    terms: str | None = declare(
        "How texts are tokenised, as for `fst.Vectorizer`.",
        shown_default='"chars+words:1-2", or "words:1-2" for many long texts; k-mers for sequences',
        check=lambda value, _name: as_terms(value),
        metavar="KIND",
    )
    min_df: int | None = declare(
        "Use only features that occur in at least this many rows.",
        shown_default="chosen",
        check=partial(whole_number, least=1),
        metavar="N",
        parse=int,
    )
    max_features: int | None = declare(
        "Use only this many features: those that occur in the most rows.",
        shown_default=f"{MAX_FEATURES:,} terms of texts, unless you name a Naive Bayes",
        check=partial(whole_number, least=1),
        metavar="N",
        parse=int,
    )
    classifier: ClassifierName | None = declare(
        f"The kind of model: {', '.join(CLASSIFIERS)}.",
        details='"refined" is Naive Bayes plus a linear SVM that corrects it. The others are plain '
        "Naive Bayes: if you name one, counts are not damped and no feature is dropped, unless you "
        "say so.",
        shown_default="refined wherever it can pay",
        check=one_of(CLASSIFIERS),
        metavar="NAME",
        parse=str.lower,
    )
    damping: Damping | None = declare(
        "What becomes of a count x: log gives log2(1 + x), presence gives 1, and none leaves it.",
        shown_default="log",
        check=one_of(DAMPINGS),
        metavar="NAME",
        parse=str.lower,
    )
    normalize: bool | None = declare(
        "Scale each row of a table to the same sum, and count a repeated text once.",
        details="A row's label then depends neither on its units nor on how deeply it was counted.",
        shown_default="unless you name a Naive Bayes or give a unit",
        check=flag,
    )
    unit: float | None = declare(
        "The value that counts as one occurrence. Values are divided by it.",
        details="In a table that is normalised, it is a multiple of a typical row's least value.",
        shown_default="chosen",
        check=moderate_number,
        metavar="X",
        parse=float,
    )
    alpha: float | Literal["auto"] | None = declare(
        "The smoothing of every classifier but linear.",
        details="A search chooses its features for this smoothing.",
        shown_default="chosen",
        metavar="X|auto",
        parse=_parse_smoothing,
    )
    sigma: float | Literal["auto"] | None = declare(
        "The smoothing of the linear classifier.",
        shown_default="chosen",
        metavar="X|auto",
        parse=_parse_smoothing,
    )
    penalty: float | None = declare(
        "How strongly the correction of a refined model is regularised.",
        shown_default="chosen",
        check=moderate_number,
        metavar="X",
        parse=float,
    )
    blend: float | None = declare(
        "The weight of Naive Bayes in a refined model.",
        shown_default="chosen",
        check=_check_blend,
        metavar="X",
        parse=float,
    )
    calibrate: bool | None = declare(
        "Make the probabilities mean what they say. The labels do not change.",
        shown_default="wherever rows can be held out",
        check=flag,
    )
    precision: float | Mapping[Any, float] | None = declare(
        "Abstain where the model is unsure, so that this share of the labels is right. It may be "
        "for one class alone, as in spam=0.99.",
        details="`predict` then gives None for such rows. If the held-out rows support no such "
        'threshold, training fails. For single classes, give a mapping such as {"spam": 0.99}.',
        check=_check_precision,
        metavar="P|CLASS=P",
        parse=_parse_precision,
        repeats=True,
        everyday=True,
    )
    ranks: str | None = declare(
        'The labels are lineages (hierarchical labels), whose ranks are joined by this, as by ";".',
        details="Each rank then has its own confidence, and a threshold truncates a label after "
        "the last rank that passes.",
        check=check_separator,
        metavar="MARK",
    )
    max_ranks: int | None = declare(
        "Keep only the first ranks of each lineage, so many of them.",
        check=partial(whole_number, least=2),
        metavar="N",
        parse=int,
    )


def checked_model_options(options: ModelOptions) -> ModelOptions:
    """The options, after every check that needs no data. A smoothing of "auto" becomes None."""
    options = checked_search_options(options)
    if options.precision is not None and options.calibrate is not None and not options.calibrate:
        raise ValueError(f"{option('precision')} needs a model that is calibrated")
    _refuse_unused(options)

    name = smoothing_name(options)
    value = smoothing_of(options)
    if value is None or (isinstance(value, str) and value == "auto"):
        return with_smoothing(options, None)
    may_be_0 = name == "alpha" and not asks_for_refining(options)
    if not (isinstance(value, Real) and 0 <= float(value) <= MAX_COUNT and (value or may_be_0)):
        least = "of at least 0" if may_be_0 else "above 0"
        raise ValueError(f'{option(name)} must be "auto" or a number {least}, not {value!r}')
    return options


def check_size(k: Any, options: ModelOptions) -> None:
    """Refuse a bad `k` of `train`, and the options of a search if there is to be none."""
    if k is None:
        for name in given_for_search(options):
            raise ValueError(f"{option(name)} has no use without {option('k')}")
    elif not (isinstance(k, str) and k == "auto"):
        whole_number(k, 'k, unless "auto",', 1)


def given_for_model(options: ModelOptions) -> dict[str, Any]:
    """The given options that a search does not have."""
    of_search = {declared.name for declared in fields(SearchOptions)}
    return {name: value for name, value in given_options(options).items() if name not in of_search}


def filled(options: ModelOptions, **defaults: Any) -> ModelOptions:
    """The options, with these values for those that are open."""
    values = {name: value for name, value in defaults.items() if getattr(options, name) is None}
    return replace(options, **values)


def is_naive_bayes(options: ModelOptions) -> bool:
    return options.classifier not in (None, "refined")


def asks_for_refining(options: ModelOptions) -> bool:
    has_its_settings = options.penalty is not None or options.blend is not None
    return options.classifier == "refined" or has_its_settings


def reads_presence(options: ModelOptions) -> bool:
    return options.classifier in ("bernoulli", "linear")


def smoothing_name(options: ModelOptions) -> str:
    return "sigma" if options.classifier == "linear" else "alpha"


def smoothing_of(options: ModelOptions) -> Any:
    return getattr(options, smoothing_name(options))


def with_smoothing(options: ModelOptions, value: float | None) -> ModelOptions:
    if options.classifier == "linear":
        return replace(options, sigma=value)
    return replace(options, alpha=value)


def _refuse_unused(options: ModelOptions) -> None:
    smoothing = smoothing_name(options)
    other_smoothing = "alpha" if smoothing == "sigma" else "sigma"
    unused = [other_smoothing]
    if is_naive_bayes(options):
        unused += ["penalty", "blend"]
    if reads_presence(options):
        unused += ["damping", "normalize", "unit"]
    for name in unused:
        if getattr(options, name) is not None:
            message = (
                f"{option(name)} has no use with the {options.classifier or 'default'} classifier"
            )
            if name == other_smoothing:
                message += f"; it takes {option(smoothing)}"
            raise ValueError(message)
