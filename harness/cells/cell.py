"""One cell: a model with its parameters, on one dataset, for one seed and fold."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from harness.cells.rank import listed_depth, rank_each
from harness.cells.rate import rate
from harness.cells.store import Answers, Training, write_cell
from harness.data.queries import Exam
from harness.data.ratings import RatingExam
from harness.fingerprint import Fingerprints, key_of
from harness.hooks import Epoch
from harness.kinds.metric import Measure
from harness.kinds.plugin import Choice
from harness.kinds.run import Run, Scorers, alone
from harness.prepare import read_prepared
from harness.tasks import Problem, pose
from harness.tasks.protocol import Protocol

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
    tested: bool = True  # false for a trial of tuning, which never meets the test data

    def key(self, prints: Fingerprints) -> str:
        protocol, rules = self.protocol, self.protocol.rules
        plugins = (protocol.split, Choice("metric", self.select.name, "{}"), self.model)
        return key_of(
            self.prepared.stem,
            [prints.of_choice(choice) for choice in plugins],
            [protocol.fold, rules.task, rules.exclude, rules.relevant, self.select.k],
            rules.sampling and prints.of_params(rules.sampling),
            [self.seed, self.device, self.threads, self.list_length, self.tested],
        )


# A process keeps its dataset and split from one cell to the next.
_read_prepared = lru_cache(maxsize=1)(read_prepared)


@lru_cache(maxsize=1)
def problem_of(prepared: Path, protocol: Protocol) -> Problem:
    return pose(_read_prepared(prepared)[0], protocol)


def forget_data() -> None:
    problem_of.cache_clear()
    _read_prepared.cache_clear()


def answer(
    exam: Exam | RatingExam, scorers: Scorers, list_length: int, on_scale: bool = True
) -> Sequence[Answers]:
    if isinstance(exam, Exam):
        return rank_each(scorers, exam, list_length)
    return [rate(estimates, exam, on_scale) for estimates in scorers(exam.users, exam.items)]


def validate(
    exam: Exam | RatingExam, select: Measure, scorers: Scorers, on_scale: bool = True
) -> list[float]:
    answers = answer(exam, scorers, select.list_length, on_scale)
    return [select.sign * select.of(each) for each in answers]


def compute(cell: Cell, path: Path, on_epoch: Callable[[Epoch], None]) -> None:
    problem, task = problem_of(cell.prepared, cell.protocol), cell.protocol.rules.task
    model = cell.model.build()
    on_scale = getattr(model, "on_scale", True)
    run = last = Run(task, cell.seed, cell.device, cell.threads, on_epoch=on_epoch)
    if problem.validation and model.validates:
        run.validator = partial(validate, problem.validation, cell.select, on_scale=on_scale)
    with threadpool_limits(cell.threads):
        started = time.perf_counter()
        model.fit(model.view(problem.train if run.can_validate else problem.final_train), run)
        merit = run.validate(model.scorer(task)) if run.can_validate else math.nan
        if problem.refit and cell.tested and run.can_validate:
            model, last = cell.model.build(), replace(run, validator=None, epochs=[])
            model.fit(model.view(problem.refit), last)
        fitted, scorer = time.perf_counter(), model.scorer(task)
        answers, depth = None, None
        if cell.tested:
            [answers] = answer(problem.test, alone(scorer), cell.list_length, on_scale)
            if model.lists_only and isinstance(problem.test, Exam):
                depth = listed_depth(scorer, problem.test)
    training = Training(
        fit_seconds=fitted - started,
        score_seconds=time.perf_counter() - fitted,
        validation=None if math.isnan(merit) else cell.select.sign * merit,
        epochs=len(last.epochs),
        curve=[(epoch.loss, epoch.validation) for epoch in run.epochs],
        choices=run.choices,
        depth=depth,
    )
    write_cell(path, answers, training)
