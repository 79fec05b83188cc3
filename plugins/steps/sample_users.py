import numpy as np

import harness


class SampleUsers(harness.Step):
    """Keep a random share of the users. With one seed, a smaller sample is part of a larger."""

    name = "sample_users"

    class Params(harness.Params):
        share: float = harness.param(gt=0, le=1)
        seed: int = harness.param(0, ge=0)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        users = np.random.default_rng(self.params.seed).permutation(np.unique(data.users))
        return data.keep(np.isin(data.users, users[: round(self.params.share * len(users))]))
