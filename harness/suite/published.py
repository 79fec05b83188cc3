"""A paper's numbers, as data beside a suite."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.kinds.metric import Claim, Measure
from harness.params import Params, param
from harness.read.table import read_table
from harness.tasks import TASKS

_COLUMNS = ["dataset", "model", "setting", "metric", "value"]


class Differences(Params):
    """How a paper's protocol differs from the experiment's. Any makes it not comparable."""

    data: str | None = None
    split: Any = None
    task: str | None = None
    exclude: str | None = None
    candidates: Any = None

    def check(self) -> None:
        if self.task not in (None, *TASKS):
            raise ValueError(f"'task' should be one of {', '.join(TASKS)}")

    def __str__(self) -> str:
        return "; ".join(f"{key}: {value}" for key, value in self if value is not None)


class Discrepancy(Params):
    model: str
    reason: str


class Source(Params):
    source: str
    file: Path
    protocol: Differences = Differences()
    scale: list[float] | None = param(
        None, "the lowest and highest rating", min_length=2, max_length=2
    )
    discrepancies: list[Discrepancy] = []


@dataclass(frozen=True)
class Number:
    source: Source
    dataset: str
    model: str
    setting: str  # "key=value;key=value" for a point of a grid, or the name of a slice
    measure: Measure
    text: str
    faults: tuple[str, ...]  # why it is impossible

    @property
    def value(self) -> float:
        return float(self.text)

    @property
    def rounding(self) -> float:
        return _rounding(self.text)

    def __str__(self) -> str:
        setting = f" [{self.setting}]" if self.setting else ""
        return f"{self.model}{setting} on {self.dataset}: {self.measure} = {self.text}"


def plain(name: str) -> str:
    """A name without its case and punctuation, so that `ItemMean` finds `item-mean`."""
    return re.sub(r"[\W_]", "", name.casefold().replace("+", "p")) or name


def _rounding(text: str) -> float:
    return 0.5 * 10.0 ** int(Decimal(text).as_tuple().exponent)


def read_numbers(source: Source, task: str) -> list[Number]:
    table = read_table(source.file, _COLUMNS)
    table.numbers("value")
    measures = {}
    for text in table.ids("metric").categories:
        try:
            measures[text] = Measure.parse(text)
        except InputError as error:
            raise table.error("metric", text, f"cannot be used: {error}") from None
    columns = table.ids("dataset"), table.ids("model"), table.columns["setting"]
    rows: dict[tuple[str, ...], dict[Measure, str]] = {}
    for *row, metric, text in zip(*columns, table.ids("metric"), table.ids("value"), strict=True):
        if measures[metric] in rows.setdefault(tuple(row), {}):
            raise InputError(f"{source.file}: {metric} of {' '.join(row).strip()} is given twice")
        rows[tuple(row)][measures[metric]] = text.replace(",", ".")
    models = {plain(model) for _, model, _ in rows}
    for known in source.discrepancies:
        if plain(known.model) not in models:
            raise InputError(f"{source.file} has no model '{known.model}'")

    one_target = TASKS[source.protocol.task or task].one_target
    scale = (source.scale[0], source.scale[1]) if source.scale else None
    numbers = []
    for (dataset, model, setting), texts in rows.items():
        ranges = {
            (each.name, each.k): (float(text) - _rounding(text), float(text) + _rounding(text))
            for each, text in texts.items()
        }
        for each, text in texts.items():
            claim = Claim(*ranges[each.name, each.k], each.k, ranges, one_target, scale)
            faults = tuple(each.metric.faults(claim))
            numbers.append(Number(source, dataset, model, setting, each, text, faults))
    return numbers
