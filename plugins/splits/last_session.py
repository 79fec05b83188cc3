import numpy as np

import harness
from harness import Part


class LastSession(harness.Split):
    """Test on the last session of a random share of the users who have two or more.

    Validation takes the last remaining session of as many users, choosing other users first. Every
    user keeps a session for training. It needs no dates.
    """

    name = "last-session"

    class Params(harness.Split.Params):
        share: float = harness.param(1.0, "of the users", gt=0, le=1)
        skip: int = harness.param(0, "sessions before a test session that no model sees", ge=0)

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        remaining = np.bincount(data.session_users, minlength=data.n_users)
        first = np.cumsum(remaining) - remaining
        users = rng.permutation(np.flatnonzero(remaining >= 2 + self.params.skip))
        count = round(self.params.share * len(users))
        parts = np.full(data.n_sessions, Part.TRAIN)
        for part in [Part.TEST, Part.VALIDATION] if self.params.validation else [Part.TEST]:
            chosen = users[remaining[users] >= 2][:count]
            remaining[chosen] -= 1
            parts[first[chosen] + remaining[chosen]] = part
            if part == Part.TEST:
                ends = first[chosen] + remaining[chosen]
                parts[harness.Ragged.ranges(ends - self.params.skip, ends).values] = Part.UNUSED
                remaining[chosen] -= self.params.skip
            users = np.roll(users, -count)
        return np.asarray(parts[data.sessions.rows])
