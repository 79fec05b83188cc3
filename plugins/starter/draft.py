"""A part of a suite as it is being decided, and the YAML that it becomes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

SEEDS = [0, 1, 2]


@dataclass
class Draft:
    values: dict[str, Any] = field(default_factory=dict)
    remarks: dict[str, str] = field(default_factory=dict)  # why a value was chosen

    def set(self, key: str, value: Any, remark: str = "") -> None:
        self.values[key] = value
        if remark:
            self.remarks[key] = remark

    def lines(self, indent: int) -> Iterator[str]:
        for key, value in self.values.items():
            remark = f"  # {self.remarks[key]}" if key in self.remarks else ""
            yield f"{' ' * indent}{key}: {flow(value)}{remark}"


def flow(value: Any) -> str:
    """YAML on one line. Text is bare only where no reader could take it for anything else."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    is_word = value.lower() in ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_@./-]*", value) and not is_word:
        return value
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    if character.isprintable():
        return character
    return "\\t" if character == "\t" else f"\\U{ord(character):08x}"


def suite_text(use: str, source: Draft, entry: Draft, experiment: Draft) -> str:
    lines = [
        "# Run it with `harness run THIS-FILE`. `harness describe NAME` explains any plugin.",
        f"seeds: {SEEDS}",
        f"datasets:\n  mine:\n    use: {use}\n    with:",
        *source.lines(6),
        *entry.lines(4),
        "experiments:\n  main:\n    datasets: [mine]",
        *experiment.lines(4),
    ]
    return "\n".join(lines) + "\n"
