"""A cell with the place for its result, and the one way to compute it, in whatever process."""

import time
import traceback
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from harness.base.errors import StorageError, explain
from harness.data.result import CellName, Failure
from harness.data.seeding import seed_globals
from harness.engine import cache
from harness.engine.cell import Cell, compute, guarded
from harness.engine.environment import environment
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import cell_key
from harness.engine.trainings import Trainings
from harness.plugin.run import Epoch
from harness.plugin.watch import watching

OnEpoch = Callable[[CellName, Epoch], None]


@dataclass(frozen=True)
class Job:
    name: CellName
    cell: Cell
    key: str
    folder: Path  # the cache's, for cells
    is_local: bool = False  # whether it uses a class that only this process has


@dataclass(frozen=True)
class Done:
    job: Job
    seconds: float
    ending: Path | Failure  # where the cell is stored, or why it is not


def attempt(job: Job, on_epoch: OnEpoch, fingerprints: Fingerprints) -> Done:
    """Compute and store a cell. A failure costs only this cell, unless none could be stored.

    The key is made again, since a worker may import a model hours after the run began, or from
    another installation.
    """
    started = time.perf_counter()
    ending: Path | Failure = Failure(
        "its worker has another source, file or library version than the run began with"
    )
    try:
        if (key := cell_key(job.cell, fingerprints)).digest == job.key:
            cell, folder = job.cell, job.folder.resolve()
            trainings, report = Trainings(cell, folder, fingerprints), partial(on_epoch, job.name)
            seeded = seed_globals(cell.seed or 0, key.libraries)
            with seeded, watching([*key.paths, folder]), guarded(cell):
                arrays, training = compute(cell, report, trainings.checkpoint)
            training = replace(training, environment=environment(cell.device, cell.threads))
            facts = {"name": asdict(job.name), "training": asdict(training)}
            ending = cache.store(job.folder, key, arrays, **facts)
            trainings.finish()
    except StorageError:
        raise
    except (Exception, SystemExit) as error:
        ending = Failure(explain(error), traceback.format_exc())
    return Done(job, time.perf_counter() - started, ending)
