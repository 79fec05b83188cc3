"""Readies an experiment's data, and lists its cells. Nothing is trained until all is sound."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from harness import registry
from harness.data.queries import Exam
from harness.errors import InputError, UnavailableError
from harness.fingerprint import Fingerprints
from harness.fit.cell import LIST_LENGTH, Cell
from harness.fit.pool import Job
from harness.hooks import CellName
from harness.kinds.plugin import Choice
from harness.prepare import Prepared, Source, prepare
from harness.suite.plan import Data, Experiment, Row
from harness.tasks import Protocol, pose


@dataclass(frozen=True, eq=False)
class Fold:
    protocol: Protocol
    test: Exam
    cold_targets: int  # that no training event holds


@dataclass(frozen=True, eq=False)
class StagedData:
    data: Data
    prepared: Prepared
    folds: list[Fold]

    @property
    def heading(self) -> str:
        """Its label, unless that alone would pass it off as another dataset."""
        name, entry = self.data.source.dataset.name, self.data.entry
        borrowed = entry != name and entry in registry.current().names("dataset")
        return f"{self.data.label} ({name})" if borrowed else self.data.label


@dataclass(frozen=True, eq=False)
class StagedCell:
    name: CellName
    row: Row
    fold: Fold
    job: Job | None  # None if the model cannot be imported


@dataclass(frozen=True, eq=False)
class Staged:
    experiment: Experiment
    datasets: list[StagedData]
    cells: list[StagedCell]


@dataclass
class Stage:
    data_dir: Path
    cache_dir: Path
    offline: bool
    device: str
    threads: int
    skipped: dict[str, str] = field(default_factory=dict)  # a dataset, and how to get it

    def __post_init__(self) -> None:
        self._prints = Fingerprints()
        self._prepared: dict[Source, Prepared] = {}
        self._folds: dict[tuple[str, Protocol], Fold] = {}
        self._unavailable: dict[Choice, str] = {}

    def stage(self, experiment: Experiment) -> Staged:
        datasets = []
        for data in experiment.datasets:
            if prepared := self._prepare(data):
                self._check_needs(experiment, data, prepared)
                folds = [self._fold(experiment, data, prepared, n) for n in range(data.n_folds)]
                datasets.append(StagedData(data, prepared, folds))
        cells = [cell for staged in datasets for cell in self._cells(experiment, staged)]
        return Staged(experiment, datasets, cells)

    def _prepare(self, data: Data) -> Prepared | None:
        source = data.source
        if source not in self._prepared and source.dataset not in self._unavailable:
            try:
                with data.where.blamed():
                    self._prepared[source] = prepare(
                        source, self.data_dir, self.cache_dir, self.offline, self._prints
                    )
            except UnavailableError as error:
                self._unavailable[source.dataset] = str(error)
        if source.dataset in self._unavailable:
            self.skipped[data.entry] = self._unavailable[source.dataset]
        return self._prepared.get(source)

    def _check_needs(self, experiment: Experiment, data: Data, prepared: Prepared) -> None:
        for row in experiment.rows:
            needs = row.model.build().all_needs() if isinstance(row.model, Choice) else set()
            if missing := sorted(needs - prepared.data.side.keys()):
                undated = any(name.startswith("relation_") for name in missing)
                hint = " (relations reach a model only with 'undated: true')" if undated else ""
                raise row.where.error(
                    f"'{row.label}' needs {', '.join(missing)}, which '{data.label}' lacks{hint}"
                )

    def _fold(self, experiment: Experiment, data: Data, prepared: Prepared, number: int) -> Fold:
        protocol = Protocol(data.split, number, experiment.task, experiment.exclude)
        if (prepared.key, protocol) not in self._folds:
            try:
                problem = pose(prepared.data, protocol)
            except InputError as error:
                raise data.where.error(f"'{data.label}': {error}") from error
            counts = problem.train.item_counts()[problem.test.targets.values]
            cold = int(np.count_nonzero(counts == 0))
            self._folds[prepared.key, protocol] = Fold(protocol, problem.test, cold)
        return self._folds[prepared.key, protocol]

    def _cells(self, experiment: Experiment, staged: StagedData) -> Iterator[StagedCell]:
        length = max(LIST_LENGTH, *(measure.list_length for measure in experiment.measures))
        for row in experiment.rows:
            for seed in experiment.seeds:
                for number, fold in enumerate(staged.folds):
                    name = CellName(experiment.name, staged.data.label, row.label, seed, number)
                    job = None
                    if isinstance(row.model, Choice):
                        cell = Cell(
                            prepared=staged.prepared.path,
                            protocol=fold.protocol,
                            select=experiment.select,
                            model=row.model,
                            seed=seed,
                            device=self.device,
                            threads=self.threads,
                            list_length=length,
                        )
                        with row.where.blamed():
                            key = cell.key(self._prints)
                        job = Job(name, cell, self.cache_dir / "cells" / f"{key}.npz")
                    yield StagedCell(name, row, fold, job)
