"""A benchmarking harness for recommender systems.

`__init__.pyi` lists the public names. Each is imported on use, so `harness --help` is quick.
"""

from typing import Any

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    value = _load(name)
    globals().pop(name, None)  # not kept, so that a cell's key learns of each plugin that uses it
    return value
