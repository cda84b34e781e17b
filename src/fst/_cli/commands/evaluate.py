"""`fst evaluate`."""

from typing import Any

import click

import fst
from fst._cli import options
from fst._cli.messages import notes, progress
from fst._cli.output import STYLES, Output, Result, as_table_or_file, label_cell, suffix, table
from fst._cli.reading import Reading, input_options, read_data
from fst._cli.scoring import Scoring, draw, plot_option, report_fields, scoring_options
from fst._cli.searching import Searching, classifier_options, search_options
from fst._cli.terms import term_table
from fst._workflow.evaluation import MEASURES, main_measure, side_by_side
from fst._workflow.options import ModelOptions, checked_model_options

_HEADINGS = {
    "{}": "{}",
    "standard_error": "error",
    "macro_f1": "macro F1",
    "stability": "stability",
    "chi2_{}": "chi2 {}",
    "chi2_macro_f1": "chi2 F1",
    "chi2_stability": "chi2 stability",
}


def _sizes(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[int]:
    size = click.IntRange(1)
    return [size(word, option) for text in texts for word in text.replace(",", " ").split()]


@click.command("evaluate", cls=options.Command)
@click.argument("data", type=options.INPUT)
@click.option(
    "-k",
    multiple=True,
    callback=_sizes,
    metavar="K,K,...",
    help="The sizes to try. [default: 10, 20, 50 ... 2000]",
)
@click.option(
    "--cv", type=click.IntRange(2), default=5, metavar="N", help="How many folds. [default: 5]"
)
@click.option(
    "--scoring",
    "measure",
    type=lambda text: text.lower().replace("-", "_"),
    metavar="NAME",
    help="accuracy, macro_f1 or micro_f1: the measure that chooses the best size. "
    "[default: accuracy; micro_f1 for several labels]",
)
@classifier_options
@search_options(start=False)
@input_options()
@click.option(
    "--details", is_flag=True, help="List how many folds chose each term at the best size."
)
@click.option(
    "--predictions",
    type=options.OUTPUT,
    metavar="FILE",
    help="Write each row's held-out label and probability to this .csv, .tsv or .json file.",
)
@plot_option("--plot", "the scores beside chi2, and the top terms")
@scoring_options
@as_table_or_file
@options.threads
def command(
    data: str,
    k: list[int],
    cv: int,
    measure: Any,
    searching: Searching,
    reading: Reading,
    details: bool,
    predictions: str | None,
    plot: str | None,
    scoring: Scoring,
    output: Output,
    n_jobs: int | None,
    **classifier: Any,
) -> None:
    """Cross-validate a selection at several sizes, beside chi2.

    In each fold, the model that `train` would make classifies the rows held out. DATA is a file, a
    folder, or - for standard input.
    """
    with options.usage():
        checked_model_options(ModelOptions(**classifier))
    if predictions and suffix(predictions) not in STYLES:
        raise click.UsageError("--predictions writes a .csv, .tsv or .json file")
    read = read_data(data, reading, n_jobs, counts=False, to_train=not searching.names_features)
    arguments = searching.arguments(read.training) | classifier
    with progress("Evaluating") as update:
        result = fst.evaluate(
            read.training,
            k=k or None,
            cv=cv,
            min_df=reading.min_df,
            scoring=measure,
            progress=lambda done, total: update(f"{done / total:.0%}", done / total),
            n_jobs=n_jobs,
            **arguments,
        )
    notes(result.notes)
    names = (
        "results",
        "baseline",
        "best_k",
        "criterion",
        "search",
        "classifier",
        "scoring",
        "n_folds",
        "auc",
    )
    fields = report_fields(result.report) | {name: getattr(result, name) for name in names}
    terms = [
        dict(zip(result.terms, row, strict=True))
        for row in zip(*result.terms.values(), strict=True)
    ]
    fields |= {"majority": result.majority, "terms": terms, **read.sizes}
    output.write(Result(_text(result, scoring, details), fields, side_by_side(result)))
    if predictions:
        _write_rows(result, read.training.vocabulary.label_separator, predictions)
    draw(result.plot, plot)
    scoring.draw(result.report)


def _write_rows(result: fst.Evaluation, between: str | None, path: str) -> None:
    """Rows count from 1 here, as those of `predict` do."""
    assert result.predictions
    columns = result.predictions | {"row": [row + 1 for row in result.predictions["row"]]}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    for key in "label", "prediction":
        columns[key] = [label_cell(label, between) for label in columns[key]]
    Output(path=path).write(Result([], {"predictions": rows}, columns))


def _text(result: fst.Evaluation, scoring: Scoring, details: bool) -> list[str]:
    columns, folds = side_by_side(result), result.terms["folds"]
    shown = {"k": list(map(str, columns["k"]))}
    main = main_measure(result)
    for name, heading in _HEADINGS.items():
        shown[heading.format(MEASURES[main])] = [f"{x:.3f}" for x in columns[name.format(main)]]
    votes = ["", *term_table(result.terms, {"folds": list(map(str, folds))})] if details else []
    return [
        *table(shown),
        *votes,
        *([*scoring.class_table(result.report)] or [""]),
        f"Selected by {result.criterion}, {result.search}."
        + f" Always guessing the largest class scores {result.majority:.3f}."
        * (main == "accuracy"),
        f"The smallest k within one standard error of the best {MEASURES[result.scoring]} "
        f"is {result.best_k}.",
        *([] if result.auc is None else [f"At that size, the AUC is {result.auc:.3f}."]),
        f"At that size, all {result.n_folds} folds agree on {folds.count(result.n_folds):,} of the "
        f"terms, and one fold alone chose {folds.count(1):,}"
        + ("." if details else "; --details lists them."),
    ]
