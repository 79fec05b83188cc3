"""Decides which cells must be computed, and tells the hooks of their progress."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.data.result import Failure, Result
from harness.engine import cache
from harness.engine.jobs import ExperimentJobs, JobBuilder
from harness.engine.measure import measure
from harness.engine.workers.job import Job
from harness.engine.workers.pool import Pool, ThisProcess


@dataclass
class Scheduler:
    builder: JobBuilder
    pool: Pool
    hook: Any
    endings: dict[str, Path | Failure] = field(default_factory=dict)  # by each cell's key

    def compute(self, jobs: Sequence[Job]) -> dict[str, Path | Failure]:
        for _ in self._computed(self._pending(jobs)):
            pass
        return self.endings

    def measure(self, experiments: Sequence[ExperimentJobs]) -> Generator[Result]:
        """Compute what the cache lacks, and yield each experiment as soon as it is whole."""
        pending = self._pending(job for each in experiments for job in each.jobs)
        fresh = {job.key for job in pending}
        with closing(self._computed(pending)) as computed:
            for each in experiments:
                for job in each.jobs:
                    while job.key not in self.endings:
                        next(computed)
                yield measure(each, self.endings, fresh)

    def not_cached(self, jobs: Iterable[Job]) -> list[Job]:
        """The distinct ones that must be computed."""
        distinct: dict[str, Job] = {}
        for job in jobs:
            if job.key not in self.endings:
                distinct.setdefault(job.key, job)
        for key, (path, *_) in cache.find(self.builder.cells, distinct, self.builder.fingerprints):
            self.endings[key] = path
        return [job for key, job in distinct.items() if key not in self.endings]

    def _pending(self, jobs: Iterable[Job]) -> list[Job]:
        pending = self.not_cached(jobs)
        self.hook.harness_cells_planned(cells=[job.name for job in pending])
        return pending

    def _computed(self, jobs: list[Job]) -> Generator[None]:
        here = ThisProcess(self.pool.plugin_files, self.pool.on_epoch)
        for pool, is_local in ((here, True), (self.pool, False)):
            with closing(pool.compute([job for job in jobs if job.is_local == is_local])) as ended:
                for done in ended:
                    job, ending = done.job, done.ending
                    self.endings[job.key] = ending
                    error = ending.message if isinstance(ending, Failure) else None
                    self.hook.harness_cell_done(cell=job.name, seconds=done.seconds, error=error)
                    yield
