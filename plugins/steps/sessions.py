from typing import Literal

import harness


class Sessions(harness.Step):
    """Make each user's events of one day (in UTC) a session."""

    name = "sessions"

    class Params(harness.Params):
        by: Literal["day"] = "day"

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        return data.in_sessions(data.days("the step 'sessions'"))
