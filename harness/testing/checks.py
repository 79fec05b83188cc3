"""The checks of the conformance kit. Each raises `AssertionError` with the reason."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from harness.data.queries import EvalSet, Queries
from harness.data.ranking import Ranking
from harness.engine.cell import Answers, evaluate
from harness.plugin.model import Model, RatingModel
from harness.plugin.run import Run, Scorers, alone
from harness.testing.planted import GROUP_SIZE, ITEMS, PATTERNS, RATING_PATTERNS, USERS, planted

# Of a planted ranking, the share of targets in the first GROUP_SIZE, where chance gives 0.1; of
# planted ratings, the share of likes that are predicted above dislikes, where chance gives 0.5.
RECALL, ORDERED = 0.6, 0.8

# No history, no context, neither, a user with no training event, and lists of unlike lengths.
_AWKWARD = Queries.from_lists(
    [0, 1, 2, USERS, 3],
    [[], [[3, 4]], [], [], [[1, 2, 3], [4, 5]]],
    [[1, 2], [], [], [5], [8, 9, 10, 11]],
    ITEMS,
)


@dataclass(frozen=True)
class _Fitted:
    """A model trained for one of its tasks. The rows of its inputs are queries, or pairs."""

    model: Model
    task: str
    pattern: str

    def output(self, rows: np.ndarray | None = None, *, awkward: bool = False) -> np.ndarray:
        eval_set, scorer = planted(self.pattern).test, self.model.scorer(self.task)
        queries = (
            _AWKWARD if awkward else eval_set.queries if isinstance(eval_set, EvalSet) else eval_set
        )
        rows = np.arange(len(queries)) if rows is None else rows
        if self.task == "rating":
            found, wanted = scorer(queries.users[rows], rows % ITEMS), (len(rows),)
        else:
            found, wanted = scorer(queries.take(rows)), (len(rows), ITEMS)  # type: ignore[assignment]
        self.require(isinstance(found, np.ndarray), "it should return a NumPy array")
        self.require(found.shape == wanted, f"it returns the shape {found.shape}, not {wanted}")
        allowed = np.isnan(found) & (self.task == "rating")  # no estimate
        self.require((np.isfinite(found) | allowed).all(), "some scores are not finite")
        return found.astype(np.float64)

    def require(self, condition: Any, problem: str) -> None:
        if not condition:
            raise AssertionError(f"{type(self.model).__name__} ({self.task}): {problem}")

    def require_same(self, other: "_Fitted", problem: str) -> None:
        self.require(np.array_equal(self.output(), other.output(), equal_nan=True), problem)


def _merit(answers: Answers) -> float:
    if isinstance(answers, Ranking):
        return float(np.mean(1 / answers.ranks))
    return -float(np.mean((answers.values - answers.eval_set.ratings) ** 2))


def _validate(pattern: str, scorers: Scorers) -> list[float]:
    eval_set = planted(pattern).validation
    assert eval_set is not None
    return list(map(_merit, evaluate(eval_set, scorers, 0)))


def _fit(model: type[Model], params: dict[str, Any], pattern: str, seed: int = 0) -> _Fitted:
    instance, task = model(**params), "session-completion" if pattern in PATTERNS else "rating"
    instance.fit(
        instance.view(planted(pattern).train),
        Run(task, seed, validator=partial(_validate, pattern)),
    )
    return _Fitted(instance, task, pattern)


def _fits(model: type[Model], params: dict[str, Any]) -> Iterator[_Fitted]:
    yield _fit(model, params, "context")
    if model(**params).serves("rating"):
        yield _fit(model, params, "taste")


def check_shape_and_finite(model: type[Model], **params: Any) -> None:
    for fitted in _fits(model, params):
        fitted.output()


def check_empty_history(model: type[Model], **params: Any) -> None:
    for fitted in _fits(model, params):
        for rows in (None, *np.arange(len(_AWKWARD))[:, None]):
            fitted.output(rows, awkward=True)


def check_deterministic(model: type[Model], **params: Any) -> None:
    for first, second in zip(_fits(model, params), _fits(model, params), strict=True):
        first.require_same(first, "asking the same again gives other scores")
        first.require_same(second, "the same seed gives other scores; draw from run.rng alone")
        if first.model.is_deterministic():
            other = _fit(model, params, first.pattern, seed=1)
            first.require_same(other, "it is declared deterministic, and the seed changes it")


def check_batch_independent(model: type[Model], **params: Any) -> None:
    for fitted in _fits(model, params):
        for awkward in (False, True):
            together = fitted.output(awkward=awkward)
            tolerance = 1e-4 * np.abs(np.nan_to_num(together)).max()
            for rows in (np.array([1]), np.array([4, 0]), np.arange(len(together))[::-1]):
                apart = fitted.output(rows, awkward=awkward)
                same = np.allclose(apart, together[rows], 0, tolerance, equal_nan=True)
                fitted.require(same, "a query's scores depend on the other queries in its batch")


def check_save_and_load(model: type[Model], **params: Any) -> None:
    for fitted in _fits(model, params):
        with TemporaryDirectory() as folder:
            fitted.model.save(Path(folder, "model.npz"))
            loaded = _Fitted(model.load(Path(folder, "model.npz")), fitted.task, fitted.pattern)
        fitted.require_same(loaded, "it scores differently once saved and loaded")


def check_learns(model: type[Model], pattern: str | None = None, /, **params: Any) -> None:
    """It learns this planted pattern, or else at least one of those of its kind."""
    rates = issubclass(model, RatingModel) and model(**params).serves("rating")
    found = {}
    for each in [pattern] if pattern else RATING_PATTERNS if rates else PATTERNS:
        fitted = _fit(model, params, each)
        scorer, on_scale = fitted.model.scorer(fitted.task), getattr(model, "on_scale", True)
        [answers] = evaluate(planted(each).test, alone(scorer), 0, on_scale)
        if isinstance(answers, Ranking):
            share, wanted = np.mean(answers.ranks <= GROUP_SIZE), RECALL
        else:
            values, liked = answers.values, answers.eval_set.liked
            share, wanted = np.mean(values[liked, None] > values[~liked]), ORDERED
        if share >= wanted:
            return
        found[each] = round(float(share), 2)
    fitted.require(False, f"on planted patterns it reaches {found}, below {wanted}")


CHECKS: tuple[Callable[..., None], ...] = (
    check_shape_and_finite,
    check_empty_history,
    check_deterministic,
    check_batch_independent,
    check_save_and_load,
    check_learns,
)


def check_model(model: type[Model], **params: Any) -> None:
    """Every check in turn."""
    for check in CHECKS:
        check(model, **params)
