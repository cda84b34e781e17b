"""`fst train`."""

import shlex
from collections.abc import Iterator
from typing import Any

import click

import fst
from fst._cli import options
from fst._cli.messages import progress
from fst._cli.output import Output, Result, as_summary, save, save_words, saved_to
from fst._cli.reading import Reading, input_options, read_data
from fst._cli.scoring import Scoring, headline, report_fields, scoring_options
from fst._cli.searching import (
    Searching,
    classifier_options,
    search_options,
    size_or_auto,
    step_reporter,
)
from fst._cli.terms import require_features, shown_selection, summary, word_table
from fst._store import as_model
from fst._util.messages import counted, flag_of, spelled, visible
from fst._workflow.options import (
    ModelOptions,
    check_size,
    checked_model_options,
    given_for_model,
    smoothing_name,
    smoothing_of,
)

_LISTED = 50  # of the features that came or went; JSON has them all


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
@click.option(
    "--previous",
    type=options.INPUT,
    metavar="MODEL",
    help="Keep this model's settings, and its terms unless others are clearly better.",
)
@save_words
@search_options()
@input_options(test=True)
@scoring_options
@as_summary
@options.threads
def command(
    data: str,
    target: str,
    previous: str | None,
    save_words: bool,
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
        given = {name: value for name, value in settings.items() if name != "k"}
        checked = checked_model_options(ModelOptions(**given, **vars(searching.options)))
        if not previous:
            check_size(settings["k"], checked)
    earlier = fst.load(previous) if previous else None
    before = as_model(earlier).vocabulary if previous else None
    read = read_data(data, reading, n_jobs, to_train=not searching.names_features, previous=before)
    arguments = searching.arguments(read.training) | settings
    try:
        with progress("Training") as update:
            model = fst.train(
                read.training,
                progress=step_reporter(update, None if settings["k"] == "auto" else settings["k"]),
                notify=lambda stage: update(stage, None),
                previous=earlier,
                min_df=reading.min_df,
                n_jobs=n_jobs,
                **arguments,
            )
    except fst.Interrupted as stop:
        if len(stop.selection.features):
            output.write(shown_selection(stop.selection, read.sizes))
        raise
    save(model, target, words=save_words)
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
    chosen = dict(model.settings_)
    k = chosen.pop("k", None)
    recipe, validation, text = ModelOptions(**chosen), model.validation_, []
    fields = {
        "classifier": recipe.classifier,
        smoothing_name(recipe): smoothing_of(recipe),
        **sizes,
    }
    fields["n_features"] = model.n_features_in_
    if k:
        require_features(found := model.selection_)
        fields |= shown_selection(found, sizes | {"n_features": found.n_features}).json
        text += [*([*word_table(found.words), ""] if found.words else []), summary(found)]
    if changes := getattr(model, "changes_", None):
        fields["changes"], text = changes, [*text, *_changes(changes)]
    stable = {"stable": True} if model.settings_.get("stable") else {}
    fields["settings"] = settings = ({"k": k} if k else {}) | given_for_model(recipe) | stable
    fields["validation"] = validation and report_fields(validation) | {"notes": validation.notes}
    size = counted(model.n_features_in_, "feature")
    text += [
        f"Saved a {recipe.classifier} model with {size} in {target}",
        f"Settings: {' '.join(_flag(*setting) for setting in settings.items())}",
    ]
    if validation:
        text += [*headline(validation, "Expected {}"), *validation.notes]
    return text, fields


def _changes(changes: dict[str, Any]) -> Iterator[str]:
    for way in "came", "went":
        names = [*map(visible, changes[way][:_LISTED]), *["..."] * (len(changes[way]) > _LISTED)]
        yield f"{counted(len(changes[way]), 'feature')} {way}{': ' * bool(names)}{', '.join(names)}"
    if changes["changed"] is not None:
        yield f"The label changed for {changes['changed']:.1%} of the training rows."


def _flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"--{'no-' * (not value)}{name}"
    return f"{flag_of(name)} {shlex.quote(spelled(value))}"
