"""Readies an experiment's data, and lists its cells. Nothing is trained until all is sound."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from harness.base.errors import InputError, UnavailableError
from harness.data.queries import EvalSet
from harness.data.ratings import RatingEvalSet
from harness.data.result import CellName, Facts, SplitFacts
from harness.engine.cell import LIST_LENGTH, Cell
from harness.engine.datasets import Prepared, files_of, prepared_data
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import can_use_a_device, cell_key
from harness.engine.workers.job import Job
from harness.plugin.base import Choice
from harness.protocol.facts import facts_of
from harness.protocol.prepare import Source
from harness.protocol.rules import Protocol
from harness.protocol.splitting import MANY_REPEATS, is_drawn, make_split, training_repeats
from harness.suite.plan import Data, Experiment, Row


@dataclass(frozen=True, eq=False)
class Fold:
    protocol: Protocol
    test: EvalSet | RatingEvalSet
    facts: SplitFacts
    slices: dict[str, np.ndarray]  # the test queries of each part


@dataclass(frozen=True, eq=False)
class DatasetSplits:
    data: Data
    prepared: Prepared
    folds: list[Fold]
    drawn: bool  # whether the test set is one draw of many. Known only beside published numbers


@dataclass(frozen=True, eq=False)
class PlannedCell:
    name: CellName
    row: Row
    fold: Fold
    job: Job | None  # None if the model cannot be imported
    chosen: dict[str, Any] = field(default_factory=dict)  # by tuning


@dataclass(frozen=True, eq=False)
class ExperimentJobs:
    experiment: Experiment
    datasets: list[DatasetSplits]
    cells: list[PlannedCell]
    trials: list[list[Any]] = field(default_factory=list)  # of tuning: the rows of trials.csv

    @property
    def jobs(self) -> list[Job]:
        return [cell.job for cell in self.cells if cell.job]


@dataclass
class JobBuilder:
    data_dir: Path
    cache_dir: Path
    offline: bool
    device: str
    threads: int
    skipped: dict[str, str] = field(default_factory=dict)  # a dataset, and how to get it

    def __post_init__(self) -> None:
        self.fingerprints, self.cells = Fingerprints(), self.cache_dir / "cells"
        self._prepared: dict[Source, Prepared] = {}
        self._folds: dict[object, Fold] = {}
        self._unavailable: dict[Choice, str] = {}

    def build(self, experiment: Experiment) -> ExperimentJobs:
        experiment = self.settled(experiment)
        datasets = self.datasets(experiment)
        for each in datasets:
            self._check_needs(experiment, each.data, each.prepared)
        cells = [cell for splits in datasets for cell in self._cells(experiment, splits)]
        return ExperimentJobs(experiment, datasets, cells)

    def settled(self, experiment: Experiment) -> Experiment:
        """With one `exclude` for all its datasets, where the suite has not said which."""
        if not experiment.exclude_is_open:
            return experiment
        repeats = 0.0
        for data in experiment.datasets:
            if prepared := self._prepare(data):
                with _blaming(data):
                    protocol = Protocol(data.split, 0, experiment.rules)
                    repeats = max(repeats, training_repeats(prepared.data, protocol))
        rules = replace(experiment.rules, exclude="none" if repeats > MANY_REPEATS else "history")
        return replace(experiment, rules=rules, exclude_is_open=False, repeats=repeats)

    def datasets(self, experiment: Experiment) -> list[DatasetSplits]:
        """Those that can be had. The others are added to `skipped`."""
        found = []
        for data in experiment.datasets:
            if prepared := self._prepare(data):
                folds = [self._fold(experiment, data, prepared, n) for n in range(data.n_folds)]
                drawn = bool(experiment.published) and is_drawn(prepared.data, folds[0].protocol)
                found.append(DatasetSplits(data, prepared, folds, drawn))
        return found

    def has_other_data(self, experiment: Experiment, then: Facts) -> bool:
        """Whether a dataset is known to differ from that of a past run. None is read to see."""
        for data in (each for each in experiment.datasets if each.label in then.datasets):
            past = then.datasets[data.label]
            if prepared := self._prepared.get(data.source):
                if prepared.content_hash != past.content:
                    return True
                continue
            with suppress(UnavailableError, InputError):
                paths = [path for _, path in files_of(data.source, self.data_dir, True) if path]
                if set(past.files.values()) - set(map(self.fingerprints.of_file, paths)):
                    return True
        return False

    def unavailable(self) -> UnavailableError:
        return UnavailableError("; ".join(self.skipped.values()))

    def job(self, name: CellName, cell: Cell) -> Job:
        cell = replace(cell, seed=None if cell.model.build().is_deterministic() else name.seed)
        if cell.device != "cpu" and not can_use_a_device(cell.model, self.fingerprints):
            cell = replace(cell, device="cpu")
        key = cell_key(cell, self.fingerprints)
        return Job(name, cell, key.digest, self.cells, key.is_local)

    def with_seeds(
        self, planned: ExperimentJobs, seeds: Mapping[tuple[str, str], list[int]]
    ) -> Iterator[ExperimentJobs]:
        """Further seeds of some rows, by dataset and label, with their tuned parameters."""
        for extra in dict.fromkeys(tuple(each) for each in seeds.values() if each):
            cells = []
            for cell, seed in product(planned.cells, extra):
                name, is_first = (
                    replace(cell.name, seed=seed),
                    cell.name.seed == planned.experiment.seeds[0],
                )
                if cell.job and is_first and seeds.get((name.dataset, name.model)) == list(extra):
                    cells.append(replace(cell, name=name, job=self.job(name, cell.job.cell)))
            yield replace(
                planned, experiment=replace(planned.experiment, seeds=list(extra)), cells=cells
            )

    def _prepare(self, data: Data) -> Prepared | None:
        source = data.source
        if source not in self._prepared and source.dataset not in self._unavailable:
            try:
                with data.where.blamed():
                    self._prepared[source] = prepared_data(
                        source, self.data_dir, self.cache_dir, self.offline, self.fingerprints
                    )
            except UnavailableError as error:
                self._unavailable[source.dataset] = str(error)
        if source.dataset in self._unavailable:
            self.skipped[data.entry] = self._unavailable[source.dataset]
        return self._prepared.get(source)

    def _check_needs(self, experiment: Experiment, data: Data, prepared: Prepared) -> None:
        for row in experiment.rows:
            model = row.model.build() if isinstance(row.model, Choice) else None
            if model and (missing := model.lacks(prepared.data)):
                undated = any(name.startswith("relation_") for name in missing)
                hint = " (relations reach a model only with 'undated: true')" if undated else ""
                raise row.where.error(
                    f"'{row.label}' needs {', '.join(missing)}, which '{data.label}' lacks{hint}"
                )

    def _fold(self, experiment: Experiment, data: Data, prepared: Prepared, number: int) -> Fold:
        protocol = Protocol(data.split, number, experiment.rules)
        key = prepared.digest, protocol, *experiment.slices
        if key not in self._folds:
            with _blaming(data):
                split = make_split(prepared.data, protocol)
            slices: dict[str, np.ndarray] = {}
            for plugin in (choice.build() for choice in experiment.slices):
                places = plugin.assign(split.test, split.final_train)
                slices |= {
                    name: np.flatnonzero(places == n) for n, name in enumerate(plugin.names())
                }
            test = split.test
            if isinstance(test, EvalSet):
                again = cache(lambda: make_split(prepared.data, protocol).final_train)
                test = replace(test, train=again)
            self._folds[key] = Fold(protocol, test, facts_of(split, protocol.rules), slices)
        return self._folds[key]

    def _cells(self, experiment: Experiment, splits: DatasetSplits) -> Iterator[PlannedCell]:
        length = max(LIST_LENGTH, *(measure.list_length for measure in experiment.measures))
        data, machine = (splits.prepared.path, splits.prepared.digest), (self.device, self.threads)
        for row, seed, fold in product(experiment.rows, experiment.seeds, splits.folds):
            name = CellName(experiment.name, splits.data.label, row.label, seed, fold.protocol.fold)
            job = None
            if isinstance(model := row.model, Choice):
                cell = Cell(*data, fold.protocol, experiment.select, model, seed, *machine, length)
                with row.where.blamed():
                    job = self.job(name, cell)
            yield PlannedCell(name, row, fold, job)


@contextmanager
def _blaming(data: Data) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise data.where.error(f"'{data.label}': {error}") from error
