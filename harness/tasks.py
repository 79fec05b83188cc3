"""Tasks: how a split's held-out events become queries, targets and exclusions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from harness.data.chance import random_keys
from harness.data.interactions import Interactions
from harness.data.queries import Exam, Queries
from harness.data.ragged import Ragged, run_offsets
from harness.errors import InputError
from harness.kinds.plugin import Choice
from harness.kinds.split import Part

Exclude = Literal["none", "context", "history"]


@dataclass(frozen=True)
class Task:
    exclude: Exclude
    needs_sessions: bool
    # From the data, the held-out events of each session and a seed: which events are targets.
    pick_targets: Callable[[Interactions, Ragged, int], np.ndarray]


def _one_at_random(data: Interactions, held: Ragged, seed: int) -> np.ndarray:
    # Drawn by item and not by place, so that reordering a session leaves its target as it was.
    keys = random_keys(seed, data.sessions.rows[held.values], data.items[held.values])
    is_target: np.ndarray = keys == np.minimum.reduceat(keys, held.offsets[:-1])[held.rows]
    return is_target


TASKS = {"session-completion": Task("context", True, _one_at_random)}


@dataclass(frozen=True)
class Protocol:
    """Everything that the rows of a table have in common, given the prepared data."""

    split: Choice
    fold: int
    task: str
    exclude: Exclude


@dataclass(frozen=True, eq=False)
class Problem:
    train: Interactions
    validation: Exam | None
    test: Exam


def pose(data: Interactions, protocol: Protocol) -> Problem:
    if TASKS[protocol.task].needs_sessions:
        data.require_sessions(f"the task '{protocol.task}'")
    split = protocol.split.build()
    parts = split.assign(data, np.random.default_rng(split.params.seed), protocol.fold)
    sizes = {part: np.count_nonzero(parts == part) for part in Part}
    for part in Part:
        if not sizes[part] and (split.params.validation or part != Part.VALIDATION):
            counts = ", ".join(f"{size:,} {each.name.lower()}" for each, size in sizes.items())
            raise InputError(
                f"the split '{protocol.split.name}' leaves no {part.name.lower()} data "
                f"(events: {counts})"
            )
    return pose_parts(data, parts, protocol.task, protocol.exclude, split.params.seed)


def pose_parts(
    data: Interactions, parts: np.ndarray, task: str, exclude: Exclude, seed: int
) -> Problem:
    exam = partial(_exam, data, parts, TASKS[task], exclude, seed)
    validation = exam(Part.VALIDATION) if (parts == Part.VALIDATION).any() else None
    return Problem(data.keep(parts == Part.TRAIN), validation, exam(Part.TEST))


def _exam(
    data: Interactions, parts: np.ndarray, task: Task, exclude: Exclude, seed: int, part: Part
) -> Exam:
    events = np.flatnonzero(parts == part)
    held = Ragged(events, run_offsets(data.sessions.rows[events]))
    is_target = task.pick_targets(data, held, seed)
    first = events[held.offsets[:-1]]
    users, times = data.users[first], data.times[first]

    known = np.flatnonzero(parts < part)
    starts = np.searchsorted(known, data.by_user.offsets[users])
    past = Ragged.ranges(starts, np.searchsorted(known, first)).pick(known)
    past = past.keep(data.times[past.values] <= times[past.rows])  # sessions can overlap in time
    # Numbered among the known sessions, so that a gap does not betray a held-out one.
    known_sessions = data.sessions.rows[known]
    numbers = np.cumsum(np.diff(known_sessions, prepend=known_sessions[0]) > 0)
    history_sessions = past.holding(numbers[np.searchsorted(known, past.values)])
    history, context = past.pick(data.items), held.keep(~is_target).pick(data.items)

    if exclude == "history":
        excluded = history.then(context).distinct()
    else:
        excluded = context.keep(np.full(len(context.values), exclude == "context"))
    return Exam(
        queries=Queries(users, times, history, history_sessions, context),
        targets=held.keep(is_target).pick(data.items),
        excluded=excluded,
        tie_seeds=random_keys(seed, np.arange(len(users))),
        n_items=data.n_items,
    )
