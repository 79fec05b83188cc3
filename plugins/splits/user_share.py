"""Splits that divide each user's own events."""

from typing import Literal

import numpy as np

import harness
from harness import Part, param
from harness_plugins.splits.random import VALIDATION_SHARE


class WithinUsers(harness.Split):
    class Params(harness.Split.Params):
        test: float = param(0.2, "the share of a user's events or sessions held out", gt=0, lt=1)
        at_most: int | None = param(None, "of them, for one user", ge=1)
        order: Literal["random", "time"] = param("random", "time holds out the latest")
        unit: Literal["event", "session"] = param("event", "what is held out whole")

    def places(
        self, data: harness.Interactions, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each event's turn to be held out, from 0, and how many units each user has."""
        by_session = self.params.unit == "session"
        if by_session:
            data.require_sessions("'unit: session'")
        users = data.session_users if by_session else data.users
        times = data.session_times if by_session else data.times
        keys = times if self.params.order == "time" else rng.random(len(users))
        counts = np.bincount(users, minlength=data.n_users)
        turns = np.cumsum(counts)[users] - 1 - np.lexsort((keys, users)).argsort()
        return turns[data.sessions.rows] if by_session else turns, counts

    def held(self, counts: np.ndarray, share: float) -> np.ndarray:
        """How many of so many units: at least one, but never all."""
        most = np.maximum(np.minimum(counts - 1, self.params.at_most or counts), 0)
        return np.asarray(np.minimum(np.maximum(np.floor(share * counts + 0.5), 1), most))


class UserShare(WithinUsers):
    """Test on a share of each user's events or sessions: drawn at random, or their latest.

    A user with two or more gives at least one, and keeps one. Validation takes a tenth of the rest
    in the same way, and a model is then trained again as under `random`.
    """

    name = "user-share"

    class Params(WithinUsers.Params):
        refit: bool = param(True, "train again with the validation data, for the test")

    @property
    def refits(self) -> bool:
        return bool(self.params.refit)

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        turns, counts = self.places(data, rng)
        tested = self.held(counts, self.params.test)
        aside = tested + self.params.validation * self.held(counts - tested, VALIDATION_SHARE)
        held = [turns < tested[data.users], turns < aside[data.users]]
        return np.select(held, [Part.TEST, Part.VALIDATION], Part.TRAIN)


class HeldOutUsers(WithinUsers):
    """Test on users of whom training has nothing: strong generalisation (Marlin 2004).

    A share of such a user's events is the target, and the rest is the history of their query.
    Validation takes a tenth of the other users. A model that learns a vector for each user, and
    does not read the history, can only guess.
    """

    name = "held-out-users"
    holds_out_users = True

    class Params(WithinUsers.Params):
        users: float = param(0.1, "the share tested, of those with two or more", gt=0, lt=1)

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        turns, counts = self.places(data, rng)
        users = rng.permutation(np.flatnonzero(counts >= 2))
        tested, others = np.split(users, [round(self.params.users * len(users))])
        roles = np.full(data.n_users, Part.TRAIN)
        roles[tested] = Part.TEST
        if self.params.validation:
            roles[others[: round(VALIDATION_SHARE * len(others))]] = Part.VALIDATION
        is_held = turns < self.held(counts, self.params.test)[data.users]
        return np.where(is_held, roles[data.users], Part.TRAIN)
