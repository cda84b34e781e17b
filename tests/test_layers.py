import ast
from pathlib import Path

import fst

ROOT = Path(fst.__file__).parent
LAYERS = [  # the lowest first
    *("_util", "_legacy", "_data", "_scoring", "_bayes", "criteria", "_search"),
    *("_evaluation", "_estimators", "_io", "dask", "__init__", "_cli", "__main__"),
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
            targets = node.module.split(".")[1:2] or [alias.name for alias in node.names]
            upward += [(path, t) for t in targets if LAYERS.index(t) > LAYERS.index(own)]
    assert upward == []
