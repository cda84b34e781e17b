"""`fst export`."""

import click

import fst
from fst._cli import options
from fst._cli.output import blaming, saved_to
from fst._util.messages import note


@click.command("export", cls=options.Command)
@click.argument("model", type=options.INPUT)
@saved_to("FILE", "The .json or .csv file to write.", or_text=True)
def command(model: str, target: str) -> None:
    """Write a model's terms, weights and intercepts, for use without fst."""
    with blaming(target):
        fst.export(model, target)
    note(f"Wrote the weights of {model} to {target}.")
