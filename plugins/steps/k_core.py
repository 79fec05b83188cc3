import harness


class KCore(harness.Step):
    """Drop users and items with fewer than k events, again and again until none is left."""

    name = "k_core"

    class Params(harness.Params):
        k: int = harness.param(ge=1)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        while True:
            enough = data.by_user.lengths[data.users] >= self.params.k
            enough &= data.item_counts()[data.items] >= self.params.k
            if enough.all():
                return data
            data = data.keep(enough)
