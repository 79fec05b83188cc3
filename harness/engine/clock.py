"""A clock for a model's own work."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def working_clock() -> Iterator[Callable[[], float]]:
    """Seconds that stand still while numba compiles a function, or loads one from its cache.

    Only the first cell of a process would pay for that.
    """
    from numba.core import event  # a run from the cache does not pay for numba

    compiling = event.TimingListener()  # type: ignore[no-untyped-call]
    with event.install_listener("numba:compiler_lock", compiling):
        yield lambda: time.perf_counter() - (compiling.duration if compiling.done else 0)
