import ast
from pathlib import Path

import fst

ROOT = Path(fst.__file__).parent
LAYERS = [  # the lowest first
    *("_util", "_migrations", "_data", "_scoring", "_models", "_results", "criteria", "_search"),
    *("_workflow", "_estimators", "_store", "_read", "dask", "__init__", "_cli", "__main__"),
]


def nodes(pattern, kind):
    for path in ROOT.glob(pattern):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, kind):
                yield path.relative_to(ROOT), node


def test_imports_run_one_way():
    upward = []
    for path, node in nodes("**/*.py", ast.ImportFrom):
        own = path.parts[0].removesuffix(".py")
        if node.module.split(".")[0] == "fst":
            targets = node.module.split(".")[1:2] or [
                "__init__" if alias.name != "_migrations" else alias.name
                for alias in node.names
                if alias.name != "criteria"
            ]
            upward += [(path, t) for t in targets if LAYERS.index(t) > LAYERS.index(own)]
    assert upward == []


def test_the_command_line_uses_no_private_attribute_of_another_object():
    private = [
        (path, node.attr)
        for path, node in nodes("_cli/**/*.py", ast.Attribute)
        if node.attr.startswith("_") and not node.attr.endswith("__")
        if node.attr != "_replace" and getattr(node.value, "id", None) != "self"
    ]
    assert private == []


def test_the_command_line_computes_nothing():
    imported = {alias.name for _, node in nodes("_cli/**/*.py", ast.Import) for alias in node.names}
    imported |= {node.module for _, node in nodes("_cli/**/*.py", ast.ImportFrom)}
    assert not {name.split(".")[0] for name in imported} & {"numpy", "scipy", "fstcore"}
