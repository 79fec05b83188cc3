"""Chooses a task, its preparation, split and models, from the events as they were read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import harness
from harness_plugins.starter import names
from harness_plugins.starter.draft import Draft

MANY_REPEATS = 0.05  # of the rows
HELD_OUT = 0.1  # of the events, for the test and again for validation
RANKING_METRICS = ["recall@10", "ndcg@10", "coverage@10"]
# The simplest first, then those that count, then one that is neural.
MODELS = {
    "rating": ["global-mean", "biases", "item-knn", "mf", "svdpp"],
    "top-n": ["top", "item-knn", "rp3beta", "ials", "mult-vae"],
    "next-item": ["top", "item-knn", "sequential-rules", "session-knn", "sasrec"],
    "session-completion": ["top", "cooccurrence", "session-knn", "shan"],
}


def choose_experiment(tables: harness.Tables, source: Draft, use: str) -> tuple[Draft, Draft]:
    """The keys of the dataset's entry, apart from its split, and those of the experiment."""
    events, entry, experiment = tables.events, Draft(), Draft()
    task, why = _task(events, source, use)
    experiment.set("task", task, why)
    steps: list[Any] = []
    in_sessions = "session" in events and task != "rating"
    # Copies within a session are dropped unasked, and this step would take true repeats with them.
    is_needed = "time" in events and ("file" in events or not in_sessions)
    if is_needed and events.duplicated(["user", "item", "time"]).any():
        steps.append("drop_duplicates")
    steps += [{"min_session_items": 2}] if in_sessions else []
    entry.set("prepare", steps, "add filters such as min_item_users: 5; see `harness list steps`")
    if task == "next-item" and "time" in events and "order" not in events:
        _ties(events, entry)

    models = list(MODELS[task])
    if task != "rating":
        as_sets = task == "session-completion"
        moment = ["session"] if as_sets else [c for c in ("time", "order") if c in events]
        counted = events.drop_duplicates(["user", "item", *moment]) if moment else events
        repeats = counted.duplicated(["user", "item"]).mean()
        # A repeated target that is excluded is a miss for every model.
        comes_back = repeats > MANY_REPEATS and task != "top-n"
        exclude = "history" if not comes_back else "context" if as_sets else "none"
        experiment.set("exclude", exclude, f"{repeats:.0%} of events repeat a user's item")
        models[1:1] = ["personal-top"] if comes_back else []
    experiment.set("models", models)
    experiment.set("metrics", ["rmse", "mae"] if task == "rating" else RANKING_METRICS)
    return entry, experiment


def _task(events: pd.DataFrame, source: Draft, use: str) -> tuple[str, str]:
    given = source.values
    if "rating" in events:
        return "rating", "or top-n, to rank the items that a user likes"
    if "session" in events:
        column = given.get("session") or given.get("item") or ""
        words = {"session", "sessionid", "visit", "history", "sequence", "seq", "playlist"}
        sessions = events.groupby(["user", "session"], observed=True)
        takes_time = "time" in events and (sessions["time"].nunique() > 1).mean() > 0.2
        if takes_time or given.get("order") or words & set(names.words(column)):
            return "next-item", "a session's events are in order"
        return "session-completion", "a session's items have no order"
    if "file" in events:
        return "top-n", "or next-item, if the files are in order"
    if "time" in events:
        return "next-item", ""
    is_listed = (
        use == "sequences" or given.get("item_separator") or len(given.get("columns", ())) == 2
    )
    if is_listed and not _is_sorted(events, ["user"]):
        return "next-item", "or top-n, if a user's items are not in the order of time"
    return "top-n", "with no times, the order of a user's items is unknown"


def _is_sorted(events: pd.DataFrame, keys: list[str]) -> bool:
    """Whether rows with the same keys are sorted by item, which would give the last one away."""
    items = events["item"].astype("category").cat
    numbers = pd.to_numeric(items.categories.to_series(), errors="coerce")
    values = numbers if numbers.notna().all() else items.categories.to_series()
    ranks = pd.Series(values.rank().to_numpy()[items.codes], events.index)
    steps = ranks.groupby([events[key] for key in keys], observed=True).diff().dropna()
    return bool(max((steps >= 0).mean(), (steps <= 0).mean()) > 0.9)


def _ties(events: pd.DataFrame, entry: Draft) -> None:
    """Rows with dates alone are often in the true order, which is lost if ties are shuffled."""
    keys = ["user", "session"] if "session" in events else ["user"]
    steps = events.groupby(keys, observed=True)["time"].diff().dropna()
    tied = events.duplicated([*keys, "time"]).mean()
    if tied < 0.01:
        return
    if (steps >= 0).all() and not _is_sorted(events, [*keys, "time"]):
        entry.set("time_ties", "file", f"{tied:.0%} of events share a time, and rows are in order")
    else:
        remark = f"{tied:.0%} of events share a time; take `file` if the rows are in true order"
        entry.set("time_ties", "random", remark)


def possible_splits(tables: harness.Tables, task: str, n_files: int) -> Iterator[tuple[Any, str]]:
    """The best first. A later one serves where too few events are left for an earlier."""
    events = tables.events
    if n_files > 1:
        yield {"use": "given", "with": {"validation": n_files == 3}}, "the last file is the test"
        return
    if "time" in events and tables.dated:
        for cut in _cuts(events["time"].to_numpy()):
            yield {"use": "time", "with": cut}, "no model trains on the future"
    remark = "only the split `time` never trains on the future, and it needs enough dates"
    few: dict[str, Any] = {"test": 0.3, "validation": False}
    if task == "rating":
        yield {"use": "folds", "with": {"k": 5}}, remark
    elif "session" in events:
        if events.groupby("user", observed=True)["session"].nunique().gt(1).mean() > 0.2:
            yield {"use": "last-session", "with": {"share": 0.5}}, remark
        yield {"use": "random", "with": {"unit": "session"}}, remark
        few["unit"] = "session"
    else:
        yield "last-item" if task == "next-item" else "random", remark
    yield {"use": "random", "with": few}, "too few events to set some aside for validation"


def _cuts(times: np.ndarray) -> Iterator[dict[str, Any]]:
    """At midnight if that leaves the parts near their shares, or else to the second."""
    for unit in (harness.DAY, 10**6):
        moments, counts = np.unique(times // unit, return_counts=True)
        from_here = np.cumsum(counts[::-1])[::-1] / len(times)
        if len(moments) < 3:
            continue
        test = 2 + int(np.abs(from_here[2:] - HELD_OUT).argmin())
        validation = 1 + int(np.abs(from_here[1:test] - from_here[test] - HELD_OUT).argmin())
        if unit != harness.DAY or (from_here[test] > HELD_OUT / 3 and from_here[validation] < 0.5):
            at = str(pd.Timestamp(int(moments[test]) * unit, unit="us")).removesuffix(" 00:00:00")
            days = float(np.ceil((moments[test] - moments[validation]) * unit / 86_400)) / 10**6
            yield {"at": at, "validation_days": int(days) if days.is_integer() else days}
