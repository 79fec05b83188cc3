"""Trains a model on planted data, and asks it for scores."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from harness.data.queries import EvalSet, Queries
from harness.data.ranking import Ranking
from harness.data.seeding import seed_globals
from harness.engine.cell import Answers, evaluate
from harness.plugin.model import Model, RatingModel
from harness.plugin.run import Run, Scorers
from harness.plugin.state import is_torch, torch_adapter
from harness.protocol.splitting import SplitData
from harness.protocol.tasks import TASKS
from harness.testing.planted import ITEMS, USERS, planted

Setting = tuple[str, bool]  # a task, and whether the data has sessions

# No history, no context, neither, a user with no training event, and lists of unlike lengths.
AWKWARD = Queries.from_lists(
    [0, 1, 2, USERS, 3],
    [[], [[3, 4]], [], [], [[1, 2, 3], [4, 5]]],
    [[1, 2], [], [], [5], [8, 9, 10, 11]],
    ITEMS,
)


def _awkward_like(queries: Queries) -> Queries:
    if queries.in_session:
        return AWKWARD
    events = AWKWARD.sequence  # each is a session
    numbers = events.holding(np.arange(len(events.values)))
    return replace(
        AWKWARD, history=events, history_sessions=numbers, context=events.last(1), in_session=False
    )


def ranking_tasks(model: Model) -> list[Setting]:
    """Those that it claims."""
    tasks = [name for name, task in TASKS.items() if task.ask and model.serves(name)]
    with_sessions = [(name, True) for name in tasks if name != "top-n"]
    return with_sessions + [(name, False) for name in tasks if TASKS[name].unit != "session"]


def main_tasks(model: Model) -> list[Setting]:
    """Its first ranking task, and the rating task if it serves that."""
    return ranking_tasks(model)[:1] + [("rating", True)] * model.serves("rating")


@dataclass(frozen=True)
class Fitted:
    """A model trained for one of its tasks. The rows of its inputs are queries, or pairs."""

    model: Model
    task: str
    sessions: bool
    data: SplitData
    idle: set[str]  # torch's weights that training left as they were

    def output(self, rows: np.ndarray | None = None, *, awkward: bool = False) -> np.ndarray:
        test, scorer = self.data.test, self.model.scorer(self.task)
        if isinstance(test, EvalSet):
            queries = _awkward_like(test.queries) if awkward else test.queries
            queries = queries if rows is None else queries.take(rows)
            found = scorer(queries)
            wanted: tuple[int, ...] = (len(queries), ITEMS)
        else:
            users = AWKWARD.users if awkward else test.users
            rows = np.arange(len(users)) if rows is None else rows
            found, wanted = scorer(users[rows], rows % ITEMS), (len(rows),)
        self.require(isinstance(found, np.ndarray), "it should return a NumPy array")
        self.require(found.shape == wanted, f"it returns the shape {found.shape}, not {wanted}")
        allowed = np.isnan(found) & (self.task == "rating")  # no estimate
        unrated = isinstance(self.model, RatingModel) and np.isnan(found).any()
        advice = "; to rank an item with no estimate last, set unrated_last = True" * int(unrated)
        self.require((np.isfinite(found) | allowed).all(), f"some scores are not finite{advice}")
        return found.astype(np.float64)

    def require(self, condition: Any, problem: str) -> None:
        if not condition:
            task = self.task + ("" if self.sessions else ", without sessions")
            raise AssertionError(f"{type(self.model).__name__} ({task}): {problem}")

    def require_same(self, other: Fitted, problem: str) -> None:
        self.require(np.array_equal(self.output(), other.output(), equal_nan=True), problem)


@dataclass
class _WatchedRun(Run):
    """Notes the weights that no call of `train` changes."""

    moved: dict[str, bool] = field(default_factory=dict)

    def train(self, model: Any, *arguments: Any, **options: Any) -> None:
        before = _weights(model)
        super().train(model, *arguments, **options)
        for name, after in _weights(model).items():
            self.moved[name] = self.moved.get(name) or not np.array_equal(
                before.get(name, ()), after
            )


def _weights(model: Model) -> dict[str, np.ndarray]:
    held = {name: value for name, value in vars(model).items() if is_torch(value)}
    return {k: w for item in held.items() for k, w in torch_adapter().trainable(*item).items()}


def _merit(answers: Answers) -> float:
    if isinstance(answers, Ranking):
        return float(np.mean(1 / answers.ranks))
    return -float(np.mean((answers.values - answers.eval_set.ratings) ** 2))


def _validate(data: SplitData, scorers: Scorers) -> list[float]:
    assert data.validation is not None
    return list(map(_merit, evaluate(data.validation, scorers, 0)))


def fit(
    model: type[Model],
    params: dict[str, Any],
    task: str,
    sessions: bool,
    *,
    pattern: str | None = None,
    seed: int = 0,
) -> Fitted:
    data = planted(pattern or ("taste" if task == "rating" else "context"), task, sessions)
    instance, run = model(**params), _WatchedRun(task, seed, validator=partial(_validate, data))
    with seed_globals(seed), threadpool_limits(1):
        instance.fit(instance.view(data.train), run)
    idle = {name for name, moved in run.moved.items() if not moved}
    return Fitted(instance, task, sessions, data, idle)
