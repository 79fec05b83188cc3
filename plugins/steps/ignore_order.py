from dataclasses import replace

import numpy as np

import harness


class IgnoreOrder(harness.Step):
    """Forget the order of undated events, for files that are only sets of users and items.

    Files with the same pairs then give the same prepared data, so a baseline holds them to their
    pairs and not to their bytes. Within a file, a user's items get a seeded order.
    """

    name = "ignore_order"

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        if data.dated or data.has_sessions:
            raise harness.InputError(
                "the step 'ignore_order' is for data with no dates or sessions"
            )
        files = data.side.get("event_file", np.zeros(len(data)))
        order = np.lexsort((harness.random_keys(0, data.users, data.items), files, data.users))
        return replace(data.take(order), times=np.arange(len(data)))
