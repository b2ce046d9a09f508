"""Learn causal laws from observations, reason with them, and solve Bellman equations exactly.

The public names are listed in __init__.pyi. They load on first use, so importing the package loads no heavy library.
"""

import importlib

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Python binds a subpackage's name when it is first imported, which would hide the function `learn`.
importlib.import_module(f"{__name__}.learn")
del globals()["learn"]
