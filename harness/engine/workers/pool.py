"""What the places that compute cells have in common: a dead worker costs only its own cell."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.data.result import Failure
from harness.engine.cell import forget_data
from harness.engine.fingerprints import Fingerprints
from harness.engine.workers.job import Done, Job, OnEpoch, attempt

Endings = Generator[Done, None, list[Job]]


@dataclass
class Pool(ABC):
    plugin_files: Sequence[Path]
    on_epoch: OnEpoch

    @abstractmethod
    def run(self, jobs: Sequence[Job]) -> Endings:
        """Yield the jobs that end, and return those that a worker's death left unfinished."""

    def suspects(self, unfinished: list[Job]) -> list[Job]:
        """Those that may have killed the worker."""
        return unfinished

    def compute(self, jobs: Sequence[Job]) -> Generator[Done]:
        """Each job as it ends, by which time its cell is stored."""
        waiting = list(jobs)
        while waiting:
            waiting = yield from self.run(waiting)
            for job in list(self.suspects(waiting)):
                waiting.remove(job)
                if (yield from self.run([job])):
                    yield Done(job, 0, Failure("its process died, perhaps for lack of memory"))


class ThisProcess(Pool):
    def run(self, jobs: Sequence[Job]) -> Endings:
        fingerprints = Fingerprints()
        try:
            yield from (attempt(job, self.on_epoch, fingerprints) for job in jobs)
        finally:
            forget_data()
        return []
