"""`fst merge`."""

import click

import fst
from fst._cli.command import Command
from fst._cli.commands import count
from fst._cli.flags import INPUT
from fst._cli.messages import progress
from fst._cli.output import Output, as_summary


@click.command("merge", cls=Command)
@click.argument("shards", metavar="COUNTS...", type=INPUT, nargs=-1, required=True)
@count.target_flag
@as_summary
def command(shards: tuple[str, ...], target: str, output: Output) -> None:
    """Join saved counts, as if their rows had been counted in one pass.

    They may differ in classes and features, and their order does not matter.
    """
    with progress("Merging") as update:
        counts = fst.merge(
            shards,
            progress=lambda done, n: update(f"{done:,} of {n:,} files", done / n),
        )
    count.save_and_describe(counts, target, output)
