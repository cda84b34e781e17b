"""`fst export`."""

import click

import fst
from fst._cli.command import Command
from fst._cli.flags import INPUT
from fst._cli.output import naming_in_errors, saved_to
from fst._util.messages import note


@click.command("export", cls=Command)
@click.argument("model", type=INPUT)
@saved_to("FILE", "The .json or .csv file to write.", or_text=True)
def command(model: str, target: str) -> None:
    """Write a model's terms, weights and intercepts, for use without fst."""
    with naming_in_errors(target):
        fst.export(model, target)
    note(f"Wrote the weights of {model} to {target}.")
