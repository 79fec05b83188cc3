"""The size of a trained model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from harness.plugin.model import Model


def count_parameters(model: Model) -> int:
    """A network's weights, or else the real numbers in the model's arrays."""
    held = {id(each): each for each in _numbers(model)}
    networks = [each for each in held.values() if hasattr(each, "parameters")]
    weights = {id(w): w.numel() for network in networks for w in network.parameters()}
    return int(
        sum(weights.values()) + sum(e.size for e in held.values() if not hasattr(e, "parameters"))
    )


def _numbers(value: Any) -> Iterator[Any]:
    if isinstance(value, Model | list | tuple):
        for each in vars(value).values() if isinstance(value, Model) else value:
            yield from _numbers(each)
        return
    is_network = hasattr(value, "state_dict") and hasattr(value, "parameters")  # needs no torch
    dtype = getattr(value, "dtype", None)
    if is_network or (isinstance(dtype, np.dtype) and dtype.kind == "f"):
        yield value
