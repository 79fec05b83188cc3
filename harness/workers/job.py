"""A cell with the place for its result, and the one way to compute it, in whatever process."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.cells.cell import Cell, compute
from harness.errors import StorageError, explain
from harness.fingerprint import Fingerprints
from harness.hooks import CellName, Epoch

OnEpoch = Callable[[CellName, Epoch], None]


@dataclass(frozen=True)
class Job:
    name: CellName
    cell: Cell
    path: Path  # named after the cell's key


@dataclass(frozen=True)
class Failure:
    message: str
    traceback: str = ""


@dataclass(frozen=True)
class Done:
    job: Job
    seconds: float
    failure: Failure | None = None


def attempt(job: Job, on_epoch: OnEpoch, prints: Fingerprints | None = None) -> Done:
    """Compute and store a cell. A failure costs only this cell, unless none could be stored.

    A worker gives its own `prints`: it may import a model hours after the key was made, or from
    another installation.
    """
    started, failure = time.perf_counter(), None
    try:
        if prints and job.cell.key(prints) != job.path.stem:
            failure = Failure(
                "its worker has another source, file or library version than the run began with"
            )
        else:
            compute(job.cell, job.path, lambda epoch: on_epoch(job.name, epoch))
    except StorageError:
        raise
    except (Exception, SystemExit) as error:
        failure = Failure(explain(error), traceback.format_exc())
    return Done(job, time.perf_counter() - started, failure)
