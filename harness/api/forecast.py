"""What a run will do, worked out before any training."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.api.workspace import SuiteLike, Workspace, workspace
from harness.base.folders import shipped_suites
from harness.data.result import CellName, Failure
from harness.engine.jobs import ExperimentJobs, PlannedCell
from harness.engine.reasons import reasons_for
from harness.engine.tuning import tune
from harness.engine.workers.job import Job
from harness.suite.plan import Experiment


@dataclass(frozen=True)
class Forecast:
    """The plan of a run. A cell that several experiments or seeds share is counted once."""

    cached: list[CellName]
    to_train: dict[CellName, str]  # each with the reason, in a dry run
    trials: int  # of tuning, that are not in the cache
    skipped: dict[str, str]  # each dataset that cannot be had, and how to get it
    skipped_experiments: dict[str, str]  # each that has no other dataset, and why
    instead: str = ""  # what can be run without those datasets

    def lines(self) -> Iterator[str]:
        trials = f", and {self.trials:,} trials of tuning" * bool(self.trials)
        cells = f"{len(self.to_train):,} cell{'s' * (len(self.to_train) != 1)}"
        yield f"Plan: {cells} to train{trials}; {len(self.cached):,} cached."
        if self.skipped:
            names = ", ".join(self.skipped_experiments)
            whole = f", and with them {len(self.skipped_experiments)} of the experiments: {names}"
            yield f"Skipped for lack of data: {', '.join(self.skipped)}{whole * bool(names)}."
        if self.instead:
            yield self.instead
        rows = ((n.experiment, n.model, n.dataset, why) for n, why in self.to_train.items() if why)
        for (experiment, model, dataset, why), count in Counter(rows).items():
            yield f"  {experiment}: {model} on {dataset}{f', {count} cells' * (count > 1)}: {why}"


def dry_run(suite: SuiteLike, *, only: str | Sequence[str] = (), **options: Any) -> Forecast:
    """What `run` would train, and why. It prepares the data, and trains nothing."""
    with workspace(suite, **options) as work:
        experiments = work.plan.only([only] if isinstance(only, str) else only)
        return forecast(work, list(map(work.builder.build, experiments)), reasons=True)


def forecast(
    work: Workspace, planned: Sequence[ExperimentJobs], *, reasons: bool = False
) -> Forecast:
    known: dict[str, Job] = {}
    trials: dict[str, Job] = {}
    waiting: dict[CellName, Job] = {}  # each with the first trial that it waits for
    for each in planned:
        for cells in _by_search(each):
            missing, tuned = _replayed(work, replace(each, cells=cells))
            trials |= {job.key: job for job in missing}
            own = {job.key: job for job in reversed(tuned.jobs)}  # the first of each key
            if missing:
                waiting |= {job.name: missing[0] for job in reversed(own.values())}
            else:
                known |= {key: job for key, job in reversed(own.items()) if key not in known}
    causes = {job.name: job for job in work.scheduler.not_cached(known.values())} | waiting
    why = reasons_for(list(causes.values()), work.builder.fingerprints) if reasons else {}
    to_train = {name: why.get(job.key, "") for name, job in causes.items()}
    other = f"{work.plan.name}-open"
    instead = f"'harness run {other}' has these experiments, on data that anyone can download."
    instead *= bool(work.builder.skipped) and other in shipped_suites()
    return Forecast(
        cached=[job.name for job in known.values() if job.name not in to_train],
        to_train=to_train,
        trials=len(trials),
        skipped=work.builder.skipped,
        skipped_experiments={
            each.experiment.name: _lacks(each.experiment, work.builder.skipped)
            for each in planned
            if not each.datasets
        },
        instead=instead,
    )


def _by_search(planned: ExperimentJobs) -> Iterator[list[PlannedCell]]:
    """The cells of each row and dataset, with those of the rows that are like it."""
    groups: dict[tuple[str, str], list[PlannedCell]] = {}
    for cell in planned.cells:
        groups.setdefault((cell.name.dataset, cell.row.like or cell.row.label), []).append(cell)
    yield from groups.values()


def _replayed(work: Workspace, planned: ExperimentJobs) -> tuple[list[Job], ExperimentJobs]:
    """Tune from the cache alone. The values are the true ones only if no trial is missing."""
    missing: list[Job] = []

    def look_up(jobs: Sequence[Job]) -> Mapping[str, Path | Failure]:
        missing.extend(work.scheduler.not_cached(jobs))
        return {job.key: work.scheduler.endings.get(job.key, Failure("not run")) for job in jobs}

    tuned = tune(planned, work.builder, look_up)
    return missing, tuned


def _lacks(experiment: Experiment, skipped: Mapping[str, str]) -> str:
    return "; ".join(dict.fromkeys(skipped[data.entry] for data in experiment.datasets))
