"""Decides which of a table's rows should not count: returns, guests, and rows with gaps."""

import re

import numpy as np

import harness
from harness_plugins.datasets import table_rows as rows
from harness_plugins.starter import names, values
from harness_plugins.starter.draft import Draft, flow

UNDOING = "return|refund|cancel|remov|delet|void|fail|dislike|unlike|skip|charge.?back"


def clean(table: harness.TextTable, source: Draft) -> None:
    given = source.values
    times = [given["time"]] if isinstance(given["time"], str) else given["time"] or []
    _missing(table, source, times)
    _events(table, source)
    _conditions(table, source)

    def has_gaps(column: str | None) -> bool:
        gaps = ["", *given.get("missing", ())]
        return column is not None and bool(table.columns[column].categories.isin(gaps).any())

    if has_gaps(given["user"]):
        by_session = given.get("session") or given.get("item_separator")
        remark = "is a user of its own" if by_session else "are left out"
        which = "a session with no user" if by_session else "rows with no user"
        source.set("guests", "session" if by_session else "drop", f"{which} {remark}")
    if any(map(has_gaps, [given["item"], given.get("session"), *times])):
        source.set("incomplete", "drop", "some rows have no item, time or session")


def _missing(table: harness.TextTable, source: Draft, times: list[str]) -> None:
    given, found = source.values, []
    if "missing" in given:
        return
    for column in filter(None, [given["user"], given["item"], given.get("session")]):
        among_numbers = values.mostly(table.columns[column], ".*[0-9].*")
        found += [
            marker
            for marker, count in rows.markers_in(table.columns[column]).items()
            if among_numbers or count > rows.MUCH * len(table)
        ]
    for column in filter(None, [*times, given.get("rating")]):
        # On a scale that goes below zero, -1 is a rating.
        numbers = values.floats(table.columns[column])
        is_scale = ((numbers < 1) & (numbers != -1)).any() or not (numbers > 1).any()
        found += [m for m in rows.markers_in(table.columns[column]) if m != "-1" or not is_scale]
    if found:
        source.set("missing", sorted(set(found)), "these stand for no value")


def _events(table: harness.TextTable, source: Draft) -> None:
    if not (column := source.values.get("event")):
        return
    missing = source.values.get("missing", ())
    kinds = sorted({"" if kind in missing else kind for kind in table.columns[column].categories})
    undoing = [kind for kind in kinds if re.search(UNDOING, kind.lower())]
    is_surely_event = "status" not in names.words(column) and names.words(column) != ["type"]
    if undoing == kinds or not (undoing or is_surely_event):
        del source.values["event"]
        return
    remark = f"not {', '.join(map(flow, undoing))}" if undoing else "take out any that is no choice"
    remark += "; rows with none are kept" * ("" in kinds)
    source.set("keep", [kind for kind in kinds if kind not in undoing], remark)


def _conditions(table: harness.TextTable, source: Draft) -> None:
    tests = {}
    for quantity in names.named(list(table.columns), "quantity"):
        if rows.is_negative(table.columns[quantity]).any():
            tests[f"{quantity} > 0"] = "a negative quantity is a return"
    for label in names.named(list(table.columns), "label")[:1]:
        if set(values.floats(table.columns[label])) in ({0, 1}, {-1, 1}):
            tests[f"{label} > 0"] = "the other rows seem to have been shown, and not chosen"
    if column := source.values.get("rating"):
        numbers = values.floats(table.columns[column])
        ratings = np.unique(numbers[np.isfinite(numbers)])
        if "-1" in source.values.get("missing", ()):
            ratings = ratings[ratings != -1]
        if len(ratings) < 2:
            source.set("rating", None, f"{flow(column)} is the same in every row")
        elif ratings[0] == 0 and ratings[-1] >= 5 and np.mean(numbers == 0) > 0.3:
            tests[f"{column} > 0"] = "so many ratings are 0 that it seems to stand for none"
    if tests:
        source.set("where", list(tests), "; ".join(dict.fromkeys(tests.values())))
