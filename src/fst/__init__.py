"""Fast text classification, feature selection and Naive Bayes for words, k-mers and genes.

Start with `fst.train` for a model of texts or counts, and `fst.read` for a file. `fst.select`
chooses terms alone, and `fst.evaluate` tells how many you need.
"""

import lazy_loader

from fst._migrations import pickles as _pickles

_pickles.install()

# Each name is imported on first use: scikit-learn takes a second, and Ctrl-C must work meanwhile.
_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("fst-select")
    return globals().setdefault(name, _import_name(name))
