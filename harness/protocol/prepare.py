"""Loads a dataset, and applies its steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.base.errors import InputError
from harness.base.source_map import Items, Section, Spot, Where, locate
from harness.data.interactions import Interactions
from harness.data.ragged import Ragged, run_offsets
from harness.plugin.base import Choice, choose, plugin_class
from harness.plugin.dataset import Tables
from harness.protocol.index import index_tables


@dataclass(frozen=True)
class Source:
    """All that decides what a prepared dataset holds."""

    dataset: Choice
    steps: tuple[Choice, ...]
    time_ties: str = "random"
    undated: bool = False
    cut: str | None = None  # of the split, since what follows a cut may not change what precedes it
    repeats: bool = False  # whether a session may come back to an item, or is a set


def choose_steps(dataset: Choice, written: Items | None = None) -> tuple[Choice, ...]:
    """The steps of a `prepare` list. The step `default` stands for the dataset's own recipe."""
    if written is None:
        written = locate(dataset.build().recipe, Where(f"the recipe of '{dataset.name}'"))
    steps: list[Choice] = []
    for step, spot in written.located():
        steps += choose_steps(dataset) if step == "default" else [_choose_step(step, spot)]
    return tuple(steps)


def _choose_step(step: Any, spot: Spot) -> Choice:
    if isinstance(step, str):
        return choose("step", step, None, spot.where)
    if not isinstance(step, Section) or len(step) != 1:
        raise spot.where.error("a step is one name with its value, as in '- sessions: day'")
    [(name, given)] = step.items()
    if given is not None and not isinstance(given, Section):
        first = next(iter(plugin_class("step", name, spot.where).Params.model_fields), name)
        given = Section(spot.where).put(first, given, step.spots[name])
    return choose("step", name, given, spot.where)


def prepare(source: Source, paths: Sequence[Path]) -> tuple[Interactions, dict[str, Any]]:
    """The data, its `counts` after each step, its reader's `notes`, and the ids `described`."""
    tables = source.dataset.build().load(paths)
    data = index_tables(tables, shuffle_ties=source.time_ties == "random", cut=bool(source.cut))
    if not source.undated:
        data = data.with_side([name for name in data.side if not name.startswith("relation_")])
    data, counts = _apply(source, data)
    if data.has_sessions and not (kept := _in_session(data, source, tables)).all():
        data = data.keep(kept)
        counts.append(_count("drop_session_repeats", data))
    data = data.compact()
    sides = {"users": (tables.users, data.user_ids), "items": (tables.items, data.item_ids)}
    described = {
        kind: int((table.index.get_indexer_for(ids) >= 0).sum())
        for kind, (table, ids) in sides.items()
        if table is not None
    }
    if relations := [array for name, array in data.side.items() if name.startswith("relation_")]:
        described["related"] = len(np.unique(np.concatenate(relations)))
    return data, {"counts": counts, "notes": tables.all_notes, "described": described}


def _apply(source: Source, data: Interactions) -> tuple[Interactions, list[dict[str, Any]]]:
    counts = [_count("load", data)]
    for step in source.steps:
        data = step.build().apply(data)
        if not len(data):
            settings = ", ".join(f"{key}: {value}" for key, value in step.params.items())
            had = "{users:,} users, {items:,} items and {events:,} events".format(**counts[-1])
            raise InputError(f"the step '{step.name}' ({settings}) leaves nothing of {had}")
        counts.append(_count(step.name, data))
    return data, counts


def _in_session(data: Interactions, source: Source, tables: Tables) -> np.ndarray:
    """Whether each event stays. A mere copy of a target would be left behind in its context."""
    items = data.items
    if source.cut == "file" and (files := data.side.get("event_file")) is not None:
        items = items + data.n_items * files.astype(int)
    if not source.repeats:
        return data.sessions.holding(items).is_first()
    if "order" in tables.events:
        return np.ones(len(data), bool)
    # A repeat must be known to come later: by its time, or by another item in between.
    between = [items] if source.time_ties == "file" else []
    return Ragged(items, run_offsets(data.sessions.rows, data.times, *between)).is_first()


def _count(step: str, data: Interactions) -> dict[str, Any]:
    return {
        "step": step,
        "users": int(np.count_nonzero(data.by_user.lengths)),
        "items": int(np.count_nonzero(data.item_counts())),
        "events": len(data),
        "sessions": data.n_sessions if data.has_sessions else 0,
    }
