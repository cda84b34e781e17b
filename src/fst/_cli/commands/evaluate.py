"""`fst evaluate`."""

from typing import Any

import click

import fst
from fst._cli.command import Command
from fst._cli.flags import INPUT, OUTPUT, Section, flag, threads_flag
from fst._cli.messages import notes, progress
from fst._cli.output import (
    STYLES,
    Output,
    Result,
    as_table_or_file,
    records,
    suffix,
    table,
)
from fst._cli.reading import InputFlags, input_flags, read_data
from fst._cli.reports import (
    ReportFlags,
    draw,
    plot_flag,
    report_fields,
    report_flags,
    threshold_lines,
)
from fst._cli.searching import LearningFlags, model_flags
from fst._cli.selections import term_table
from fst._results.chance import is_guessing_note
from fst._util.messages import spelled
from fst._workflow.evaluation import MEASURES, main_measure, side_by_side
from fst._write.writers import label_cell

_MOST_GROUPS = 10
_JSON_FIELDS = (
    "results",
    "baseline",
    "best_k",
    "criterion",
    "search",
    "classifier",
    "scoring",
    "n_folds",
    "auc",
    "majority",
    "groups",
    "notes",
)


def _sizes(_context: click.Context, its_flag: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
    size = click.IntRange(1)
    words = [word for text in texts for word in text.lower().replace(",", " ").split()]
    return [word if word == "all" else size(word, its_flag) for word in words]


@click.command("evaluate", cls=Command)
@click.argument("data", type=INPUT)
@flag(
    Section.EVERYDAY,
    "-k",
    multiple=True,
    callback=_sizes,
    metavar="K,K,...",
    help="The sizes to try, of which one may be all. [default: 10, 20, 50 ... 2000, all]",
)
@flag(
    Section.EVERYDAY,
    "--cv",
    type=click.IntRange(2),
    default=5,
    metavar="N",
    help="How many folds. [default: 5]",
)
@flag(
    Section.EVERYDAY,
    "--scoring",
    type=lambda text: text.lower().replace("-", "_"),
    metavar="NAME",
    help="accuracy, macro_f1 or micro_f1: the measure that chooses the best size. "
    "[default: accuracy; micro_f1 for several labels]",
)
@input_flags()
@model_flags(without=["start"])  # A subset that was chosen on this data has seen every fold.
@flag(
    Section.OUTPUT,
    "--details",
    is_flag=True,
    help="List how many folds chose each term at the best size.",
)
@flag(
    Section.OUTPUT,
    "--predictions",
    type=OUTPUT,
    metavar="FILE",
    help="Write each row's held-out label and probability to this .csv, .tsv or .json file.",
)
@plot_flag("--plot", "the scores beside chi2, and the top terms")
@report_flags
@as_table_or_file
@threads_flag
def command(
    data: str,
    k: list[Any],
    cv: int,
    scoring: Any,
    learning: LearningFlags,
    inputs: InputFlags,
    details: bool,
    predictions: str | None,
    plot: str | None,
    reporting: ReportFlags,
    output: Output,
    n_jobs: int | None,
) -> None:
    """Cross-validate a selection at several sizes, beside chi2.

    In each fold, the model that `train` would make classifies the rows held out. DATA is a file, a
    folder, or - for standard input. For example:

    \b
        fst evaluate train.csv -k 20,50,100,200 --plot sizes.png
    """
    if predictions and suffix(predictions) not in STYLES:
        raise click.UsageError("--predictions writes a .csv, .tsv or .json file")
    read = read_data(data, inputs, n_jobs, takes_counts=False, to_train=not learning.lists_features)
    arguments = learning.arguments(read.training)
    with progress("Evaluating") as update:
        result = fst.evaluate(
            read.training,
            k=k or None,
            cv=cv,
            min_df=inputs.min_df,
            scoring=scoring,
            progress=lambda done, total: update(f"{done / total:.0%}", done / total),
            n_jobs=n_jobs,
            **arguments,
        )
    notes(result.notes)

    fields = report_fields(result.report) | {name: getattr(result, name) for name in _JSON_FIELDS}
    fields |= {"terms": records(result.terms), **read.sizes, "n_features": result.n_features}
    lines = _size_table(result)
    if details:
        lines += ["", *term_table(result.terms, {"folds": list(map(str, result.terms["folds"]))})]
    lines += _group_table(result)
    lines += reporting.class_table(result.report) or [""]
    lines += _conclusions(result, details=details)
    output.write(Result(lines, fields, side_by_side(result)))

    if predictions:
        _write_predictions(result, read.training.vocabulary.layout.label_separator, predictions)
    draw(result.plot, plot)
    reporting.draw(result.report)


def _write_predictions(result: "fst.Evaluation", separator: str | None, path: str) -> None:
    """Write each held-out row's answer. Rows count from 1 here, as those of `predict` do."""
    assert result.predictions
    columns = result.predictions | {"row": [row + 1 for row in result.predictions["row"]]}
    fields = {"predictions": records(columns)}
    for key in "label", "prediction":
        columns[key] = [label_cell(label, separator) for label in columns[key]]
    Output(path=path).write(Result([], fields, columns))


def _size_table(result: "fst.Evaluation") -> list[str]:
    main = main_measure(result)
    headings = {
        main: MEASURES[main],
        "standard_error": "error",
        "macro_f1": "macro F1",
        "stability": "stability",
        f"chi2_{main}": f"chi2 {MEASURES[main]}",
        "chi2_macro_f1": "chi2 F1",
        "chi2_stability": "chi2 stability",
    }
    columns = side_by_side(result)
    shown = {"k": list(map(str, columns["k"]))}
    for name, heading in headings.items():
        shown[heading] = [f"{value:.3f}" for value in columns[name]]
    return table(shown)


def _group_table(result: "fst.Evaluation") -> list[str]:
    """The groups that do worst. JSON has them all."""
    if not result.groups:
        return []
    main = main_measure(result)
    worst = sorted(result.groups, key=lambda entry: entry[main])[:_MOST_GROUPS]
    heading = (
        "group" if len(worst) == len(result.groups) else f"worst of {len(result.groups):,} groups"
    )
    columns = {
        heading: [spelled(entry["group"]) for entry in worst],
        "rows": [f"{entry['rows']:,.0f}" for entry in worst],
        MEASURES[main]: [f"{entry[main]:.3f}" for entry in worst],
        "macro F1": [f"{entry['macro_f1']:.3f}" for entry in worst],
    }
    return ["", *table(columns, left=[heading])]


def _conclusions(result: "fst.Evaluation", *, details: bool) -> list[str]:
    method = f"Selected by {result.criterion}, {result.search}."
    if main_measure(result) == "accuracy":
        method += f" Always guessing the largest class scores {result.majority:.3f}."
    if any(map(is_guessing_note, result.notes)):
        return [method, "No size does better than guessing, so none can be recommended."]
    lines = [
        method,
        f"The smallest k within one standard error of the best {MEASURES[result.scoring]} "
        f"is {result.best_k}.",
    ]
    if result.auc is not None:
        lines.append(f"At that size, the AUC is {result.auc:.3f}.")
    if result.report.threshold is not None or not result.report.ranks:
        lines += threshold_lines(result.report)
    folds = result.terms["folds"]
    size = (
        "that size" if result.best_k < (result.n_features or 0) else "the largest size short of all"
    )
    agreement = (
        f"At {size}, all {result.n_folds} folds agree on {folds.count(result.n_folds):,} of the "
        f"terms, and one fold alone chose {folds.count(1):,}"
    )
    lines.append(f"{agreement}." if details else f"{agreement}; --details lists them.")
    return lines
