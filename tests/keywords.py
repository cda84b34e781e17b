"""Writes `src/fst/_keywords.pyi`, which shows the declared options to editors and type checkers.

Run it after a change to an option: python tests/keywords.py
"""

import ast
import importlib
import inspect
import textwrap
from dataclasses import fields
from pathlib import Path

from fst._util.options import declaration_of

DECLARED = {
    "SearchKeywords": "fst._search.options.SearchOptions",
    "ModelKeywords": "fst._workflow.options.ModelOptions",
    "ReadKeywords": "fst._read.options.ReadOptions",
}
HEAD = "# Written by tests/keywords.py from the declarations of the options. Do not edit.\n"


def stub():
    imports, classes = {"from typing import TypedDict"}, []
    for name, path in DECLARED.items():
        module, _, kind = path.rpartition(".")
        declared = getattr(importlib.import_module(module), kind)
        lines = [f"class {name}(TypedDict, total=False):"]
        for field in fields(declared):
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
