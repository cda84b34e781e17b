"""The shape of the package, as docs/architecture.md describes it."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import fst
import keywords

ROOT = Path(fst.__file__).parent
KERNELS = Path(__file__).parents[1] / "src" / "fstcore"

# The lowest comes first. Within a tier too, a package imports only those before it.
RUNTIME = ["_migrations", "_util", "_data", "_plots", "_models", "_store"]
LEARNING = [
    "_defaults",
    "_scoring",
    "_fitting",
    "_results",
    "criteria",
    "_search",
    "_workflow",
    "_estimators",
]
FILES_AND_SHELL = [
    "_read",
    "_write",
    "_export",
    "_cluster",
    "dask",
    "_migrations.pickles",
    "_cli",
    "__main__",
]
LAYERS = [*RUNTIME, *LEARNING, *FILES_AND_SHELL]


def nodes(pattern, kind):
    """The nodes of some kind in the matching files, but for those that only type checkers see."""
    for path in ROOT.glob(pattern):
        waiting = [ast.parse(path.read_text("utf-8"))]
        while waiting:
            node = waiting.pop()
            if isinstance(node, kind):
                yield path.relative_to(ROOT), node
            if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
                waiting += ast.iter_child_nodes(node)


def module_of(path):
    return ".".join(("fst", *path.with_suffix("").parts)).removesuffix(".__init__")


MODULES = {module_of(path.relative_to(ROOT)) for path in ROOT.glob("**/*.py")}


def imports():
    """The modules of ours that each module imports, or names in a string and so may import."""
    found = defaultdict(set)
    by_name = {path for path, node in nodes("**/*.py", ast.Name) if node.id == "import_module"}
    for path, node in nodes("**/*.py", (ast.Import, ast.ImportFrom, ast.Constant)):
        if isinstance(node, ast.Constant):
            names = {node.value} if path in by_name else set()
        elif isinstance(node, ast.Import):
            names = {alias.name for alias in node.names}
        else:
            members = {f"{node.module}.{alias.name}" for alias in node.names}
            names = {member if member in MODULES else node.module for member in members}
        found[module_of(path)] |= (names & MODULES) - {module_of(path)}
    return found


def layer_of(module):
    name = module.removeprefix("fst.")
    return LAYERS.index(name if name in LAYERS else name.partition(".")[0])


def test_each_tier_imports_only_those_before_it():
    upward = [
        (module, imported)
        for module, its_imports in imports().items()
        for imported in its_imports
        if "fst" not in (module, imported) and layer_of(imported) > layer_of(module)
    ]
    assert upward == []


def test_only_the_shell_and_the_stand_in_use_the_public_names():
    users = {module for module, its_imports in imports().items() if "fst" in its_imports}
    below_the_shell = {module for module in users if layer_of(module) < LAYERS.index("_read")}
    assert below_the_shell == {"fst._store.stand_in"}


def test_no_modules_import_each_other_in_a_circle():
    graph = imports()
    assert "fst._data.cells" in graph["fst._data.counts"]
    del graph["fst"]  # It imports only on request.
    TopologicalSorter(graph).prepare()  # This names any circle.


def test_labelling_a_text_imports_only_a_part_of_the_runtime(tmp_path):
    model = fst.train(["cheap pills", "lunch at noon"] * 3, ["spam", "ham"] * 3, k=4)
    fst.save(model, tmp_path / "model.fst")
    code = "import fst, sys; fst.load('model.fst').predict(['pills']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    ours = [module for module in loaded if module.partition(".")[0] == "fst"]
    assert len(ours) <= 35
    ours = set(ours) - {"fst", "fst._migrations.pickles"}  # That only installs its import hook.
    assert max(map(layer_of, ours)) < len(RUNTIME)
    assert not {"scipy", "sklearn"} & set(loaded)


def test_no_type_name_is_defined_twice():
    homes = defaultdict(set)
    for path, node in nodes("**/*.py", ast.ClassDef):
        homes[node.name].add(str(path))
    for path, module in nodes("**/*.py", ast.Module):
        for node in module.body:
            source = ast.unparse(node)
            alias = re.match(r"(_?[A-Z][a-z]\w*)(: TypeAlias)? = (?!TypeVar)", source)
            if alias:
                homes[alias[1]].add(str(path))
    for path in KERNELS.glob("*.p[xy][dx]"):
        definition = r"(?m)^(?:cdef |ctypedef )?(?:class|struct) (\w+)"
        for name in re.findall(definition, path.read_text("utf-8")):
            homes[name].add(path.stem)
    assert len(homes) > 100
    assert {name: places for name, places in homes.items() if len(places) > 1} == {}


def test_type_checkers_know_every_declared_option():
    assert (ROOT / "_keywords.pyi").read_text("utf-8") == keywords.stub(), "run tests/keywords.py"


def members_by_package():
    """The names that the classes of each package give their members."""
    members = defaultdict(set)
    for path, kind in nodes("**/*.py", ast.ClassDef):
        for node in ast.walk(kind):
            if isinstance(node, ast.FunctionDef):
                members[path.parts[0]].add(node.name)
            elif isinstance(getattr(node, "ctx", None), ast.Store):
                members[path.parts[0]].add(getattr(node, "attr", getattr(node, "id", None)))
    return members


def test_no_package_uses_a_private_attribute_of_another():
    used = [(path, node.attr) for path, node in nodes("**/*.py", ast.Attribute)]
    for path, call in nodes("**/*.py", ast.Call):
        if getattr(call.func, "id", None) in ("getattr", "hasattr", "setattr"):
            used.append((path, str(getattr(call.args[1], "value", ""))))
        used += [(path, keyword.arg) for keyword in call.keywords if keyword.arg]
    members = members_by_package()
    of_python = {"_asdict", "_exit", "_getframe", "_replace", "_fields"}
    private = [(path, name) for path, name in used if re.fullmatch(r"_(?!_.*__)\w+", name)]
    assert private
    assert [(p, name) for p, name in private if name not in members[p.parts[0]] | of_python] == []


def test_no_format_knows_of_training_data():
    imported = {node.module for _, node in nodes("_read/formats/*.py", ast.ImportFrom)}
    assert not {name for name in imported if re.match(r"fst._read.(job|layout|stages)", name)}
    assert "like" not in {node.attr for _, node in nodes("_read/formats/*.py", ast.Attribute)}


def test_the_command_line_computes_nothing():
    imported = {alias.name for _, node in nodes("_cli/**/*.py", ast.Import) for alias in node.names}
    imported |= {node.module for _, node in nodes("_cli/**/*.py", ast.ImportFrom)}
    assert not {name.split(".")[0] for name in imported} & {"numpy", "scipy", "fstcore"}
    computing = r"fst\.(_data|_models|_store|_fitting|_estimators|criteria)"
    assert not {name for name in imported if re.match(computing, name)}
