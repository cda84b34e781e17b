"""`fst train`."""

import math
from dataclasses import asdict
from typing import Any

import click
import numpy as np

from fst._cli import options
from fst._cli.accuracy import HeldOut
from fst._cli.inputs import Reading, Training, input_options, read_data, sizes
from fst._cli.messages import progress
from fst._cli.output import Output, Report, as_summary, save, saved_to
from fst._cli.searching import Searching, search, search_options
from fst._cli.terms import Terms, summary
from fst._cli.text import counted
from fst._io.saved.store import is_saved
from fst._search.selection import Interrupted, Selection
from fst._util.types import Ints

_CLASSIFIERS = ("multinomial", "complement", "bernoulli", "linear")


def _smoothing(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None or text.lower() == "auto":
        return text and "auto"
    try:
        if 0 <= (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise click.BadParameter(f"{text!r} is neither auto nor a number of at least 0")


@click.command("train", cls=options.Command)
@click.argument("data", type=options.INPUT)
@saved_to("MODEL", "The file to save the classifier in.")
@click.option(
    "--classifier",
    type=click.Choice(_CLASSIFIERS, case_sensitive=False),
    default="multinomial",
    metavar="NAME",
    help=f"{', '.join(_CLASSIFIERS)}. [default: multinomial]",
)
@click.option(
    "--alpha",
    callback=_smoothing,
    metavar="X|auto",
    help="The smoothing of all classifiers but linear. [default: 1]",
)
@click.option(
    "--sigma", callback=_smoothing, metavar="X|auto", help="That of linear. [default: auto]"
)
@click.option(
    "-k", type=click.IntRange(1), metavar="K", help="Select K features first. [default: use all]"
)
@search_options()
@input_options(test=True)
@as_summary
@options.threads
def command(
    data: str,
    target: str,
    classifier: str,
    k: int | None,
    searching: Searching,
    reading: Reading,
    output: Output,
    threads: int | None,
    **smoothing: Any,
) -> None:
    """Fit a Naive Bayes classifier, and save it with its vocabulary.

    DATA is a file, a folder of texts, saved counts, or - for standard input.
    """
    if k is None:
        options.refuse(asdict(searching), "without -k")
    model = _unfitted(classifier, smoothing, threads)
    if model._tunes() and is_saved(data):
        raise click.UsageError(
            f"tuning needs rows, which counts do not hold: give --{model._SMOOTHING} a number"
        )
    training, test = read_data(data, reading, threads)
    held_out = HeldOut(training.counts, test, threads) if test else None
    found = None if k is None else _select(training, k, searching, output, threads)
    features = slice(None) if found is None else found.features
    with progress("Fitting"):
        _fit(model, training, None if found is None else found.features)
    save(model, target)

    name, value = model._SMOOTHING, getattr(model, f"{model._SMOOTHING}_")
    fields = {"classifier": classifier, name: value, **sizes(training.counts)}
    text = [
        f"Saved {type(model).__name__} with {counted(model.n_features_in_, 'feature')} and "
        f"{name} {value:.4g} in {target}"
    ]
    if found:
        names = training.names(found.features)
        fields |= {"features": found.features.tolist(), "names": names}
        fields |= {"value": found.value, "finished": found.finished}
        text.insert(0, summary(found))
    if held_out:
        predicted = np.searchsorted(model.classes_, model.predict(held_out.rows.X[:, features]))
        fields["accuracy"] = held_out.accuracy(predicted.astype(np.int32))
        text.append(f"Held-out accuracy: {fields['accuracy']:.3f}")
    output.write(Report(text, fields))


def _unfitted(classifier: str, smoothing: dict[str, Any], threads: int | None) -> Any:
    from fst import _estimators  # imports scikit-learn

    kind = getattr(_estimators, f"{classifier.capitalize()}NB")
    value = smoothing.pop(kind._SMOOTHING)
    options.refuse(smoothing, f"with the {classifier} classifier; it takes --{kind._SMOOTHING}")
    model = kind(n_jobs=threads, **({} if value is None else {kind._SMOOTHING: value}))
    if not model._tunes():
        model._checked_smoothing(getattr(model, kind._SMOOTHING), 1)  # now, not after a search
    return model


def _select(
    training: Training, k: int, searching: Searching, output: Output, threads: int | None
) -> Selection:
    terms = Terms(training, threads)
    try:
        return search(training, k, searching.arguments(training, threads))
    except Interrupted as stop:
        if len(stop.selection.features):
            output.write(terms.report(stop.selection))
        raise


def _fit(model: Any, training: Training, features: Ints | None) -> None:
    counts, rows = training
    if features is not None:
        counts = counts._take(features)
    if rows and model._tunes():
        X = rows.X if features is None else rows.X[:, features]
        model._fit_named(X, rows.y, rows.sample_weight, counts._names, counts._origin)
    else:
        model.fit(counts)
    model.n_jobs = None  # the machine that predicts may be another
