"""Decides which cells must be computed, and tells the hooks of their progress."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.cells.store import is_stored
from harness.measure import Measured, measure
from harness.stage import Staged
from harness.workers.job import Failure, Job
from harness.workers.pool import Pool


@dataclass
class Scheduler:
    pool: Pool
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
        with closing(self.pool.compute(jobs)) as endings:
            for done in endings:
                if done.failure:
                    self.failed[done.job.path] = done.failure
                error = done.failure.message if done.failure else None
                self.hook.harness_cell_done(cell=done.job.name, seconds=done.seconds, error=error)
                yield done.job.path


def _jobs(staged: Staged) -> Iterator[Job]:
    return (cell.job for cell in staged.cells if cell.job)
