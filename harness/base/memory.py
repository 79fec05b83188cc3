"""How much memory is left."""

from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> float:
    """The bytes that this process can still take, on its machine or in its container."""
    free = float(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # not in a container, or in one with no limit
        free = min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free
