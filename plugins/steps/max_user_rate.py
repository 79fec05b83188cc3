import numpy as np

import harness


class MaxUserRate(harness.Step):
    """Drop the users who are far busier than the rest, such as robots and resellers.

    A user's rate is their events for each day from their first to their last.
    """

    name = "max_user_rate"

    class Params(harness.Params):
        deviations: float = harness.param(2.0, "standard deviations above the mean rate", gt=0)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        days = data.days("the step 'max_user_rate'")
        _, starts, counts = np.unique(data.users, return_index=True, return_counts=True)
        spans = np.maximum.reduceat(days, starts) - np.minimum.reduceat(days, starts) + 1
        rates = counts / spans
        usual = rates <= rates.mean() + self.params.deviations * rates.std()
        return data.keep(usual.repeat(counts))
