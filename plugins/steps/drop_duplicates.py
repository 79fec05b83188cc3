from typing import Literal

import numpy as np

import harness


class DropDuplicates(harness.Step):
    """Keep the first of the events that have the same user, item and time, as a join leaves them.

    With `pairs`, keep the first that have the same user and item, whatever their times. With
    `sessions`, keep the first of a session's events with an item, which makes the session a set.
    """

    name = "drop_duplicates"

    class Params(harness.Params):
        by: Literal["rows", "pairs", "sessions"] = "rows"

    def apply(self, data: harness.Interactions) -> harness.Interactions:
        same = [data.users, data.items] + [data.times] * (self.params.by == "rows")
        if self.params.by == "sessions":
            data.require_sessions("the step 'drop_duplicates: sessions'")
            same.append(data.sessions.rows)
        # The earliest file's copy stays, so that a later file never changes the training data.
        order = np.lexsort([data.side.get("event_file", data.users), *same])
        differs = np.any([np.diff(column[order], prepend=-1) != 0 for column in same], axis=0)
        kept = np.empty(len(data), bool)
        kept[order] = differs
        return data.keep(kept)
