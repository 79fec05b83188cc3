"""What a cell costs, apart from its time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psutil

from harness.plugin.model import Model

SAMPLE_SECONDS = 0.02


@contextmanager
def memory_growth() -> Iterator[Callable[[], int]]:
    """Gives the most bytes that the process has held so far, beyond those at the start."""
    process, ended = psutil.Process(), threading.Event()
    start = peak = int(process.memory_info().rss)

    def growth() -> int:
        nonlocal peak
        peak = max(peak, process.memory_info().rss)
        return peak - start

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            growth()

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield growth
    finally:
        ended.set()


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
