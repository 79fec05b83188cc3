"""One cell: a model with its parameters, on one dataset, for one seed and fold."""

import json
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from harness.base import archive
from harness.base.errors import ModelError
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet
from harness.data.ranking import Ranking
from harness.data.ratings import Predictions, RatingEvalSet
from harness.data.stored import read_prepared
from harness.engine import pruning
from harness.engine.clock import working_clock
from harness.engine.rank import listed_depth, rank_each
from harness.engine.rate import rate
from harness.engine.size import count_parameters
from harness.plugin.base import Choice
from harness.plugin.checkpoint import Checkpoint
from harness.plugin.metric import Measure
from harness.plugin.model import Model
from harness.plugin.run import Epoch, Run, Scorers, alone
from harness.protocol.rules import Protocol
from harness.protocol.splitting import SplitData, make_split

LIST_LENGTH = 100  # stored for every cell, so that adding a metric retrains nothing

Answers = Ranking | Predictions
Checkpoints = Callable[[Choice, int], Checkpoint]  # of a model and its seed


@dataclass(frozen=True)
class Cell:
    """Names and paths only, so that any process can compute it."""

    prepared: Path
    data: str  # a hash of what that file holds
    protocol: Protocol
    select: Measure
    model: Choice
    seed: int | None  # None for a deterministic model, whose one cell serves every seed
    device: str
    threads: int
    list_length: int
    tested: bool = True  # false for a trial of tuning, which never meets the test data
    bars: pruning.Bars = ()  # at which such a trial is pruned


@dataclass(frozen=True)
class Training:
    fit_seconds: float
    score_seconds: float
    validation: float | None  # the `select` metric of the finished model
    epochs: int  # of the model that took the test
    curve: list[tuple[float, float | None]]  # the loss and validation of each epoch
    choices: dict[str, Any]  # what was decided on validation
    depth: int | None  # how far down its rankings are known, if not all the way
    environment: str = ""  # of the process that computed it
    still_rising: bool = False  # whether it ran out of epochs while validation still improved
    parameters: int = 0
    memory: int = 0  # the most bytes that it added to its process


# A process keeps its dataset and split from one cell to the next.
_read_prepared = lru_cache(maxsize=1)(read_prepared)


@lru_cache(maxsize=1)
def split_of(prepared: Path, protocol: Protocol) -> SplitData:
    return make_split(_read_prepared(prepared)[0], protocol)


def forget_data() -> None:
    split_of.cache_clear()
    _read_prepared.cache_clear()


@contextmanager
def guarded(cell: Cell) -> Iterator[None]:
    """Fail a cell that changes its training data, and read that afresh for the next.

    The arrays are read-only, but `torch.from_numpy` and compiled code can write to them.
    """
    split_data = split_of(cell.prepared, cell.protocol)
    before = _checksums(split_data)
    try:
        yield
    finally:
        if changed := [name for name, now in _checksums(split_data).items() if now != before[name]]:
            forget_data()
    if changed:
        raise ModelError(f"it wrote to its training data ({', '.join(changed)}); change a copy")


def _checksums(split_data: SplitData) -> dict[str, int]:
    found: dict[str, int] = {}
    for data in filter(None, (split_data.train, split_data.refit)):
        for name, array in (vars(data) | dict(data.side)).items():
            if isinstance(array, np.ndarray) and array.dtype != object:
                found[name] = zlib.crc32(np.ascontiguousarray(array).data, found.get(name, 0))
    return found


def evaluate(
    eval_set: EvalSet | RatingEvalSet, scorers: Scorers, list_length: int, on_scale: bool = True
) -> Sequence[Answers]:
    if isinstance(eval_set, EvalSet):
        return rank_each(scorers, eval_set, list_length)
    pairs = eval_set.users.copy(), eval_set.items.copy()  # as a block of queries is a copy
    return [rate(estimates, eval_set, on_scale) for estimates in scorers(*pairs)]


def validate(
    eval_set: EvalSet | RatingEvalSet, select: Measure, scorers: Scorers, on_scale: bool = True
) -> list[float]:
    answers = evaluate(eval_set, scorers, select.list_length, on_scale)
    return [select.sign * select.of(each) for each in answers]


