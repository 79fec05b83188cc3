"""Loads a dataset, applies its steps, and caches the result."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from harness import archive
from harness.data.interactions import Interactions
from harness.errors import InputError
from harness.fingerprint import Fingerprints, key_of
from harness.kinds.plugin import Choice, choose, plugin_class
from harness.located import Items, Section, Spot, Where, locate
from harness.read import files
from harness.read.index import index_tables

_ARRAYS = ("users", "items", "times", "session_offsets", "user_ids", "item_ids")


@dataclass(frozen=True)
class Source:
    """All that decides what a prepared dataset holds."""

    dataset: Choice
    steps: tuple[Choice, ...]
    time_ties: str = "random"
    undated: bool = False


@dataclass(frozen=True, eq=False)
class Prepared:
    key: str
    path: Path
    data: Interactions
    counts: list[dict[str, Any]]  # after loading, then after each step
    file_hashes: dict[str, str]
    notes: list[str]  # what the dataset's reader has to say

    @cached_property
    def content_hash(self) -> str:
        """Unlike `key`, it outlives an upgrade."""
        return self.data.fingerprint()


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


def prepare(
    source: Source, data_dir: Path, cache_dir: Path, offline: bool, prints: Fingerprints
) -> Prepared:
    dataset = source.dataset.build()
    folder = data_dir / source.dataset.name
    sought = [(file, files.obtain(file, folder, offline)) for file in dataset.files()]
    found = [(file, path) for file, path in sought if path]
    hashes = [path and prints.of_file(path) for _, path in sought]
    plugins = [prints.of_choice(choice) for choice in (source.dataset, *source.steps)]
    key = key_of(hashes, plugins, source.time_ties, source.undated)
    path = cache_dir / "datasets" / f"{key}.npz"
    file_hashes = {str(path): prints.of_file(path) for _, path in found}
    if cached := archive.load_cached(path):
        data, facts = _unpacked(*cached)
        return Prepared(key, path, data, facts["counts"], file_hashes, facts["notes"])

    with ExitStack() as stack:
        paths = [stack.enter_context(files.checked(file, path)) for file, path in found]
        tables = dataset.load(paths)
        data = index_tables(tables, shuffle_ties=source.time_ties == "random")
    if not source.undated:
        data = data.with_side([name for name in data.side if not name.startswith("relation_")])
    data, counts = _apply(source.steps, data)
    write_prepared(path, data, counts=counts, notes=list(tables.notes))
    return Prepared(key, path, data, counts, file_hashes, list(tables.notes))


def write_prepared(path: Path, data: Interactions, **facts: Any) -> None:
    arrays = {name: getattr(data, name) for name in _ARRAYS}
    arrays |= {f"side/{name}": array for name, array in data.side.items()}
    archive.save(path, arrays, facts | {"dated": data.dated, "has_sessions": data.has_sessions})


def read_prepared(path: Path) -> tuple[Interactions, dict[str, Any]]:
    return _unpacked(*archive.load(path))


def _unpacked(
    arrays: dict[str, np.ndarray], facts: dict[str, Any]
) -> tuple[Interactions, dict[str, Any]]:
    fields: dict[str, Any] = {name: arrays.pop(name) for name in _ARRAYS}
    side = {name.removeprefix("side/"): array for name, array in arrays.items()}
    data = Interactions(
        **fields, dated=facts["dated"], has_sessions=facts["has_sessions"], side=side
    )
    return data, facts


def _apply(
    steps: tuple[Choice, ...], data: Interactions
) -> tuple[Interactions, list[dict[str, Any]]]:
    counts = [_count("load", data)]
    for step in steps:
        data = step.build().apply(data)
        if not len(data):
            settings = ", ".join(f"{key}: {value}" for key, value in step.params.items())
            had = "{users:,} users, {items:,} items and {events:,} events".format(**counts[-1])
            raise InputError(f"the step '{step.name}' ({settings}) leaves nothing of {had}")
        counts.append(_count(step.name, data))
    # A session is a set: otherwise a copy of the target could stay behind in the context.
    if data.has_sessions and not (is_first := data.sessions.is_first()).all():
        data = data.keep(is_first)
        counts.append(_count("drop_session_repeats", data))
    return data.compact(), counts


def _count(step: str, data: Interactions) -> dict[str, Any]:
    return {
        "step": step,
        "users": int(np.count_nonzero(data.by_user.lengths)),
        "items": int(np.count_nonzero(data.item_counts())),
        "events": len(data),
        "sessions": data.n_sessions if data.has_sessions else 0,
    }
