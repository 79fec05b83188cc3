"""Filters that drop what is too rare. Each makes one pass, so their order matters."""

from abc import abstractmethod

import numpy as np

import harness


class Minimum(harness.Step):
    class Params(harness.Params):
        count: int = harness.param(ge=1)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        return data.keep(self.counts(data) >= self.params.count)

    @abstractmethod
    def counts(self, data: harness.Interactions) -> np.ndarray:
        """For each event, the count that decides whether it stays."""


class MinItemEvents(Minimum):
    """Keep items with at least this many events."""

    name = "min_item_events"

    def counts(self, data: harness.Interactions) -> np.ndarray:
        return np.asarray(data.item_counts()[data.items])


class MinItemUsers(Minimum):
    """Keep items with at least this many distinct users."""

    name = "min_item_users"

    def counts(self, data: harness.Interactions) -> np.ndarray:
        return np.asarray(np.bincount(data.by_user.distinct().values)[data.items])


class MinUserEvents(Minimum):
    """Keep users with at least this many events."""

    name = "min_user_events"

    def counts(self, data: harness.Interactions) -> np.ndarray:
        return np.asarray(data.by_user.lengths[data.users])


class MinSessionItems(Minimum):
    """Keep sessions with at least this many distinct items."""

    name = "min_session_items"

    def counts(self, data: harness.Interactions) -> np.ndarray:
        data.require_sessions(f"the step '{self.name}'")
        return np.asarray(data.sessions.distinct().lengths[data.sessions.rows])


class MinUserSessions(Minimum):
    """Keep users with at least this many sessions."""

    name = "min_user_sessions"

    def counts(self, data: harness.Interactions) -> np.ndarray:
        data.require_sessions(f"the step '{self.name}'")
        return np.asarray(np.bincount(data.session_users)[data.users])


class MinCounts(harness.Step):
    """Apply several minimums in one pass: all is counted before anything is dropped."""

    name = "min_counts"

    class Params(harness.Params):
        item_events: int | None = harness.param(None, ge=1)
        item_users: int | None = harness.param(None, ge=1)
        user_events: int | None = harness.param(None, ge=1)
        user_sessions: int | None = harness.param(None, ge=1)
        session_items: int | None = harness.param(None, ge=1)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        wanted = np.ones(len(data), bool)
        for step in (MinItemEvents, MinItemUsers, MinUserEvents, MinUserSessions, MinSessionItems):
            if count := getattr(self.params, step.name.removeprefix("min_")):
                wanted &= step(count=count).counts(data) >= count
        return data.keep(wanted)
