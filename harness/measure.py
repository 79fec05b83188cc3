"""Computes an experiment's metrics from its stored cells."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from harness.cells.store import Answers, Training, read_cell
from harness.data.ratings import Predictions
from harness.hooks import CellName
from harness.kinds.metric import Measure
from harness.slices import Slicing
from harness.stage import Staged
from harness.workers.job import Failure

_CELL = ["experiment", "dataset", "model", "seed", "fold"]
RESULTS = [*_CELL, "slice", "metric", "value"]
TIMINGS = [*_CELL, "epochs", "fit_seconds", "score_seconds", "cached"]


@dataclass(frozen=True, eq=False)
class Measured:
    staged: Staged
    results: pd.DataFrame
    timings: pd.DataFrame
    queries: pd.DataFrame  # for each cell and test query, its user and a column for each metric
    training: dict[CellName, Training]
    failures: dict[CellName, Failure]
    fell_back: dict[CellName, float]  # the share of ratings that a model had no estimate of

    def values(self, dataset: str, model: str, metric: str, part: str = "all") -> np.ndarray | None:
        """One value per seed and fold. None if any of them failed; none if the slice is empty."""
        if any((name.dataset, name.model) == (dataset, model) for name in self.failures):
            return None
        return self._values.get((dataset, model, metric, part), np.empty(0))

    def mean(self, dataset: str, model: str, metric: str, part: str = "all") -> float:
        values = self.values(dataset, model, metric, part)
        return float(values.mean()) if values is not None and len(values) else np.nan

    def trained(self, dataset: str) -> set[str]:
        """The models that learned in epochs."""
        return {
            n.model for n, each in self.training.items() if n.dataset == dataset and each.epochs
        }

    def best_on_validation(self, dataset: str, labels: Collection[str]) -> str | None:
        scores: dict[str, list[float]] = {}
        for name, training in self.training.items():
            if name.dataset == dataset and name.model in labels and training.validation is not None:
                scores.setdefault(name.model, []).append(training.validation)
        sign = self.staged.experiment.select.sign
        return max(scores, key=lambda label: sign * np.mean(scores[label]), default=None)

    @cached_property
    def _values(self) -> dict[object, np.ndarray]:
        groups = self.results.groupby(["dataset", "model", "metric", "slice"])["value"]
        return {key: group.to_numpy() for key, group in groups}


def measure(staged: Staged, failed: Mapping[Path, Failure], fresh: set[Path]) -> Measured:
    """`fresh` holds the cells that were trained for this experiment. They are taken out of it."""
    experiment = staged.experiment
    results, timings, queries, training, failures, fell_back = [], [], [], {}, {}, {}
    user_ids = {each.data.label: each.prepared.data.user_ids for each in staged.datasets}
    for cell in staged.cells:
        if cell.job is None or cell.job.path in failed:
            failures[cell.name] = (
                failed[cell.job.path] if cell.job else Failure(str(cell.row.model))
            )
            continue
        answers, facts = read_cell(cell.job.path, cell.fold.test)
        measures = [
            m for m in experiment.measures if facts.depth is None or (m.k or np.inf) <= facts.depth
        ]
        values = {each: each.per_query(answers) for each in measures}
        queries.append(_query_rows(cell.name, answers, values, user_ids[cell.name.dataset]))
        name = list(asdict(cell.name).values())
        results += [[*name, "all", str(m), m.summarise(values[m])] for m in measures]
        for part, sliced in _slices(answers, experiment.slicings):
            results += [[*name, part, str(m), m.of(sliced)] for m in measures]
        seconds = round(facts.fit_seconds, 3), round(facts.score_seconds, 3)
        timings.append([*name, facts.epochs, *seconds, cell.job.path not in fresh])
        fresh.discard(cell.job.path)
        training[cell.name] = facts
        if isinstance(answers, Predictions):
            fell_back[cell.name] = float(answers.fell_back.mean())
    defined = pd.DataFrame(results, columns=RESULTS).dropna().reset_index(drop=True)
    by_query = pd.concat(queries or [pd.DataFrame(columns=_CELL)], ignore_index=True)
    return Measured(
        staged,
        defined,
        pd.DataFrame(timings, columns=TIMINGS),
        by_query,
        training,
        failures,
        fell_back,
    )


def _slices(answers: Answers, slicings: Iterable[Slicing]) -> Iterator[tuple[str, Answers]]:
    for slicing in slicings:
        for name, rows in slicing.members(answers.exam).items():
            if len(rows):
                yield name, answers.take(rows)


def _query_rows(
    name: CellName, answers: Answers, values: dict[Measure, np.ndarray], user_ids: np.ndarray
) -> pd.DataFrame:
    users = answers.exam.users if isinstance(answers, Predictions) else answers.exam.queries.users
    who = {"query": np.arange(len(users)), "user": user_ids[users]}
    return pd.DataFrame(asdict(name) | who | {str(each): values[each] for each in values})
