import ast
from pathlib import Path

import fst

# Lowest first. A module that is not listed is a helper, below them all.
ORDER = [
    *("_cells", "_counts", "_subset"),
    *("_columnwise", "_model", "_scores", "_bayes"),
    "criteria",
    *("_selection", "_searches", "_select"),
    *("_evaluation", "_estimators", "_files", "_saved"),
    *("_shards", "dask", "__init__", "_cli", "__main__"),
]


def height(module):
    return ORDER.index(module) if module in ORDER else -1


def test_imports_run_one_way():
    root, upward = Path(fst.__file__).parent, []
    for path in root.rglob("*.py"):
        own = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "fst":
                targets = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                upward += [(own, target) for target in targets if height(target) > height(own)]
    assert upward == []
