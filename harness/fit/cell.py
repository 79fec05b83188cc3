"""One cell: a model with its parameters, on one dataset, for one seed and fold."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from harness.data.queries import Exam
from harness.fingerprint import Fingerprints, key_of
from harness.fit.rank import rank, rank_each
from harness.fit.store import Training, write_cell
from harness.hooks import Epoch
from harness.kinds.metric import Measure
from harness.kinds.model import Run, Scorers
from harness.kinds.plugin import Choice
from harness.prepare import read_prepared
from harness.tasks import Problem, Protocol, pose

LIST_LENGTH = 100  # stored for every cell, so that adding a metric retrains nothing


@dataclass(frozen=True)
class Cell:
    """Names and paths only, so that any process can compute it."""

    prepared: Path  # named after its content
    protocol: Protocol
    select: Measure
    model: Choice
    seed: int
    device: str
    threads: int
    list_length: int

    def key(self, prints: Fingerprints) -> str:
        protocol = self.protocol
        plugins = (protocol.split, Choice("metric", self.select.name, "{}"), self.model)
        return key_of(
            self.prepared.stem,
            [prints.of_choice(choice) for choice in plugins],
            [protocol.fold, protocol.task, protocol.exclude, self.select.k],
            [self.seed, self.device, self.threads, self.list_length],
        )


@lru_cache(maxsize=1)
def problem_of(prepared: Path, protocol: Protocol) -> Problem:
    return pose(read_prepared(prepared)[0], protocol)


def validate(exam: Exam, select: Measure, scorers: Scorers) -> list[float]:
    rankings = rank_each(scorers, exam, select.list_length)
    return [select.sign * select.of(ranking) for ranking in rankings]


def compute(cell: Cell, path: Path, on_epoch: Callable[[Epoch], None]) -> None:
    problem = problem_of(cell.prepared, cell.protocol)
    model = cell.model.build()
    validator = partial(validate, problem.validation, cell.select) if problem.validation else None
    run = Run(cell.protocol.task, cell.seed, cell.device, cell.threads, validator, on_epoch)
    with threadpool_limits(cell.threads):
        started = time.perf_counter()
        model.fit(problem.train.with_side(model.all_needs()), run)
        fit_seconds = time.perf_counter() - started
        validation = cell.select.sign * run.validate(model.score) if validator else None
        started = time.perf_counter()
        ranking = rank(model.score, problem.test, cell.list_length)
        score_seconds = time.perf_counter() - started
    curve = [(epoch.loss, epoch.validation) for epoch in run.epochs]
    write_cell(path, ranking, Training(fit_seconds, score_seconds, validation, curve))
