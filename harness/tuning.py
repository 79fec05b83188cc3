"""Searches a row's parameters with Optuna, on validation data alone.

Each trial is a cached cell, and the sampler is seeded. So a search is repeatable, and one that was
interrupted is replayed from the cache up to where it stopped.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.cells.store import read_training
from harness.errors import InputError
from harness.stage import Stage, Staged, StagedCell
from harness.suite.search import Search, with_values
from harness.workers.job import Job

ROUND = 4  # trials proposed together, so that they can run at once whatever `--jobs` is

Compute = Callable[[Sequence[Job]], Collection[Path]]  # returns those that failed


class _Study:
    def __init__(self, cell: StagedCell, job: Job, search: Search, stage: Stage) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(
            seed=job.cell.seed % 2**32, n_startup_trials=2 * ROUND - 1
        )
        self.study = optuna.create_study(direction="maximize", sampler=sampler)
        self.cell, self.job, self.search, self.stage = cell, job, search, stage
        self.asked = 0
        self.pending: list[tuple[Any, dict[str, Any], Job | None]] = []
        self.best: tuple[float, dict[str, Any]] = (float("-inf"), {})

    def ask(self) -> list[Job]:
        self.pending = []
        while self.asked < self.search.trials and len(self.pending) < ROUND:
            # The first trial is the row as it stands, so tuning never loses on validation.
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
        return self.stage.job(
            name, replace(self.job.cell, model=model, list_length=0, tested=False)
        )

    def tell(self, failed: Collection[Path]) -> None:
        from optuna.trial import TrialState

        for trial, values, job in self.pending:
            score = read_training(job.path).validation if job and job.path not in failed else None
            merit = None if score is None else self.job.cell.select.sign * score
            if trial:
                self.study.tell(trial, merit, TrialState.FAIL if merit is None else None)
            if merit is not None and merit > self.best[0]:
                self.best = merit, values


def _suggest(trial: Any, key: str, options: Any) -> Any:
    if isinstance(options, list):
        return options[trial.suggest_categorical(key, range(len(options)))]
    [(kind, (low, high))] = options.items()
    if kind == "int":
        return trial.suggest_int(key, low, high)
    drawn = trial.suggest_float(key, low, high, log=kind == "log")
    return min(max(float(f"{drawn:.3g}"), low), high)  # as a paper would print it


def tune(staged: Staged, stage: Stage, compute: Compute) -> Staged:
    """Search once for each row, dataset and fold, on the first seed. All seeds use the winner."""

    def place(cell: StagedCell) -> tuple[str, str, int]:
        return cell.name.dataset, cell.name.model, cell.name.fold

    studies = {
        place(cell): _Study(cell, cell.job, cell.row.search, stage)
        for cell in staged.cells
        if cell.job and cell.row.search and cell.name.seed == staged.experiment.seeds[0]
    }
    while any(study.asked < study.search.trials for study in studies.values()):
        failed = compute([job for study in studies.values() for job in study.ask()])
        for study in studies.values():
            study.tell(failed)

    def tuned(cell: StagedCell) -> StagedCell:
        if not cell.job or place(cell) not in studies:
            return cell
        study = studies[place(cell)]
        model = with_values(cell.job.cell.model, study.best[1], cell.row.where)
        chosen = {key: model.params[key] for key in study.search.space}
        return replace(
            cell, job=stage.job(cell.name, replace(cell.job.cell, model=model)), chosen=chosen
        )

    return replace(staged, cells=list(map(tuned, staged.cells)))
