"""`fst merge`."""

import click

from fst._cli import options
from fst._cli.commands import count
from fst._cli.inputs import load_saved
from fst._cli.messages import note, progress
from fst._cli.output import Output, as_summary
from fst._data.counts import ClassCounts
from fst._io.counting import merge_notes
from fst._io.shards import join

_AT_ONCE = 8


@click.command("merge", cls=options.Command)
@click.argument("shards", metavar="COUNTS...", type=options.INPUT, nargs=-1, required=True)
@count.TARGET
@as_summary
def command(shards: tuple[str, ...], target: str, output: Output) -> None:
    """Join saved counts, as if their rows had been counted in one pass.

    They may differ in classes and features, and their order does not matter.
    """
    options.refuse_repeats(shards)
    total: list[ClassCounts] = []
    with progress("Merging") as update:
        for done in range(0, len(shards), _AT_ONCE):
            update(f"{done:,} of {len(shards):,} files", done / len(shards))
            parts = [load_saved(path, "counts") for path in shards[done : done + _AT_ONCE]]
            total = [join(total + parts)]
    for line in merge_notes(total[0]):
        note(line)
    count.finish(total[0], target, output)
