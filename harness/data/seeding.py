"""Randomness that can be repeated."""

import importlib
import random
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def random_keys(seed: int, *columns: np.ndarray) -> np.ndarray:
    """A well-mixed 64-bit number for each row of the columns (SplitMix64's finaliser).

    An order by these keys depends on what is ordered, and not on where it stood.
    """
    keys = np.full(len(columns[0]), seed, np.uint64)
    for column in columns:
        keys = (keys + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xD1342543DE82EF95)
        keys ^= column.astype(np.uint64)
        keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        keys ^= keys >> np.uint64(31)
    return keys


@contextmanager
def seed_globals(seed: int, libraries: Collection[str] = ()) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and, if it is imported, torch.

    `libraries` are those that the model may import later. Afterwards the generators are put back,
    with the global settings that a model is likely to change.
    """
    if "torch" in libraries:
        importlib.import_module("torch")
    with ExitStack() as stack:
        stack.enter_context(np.errstate())
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(np.random.SeedSequence(seed).generate_state(4))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            stack.callback(torch.set_grad_enabled, torch.is_grad_enabled())
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.manual_seed(seed)
        yield
