import numpy as np

import harness
from harness import Part


class LastItem(harness.Split):
    """Leave the last out: test on each user's last event, and validate on the one before.

    Every user keeps an event for training. One user's training events can be later than another's
    test event, so a model sees some of the future.
    """

    name = "last-item"

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        place = data.by_user.places
        from_end = np.where(place > 0, data.by_user.lengths[data.users] - place, 0)
        held = [from_end == 1, self.params.validation & (from_end == 2)]
        return np.select(held, [Part.TEST, Part.VALIDATION], Part.TRAIN)
