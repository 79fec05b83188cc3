"""The names that people give to a log's columns."""

from collections.abc import Sequence
from pathlib import Path

import harness

_IDS = {
    "user": "user customer client visitor shopper member household reviewer account",
    "item": "item product sku article movie book track song place asin stockcode",
    "session": "session basket order invoice visit cart transaction",
}
USUAL = {
    role: [stem + ending for stem in stems.split() for ending in ("", "id", "no", "number", "code")]
    for role, stems in _IDS.items()
}
USUAL["time"] = ["time", "timestamp", "date", "datetime", "ts", "createdat", "day"]
USUAL["time"] += [
    event + moment
    for event in ("event", "order", "invoice", "purchase", "transaction", "review")
    for moment in ("time", "date", "timestamp", "dt")
]
USUAL["rating"] = ["rating", "stars", "overall", "score"]
USUAL["event"] = ["event", "eventtype", "action", "actiontype", "behavior", "behaviour"]


def usual_columns(path: Path, encoding: str, named: Sequence[str] = ()) -> dict[str, list[str]]:
    """For each role, the file's columns that have a usual name for it and are not yet `named`."""
    header = harness.column_names(
        path, [*named, *(n for names in USUAL.values() for n in names)], encoding
    )
    free = [name for name in header if harness.fold_name(name) not in map(harness.fold_name, named)]
    found = {
        role: [n for n in free if harness.fold_name(n) in names] for role, names in USUAL.items()
    }
    # A column called just `user` is the user, whatever else is there.
    return {
        role: [n for n in names if harness.fold_name(n) == role] or names
        for role, names in found.items()
    }
