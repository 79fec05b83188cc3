from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

import harness
from harness import param

MINUTE = 60 * 10**6


class Sessions(harness.Step):
    """Cut each user's events into sessions: by calendar day, or where they pause.

    To take sessions from a column, name it in the dataset's `session`.
    """

    name = "sessions"

    class Params(harness.Params):
        by: Literal["day", "gap"] = "day"
        timezone: str | None = param(
            None, "in which days begin, as Europe/Paris; by default each time's own offset, or UTC"
        )
        minutes: float | None = param(None, "a longer pause begins a session; by default 30", gt=0)

        def check(self) -> None:
            if (self.timezone and self.by != "day") or (self.minutes and self.by != "gap"):
                raise ValueError("'timezone' goes with 'by: day', and 'minutes' with 'by: gap'")
            try:
                ZoneInfo(self.timezone or "UTC")
            except KeyError, OSError:
                raise ValueError(f"unknown time zone '{self.timezone}'") from None

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        data.days("the step 'sessions'")
        data = data.take(np.lexsort((data.times, data.users)))  # undo any earlier sessions
        if self.params.by == "gap":
            pauses = np.diff(data.times, prepend=0) > (self.params.minutes or 30) * MINUTE
            return data.in_sessions(np.cumsum(pauses))
        if not self.params.timezone:
            offsets = np.nan_to_num(data.side.get("event_utc_offset", 0)).astype(np.int64)
            return data.in_sessions((data.times + offsets * 10**6) // harness.DAY)
        moments = pd.to_datetime(data.times, unit="us", utc=True).tz_convert(self.params.timezone)
        return data.in_sessions(
            np.asarray(moments.tz_localize(None), "datetime64[D]").view(np.int64)
        )
