"""The memory that a cell takes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
from numba.core import event

SAMPLE_SECONDS = 0.05


class Growth(event.Listener):
    """The most bytes that the process has gained, apart from those that numba took to compile."""

    def __init__(self) -> None:
        self.process, self.lock = psutil.Process(), threading.RLock()
        self.base, self.most, self.compiling = self._held(), 0, list[int]()

    def _held(self) -> int:
        return int(self.process.memory_info().rss)

    def __call__(self) -> int:
        with self.lock:
            if not self.compiling:
                self.most = max(self.most, self._held() - self.base)
            return self.most

    def on_start(self, event: Any) -> None:
        with self.lock:
            self.compiling.append(0 if self.compiling else self._held())

    def on_end(self, event: Any) -> None:
        with self.lock:
            if before := self.compiling.pop():
                self.base += self._held() - before


@contextmanager
def memory_growth() -> Iterator[Growth]:
    growth, ended = Growth(), threading.Event()

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            growth()

    threading.Thread(target=sample, daemon=True).start()
    try:
        with event.install_listener("numba:compiler_lock", growth):
            yield growth
    finally:
        ended.set()
