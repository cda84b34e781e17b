"""`fst count`."""

from typing import Any

import click

import fst
from fst._cli.cluster import connected
from fst._cli.command import Command
from fst._cli.flags import INPUT, Section, flag, refuse, threads_flag
from fst._cli.messages import progress
from fst._cli.output import Output, Result, as_summary, save, saved_to
from fst._cli.reading import InputFlags, input_flags
from fst._results.overview import described, sizes
from fst._util.messages import counted

target_flag = saved_to("COUNTS", "The file to save the counts in.")


@click.command("count", cls=Command)
@click.argument("data", type=INPUT, nargs=-1, required=True)
@target_flag
@flag(
    Section.EVERYDAY,
    "--sample",
    type=int,
    metavar="N",
    help="Also keep a sample of N rows, such as 20000, for a more accurate search and for tuning.",
)
@flag(
    Section.EVERYDAY,
    "--scheduler",
    metavar="ADDRESS",
    help="Count on this Dask cluster, a task a file.",
)
@input_flags(min_df=False)
@as_summary
@threads_flag
def command(
    data: tuple[str, ...],
    target: str,
    sample: int | None,
    inputs: InputFlags,
    scheduler: str | None,
    output: Output,
    n_jobs: int | None,
) -> None:
    """Stream files into class counts, in bounded memory.

    The counts can be merged, and serve as DATA for score, select and train. For example:

    \b
        fst count part-1.csv part-2.csv --sample 20000 -o counts.fst
    """
    given: dict[str, Any] = inputs.given() | {"sample": sample}
    if scheduler is not None:
        refuse({"n_jobs": n_jobs}, "with --scheduler, where the workers set their own")
        job = f"Counting {counted(len(data), 'file')}"
        with progress("Counting"), connected(scheduler, data, job):
            from fst import dask

            counts = dask.count_files(data, **given)
    else:
        with progress("Counting") as update:
            counts = fst.count(
                data, progress=lambda n: update(counted(n, "row"), None), n_jobs=n_jobs, **given
            )
    save_and_describe(counts, target, output)


def save_and_describe(counts: "fst.ClassCounts", target: str, output: Output) -> None:
    save(counts, target)
    fields = sizes(counts)
    contents = described(fields)
    if counts.n_sampled:
        contents += f", with a sample of {counted(counts.n_sampled, 'row')},"
        fields["n_sampled"] = counts.n_sampled
    output.write(Result([f"Saved counts of {contents} in {target}"], fields))
