"""With fst, Cython and setuptools installed: ``pip install --no-build-isolation .``"""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import setup

import fstcore

packages = str(Path(fstcore.__file__).parents[1])
setup(name="purity", ext_modules=cythonize("purity.pyx", include_path=[packages]))
