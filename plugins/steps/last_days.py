import harness


class LastDays(harness.Step):
    """Keep the last days of the data, counting calendar days in UTC."""

    name = "last_days"

    class Params(harness.Params):
        days: int = harness.param(ge=1, le=10**6)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        days = data.days("the step 'last_days'")
        return data.keep(days > days.max() - self.params.days)
