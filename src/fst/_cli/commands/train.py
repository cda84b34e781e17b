"""`fst train`."""

from typing import Any

import click

import fst
from fst._cli import options
from fst._cli.output import Output, Result, as_summary, save, saved_to
from fst._cli.reading import Reading, input_options, read_data
from fst._cli.scoring import Scoring, report_fields, scoring_options
from fst._cli.searching import Searching, classifier_options, search_options, steps_shown
from fst._cli.terms import require_features, shown_selection, summary
from fst._util.wording import counted
from fst._workflow.preparing import recipe_for


@click.command("train", cls=options.Command)
@click.argument("data", type=options.INPUT)
@saved_to("MODEL", "The file to save the classifier in.")
@click.option(
    "-k", type=click.IntRange(1), metavar="K", help="Select K features first. [default: use all]"
)
@classifier_options
@click.option("--calibrate", is_flag=True, help="Make the probabilities mean what they say.")
@search_options()
@input_options(test=True)
@scoring_options
@as_summary
@options.threads
def command(
    data: str,
    target: str,
    k: int | None,
    calibrate: bool,
    searching: Searching,
    reading: Reading,
    scoring: Scoring,
    output: Output,
    n_jobs: int | None,
    **classifier: Any,
) -> None:
    """Fit a Naive Bayes classifier, and save it with its terms.

    DATA is a file, a folder, saved counts, or - for standard input.
    """
    scoring.require(reading.test is not None, "without --test")
    with options.usage():
        name = recipe_for(searching.plan(), k, **classifier).parameter
    read = read_data(data, reading, n_jobs)
    arguments = searching.arguments(read.training) | classifier
    try:
        with steps_shown("Selecting" if k else "Fitting", k) as steps:
            model = fst.train(
                read.training, k=k, calibrate=calibrate, progress=steps, n_jobs=n_jobs, **arguments
            )
    except fst.Interrupted as stop:
        if len(stop.selection.features):
            output.write(shown_selection(stop.selection, read.sizes))
        raise
    save(model, target)
    value = getattr(model, f"{name}_")
    fields = {"classifier": classifier["classifier"], name: value, **read.sizes}
    text = [
        f"Saved {'calibrated ' * calibrate}{type(model).__name__} with "
        f"{counted(model.n_features_in_, 'feature')} and {name} {value:.4g} in {target}"
    ]
    if k:
        require_features(model.selection_)
        fields |= shown_selection(model.selection_, read.sizes).json
        text.insert(0, summary(model.selection_))
    report = read.test and model.set_params(n_jobs=n_jobs).report(read.test)
    if report:
        fields |= report_fields(report)
        text += scoring.lines(report, "Held-out accuracy")
    output.write(Result(text, fields))
    if report:
        scoring.draw(report)
