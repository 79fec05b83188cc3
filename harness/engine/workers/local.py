"""Computes cells in worker processes on this machine. Each stores its own."""

import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import loky

from harness.base.memory import free_memory
from harness.engine.fingerprints import Fingerprints
from harness.engine.workers.job import Done, Job, OnEpoch, attempt
from harness.engine.workers.pool import Endings, Pool
from harness.plugin import registry

# What a worker is taken to need: so much, and a multiple of the prepared dataset's file.
WORKER_BYTES, TIMES_THE_DATA = 1e9, 8


@dataclass
class Processes(Pool):
    workers: int | None = None

    def suspects(self, unfinished: list[Job]) -> list[Job]:
        # A dead worker takes the whole pool with it, and the first jobs were those under way.
        return unfinished[: self._size]

    def run(self, jobs: Sequence[Job]) -> Endings:
        unfinished = dict.fromkeys(jobs)
        self._size = min(self.workers or default_workers(jobs), len(jobs))
        # Libraries start their threads on import, before a cell can limit them.
        threads = str(jobs[0].cell.threads)
        limits = {f"{name}_NUM_THREADS": threads for name in ("OMP", "MKL", "OPENBLAS")}
        with _relay(self.on_epoch) as epochs:
            pool = loky.ProcessPoolExecutor(
                self._size,
                initializer=_start_worker,
                initargs=(self.plugin_files, epochs, os.getpid()),
                env={"PYTHONFAULTHANDLER": "", **limits},
            )
            try:
                futures = {pool.submit(_work, job): job for job in jobs}
                for future in as_completed(futures):
                    if not isinstance(future.exception(), BrokenExecutor):
                        yield future.result()
                        del unfinished[futures[future]]
            except BrokenExecutor:
                pass
            finally:
                pool.shutdown(kill_workers=bool(unfinished))
        return list(unfinished)


def default_workers(jobs: Sequence[Job]) -> int:
    """One for each core, as far as memory goes. A GPU takes one cell at a time."""
    if any(job.cell.device != "cpu" for job in jobs):
        return 1
    largest = max(file.stat().st_size for file in {job.cell.prepared for job in jobs})
    by_memory = int(free_memory() // (WORKER_BYTES + TIMES_THE_DATA * largest))
    return max(1, min(int(loky.cpu_count()) // jobs[0].cell.threads, by_memory))


@contextmanager
def _relay(on_epoch: OnEpoch) -> Iterator[Any]:
    """A pipe that carries the workers' epochs to this process."""
    # It needs no lock, which a killed worker could leave held: a message is one small write.
    receiver, sender = Pipe(duplex=False)

    def listen() -> None:
        while message := receiver.recv():
            on_epoch(*message)

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        yield sender
    finally:
        sender.send(None)
        listener.join()


_worker = ExitStack()
_epochs: Any = None
_fingerprints = Fingerprints()


def _start_worker(plugin_files: Sequence[Path], epochs: Any, parent: int) -> None:
    global _epochs
    _epochs = epochs
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _worker.enter_context(registry.using(registry.Registry(plugin_files)))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _work(job: Job) -> Done:
    return attempt(job, lambda name, epoch: _epochs.send((name, epoch)), _fingerprints)
