"""The libraries that only some users install."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any


def require(extra: str, *packages: str) -> None:
    """Raise an ImportError that says what to install, unless the extra's packages are there."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise ImportError(
            f"this needs {' and '.join(missing)}: run `pip install {' '.join(missing)}`, "
            f'or `pip install ".[{extra}]"` in a clone of fst'
        )


def data_frame(content: Any) -> Any:
    """A pandas frame of some columns or records."""
    require("frames", "pandas")
    return import_module("pandas").DataFrame(content)
