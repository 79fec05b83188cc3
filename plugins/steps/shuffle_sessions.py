from dataclasses import replace

import numpy as np

import harness


class ShuffleSessions(harness.Step):
    """Put each session's items in a random order: the "disordered" data of Yakhchi's table 6.2.

    Splits and targets stay as they were, so only a model that reads order can be affected.
    """

    name = "shuffle_sessions"

    class Params(harness.Params):
        seed: int = harness.param(0, ge=0)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        data.require_sessions("the step 'shuffle_sessions'")
        draws = np.random.default_rng(self.params.seed).random(len(data))
        return replace(data.take(np.lexsort((draws, data.sessions.rows))), times=data.times)
