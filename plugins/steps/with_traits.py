import numpy as np

import harness


class WithTraits(harness.Step):
    """Keep the users who answered the personality questionnaire."""

    name = "with_traits"

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        if "user_traits" not in data.side:
            raise harness.InputError("the step 'with_traits' needs questionnaire scores")
        return data.keep(~np.isnan(data.side["user_traits"]).any(axis=1)[data.users])
