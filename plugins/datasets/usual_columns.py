"""The names that people give to a log's columns."""

from collections.abc import Sequence

import harness

_IDS = {
    "user": "user customer client visitor shopper member household reviewer account",
    "item": "item product sku article movie book track song place asin stockcode",
    "session": "session basket order invoice visit cart transaction",
}
STEMS = {role: stems.split() for role, stems in _IDS.items()}
USUAL = {
    role: [stem + ending for stem in stems for ending in ("", "id", "no", "number", "code")]
    for role, stems in STEMS.items()
}
USUAL["time"] = ["time", "timestamp", "date", "datetime", "ts", "createdat", "day"]
USUAL["time"] += [
    event + moment
    for event in ("event", "order", "invoice", "purchase", "transaction", "review")
    for moment in ("time", "date", "timestamp", "dt")
]
USUAL["rating"] = ["rating", "stars", "overall", "score"]
USUAL["event"] = ["event", "eventtype", "action", "actiontype", "behavior", "behaviour"]
USUAL["quantity"] = ["quantity", "qty", "units"]
ALL_USUAL = [name for names in USUAL.values() for name in names]


def usual_columns(header: Sequence[str], role: str) -> list[str]:
    """The columns that have a usual name for a role."""
    found = [name for name in header if harness.fold_name(name) in USUAL[role]]
    # A column called just `user` is the user, whatever else is there.
    return [name for name in found if harness.fold_name(name) == role] or found
