"""What differs between two runs of one experiment, apart from the results."""

from collections.abc import Iterator, Mapping
from typing import Any

from harness.data.result import DatasetFacts, Facts, Use

_RULES = "protocol", "departures", "select", "seeds", "machine"


def changes_between(a: Facts, b: Facts) -> Iterator[str]:
    shared = list(_differences(_fields(a, *_RULES), _fields(b, *_RULES)))
    shared += _differences(a.versions, b.versions, "the version of ")
    for name in (name for name in a.datasets if name in b.datasets):
        shared += (f"{name}: {each}" for each in _of_data(a.datasets[name], b.datasets[name]))
    yield from shared
    for label in (label for label in a.models if label in b.models):
        own = list(_of_use(a.models[label], b.models[label]))
        cells = [
            {(c.dataset, c.seed, c.fold): c for c in facts.cells if c.model == label}
            for facts in (a, b)
        ]
        pairs = [(cell, cells[1][place]) for place, cell in cells[0].items() if place in cells[1]]
        for one, other in pairs:
            own += _differences(
                _fields(one, "device", "threads"), _fields(other, "device", "threads")
            )
        if not shared and not own and any(one.key != other.key for one, other in pairs):
            search = "its search, " * bool(a.models[label].trials or b.models[label].trials)
            own.append(f"{search}its code, or a library or file that it uses")
        elif any("" != one.environment != other.environment != "" for one, other in pairs):
            own.append("the environment")
        for one, other in pairs:
            own += _differences(one.tuned, other.tuned, "the tuned ")
        yield from (f"{label}: {each}" for each in dict.fromkeys(own))


def _fields(record: object, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _of_data(a: DatasetFacts, b: DatasetFacts) -> Iterator[str]:
    if a.content != b.content:
        sizes = [f"{each.counts[-1]['events']:,}" for each in (a, b) if each.counts]
        yield "the prepared data" + f" ({' to '.join(sizes)} events)" * (len(sizes) > 1)
    if sorted(a.files.values()) != sorted(b.files.values()):
        yield "its files"
    if a.prepare != b.prepare:
        yield "its steps"
    yield from _of_use(a, b)
    yield from (f"the split's {each}" for each in _of_use(a.split, b.split))


def _of_use(a: Use, b: Use) -> Iterator[str]:
    if a.use != b.use:
        yield f"plugin from {a.use} to {b.use}"
    else:
        yield from _differences(a.params, b.params)


def _differences(a: Mapping[str, Any], b: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name in {**a, **b}:
        if a.get(name) != b.get(name):
            yield f"{prefix}{name} from {a.get(name, 'unset')} to {b.get(name, 'unset')}"
