"""Turns a dataset's tables into ordered arrays."""

import numpy as np
import pandas as pd

from harness.base.errors import InputError
from harness.data.interactions import Interactions
from harness.data.seeding import random_keys
from harness.plugin.dataset import Tables


def index_tables(tables: Tables, *, shuffle_ties: bool = True, cut: bool = False) -> Interactions:
    events = tables.events
    users, user_ids = _index(events, "user")
    items, item_ids = _index(events, "item")
    timed = "time" in events
    if timed and events["time"].dtype != np.int64:
        raise InputError("a dataset's 'time' should be 64-bit integers: microseconds since 1970")
    sessions = _index(events, "session")[0] if "session" in events else None
    times = events["time"].to_numpy(copy=True) if timed else _places(events)

    further = events.columns.difference(["user", "item", "time", "session", "order"], sort=False)
    side = _side("event", events[further])
    for kind, table, ids in (("user", tables.users, user_ids), ("item", tables.items, item_ids)):
        if table is not None:
            side |= _side(kind, table.reindex(ids))
    for name, table in tables.relations.items():
        pairs = np.column_stack(
            [item_ids.get_indexer(pd.Index(table[end])) for end in ("item", "other")]
        )
        side[f"relation_{name}"] = pairs[(pairs >= 0).all(axis=1)]

    keys = [events["order"].to_numpy(), times, users] if "order" in events else [times, users]
    if shuffle_ties and timed:
        # Files are often sorted by item, so the file's order of equal times would give items away.
        drawn_by, last_resort = [users, items, times], [] if sessions is None else [sessions]
        # A session's number depends on those after a cut. Its place among the others does not.
        keys[:0] = [*last_resort, random_keys(0, *drawn_by, *([] if cut else last_resort))]
    order = np.lexsort(keys)
    data = Interactions(
        users=users,
        items=items,
        times=times,
        session_offsets=np.arange(len(events) + 1),
        user_ids=user_ids.to_numpy(object),
        item_ids=item_ids.to_numpy(object),
        dated=timed and tables.dated,
        has_sessions=False,
        side=side,
    ).take(order)
    return data if sessions is None else data.in_sessions(sessions[order])


def _places(events: pd.DataFrame) -> np.ndarray:
    """Where there are no times: the order of the rows, but within a session that of `order`."""
    if "order" not in events:
        return np.arange(len(events))
    keys = [events[name] for name in ("file", "user", "session") if name in events]
    began = events.groupby(keys, sort=False, observed=True).ngroup()
    return np.lexsort((events["order"], began)).argsort()


def _index(events: pd.DataFrame, column: str) -> tuple[np.ndarray, pd.Index]:
    """Number ids in sorted order, so that the order of a file's rows changes nothing."""
    if column not in events or events[column].isna().any():
        raise InputError(f"a dataset's events should each have a '{column}'")
    codes, ids = pd.factorize(events[column])
    places, sorted_ids = pd.factorize(pd.Index(ids).astype(str), sort=True)
    return places[codes].astype(np.int64), pd.Index(sorted_ids)


def _side(kind: str, table: pd.DataFrame) -> dict[str, np.ndarray]:
    side = {f"{kind}_{name}": _array(table[name]) for name in table.columns if "." not in name}
    for group in {name.partition(".")[0] for name in table.columns if "." in name}:
        columns = [name for name in table.columns if name.startswith(f"{group}.")]
        side[f"{kind}_{group}"] = table[columns].to_numpy(np.float64, copy=True)
    return side


def _array(column: pd.Series) -> np.ndarray:
    """Numbers with NaN for a missing one, or strings with the empty string."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, copy=True)
    return column.astype("str").fillna("").to_numpy(object)
