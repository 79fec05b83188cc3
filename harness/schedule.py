"""Decides which cells must be computed, and tells the hooks of their progress."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.cells.pool import Failure, Job, compute_all
from harness.cells.store import is_stored
from harness.measure import Measured, measure
from harness.stage import Staged

MAX_DEFAULT_JOBS = 8  # each worker holds its own copy of a dataset


@dataclass
class Scheduler:
    workers: int | None
    plugin_files: Sequence[Path]
    hook: Any
    failed: dict[Path, Failure] = field(default_factory=dict)

    def compute(self, jobs: Sequence[Job]) -> dict[Path, Failure]:
        for _ in self._endings(self._pending(jobs)):
            pass
        return self.failed

    def measure(self, staged: Sequence[Staged]) -> Generator[Measured, None, None]:
        """Compute what the cache lacks, and yield each experiment as soon as it is whole."""
        pending = self._pending(job for each in staged for job in _jobs(each))
        waiting, fresh = {job.path for job in pending}, {job.path for job in pending}
        with closing(self._endings(pending)) as endings:
            for each in staged:
                while any(job.path in waiting for job in _jobs(each)):
                    waiting.remove(next(endings))
                yield measure(each, self.failed, fresh)

    def _pending(self, jobs: Iterable[Job]) -> list[Job]:
        distinct: dict[Path, Job] = {}
        for job in jobs:
            distinct.setdefault(job.path, job)
        pending = [job for path, job in distinct.items() if not is_stored(path)]
        self.hook.harness_cells_planned(cells=[job.name for job in pending])
        return pending

    def _endings(self, jobs: list[Job]) -> Generator[Path, None, None]:
        endings = compute_all(
            jobs,
            self.workers or _default_workers(jobs),
            self.plugin_files,
            lambda cell, epoch: self.hook.harness_epoch_done(cell=cell, epoch=epoch),
        )
        with closing(endings):
            for done in endings:
                if done.failure:
                    self.failed[done.job.path] = done.failure
                error = done.failure.message if done.failure else None
                self.hook.harness_cell_done(cell=done.job.name, seconds=done.seconds, error=error)
                yield done.job.path


def _jobs(staged: Staged) -> Iterator[Job]:
    return (cell.job for cell in staged.cells if cell.job)


def _default_workers(jobs: list[Job]) -> int:
    if len(jobs) < 2 or jobs[0].cell.device != "cpu":
        return 1
    import loky

    return max(1, min(int(loky.cpu_count()) // jobs[0].cell.threads, MAX_DEFAULT_JOBS))
