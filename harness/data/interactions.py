"""Who met which item, when, and in which session."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType

import numpy as np

from harness.base.errors import InputError
from harness.data.ragged import Ragged, offsets_of, read_only, run_offsets

DAY = 86_400_000_000  # times are microseconds since 1970 UTC


@dataclass(frozen=True, eq=False)
class Interactions:
    """Events ordered by user, then session, then time.

    `users` and `items` index `user_ids` and `item_ids`, the data's own strings. Where the data has
    no sessions, each event is one. Where it is not `dated`, `times` give only a user's order.

    `side` holds further arrays. The start of a name says what its rows are: `event_rating`,
    `user_traits`, `item_category`, or `relation_complement` (pairs of items).
    """

    users: np.ndarray
    items: np.ndarray
    times: np.ndarray
    session_offsets: np.ndarray
    user_ids: np.ndarray
    item_ids: np.ndarray
    dated: bool = True
    has_sessions: bool = True
    side: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "side", MappingProxyType(dict(self.side)))
        for value in (*vars(self).values(), *self.side.values()):
            if isinstance(value, np.ndarray):
                read_only(value)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def n_sessions(self) -> int:
        return len(self.session_offsets) - 1

    @cached_property
    def sessions(self) -> Ragged:
        """The items of each session. `sessions.rows` is the session of each event."""
        return Ragged(self.items, self.session_offsets)

    @cached_property
    def by_user(self) -> Ragged:
        """The items of each user, in order."""
        return Ragged.from_rows(self.users, self.items, self.n_users)

    @property
    def baskets(self) -> Ragged:
        """The sets in which items occur together: sessions, or else each user's distinct items."""
        return (self.sessions if self.has_sessions else self.by_user).distinct()

    @property
    def session_users(self) -> np.ndarray:
        return np.asarray(self.users[self.session_offsets[:-1]])

    @property
    def session_times(self) -> np.ndarray:
        """When each session began."""
        return np.asarray(self.times[self.session_offsets[:-1]])

    @property
    def has_ratings(self) -> bool:
        return "event_rating" in self.side

    @property
    def ratings(self) -> np.ndarray:
        return self.side["event_rating"]

    @property
    def rating_scale(self) -> tuple[float, float]:
        return float(self.ratings.min()), float(self.ratings.max())

    def least_like(self, given: float | None = None) -> float:
        """The least rating that is a like: as given, or three quarters up the scale (4 of 1-5)."""
        low, high = self.rating_scale
        return low + 0.75 * (high - low) if given is None else given

    def days(self, asker: str) -> np.ndarray:
        """The calendar day of each event, in UTC. The error for undated data names `asker`."""
        if not self.dated:
            raise InputError(
                f"{asker} needs dates, and this data has only an order "
                "(if its times are counts, say of what with 'time_format')"
            )
        return np.asarray(self.times // DAY)

    def require_sessions(self, asker: str) -> None:
        if not self.has_sessions:
            raise InputError(
                f"{asker} needs sessions; make them first, with the step 'sessions: day'"
            )

    def fingerprint(self) -> str:
        """A hash of the events and the catalogue."""
        content = hashlib.sha256()
        for array in (self.users, self.items, self.times, self.session_offsets):
            content.update(array.astype("<i8").tobytes())
        content.update(self.ratings.astype("<f8").tobytes() if self.has_ratings else b"")
        content.update("\0".join([*self.user_ids, *self.item_ids]).encode())
        return content.hexdigest()[:16]

    def item_counts(self) -> np.ndarray:
        """The number of events of each item."""
        return np.bincount(self.items, minlength=self.n_items)

    def keep(self, wanted: np.ndarray) -> Interactions:
        """Only the events where `wanted` is true, in the same catalogue."""
        offsets = offsets_of(wanted)[self.session_offsets]
        return replace(self.take(wanted), session_offsets=offsets[run_offsets(offsets)[:-1]])

    def take(self, events: np.ndarray) -> Interactions:
        """These events in this order. The session offsets are left for the caller to set."""
        side = {
            name: array[events] if name.startswith("event_") else array
            for name, array in self.side.items()
        }
        users, items, times = self.users[events], self.items[events], self.times[events]
        return replace(self, users=users, items=items, times=times, side=side)

    def in_sessions(self, labels: np.ndarray) -> Interactions:
        """A user's events with the same label become one session, placed where it began."""
        by_label = np.lexsort((labels, self.users))
        groups = Ragged(by_label, run_offsets(self.users[by_label], labels[by_label]))
        sessions = groups.take(np.argsort(groups.firsts))
        regrouped = self.take(sessions.values)
        return replace(regrouped, session_offsets=sessions.offsets, has_sessions=True)

    def with_side(self, names: Collection[str]) -> Interactions:
        return replace(self, side={name: self.side[name] for name in names})

    def compact(self) -> Interactions:
        """Drop the users and items that have no event from the catalogue."""
        has_user, has_item = self.by_user.lengths > 0, self.item_counts() > 0
        user_index, item_index = np.cumsum(has_user) - 1, np.cumsum(has_item) - 1
        side = dict(self.side)
        for name, array in self.side.items():
            if name.startswith("user_"):
                side[name] = array[has_user]
            elif name.startswith("item_"):
                side[name] = array[has_item]
            elif name.startswith("relation_"):
                side[name] = item_index[array[has_item[array].all(axis=1)]]
        return replace(
            self,
            users=user_index[self.users],
            items=item_index[self.items],
            user_ids=self.user_ids[has_user],
            item_ids=self.item_ids[has_item],
            side=side,
        )
