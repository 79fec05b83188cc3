"""Readies an experiment's data, and lists its cells. Nothing is trained until all is sound."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import registry
from harness.cells.cell import LIST_LENGTH, Cell
from harness.data.queries import Exam
from harness.data.ratings import RatingExam
from harness.errors import InputError, UnavailableError
from harness.fingerprint import Fingerprints
from harness.hooks import CellName
from harness.kinds.plugin import Choice
from harness.prepare import Prepared, Source, prepare
from harness.suite.plan import Data, Experiment, Row
from harness.tasks import pose
from harness.tasks.facts import SplitFacts, facts_of
from harness.tasks.protocol import Protocol
from harness.workers.job import Job


@dataclass(frozen=True, eq=False)
class Fold:
    protocol: Protocol
    test: Exam | RatingExam
    facts: SplitFacts


@dataclass(frozen=True, eq=False)
class StagedData:
    data: Data
    prepared: Prepared
    folds: list[Fold]

    @property
    def name(self) -> str:
        """The entry's key, unless that alone would pass it off as another dataset."""
        plugin, entry = self.data.source.dataset.name, self.data.entry
        borrowed = entry != plugin and entry in registry.current().names("dataset")
        return f"{entry} ({plugin})" if borrowed else entry

    @property
    def point(self) -> str:
        return ",".join(map("=".join, self.data.point.items()))

    @property
    def heading(self) -> str:
        return f"{self.name}[{self.point}]" if self.point else self.name


@dataclass(frozen=True, eq=False)
class StagedCell:
    name: CellName
    row: Row
    fold: Fold
    job: Job | None  # None if the model cannot be imported
    chosen: dict[str, Any] = field(default_factory=dict)  # by tuning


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
        datasets = self.datasets(experiment)
        for each in datasets:
            self._check_needs(experiment, each.data, each.prepared)
        cells = [cell for staged in datasets for cell in self._cells(experiment, staged)]
        return Staged(experiment, datasets, cells)

    def datasets(self, experiment: Experiment) -> list[StagedData]:
        """Those that can be had. The others are added to `skipped`."""
        return [
            StagedData(
                data,
                prepared,
                [self._fold(experiment, data, prepared, n) for n in range(data.n_folds)],
            )
            for data in experiment.datasets
            if (prepared := self._prepare(data))
        ]

    def unavailable(self) -> UnavailableError:
        return UnavailableError("; ".join(self.skipped.values()))

    def job(self, name: CellName, cell: Cell) -> Job:
        return Job(name, cell, self.cache_dir / "cells" / f"{cell.key(self._prints)}.npz")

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
            if isinstance(row.model, Choice) and (
                missing := row.model.build().lacks(prepared.data)
            ):
                undated = any(name.startswith("relation_") for name in missing)
                hint = " (relations reach a model only with 'undated: true')" if undated else ""
                raise row.where.error(
                    f"'{row.label}' needs {', '.join(missing)}, which '{data.label}' lacks{hint}"
                )

    def _fold(self, experiment: Experiment, data: Data, prepared: Prepared, number: int) -> Fold:
        protocol = Protocol(data.split, number, experiment.rules)
        if (prepared.key, protocol) not in self._folds:
            try:
                problem = pose(prepared.data, protocol)
            except InputError as error:
                raise data.where.error(f"'{data.label}': {error}") from error
            self._folds[prepared.key, protocol] = Fold(protocol, problem.test, facts_of(problem))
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
                            job = self.job(name, cell)
                    yield StagedCell(name, row, fold, job)
