"""torch's global state, set for one model and then put back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

# With ordinary pages, making a large tensor takes longer than computing it.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def has_cuda() -> bool:
    return torch.cuda.is_available()


def tensor(array: np.ndarray, device: torch.device) -> torch.Tensor:
    # torch has no read-only tensors, so it gets a copy of a read-only array.
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)


@contextmanager
def working(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # denormals, which Adam's moments decay into, are very slow
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
