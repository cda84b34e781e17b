"""`fst evaluate`."""

from typing import Any

import click

from fst._cli import options, plots
from fst._cli.inputs import Reading, input_options, read_data, require_rows, sizes
from fst._cli.messages import note, progress
from fst._cli.output import Columns, Output, Report, as_table_or_file, table
from fst._cli.searching import Searching, search, search_options
from fst._cli.terms import Terms
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._evaluation.evaluate import Evaluation, evaluate, smallest_good_size, usual_sizes

_HEADINGS = {
    "accuracy": "accuracy",
    "standard_error": "error",
    "macro_f1": "macro F1",
    "stability": "stability",
    "chi2_accuracy": "chi2 accuracy",
    "chi2_macro_f1": "chi2 F1",
    "chi2_stability": "chi2 stability",
}


def _sizes(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[int]:
    size = click.IntRange(1)
    return sorted({size(word, option) for text in texts for word in text.replace(",", " ").split()})


@click.command("evaluate", cls=options.Command)
@click.argument("data", type=options.INPUT)
@click.option(
    "-k",
    "wanted",
    multiple=True,
    callback=_sizes,
    metavar="K,K,...",
    help="The sizes to try. [default: 10, 20, 50 ... 2000]",
)
@click.option(
    "--cv", type=click.IntRange(2), default=5, metavar="N", help="How many folds. [default: 5]"
)
@search_options(start=False)
@input_options()
@plots.option
@as_table_or_file
@options.threads
def command(
    data: str,
    wanted: list[int],
    cv: int,
    searching: Searching,
    reading: Reading,
    plot: str | None,
    output: Output,
    threads: int | None,
) -> None:
    """Cross-validate a selection at several sizes, beside chi2.

    Features are selected anew in each fold, and multinomial Naive Bayes classifies the rows held
    out. DATA is a file, a folder of texts, or - for standard input.
    """
    require_rows(data)
    training = read_data(data, reading, threads).training
    assert training.rows is not None
    arguments = searching.arguments(training, threads)
    free = training.counts.n_features - len(arguments.get("barred", ()))
    wanted = wanted or usual_sizes(free or 1, len(arguments.get("keep", ())))
    ours = _evaluate("Evaluating", training.rows, wanted, cv, arguments)
    if len(ours) < len(wanted):
        note("Sizes that --time-limit kept a fold from reaching are left out.")
    by_chi2 = arguments | {"criterion": "chi2", "search": "rank", "delta": None, "time_limit": None}
    baseline = _evaluate("Evaluating chi2", training.rows, [e.k for e in ours], cv, by_chi2)
    output.write(_report(ours, baseline, training.counts, arguments))
    if plot:
        best = smallest_good_size(ours)
        curves = plots.Curves(
            "Cross-validated accuracy",
            best,
            {e.k: e.accuracy for e in ours},
            {e.k: e.accuracy for e in baseline},
            ([e.standard_error for e in ours], [e.standard_error for e in baseline]),
        )
        plots.draw(plot, Terms(training, threads), search(training, best, arguments), curves)


def _evaluate(
    task: str, rows: Dataset, wanted: list[int], cv: int, arguments: dict[str, Any]
) -> list[Evaluation]:
    assert rows.y is not None
    with progress(task) as update:
        return evaluate(
            rows.X,
            rows.y,
            wanted,
            sample_weight=rows.sample_weight,
            cv=cv,
            progress=lambda done, total: update(f"{done / total:.0%}", done / total),
            **arguments,
        )


def _report(
    ours: list[Evaluation],
    baseline: list[Evaluation],
    counts: ClassCounts,
    arguments: dict[str, Any],
) -> Report:
    columns: Columns = dict(zip(Evaluation._fields, zip(*ours, strict=True), strict=True))
    columns |= {
        f"chi2_{name}": [getattr(e, name) for e in baseline] for name in Evaluation._fields[1:]
    }
    best, majority = smallest_good_size(ours), float(counts.rows.max() / counts.rows.sum())
    shown: Columns = {"k": [str(e.k) for e in ours]}
    for name, heading in _HEADINGS.items():
        shown[heading] = [f"{value:.3f}" for value in columns[name]]
    text = [
        *table(shown),
        "",
        f"Selected by {arguments['criterion']}, {arguments['search']}. "
        f"Always guessing the largest class scores {majority:.3f}.",
        f"The smallest k within one standard error of the best is {best}.",
    ]
    fields = {
        "results": [e._asdict() for e in ours],
        "baseline": [e._asdict() for e in baseline],
        "best_k": best,
        "majority": majority,
        **{name: arguments[name] for name in ("criterion", "search")},
        **sizes(counts),
    }
    return Report(text, fields, columns)
