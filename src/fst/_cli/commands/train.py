"""`fst train`."""

import shlex
from typing import Any

import click

import fst
from fst._cli.command import Command
from fst._cli.flags import INPUT, Section, flag, threads_flag, usage
from fst._cli.messages import progress
from fst._cli.output import Output, Result, as_summary, save, save_words_flag, saved_to
from fst._cli.reading import InputFlags, input_flags, read_data
from fst._cli.reports import ReportFlags, headline, report_fields, report_flags
from fst._cli.searching import LearningFlags, model_flags, step_reporter
from fst._cli.selections import require_features, shown_selection, summary, word_table
from fst._util.messages import counted, flag_of, spelled, visible
from fst._workflow.options import (
    ModelOptions,
    check_size,
    given_for_model,
    smoothing_name,
    smoothing_of,
)

_MOST_LISTED = 50
"""Of the features that came or went. JSON has them all."""


def _size_or_auto(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else click.IntRange(1)(text)


@click.command("train", cls=Command)
@click.argument("data", type=INPUT)
@saved_to("MODEL", "The file to save the classifier in.")
@flag(
    Section.EVERYDAY,
    "-k",
    type=_size_or_auto,
    metavar="K|auto",
    help="Select K features, or with auto as few as do about as well as any. [default: use all]",
)
@input_flags(test=True, validation=True)
@model_flags()
@flag(
    Section.MODEL,
    "--previous",
    type=INPUT,
    metavar="MODEL",
    help="Keep this model's settings, and its terms unless others are clearly better.",
)
@flag(
    Section.OUTPUT,
    "--details",
    is_flag=True,
    help="With -k, list the words of the training texts that hold each chosen substring.",
)
@save_words_flag
@report_flags
@as_summary
@threads_flag
def command(
    data: str,
    target: str,
    k: Any,
    previous: str | None,
    details: bool,
    save_words: bool,
    learning: LearningFlags,
    inputs: InputFlags,
    reporting: ReportFlags,
    output: Output,
    n_jobs: int | None,
) -> None:
    """Make the most accurate classifier that fst can, and save it.

    What you leave open is chosen on held-out rows. DATA is a file, a folder, saved counts, or - for
    standard input. For example:

    \b
        fst train train.csv --test test.csv -o model.fst
    """
    reporting.require(inputs.test is not None, "without --test")
    if not previous:  # Otherwise its k may apply.
        with usage():
            check_size(k, learning.options)
        if details and k is None:
            raise click.UsageError("--details has no use without -k")
    earlier = fst.load(previous) if previous else None
    read = read_data(data, inputs, n_jobs, to_train=not learning.lists_features, previous=earlier)
    arguments = learning.arguments(read.training)
    try:
        with progress("Training") as update:
            model = fst.train(
                read.training,
                k=k,
                progress=step_reporter(update, None if k == "auto" else k),
                notify=lambda stage: update(stage, getattr(stage, "share", None)),
                validation=read.validation,
                previous=earlier,
                min_df=inputs.min_df,
                n_jobs=n_jobs,
                **arguments,
            )
    except fst.Interrupted as stop:
        if len(stop.selection.features):
            output.write(shown_selection(stop.selection, read.sizes))
        raise
    save(model, target, words=save_words)

    result = _described(model, read.sizes, target, details=details)
    report = None if read.test is None else model.report(read.test)
    if report:
        result.fields |= report_fields(report)
        result.lines += reporting.lines(report, "Test {}")
    output.write(result)
    if report:
        reporting.draw(report)


def _described(
    model: "fst.Classifier", sizes: dict[str, Any], target: str, *, details: bool
) -> Result:
    chosen = dict(model.settings_)
    k = chosen.pop("k", None)
    options = ModelOptions(**chosen)
    lines = []
    fields = {"classifier": options.classifier, smoothing_name(options): smoothing_of(options)}
    fields |= sizes | {"n_features": model.n_features_in_}
    settings = given_for_model(options)
    if k:
        found = model.selection_
        require_features(found)
        fields |= shown_selection(found, sizes | {"n_features": found.n_features}).fields
        if details and found.words:
            lines += [*word_table(found.words), ""]
        lines.append(summary(found))
        settings = {"k": k} | settings
    if options.stable:
        settings["stable"] = True
    if hasattr(model, "changes_"):
        fields["changes"] = model.changes_
        lines += _changes(model.changes_)

    size = counted(model.n_features_in_, "feature")
    lines.append(f"Saved a {options.classifier} model with {size} in {target}")
    lines.append(f"Settings: {' '.join(_as_flag(*setting) for setting in settings.items())}")
    fields["settings"] = settings
    fields["validation"] = None
    validation = model.validation_
    if validation:
        fields["validation"] = report_fields(validation) | {"notes": validation.notes}
        lines += [*headline(validation, "Validation {}"), *validation.notes]
    return Result(lines, fields)


def _changes(changes: dict[str, Any]) -> list[str]:
    lines = []
    for way in "came", "went":
        names = [visible(name) for name in changes[way][:_MOST_LISTED]]
        if len(changes[way]) > _MOST_LISTED:
            names.append("...")
        line = f"{counted(len(changes[way]), 'feature')} {way}"
        lines.append(f"{line}: {', '.join(names)}" if names else line)
    if changes["changed"] is not None:
        lines.append(f"The label changed for {changes['changed']:.1%} of the training rows.")
    return lines


def _as_flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"{flag_of(name)} {shlex.quote(spelled(value))}"
