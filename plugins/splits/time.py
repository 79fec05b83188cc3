from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pydantic

import harness
from harness import DAY, Part


class Time(harness.Split):
    """Test on all that happens from one moment on. The only split that never trains on the future.

    Validation is the period just before it: as long as the test period, but at most half of the
    time before the cut. Set `validation_days` to keep it fixed as the log grows.
    """

    name = "time"
    cut = "time"

    class Params(harness.Split.Params):
        at: datetime | None = harness.param(None, "as 2017-01-31; UTC unless it has a zone")
        last_days: int | None = harness.param(None, "or the last calendar days", ge=1, le=10**6)
        validation_days: float | None = harness.param(None, "its length", gt=0, le=10**6)

        @pydantic.field_validator("at", mode="before")
        @classmethod
        def _is_a_date(cls, value: Any) -> Any:
            # pydantic would take 20170131 for a number of seconds.
            return value if value is None else datetime.fromisoformat(str(value))

        def check(self) -> None:
            if (self.at is None) == (self.last_days is None):
                raise ValueError("give one of 'at' and 'last_days'")
            if self.validation_days and not self.validation:
                raise ValueError("'validation_days' has no use with 'validation: false'")

    def assign(self, data: harness.Interactions, rng: np.random.Generator, fold: int) -> np.ndarray:
        params, days = self.params, data.days("the split 'time'")
        start, end = days.min() * DAY, (days.max() + 1) * DAY
        if params.at:
            at = params.at.replace(tzinfo=params.at.tzinfo or UTC)
            cut = (at - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
        else:
            cut = end - params.last_days * DAY
        parts = np.full(len(data), Part.TRAIN)
        if params.validation:
            length = min(end - cut, (cut - start) // 2)
            length = round(params.validation_days * DAY) if params.validation_days else length
            parts[data.times >= cut - length] = Part.VALIDATION
        parts[data.times >= cut] = Part.TEST
        return parts
