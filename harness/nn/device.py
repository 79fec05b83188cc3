"""torch's global state, set for one model and then put back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

# With ordinary pages, making a large tensor takes longer than computing it.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# cuBLAS is deterministic only with a fixed workspace, which it reads when it starts.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")


def has_cuda() -> bool:
    return torch.cuda.is_available()


def tensor(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """An array on the device. On the CPU it shares the array's memory."""
    # torch has no read-only tensors, so it gets a copy of a read-only array.
    on_host = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    return on_host.to(device, non_blocking=True)


@contextmanager
def reproducible(device: torch.device | str) -> Iterator[None]:
    """Off the CPU, torch takes its deterministic kernels, and warns where it has none."""
    if torch.device(device).type == "cpu" or torch.get_deterministic_debug_mode():
        yield  # setting the mode imports torch's compiler, which takes seconds
        return
    torch.set_deterministic_debug_mode("warn")
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode("default")


@contextmanager
def working(threads: int, device: torch.device) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # denormals, which Adam's moments decay into, are very slow
    try:
        with reproducible(device):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
