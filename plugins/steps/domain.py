import numpy as np

import harness


def in_domain(data: harness.Interactions, domain: str) -> np.ndarray:
    """Whether each event's item is in this domain."""
    domains = data.side.get("item_domain", np.array([]))
    if domain not in set(domains):
        known = ", ".join(sorted(set(domains))[:30]) or "none"
        raise harness.InputError(f"the data has no domain '{domain}'; it has {known}")
    return np.asarray((domains == domain)[data.items])


class Domains(harness.Step):
    """Keep the items of these domains."""

    name = "domains"

    class Params(harness.Params):
        names: list[str] = harness.param(min_length=1)

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        return data.keep(np.any([in_domain(data, name) for name in self.params.names], axis=0))
