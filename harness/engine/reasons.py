"""Says why a cell must be trained, from the keys of the stored cells of the same name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.data.result import CellName
from harness.engine import cache
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import cell_key
from harness.engine.workers.job import Job

NEW, MOST_NAMED = "new", 3
_WORDS = {"module": "the code of", "library": "the library", "file": "the file"}


def reasons_for(jobs: Sequence[Job], fingerprints: Fingerprints) -> dict[str, str]:
    """By each job's key. The stored cell that differs least is taken to be its forerunner."""
    stored: dict[tuple[object, ...], list[dict[str, Any]]] = {}
    for folder in {job.folder for job in jobs}:
        for entry in sorted(cache.entries(folder), key=lambda entry: -entry.used):
            if "key" in entry.facts:
                stored.setdefault(_place(CellName(**entry.facts["name"])), []).append(entry.facts)
    reasons = {}
    for job in jobs:
        now = cell_key(job.cell, fingerprints).parts
        found = [_changes(facts, now, fingerprints) for facts in stored.get(_place(job.name), ())]
        changes = min(found, key=len, default=[])
        more = f" and {len(changes) - MOST_NAMED} more" * (len(changes) > MOST_NAMED)
        reasons[job.key] = f"changed: {', '.join(changes[:MOST_NAMED])}{more}" if changes else NEW
    return reasons


def _place(name: CellName) -> tuple[object, ...]:
    return name.dataset, name.model, name.seed, name.fold


def _changes(facts: dict[str, Any], now: dict[str, Any], fingerprints: Fingerprints) -> list[str]:
    then = facts["key"]
    differing = [part for part in now | then if then.get(part) != now.get(part)]
    found = [words for part in differing for words in _told(part, then.get(part), now.get(part))]
    return found + [_named(part) for part in fingerprints.changed(facts["observed"])]


def _named(part: str) -> str:
    kind, _, name = part.partition(" ")
    name = name.partition(" ")[2] if kind == "file" else name
    return f"{_WORDS[kind]} {name}" if kind in _WORDS else f"the {part}"


def _told(part: str, then: Any, now: Any) -> Iterator[str]:
    if isinstance(then, Mapping) and isinstance(now, Mapping) and then.get("use") == now.get("use"):
        then, now = then.get("with", then), now.get("with", now)
        for name in (name for name in {**now, **then} if then.get(name) != now.get(name)):
            whose = "the" if part == "model" else f"the {part}'s"
            yield f"{whose} parameter {name}{_from_to(then.get(name), now.get(name))}"
    elif part == "data" or part.startswith(("module ", "class ")):
        yield _named(part)
    else:
        yield _named(part) + _from_to(then, now)


def _from_to(then: Any, now: Any) -> str:
    is_plain = not any(isinstance(each, list | dict) for each in (then, now))
    return f" ({then} to {now})" if is_plain else ""
