"""Computes cells here or in worker processes. A failure costs only its own cell."""

import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import registry
from harness.cells.cell import Cell, compute, problem_of
from harness.errors import explain
from harness.fingerprint import Fingerprints
from harness.hooks import CellName, Epoch

OnEpoch = Callable[[CellName, Epoch], None]


@dataclass(frozen=True)
class Job:
    name: CellName
    cell: Cell
    path: Path


@dataclass(frozen=True)
class Failure:
    message: str
    traceback: str = ""


@dataclass(frozen=True)
class Done:
    job: Job
    seconds: float
    failure: Failure | None = None


def compute_all(
    jobs: Sequence[Job], workers: int, plugin_files: Sequence[Path], on_epoch: OnEpoch
) -> Generator[Done, None, None]:
    """Each job as it ends. Whoever computes a cell also stores it."""
    if workers == 1 or not jobs:
        try:
            yield from (_attempt(job, on_epoch) for job in jobs)
        finally:
            problem_of.cache_clear()
        return
    waiting = list(jobs)
    while waiting:
        waiting = yield from _in_pool(waiting, workers, plugin_files, on_epoch)
        # A dead worker takes the pool with it. Those that were running are tried again singly.
        suspects, waiting = waiting[:workers], waiting[workers:]
        for job in suspects:
            if (yield from _in_pool([job], 1, plugin_files, on_epoch)):
                yield Done(job, 0, Failure("its process died, perhaps for lack of memory"))


def _attempt(job: Job, on_epoch: OnEpoch) -> Done:
    started = time.perf_counter()
    failure = None
    try:
        compute(job.cell, job.path, lambda epoch: on_epoch(job.name, epoch))
    except (Exception, SystemExit) as error:
        failure = Failure(explain(error), traceback.format_exc())
    return Done(job, time.perf_counter() - started, failure)


def _in_pool(
    jobs: Sequence[Job], workers: int, plugin_files: Sequence[Path], on_epoch: OnEpoch
) -> Generator[Done, None, list[Job]]:
    """Yield the jobs that end, and return those that a broken pool left unfinished."""
    import loky

    unfinished = dict.fromkeys(jobs)
    with _relay(on_epoch) as epochs:
        pool = loky.ProcessPoolExecutor(
            min(workers, len(jobs)),
            initializer=_start_worker,
            initargs=(plugin_files, epochs, os.getpid()),
            env={"PYTHONFAULTHANDLER": ""},
        )
        try:
            futures = {pool.submit(_work, job): job for job in jobs}
            for future in as_completed(futures):
                job, error = futures[future], future.exception()
                if not isinstance(error, BrokenExecutor):
                    del unfinished[job]
                    yield Done(job, 0, Failure(explain(error))) if error else future.result()
        except BrokenExecutor:
            pass
        finally:
            pool.shutdown(kill_workers=bool(unfinished))
    return list(unfinished)


@contextmanager
def _relay(on_epoch: OnEpoch) -> Iterator[Any]:
    """A pipe that carries the workers' epochs to this process."""
    from multiprocessing import Pipe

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
_prints = Fingerprints()


def _start_worker(plugin_files: Sequence[Path], epochs: Any, parent: int) -> None:
    global _epochs
    _epochs = epochs
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _worker.enter_context(registry.including(plugin_files))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _work(job: Job) -> Done:
    # A worker imports a model when it first needs it, which can be hours after its key was made.
    if job.cell.key(_prints) != job.path.stem:
        return Done(job, 0, Failure("its source or a file of its changed during the run"))
    return _attempt(job, lambda name, epoch: _epochs.send((name, epoch)))
