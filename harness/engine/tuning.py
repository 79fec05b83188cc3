"""Searches a row's parameters with Optuna, on validation data alone.

Each trial is a cached cell, and the sampler is seeded. So a search is repeatable, and one that was
interrupted is replayed from the cache up to where it stopped.
"""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from harness.base.errors import InputError
from harness.data.result import Failure
from harness.engine import pruning
from harness.engine.ablations import with_inherited_values
from harness.engine.cell import read_training
from harness.engine.jobs import ExperimentJobs, JobBuilder, PlannedCell
from harness.engine.workers.job import Job
from harness.suite.search import Search, with_values

ROUND = 4  # trials proposed together, so that they can run at once whatever `--jobs` is

Endings = Mapping[str, Path | Failure]  # by each cell's key
Compute = Callable[[Sequence[Job]], Endings]


class _Study:
    def __init__(self, cell: PlannedCell, job: Job, search: Search, builder: JobBuilder) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(
            seed=cell.name.seed % 2**32, n_startup_trials=2 * ROUND - 1
        )
        self.study = optuna.create_study(direction="maximize", sampler=sampler)
        self.cell, self.job, self.search, self.builder = cell, job, search, builder
        self.asked = 0
        self.pending: list[tuple[Any, dict[str, Any], Job | None]] = []
        self.best: tuple[float, dict[str, Any]] = (float("-inf"), {})
        self.curves: list[pruning.Curve] = []
        self.rows: list[list[Any]] = []  # of trials.csv

    def ask(self) -> list[Job]:
        self.pending = []
        # The first trial runs alone, to set the first bars.
        end = min(self.asked // ROUND * ROUND + ROUND if self.asked else 1, self.search.trials)
        while self.asked < end:
            # The first trial has the row's own parameters, so tuning never loses on validation.
            trial = self.study.ask() if self.asked else None
            space = self.search.space.items() if trial else ()
            values = {key: _suggest(trial, key, options) for key, options in space}
            self.asked += 1
            self.pending.append((trial, values, self._job(values)))
        return [job for _, _, job in self.pending if job]

    def _job(self, values: dict[str, Any]) -> Job | None:
        try:
            model = with_values(self.job.cell.model, values, self.cell.row.where)
        except InputError:  # values that do not go together
            return None
        name = replace(self.job.name, model=f"{self.job.name.model}, trial {self.asked}")
        bars = pruning.bars_from(self.curves) if self.search.prune else ()
        cell = replace(self.job.cell, model=model, list_length=0, tested=False, bars=bars)
        return self.builder.job(name, cell)

    def tell(self, endings: Endings) -> None:
        from optuna.trial import TrialState

        for trial, values, job in self.pending:
            state, score, curve = _outcome(job, endings)
            merit = self.job.cell.select.sign * score
            if trial and state == "complete":
                self.study.tell(trial, merit)
            elif trial and state == "pruned":
                trial.report(merit, len(curve))
                self.study.tell(trial, state=TrialState.PRUNED)
            elif trial:
                self.study.tell(trial, state=TrialState.FAIL)
            if state == "complete" and merit > self.best[0]:
                self.best = merit, values
            self.curves.append(curve)
            tried = self.job.cell.model.params | values
            params = json.dumps({key: tried[key] for key in self.search.space})
            name, number = astuple(self.cell.name), len(self.curves)
            self.rows.append([*name, number, state, len(curve), score, params])


def _outcome(job: Job | None, endings: Endings) -> tuple[str, float, pruning.Curve]:
    """A trial's state, its `select` metric on validation, and its curve."""
    if not job or not isinstance(ending := endings[job.key], Path):
        return "failed", math.nan, []
    training = read_training(ending)
    curve = [merit for _, merit in training.curve]
    if training.validation is None:
        return "failed", math.nan, curve
    state = "pruned" if pruning.pruned_at(curve, job.cell.bars) else "complete"
    return state, training.validation, curve


def _suggest(trial: Any, key: str, options: Any) -> Any:
    if isinstance(options, list):
        return options[trial.suggest_categorical(key, range(len(options)))]
    [(kind, (low, high))] = options.items()
    if kind == "int":
        return trial.suggest_int(key, low, high)
    drawn = trial.suggest_float(key, low, high, log=kind == "log")
    return min(max(float(f"{drawn:.3g}"), low), high)  # as a paper would print it


def tune(planned: ExperimentJobs, builder: JobBuilder, compute: Compute) -> ExperimentJobs:
    """Search once for each row, dataset and fold, on the first seed. All seeds use the winner."""

    def place(cell: PlannedCell) -> tuple[str, str, int]:
        return cell.name.dataset, cell.name.model, cell.name.fold

    studies = {
        place(cell): _Study(cell, cell.job, cell.row.search, builder)
        for cell in planned.cells
        if cell.job and cell.row.search and cell.name.seed == planned.experiment.seeds[0]
    }
    while any(study.asked < study.search.trials for study in studies.values()):
        endings = compute([job for study in studies.values() for job in study.ask()])
        for study in studies.values():
            study.tell(endings)

    def tuned(cell: PlannedCell) -> PlannedCell:
        if not cell.job or place(cell) not in studies:
            return cell
        study = studies[place(cell)]
        model = with_values(cell.job.cell.model, study.best[1], cell.row.where)
        chosen = {key: model.params[key] for key in study.search.space}
        return replace(
            cell, job=builder.job(cell.name, replace(cell.job.cell, model=model)), chosen=chosen
        )

    trials = [row for study in studies.values() for row in study.rows]
    planned = replace(planned, cells=list(map(tuned, planned.cells)), trials=trials)
    return with_inherited_values(planned, builder)
