import numpy as np

import harness
from harness import Part


class RecentSessions(harness.Split):
    """Test on a random share of the sessions of the last days, as SHAN does (Ying et al. 2018).

    Validation takes as many again. The other sessions of those days are training data, so a model
    trains on some events that are later than a test session.
    """

    name = "recent-sessions"

    class Params(harness.Split.Params):
        days: int = harness.param(30, "calendar days, in UTC", ge=1, le=10**6)
        share: float = harness.param(0.2, "of those days' sessions", gt=0, le=1)

        def check(self) -> None:
            if self.validation and self.share > 0.5:
                raise ValueError("'share' can be at most 0.5, since validation takes as much again")

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        days = data.days("the split 'recent-sessions'")
        began = days[data.session_offsets[:-1]]
        recent = rng.permutation(np.flatnonzero(began > days.max() - self.params.days))
        count = round(self.params.share * len(recent))
        parts = np.full(data.n_sessions, Part.TRAIN)
        parts[recent[:count]] = Part.TEST
        if self.params.validation:
            parts[recent[count : 2 * count]] = Part.VALIDATION
        return np.asarray(parts[data.sessions.rows])
