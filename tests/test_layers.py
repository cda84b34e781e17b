import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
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


def module_of(path):
    return ".".join(("fst", *path.with_suffix("").parts)).removesuffix(".__init__")


def test_no_modules_import_each_other_in_a_circle():
    imports = defaultdict(set)
    modules = {module_of(path.relative_to(ROOT)) for path in ROOT.glob("**/*.py")}
    for path, node in nodes("**/*.py", (ast.Import, ast.ImportFrom)):
        names = {alias.name for alias in node.names}
        if isinstance(node, ast.ImportFrom):
            names = {f"{node.module}.{name}" for name in names}
            names = {name if name in modules else node.module for name in names}
        if (own := module_of(path)) != "fst":  # which imports only on request
            imports[own] |= names - {own}
    assert "fst._data.cells" in imports["fst._data.counts"]
    TopologicalSorter(imports).prepare()  # which names any circle


def private_attributes():
    """The names that the classes of each package give their members."""
    own = defaultdict(set)
    for path, kind in nodes("**/*.py", ast.ClassDef):
        for node in ast.walk(kind):
            if isinstance(node, ast.FunctionDef):
                own[path.parts[0]].add(node.name)
            elif isinstance(getattr(node, "ctx", None), ast.Store):
                own[path.parts[0]].add(getattr(node, "attr", getattr(node, "id", None)))
    return own


def test_no_package_uses_a_private_attribute_of_another():
    used = [(path, node.attr) for path, node in nodes("**/*.py", ast.Attribute)]
    for path, call in nodes("**/*.py", ast.Call):
        if getattr(call.func, "id", None) in ("getattr", "hasattr", "setattr"):
            used.append((path, str(getattr(call.args[1], "value", ""))))
        used += [(path, keyword.arg) for keyword in call.keywords if keyword.arg]
    own, pythons = private_attributes(), {"_asdict", "_getframe", "_replace", "_fields"}
    private = [(path, name) for path, name in used if re.fullmatch(r"_(?!_.*__)\w+", name)]
    assert private
    assert [(p, name) for p, name in private if name not in own[p.parts[0]] | pythons] == []


def test_no_format_knows_of_training_data():
    imported = {node.module for _, node in nodes("_read/formats/*.py", ast.ImportFrom)}
    assert not {name for name in imported if re.match(r"fst._read.(job|roles|stages)", name)}
    assert "like" not in {node.attr for _, node in nodes("_read/formats/*.py", ast.Attribute)}


def test_the_command_line_computes_nothing():
    imported = {alias.name for _, node in nodes("_cli/**/*.py", ast.Import) for alias in node.names}
    imported |= {node.module for _, node in nodes("_cli/**/*.py", ast.ImportFrom)}
    assert not {name.split(".")[0] for name in imported} & {"numpy", "scipy", "fstcore"}
