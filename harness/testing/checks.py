"""The checks of the conformance kit. Each raises `AssertionError` with the reason."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from harness.data.ranking import Ranking
from harness.engine.cell import evaluate
from harness.plugin.model import Model, RatingModel
from harness.plugin.run import alone
from harness.testing.fitted import AWKWARD, Fitted, fit, main_tasks, ranking_tasks
from harness.testing.planted import GROUP_SIZE, PATTERNS, RATING_PATTERNS

# Of a planted ranking, the share of targets in the first GROUP_SIZE, where chance gives 0.1; of
# planted ratings, the share of likes that are predicted above dislikes, where chance gives 0.5.
RECALL, ORDERED = 0.6, 0.8


def _fits(model: type[Model], params: dict[str, Any]) -> list[Fitted]:
    return [fit(model, params, *task) for task in main_tasks(model(**params))]


def check_shape_and_finite(model: type[Model], **params: Any) -> None:
    for fitted in _fits(model, params):
        fitted.output()


def check_empty_history(model: type[Model], **params: Any) -> None:
    for fitted in _fits(model, params):
        _ask_awkwardly(fitted)


def _ask_awkwardly(fitted: Fitted) -> None:
    for rows in (None, *np.arange(len(AWKWARD))[:, None]):
        fitted.output(rows, awkward=True)


def check_each_task(model: type[Model], **params: Any) -> None:
    """It trains and scores in each ranking task that it claims, with sessions and without."""
    for task in ranking_tasks(model(**params))[1:]:  # the other checks use the first
        fitted = fit(model, params, *task)
        fitted.output()
        _ask_awkwardly(fitted)


def check_weights_learn(model: type[Model], **params: Any) -> None:
    """`Run.train` changes each of torch's weights that the model holds, unless it is frozen."""
    fits = _fits(model, params)
    idle = ", ".join(sorted(set.intersection(*(fitted.idle for fitted in fits))))
    problem = f"training never changes {idle}; if that is meant, call requires_grad_(False)"
    fits[0].require(not idle, problem)


def check_deterministic(model: type[Model], **params: Any) -> None:
    for first in _fits(model, params):
        second = fit(model, params, first.task, first.sessions)
        first.require_same(first, "asking the same again gives other scores")
        first.require_same(second, "the same seed gives other scores; draw from run.rng alone")
        if first.model.is_deterministic():
            other = fit(model, params, first.task, first.sessions, seed=1)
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
            loaded = replace(fitted, model=model.load(Path(folder, "model.npz")))
        fitted.require_same(loaded, "it scores differently once saved and loaded")


def check_learns(model: type[Model], pattern: str | None = None, /, **params: Any) -> None:
    """It learns this planted pattern, or else at least one of those of its kind."""
    rates = issubclass(model, RatingModel) and model(**params).serves("rating")
    found = {}
    for each in [pattern] if pattern else RATING_PATTERNS if rates else PATTERNS:
        task = ranking_tasks(model(**params))[0] if each in PATTERNS else ("rating", True)
        fitted = fit(model, params, *task, pattern=each)
        scorer, on_scale = fitted.model.scorer(fitted.task), getattr(model, "on_scale", True)
        [answers] = evaluate(fitted.data.test, alone(scorer), 0, on_scale)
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
    check_each_task,
    check_deterministic,
    check_batch_independent,
    check_save_and_load,
    check_weights_learn,
    check_learns,
)


def check_model(model: type[Model], **params: Any) -> None:
    """Every check in turn."""
    for check in CHECKS:
        check(model, **params)
