"""`fst count`."""

from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import click

import fst
from fst._cli.command import Command
from fst._cli.flags import INPUT, Section, flag, refuse, threads_flag
from fst._cli.messages import progress
from fst._cli.output import Output, Result, as_summary, save, saved_to
from fst._cli.reading import InputFlags, input_flags
from fst._read.formats.folder import files_in
from fst._results.overview import described, sizes
from fst._util import require
from fst._util.files import refuse_output
from fst._util.messages import counted, note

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
        counts = _count_on_cluster(data, given, scheduler)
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


def _count_on_cluster(
    paths: tuple[str, ...], given: dict[str, Any], address: str
) -> "fst.ClassCounts":
    require("dask", "dask", "distributed")
    from distributed import Client, KilledWorker

    from fst import dask

    for path in paths:  # The workers open these files, and do not know the output.
        for file in files_in(Path(path)):
            if file.is_file():
                refuse_output(file)

    try:
        with progress("Counting"), Client(address) as client:
            n_workers = len(client.nthreads())
            if n_workers:
                note(f"Counting {counted(len(paths), 'file')} on {counted(n_workers, 'worker')}.")
            else:
                note("The cluster has no workers yet; waiting for some.")
            return dask.count_files(paths, **given)
    except KilledWorker:
        raise OSError("workers died again and again on one task; do they lack memory?") from None
    except CancelledError:
        raise OSError(f"the scheduler at {address} went away, or cancelled the work") from None
