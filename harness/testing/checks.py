"""The checks of the conformance kit. Each raises `AssertionError` with the reason."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from harness.data.queries import Queries
from harness.fit.rank import rank, rank_each
from harness.kinds.model import Ranker, Run, Scorers
from harness.testing.planted import GROUP_SIZE, PATTERNS, USERS, planted

# Among a planted group's items, the target is in the first GROUP_SIZE. By chance that is 0.1.
LEARNED = 0.6


def _reciprocal_ranks(pattern: str, scorers: Scorers) -> list[float]:
    exam = planted(pattern).validation
    assert exam is not None
    return [float(np.mean(1 / ranking.ranks)) for ranking in rank_each(scorers, exam)]


def _fit(model: type[Ranker], params: dict[str, Any], pattern: str = "context") -> Ranker:
    instance = model(**params)
    train = planted(pattern).train.with_side(instance.all_needs())
    instance.fit(train, Run(validator=partial(_reciprocal_ranks, pattern)))
    return instance


def _queries() -> Queries:
    return planted("context").test.queries


def _require(condition: Any, model: type[Ranker], problem: str) -> None:
    if not condition:
        raise AssertionError(f"{model.__name__}: {problem}")


def _check_scores(model: type[Ranker], fitted: Ranker, queries: Queries) -> None:
    scores, wanted = fitted.score(queries), (len(queries), planted("context").train.n_items)
    _require(isinstance(scores, np.ndarray), model, "score should return a NumPy array")
    _require(scores.shape == wanted, model, f"scores have the shape {scores.shape}, not {wanted}")
    _require(np.isfinite(scores).all(), model, "some scores are not finite")


def check_shape_and_finite(model: type[Ranker], **params: Any) -> None:
    _check_scores(model, _fit(model, params), _queries())


def check_empty_history(model: type[Ranker], **params: Any) -> None:
    """No history, no context, neither, and a user with no training event: together and alone."""
    fitted = _fit(model, params)
    queries = Queries.from_lists([0, 1, 2, USERS], [[], [[3, 4]], [], []], [[1, 2], [], [], [5]])
    for rows in ([0, 1, 2, 3], [0], [1], [2]):
        _check_scores(model, fitted, queries.take(np.array(rows)))


def check_deterministic(model: type[Ranker], **params: Any) -> None:
    first, second = _fit(model, params), _fit(model, params)
    scores = np.array(first.score(_queries()))
    same = np.array_equal(scores, first.score(_queries()))
    _require(same, model, "scoring the same queries again gives other scores")
    same = np.array_equal(scores, second.score(_queries()))
    _require(same, model, "the same seed gives other scores; draw from run.rng alone")


def check_batch_independent(model: type[Ranker], **params: Any) -> None:
    fitted, queries = _fit(model, params), _queries()
    # Lists of unlike lengths, so that any padding would show.
    uneven = Queries.from_lists(
        [0, 1, 2], [[[1, 2, 3], [4, 5]], [], [[6]]], [[7], [8, 9, 10, 11], []]
    )
    for batch in (queries, uneven):
        together = np.array(fitted.score(batch))
        tolerance = 1e-4 * np.abs(together).max()
        for rows in (np.array([1]), np.array([2, 0]), np.arange(len(batch))[::-1]):
            same = np.allclose(fitted.score(batch.take(rows)), together[rows], 0, tolerance)
            _require(same, model, "a query's scores depend on the other queries in its batch")


def check_save_and_load(model: type[Ranker], **params: Any) -> None:
    fitted = _fit(model, params)
    with TemporaryDirectory() as folder:
        fitted.save(Path(folder, "model.npz"))
        loaded = model.load(Path(folder, "model.npz"))
    same = np.array_equal(loaded.score(_queries()), fitted.score(_queries()))
    _require(same, model, "it scores differently once saved and loaded")


def check_learns(model: type[Ranker], pattern: str | None = None, /, **params: Any) -> None:
    """It learns this planted pattern, or else at least one of `PATTERNS`."""
    found = {}
    for each in [pattern] if pattern else PATTERNS:
        ranks = rank(_fit(model, params, each).score, planted(each).test).ranks
        found[each] = round(float(np.mean(ranks <= GROUP_SIZE)), 2)
        if found[each] >= LEARNED:
            return
    _require(False, model, f"recall@{GROUP_SIZE} on planted patterns is {found}, below {LEARNED}")


CHECKS: tuple[Callable[..., None], ...] = (
    check_shape_and_finite,
    check_empty_history,
    check_deterministic,
    check_batch_independent,
    check_save_and_load,
    check_learns,
)


def check_model(model: type[Ranker], **params: Any) -> None:
    """Every check in turn."""
    for check in CHECKS:
        check(model, **params)
