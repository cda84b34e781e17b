"""`fst train`."""

import shlex
from typing import Any

import click

import fst
from fst._cli import options
from fst._cli.messages import progress
from fst._cli.output import Output, Result, as_summary, save, saved_to
from fst._cli.reading import Reading, input_options, read_data
from fst._cli.scoring import Scoring, headline, report_fields, scoring_options
from fst._cli.searching import (
    Searching,
    classifier_options,
    search_options,
    size_or_auto,
    step_reporter,
)
from fst._cli.terms import require_features, shown_selection, summary
from fst._util.wording import counted, flag_of, spelled
from fst._workflow.recipe import Recipe


@click.command("train", cls=options.Command)
@click.argument("data", type=options.INPUT)
@saved_to("MODEL", "The file to save the classifier in.")
@click.option(
    "-k",
    type=size_or_auto,
    metavar="K|auto",
    help="Select K features, or with auto as few as do about as well as any. [default: use all]",
)
@classifier_options
@click.option(
    "--calibrate/--no-calibrate",
    default=None,
    help="Make the probabilities mean what they say. [default: wherever rows can be held out]",
)
@click.option(
    "--precision",
    type=float,
    metavar="P",
    help="Give no label where the model is unsure, so that this share of the labels is right.",
)
@search_options()
@input_options(test=True)
@scoring_options
@as_summary
@options.threads
def command(
    data: str,
    target: str,
    searching: Searching,
    reading: Reading,
    scoring: Scoring,
    output: Output,
    n_jobs: int | None,
    **settings: Any,
) -> None:
    """Make the most accurate classifier that fst can, and save it with its terms.

    What you leave open is chosen on held-out rows. DATA is a file, a folder, saved counts, or - for
    standard input.
    """
    scoring.require(reading.test is not None, "without --test")
    with options.usage():
        Recipe.of(settings, searching.plan)
    read = read_data(data, reading, n_jobs, to_train=not searching.names_features)
    arguments = searching.arguments(read.training) | settings
    try:
        with progress("Training") as update:
            model = fst.train(
                read.training,
                progress=step_reporter(update, None if settings["k"] == "auto" else settings["k"]),
                notify=lambda stage: update(stage, None),
                min_df=reading.min_df,
                n_jobs=n_jobs,
                **arguments,
            )
    except fst.Interrupted as stop:
        if len(stop.selection.features):
            output.write(shown_selection(stop.selection, read.sizes))
        raise
    save(model, target)
    text, fields = _described(model, read.sizes, target)
    report = read.test and model.report(read.test)
    if report:
        fields |= report_fields(report)
        text += scoring.lines(report, "Held-out {}")
    output.write(Result(text, fields))
    if report:
        scoring.draw(report)


def _described(
    model: "fst.Classifier", sizes: dict[str, Any], target: str
) -> tuple[list[str], dict[str, Any]]:
    """The lines of text, and the fields of JSON."""
    recipe, validation, text = Recipe.of(model.settings_), model.validation_, []
    fields = {"classifier": recipe.classifier, recipe.parameter: recipe.smoothing, **sizes}
    fields["n_features"] = model.n_features_in_
    if recipe.k:
        require_features(found := model.selection_)
        fields |= shown_selection(found, sizes | {"n_features": found.n_features}).json
        text.append(summary(found))
    fields["settings"] = recipe.options()
    fields["validation"] = validation and report_fields(validation) | {"notes": validation.notes}
    size = counted(model.n_features_in_, "feature")
    text += [
        f"Saved a {recipe.classifier} model with {size} in {target}",
        f"Settings: {' '.join(_flag(*setting) for setting in recipe.options().items())}",
    ]
    if validation:
        text += [*headline(validation, "Expected {}"), *validation.notes]
    return text, fields


def _flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"--{'no-' * (not value)}{name}"
    return f"{flag_of(name)} {shlex.quote(spelled(value))}"
