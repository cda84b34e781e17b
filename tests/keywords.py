"""Writes `src/fst/_keywords.pyi`, which shows the declared options to editors and type checkers.

Run it after a change to an option: python tests/keywords.py
"""

import ast
import inspect
import textwrap
from dataclasses import fields
from pathlib import Path

from fst._read.options import ReadOptions
from fst._search.options import SearchOptions
from fst._util.options import declaration_of, fields_beside
from fst._workflow.options import ModelOptions

OF_A_MODEL = [field.name for field in fields(ModelOptions)]
# For each: its base, its options, and the names that the base or the function has already.
DECLARED = {
    "SearchKeywords": ("", [SearchOptions], []),
    "ModelKeywords": ("", [ModelOptions], []),
    "ReadKeywords": ("", [ReadOptions], []),
    "TrainKeywords": ("ModelKeywords", [ReadOptions], [*OF_A_MODEL, "groups", "feature_names"]),
}
HEAD = "# Written by tests/keywords.py from the declarations of the options. Do not edit.\n"


def stub():
    imports, classes = {"from typing import TypedDict"}, []
    for name, (base, [declared], taken) in DECLARED.items():
        lines = [f"class {name}({base or 'TypedDict'}, total=False):"]
        for field in fields_beside([declared], taken):
            owner = next(c for c in declared.__mro__ if field.name in inspect.get_annotations(c))
            annotation = written_type(owner, field.name)
            imports |= imports_for(annotation, inspect.getmodule(owner))
            lines.append(f"    {field.name}: {ast.unparse(annotation)}")
            help = textwrap.fill(declaration_of(field).help, 90)
            lines.append(textwrap.indent(f'"""{help}"""', "    "))
        classes.append("\n".join(lines))
    return "\n".join([HEAD, *sorted(imports), "", "\n\n".join(classes), ""])


def written_type(kind, name):
    """The type that callers may give, as the source spells it."""
    [body] = ast.parse(inspect.getsource(kind)).body
    [node] = [n for n in body.body if isinstance(n, ast.AnnAssign) and n.target.id == name]
    return next((k.value for k in node.value.keywords if k.arg == "accepts"), node.annotation)


def imports_for(annotation, module):
    homes = {
        alias.name: node.module
        for node in ast.parse(inspect.getsource(module)).body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    names = {node.id for node in ast.walk(annotation) if isinstance(node, ast.Name)}
    return {f"from {homes.get(n, module.__name__)} import {n}" for n in names & vars(module).keys()}


if __name__ == "__main__":
    (Path(__file__).parents[1] / "src/fst/_keywords.pyi").write_text(stub(), "utf-8")
