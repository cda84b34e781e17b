"""`fst train`."""

import shlex
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import click

import fst
from fst._cli.cluster import connected
from fst._cli.command import Command
from fst._cli.flags import INPUT, Section, flag, threads_flag, usage
from fst._cli.messages import progress
from fst._cli.output import Output, Result, as_summary, save, save_words_flag, saved_to
from fst._cli.reading import InputFlags, input_flags, read_training
from fst._cli.reports import ReportFlags, headline, report_fields, report_flags
from fst._cli.searching import LearningFlags, model_flags, step_reporter
from fst._cli.selections import require_features, shown_selection, summary, word_table
from fst._read.corpus import read_corpus
from fst._read.train import train_on_read
from fst._read.training_files import FileToTestOn, as_model, read_test, training_job
from fst._util.messages import counted, flag_of, spelled, visible
from fst._workflow.options import (
    ModelOptions,
    check_size,
    given_for_model,
    smoothing_name,
    smoothing_of,
)
from fst._workflow.prepare import with_plain_terms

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
@flag(
    Section.MODEL,
    "--scheduler",
    metavar="ADDRESS",
    help="Train on this Dask cluster. DATA should be a folder of many files.",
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
    scheduler: str | None,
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

    What you leave open is chosen on held-out rows. DATA is a file or a folder of any size, saved
    counts, or - for standard input. For example:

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
    with connected(scheduler, [data], "Training") if scheduler else nullcontext():
        read_rows = partial(_read_rows, data, inputs, learning, earlier, scheduler, n_jobs)
        training, sizes = read_training(data, inputs, read_rows)
        test, validation = _read_other_rows(training, inputs, n_jobs)
        options = ModelOptions(min_df=inputs.min_df, n_jobs=n_jobs, **learning.arguments(training))
        try:
            with progress("Training") as update:
                classifier = train_on_read(
                    training,
                    k,
                    options,
                    inputs.options,
                    validation,
                    earlier,
                    progress=step_reporter(update, None if k == "auto" else k),
                    notify=lambda stage: update(stage, getattr(stage, "share", None)),
                )
        except fst.Interrupted as stop:
            if len(stop.selection.features):
                output.write(shown_selection(stop.selection, sizes))
            raise
    save(classifier, target, words=save_words)

    result = _described(as_model(classifier), sizes, target, details=details)
    with progress("Testing"):
        report = test and test.report(classifier)
    if report:
        result.fields |= report_fields(report)
        result.lines += reporting.lines(report, "Test {}")
    output.write(result)
    if report:
        reporting.draw(report)


def _read_rows(
    path: str,
    inputs: InputFlags,
    learning: LearningFlags,
    previous: Any,
    scheduler: str | None,
    n_jobs: int | None,
) -> Any:
    """Lists of features can only be read once the texts have their terms."""
    min_df = inputs.min_df or 1
    job = training_job(inputs.options, n_jobs, previous)
    if learning.lists_features:
        job = replace(job, tokenises_later=False)
    if scheduler:
        from fst._cluster import read_on_cluster  # This imports Dask.

        data = read_on_cluster([path], job, min_df)
    else:
        data = read_corpus([path], job, min_df)
    return with_plain_terms(data, min_df, n_jobs) if learning.lists_features else data


def _read_other_rows(
    training: Any, inputs: InputFlags, n_jobs: int | None
) -> tuple[FileToTestOn | None, Any]:
    """The test rows and the validation rows."""
    test = validation = None
    with progress("Reading"):
        if inputs.test is not None:
            test = FileToTestOn(
                inputs.test,
                training,
                inputs.options,
                n_jobs,
                inputs.allow_missing,
                labels=inputs.test_labels,
                encoding=inputs.test_encoding,
            )
        if inputs.validation is not None:
            validation = read_test(
                inputs.validation,
                training,
                inputs.options,
                n_jobs,
                "validation",
                inputs.allow_missing,
                labels=inputs.validation_labels,
            )
    return test, validation


def _described(model: Any, sizes: dict[str, Any], target: str, *, details: bool) -> Result:
    chosen = dict(model.settings)
    k = chosen.pop("k", None)
    options = ModelOptions(**chosen)
    lines = []
    fields = {"classifier": options.classifier, smoothing_name(options): smoothing_of(options)}
    fields |= sizes | {"n_features": model.vocabulary.size}
    settings = given_for_model(options)
    if k:
        found = model.selection
        require_features(found)
        fields |= shown_selection(found, sizes | {"n_features": found.n_features}).fields
        if details and found.words:
            lines += [*word_table(found.words), ""]
        lines.append(summary(found))
        settings = {"k": k} | settings
    if options.stable:
        settings["stable"] = True
    if model.changes:
        fields["changes"] = model.changes
        lines += _changes(model.changes)

    size = counted(model.vocabulary.size, "feature")
    lines.append(f"Saved a {options.classifier} model with {size} in {target}")
    lines.append(f"Settings: {' '.join(_as_flag(*setting) for setting in settings.items())}")
    fields["settings"] = settings
    fields["validation"] = None
    validation = model.validation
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
    if isinstance(value, dict):
        pairs = (f"{spelled(key)}={spelled(item)}" for key, item in value.items())
        return " ".join(_as_flag(name, pair) for pair in pairs)
    return f"{flag_of(name)} {shlex.quote(spelled(value))}"