def _shared(
    checkpoints: Checkpoints,
    own: Run,
    given: Interactions,
    run: Run,
    child: Any,
    data: Interactions,
) -> Checkpoint | None:
    """None unless the parent hands on the cell's own training data and validation."""
    theirs, ours = (vars(each) | dict(each.side) for each in (data, given))
    arrays = [name for name, value in theirs.items() if isinstance(value, np.ndarray)]
    settings = [(each.task, each.device, each.threads, each.validator) for each in (run, own)]
    alike = settings[0] == settings[1] and all(theirs[name] is ours.get(name) for name in arrays)
    model = Choice("model", child.use, json.dumps(child.with_))
    return checkpoints(model, run.seed) if alike and model.build().validates else None


def _fit(model: Model, train: Interactions, run: Run, bars: pruning.Bars) -> float:
    """Its score on validation: if it is pruned, the best that it had by then."""
    report = run.on_epoch

    def pruned_at() -> int | None:
        return pruning.pruned_at([epoch.validation for epoch in run.epochs], bars)

    def watch(epoch: Epoch) -> None:
        report(epoch)
        if pruned_at():
            raise pruning.Pruned

    run.on_epoch = watch
    with suppress(pruning.Pruned):
        model.fit(model.view(train), run)
    if last := pruned_at():
        del run.epochs[last:]  # a checkpoint may have brought more
        return pruning.best_of([epoch.validation for epoch in run.epochs])
    return run.validate(model.scorer(run.task)) if run.can_validate else math.nan


def compute(
    cell: Cell, on_epoch: Callable[[Epoch], None], checkpoints: Checkpoints
) -> tuple[dict[str, np.ndarray], Training]:
    """The arrays of the answers to the test, and how training went."""
    from harness.engine.memory import memory_growth  # a run from the cache does not pay for numba

    split_data, task = split_of(cell.prepared, cell.protocol), cell.protocol.rules.task
    model = cell.model.build()
    on_scale = getattr(model, "on_scale", True)
    run = last = Run(task, cell.seed or 0, cell.device, cell.threads, on_epoch=on_epoch)
    run.checkpoint = checkpoints(cell.model, run.seed)
    if split_data.validation and model.validates:
        run.validator = partial(validate, split_data.validation, cell.select, on_scale=on_scale)
        run.shared = partial(_shared, checkpoints, replace(run), split_data.train)
    with threadpool_limits(cell.threads), working_clock() as clock, memory_growth() as memory:
        started = clock()
        train = split_data.train if run.can_validate else split_data.final_train
        merit = _fit(model, train, run, cell.bars)
        if split_data.refit and cell.tested and run.can_validate:
            model, last = cell.model.build(), replace(run, validator=None, epochs=[])
            model.fit(model.view(split_data.refit), last)
        fitted, scorer = clock(), model.scorer(task)
        answers, depth = None, None
        if cell.tested:
            [answers] = evaluate(split_data.test, alone(scorer), cell.list_length, on_scale)
            if model.lists_only and isinstance(split_data.test, EvalSet):
                depth = listed_depth(scorer, split_data.test)
    if cell.seed is None and "rng" in vars(run):
        raise ModelError("it is declared deterministic, and draws from run.rng")
    training = Training(
        fit_seconds=fitted - started + last.resumed_seconds,
        score_seconds=clock() - fitted,
        validation=None if math.isnan(merit) else cell.select.sign * merit,
        epochs=len(last.epochs),
        curve=[(epoch.loss, epoch.validation) for epoch in run.epochs],
        choices=run.choices,
        depth=depth,
        still_rising=run.still_rising,
        parameters=count_parameters(model),
        memory=memory(),
    )
    arrays = vars(answers).items() if answers else ()
    return {name: array for name, array in arrays if name != "eval_set"}, training


def read_cell(path: Path, test: EvalSet | RatingEvalSet) -> tuple[Answers, Training]:
    arrays, facts = archive.load(path)
    answers = Ranking(test, **arrays) if isinstance(test, EvalSet) else Predictions(test, **arrays)
    return answers, Training(**facts["training"])


def read_training(path: Path) -> Training:
    return Training(**archive.load(path)[1]["training"])
