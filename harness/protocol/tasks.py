"""The tasks: what a model is asked about a split's held-out events."""

from dataclasses import dataclass
from typing import Literal

from harness.data.interactions import Interactions
from harness.protocol import ranking
from harness.protocol.rules import Exclude


@dataclass(frozen=True)
class Task:
    exclude: Exclude | None  # by default. None leaves it to how often the training data repeats
    select: str
    ask: ranking.Ask | None  # None for the task that predicts ratings
    unit: Literal["event", "session"] = "event"  # what it holds out whole
    one_target: bool = False
    session_repeats: bool = False  # whether a session may come back to an item, or is a set
    one_event_per_pair: bool = False  # of a user's events with one item, only the latest counts

    def events(self, data: Interactions) -> Interactions:
        """Those that count."""
        return data.keep(data.by_user.is_last()) if self.one_event_per_pair else data


TASKS = {
    "session-completion": Task(
        "context", "ndcg@10", ranking.one_of_session, "session", one_target=True
    ),
    "next-item": Task(None, "ndcg@10", ranking.next_event, one_target=True, session_repeats=True),
    "next-basket": Task("none", "ndcg@10", ranking.whole_session, "session"),
    "top-n": Task(None, "ndcg@10", ranking.liked_items, one_event_per_pair=True),
    "rating": Task("none", "rmse", None, one_event_per_pair=True),
}
