"""Small datasets, in each of which one thing alone predicts the target."""

from functools import cache

import numpy as np

from harness.data.interactions import DAY, Interactions
from harness.kinds.split import Part
from harness.tasks import Problem, pose_parts

PATTERNS = ("popularity", "user", "context")
USERS, SESSIONS, LENGTH = 150, 12, 3
GROUPS, GROUP_SIZE = 10, 8


@cache
def planted(pattern: str) -> Problem:
    """Sessions that each keep to one group of items. The pattern says which:

    always the same (`popularity`), the user's own (`user`), or any (`context`).
    """
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(USERS), SESSIONS)
    groups = {
        "popularity": np.zeros_like(owners),
        "user": owners % GROUPS,
        "context": rng.integers(GROUPS, size=len(owners)),
    }[pattern]
    members = rng.random((len(owners), GROUP_SIZE)).argsort(axis=1)[:, :LENGTH]
    names = rng.permutation(GROUPS * GROUP_SIZE)
    day = np.tile(np.arange(SESSIONS), USERS).repeat(LENGTH)
    data = Interactions(
        users=owners.repeat(LENGTH),
        items=names[groups[:, None] * GROUP_SIZE + members].ravel(),
        times=day * DAY,
        session_offsets=np.arange(len(owners) + 1) * LENGTH,
        # The last user has no event, as happens when a split takes all of a user's.
        user_ids=np.arange(USERS + 1).astype(str).astype(object),
        item_ids=np.arange(len(names)).astype(str).astype(object),
        side={"item_category": (names.argsort() // GROUP_SIZE).astype(str).astype(object)},
    )
    parts = np.select([day == SESSIONS - 1, day == SESSIONS - 2], [Part.TEST, Part.VALIDATION])
    return pose_parts(data, parts, "session-completion", "context", seed=0)
