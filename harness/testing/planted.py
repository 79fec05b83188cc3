"""Small datasets, in each of which one thing alone predicts the target."""

from functools import cache

import numpy as np

from harness.data.interactions import DAY, Interactions
from harness.plugin.split import Part
from harness.protocol.rules import Rules
from harness.protocol.splitting import SplitData, split_by_parts
from harness.protocol.tasks import TASKS

PATTERNS = ("popularity", "user", "context")
RATING_PATTERNS = ("user-bias", "item-bias", "taste")
USERS, SESSIONS, LENGTH = 150, 12, 3
GROUPS, GROUP_SIZE = 10, 8
ITEMS = GROUPS * GROUP_SIZE


@cache
def planted(pattern: str, task: str = "session-completion", sessions: bool = True) -> SplitData:
    """A ranking problem for one of `PATTERNS`, or a rating problem for one of `RATING_PATTERNS`.

    `task` is that of a ranking problem, and `sessions` says whether the data has any.
    """
    rng = np.random.default_rng(0)
    names = rng.permutation(ITEMS)  # so that an item's number tells nothing
    make = _sessions if pattern in PATTERNS else _ratings
    users, items, days, ratings = make(pattern, rng)
    group_of, side = names.argsort() // GROUP_SIZE, np.arange(USERS + 1) % 2
    data = Interactions(
        users=users,
        items=names[items],
        times=days * DAY,
        session_offsets=np.arange(0, len(users) + 1, LENGTH if sessions else 1),
        has_sessions=sessions,
        # The last user has no event, as happens when a split takes all of a user's.
        user_ids=np.arange(USERS + 1).astype(str).astype(object),
        item_ids=np.arange(ITEMS).astype(str).astype(object),
        side={
            "event_rating": ratings,
            "event_text": np.array(["we love it", "i worry about it"], object)[users % 2],
            "event_helpfulness": rng.random(len(users)),
            "user_traits": 2 * np.eye(5)[side]
            + rng.normal(0, 0.1, (USERS + 1, 5)) * (np.arange(5) < 2),
            "item_category": group_of.astype(str).astype(object),
            "item_text": np.array([f"group{group} half{group % 2}" for group in group_of], object),
        },
    )
    task = task if pattern in PATTERNS else "rating"
    data = TASKS[task].events(data)
    days = data.times // DAY
    parts = np.select([days == SESSIONS - 1, days == SESSIONS - 2], [Part.TEST, Part.VALIDATION])
    # Users meet their items again, so only a session's own can be excluded.
    rules = Rules(task, "context" if task == "session-completion" else "none")
    return split_by_parts(data, parts, rules)


def _sessions(pattern: str, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Each session keeps to one group of items: always the same, the user's own, or any."""
    owners = np.repeat(np.arange(USERS), SESSIONS)
    groups = {
        "popularity": np.zeros_like(owners),
        "user": owners % GROUPS,
        "context": rng.integers(GROUPS, size=len(owners)),
    }[pattern]
    members = rng.random((len(owners), GROUP_SIZE)).argsort(axis=1)[:, :LENGTH]
    items = (groups[:, None] * GROUP_SIZE + members).ravel()
    return owners.repeat(LENGTH), items, _days(), rng.integers(1, 6, len(items)).astype(float)


def _ratings(pattern: str, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Users and items each have one of two sides. High ratings follow one, or their agreement."""
    users = np.repeat(np.arange(USERS), SESSIONS * LENGTH)
    items = rng.random((USERS, ITEMS)).argsort(axis=1)[:, : SESSIONS * LENGTH].ravel()
    user_side, item_side = users % 2, items // GROUP_SIZE % 2
    high = {"user-bias": user_side, "item-bias": item_side, "taste": user_side == item_side}[
        pattern
    ]
    return users, items, _days(), 1.0 + 3 * high + rng.integers(2, size=len(users))


def _days() -> np.ndarray:
    return np.tile(np.arange(SESSIONS), USERS).repeat(LENGTH)
