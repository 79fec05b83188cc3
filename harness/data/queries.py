"""What a model is asked, and the answers that it is not shown."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from harness.data.ragged import Ragged, read_only

if TYPE_CHECKING:
    from harness.data.interactions import Interactions


@dataclass(frozen=True, eq=False)
class Queries:
    """For each query, a user and what is known at that moment."""

    users: np.ndarray  # one for each query, as in `Interactions`
    times: np.ndarray  # microseconds since 1970 UTC
    history: Ragged  # the items of the user's earlier sessions, oldest first, with repeats
    history_sessions: Ragged  # beside each of those, a number that changes with the session
    context: Ragged  # the known items of the present session, in order
    n_items: int
    # False where no session is under way. The context then repeats the history's last session,
    # which in data without sessions is its last event.
    in_session: bool = True

    def __post_init__(self) -> None:
        read_only(self.users)
        read_only(self.times)

    @classmethod
    def from_lists(
        cls,
        users: Sequence[int],
        sessions: Sequence[Sequence[Sequence[int]]],
        contexts: Sequence[Sequence[int]],
        n_items: int,
    ) -> Queries:
        """From each query's user, earlier sessions and context."""
        return cls(
            users=np.array(users, np.int64),
            times=np.zeros(len(users), np.int64),
            history=Ragged.from_lists([i for s in past for i in s] for past in sessions),
            history_sessions=Ragged.from_lists(
                [number for number, s in enumerate(past) for _ in s] for past in sessions
            ),
            context=Ragged.from_lists(contexts),
            n_items=n_items,
        )

    def __len__(self) -> int:
        return len(self.users)

    @property
    def sequence(self) -> Ragged:
        """All the items that are known of each query, oldest first, with no event twice."""
        return self.history.then(self.context) if self.in_session else self.history

    def keys(self) -> list[str]:
        """A name for each query, from all that it holds."""
        parts = (
            np.r_[user, self.history[q], -1, self.context[q]] for q, user in enumerate(self.users)
        )
        return [hashlib.sha256(part.astype("<i8").tobytes()).hexdigest()[:16] for part in parts]

    def take(self, rows: np.ndarray) -> Queries:
        """The queries with these numbers."""
        return Queries(
            self.users[rows],
            self.times[rows],
            self.history.take(rows),
            self.history_sessions.take(rows),
            self.context.take(rows),
            self.n_items,
            self.in_session,
        )


@dataclass(frozen=True, eq=False)
class EvalSet:
    """Queries with their targets, and the exclusions and tie-breaks that every model shares."""

    queries: Queries
    targets: Ragged
    excluded: Ragged  # distinct items that are taken out of a query's ranking
    tie_seeds: np.ndarray  # the seed of the order in which each query's tied scores fall
    negatives: Ragged | None = None  # if sampled, what each query's targets are ranked against
    # Gives what the models learned from, for metrics. A run holds it only once one has asked.
    train: Callable[[], Interactions] | None = None

    @cached_property
    def users_items(self) -> Ragged:
        """Each user's distinct training items."""
        return self.train().by_user.distinct() if self.train else Ragged.from_lists([])

    @property
    def n_items(self) -> int:
        return self.queries.n_items

    @cached_property
    def n_rivals(self) -> np.ndarray:
        """How many items other than its targets each query ranks."""
        if self.negatives is not None:
            return self.negatives.lengths
        reachable = self.targets.sums(~self.targets.is_in(self.excluded))
        return read_only(np.asarray(self.n_items - self.excluded.lengths - reachable))

    def __len__(self) -> int:
        return len(self.queries)

    def take(self, rows: np.ndarray) -> EvalSet:
        return EvalSet(
            self.queries.take(rows),
            self.targets.take(rows),
            self.excluded.take(rows),
            self.tie_seeds[rows],
            None if self.negatives is None else self.negatives.take(rows),
            self.train,
        )
