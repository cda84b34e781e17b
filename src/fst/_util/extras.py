"""The libraries that only some users install."""

from importlib.util import find_spec


def require(extra: str, *packages: str) -> None:
    """Raise an ImportError that says what to install, unless the extra's packages are there."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise ImportError(
            f"this needs {' and '.join(missing)}: run `pip install {' '.join(missing)}`, "
            f'or `pip install ".[{extra}]"` in a clone of fst'
        )
