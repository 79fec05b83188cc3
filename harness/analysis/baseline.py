"""The baseline file: pinned results, with each seed's value and the environment that gave it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from harness.base import csvfile
from harness.base.errors import InputError
from harness.base.files import check_format
from harness.data.result import Result

FORMAT = 2
PLACE = ["experiment", "dataset", "model", "slice", "metric"]
# The last row's `rows` counts them all, so that a file that is cut short is known for it.
COLUMNS = [*PLACE, "value", "seeds", "spread", "freedom", "environment"]
COLUMNS += ["within", "data", "format", "rows"]
_COLUMNS_OF_FORMAT_1 = [*PLACE, "value", "within", "data", "format"]


@dataclass(frozen=True)
class Pin:
    experiment: str
    dataset: str
    model: str
    slice: str
    metric: str
    value: float  # the mean
    data: str  # the hash of the prepared data
    seeds: dict[int, float] = field(default_factory=dict)  # each one's mean over the folds
    spread: float = 0.0  # the standard deviation between seeds, perhaps of a neighbour in its grid
    freedom: int = 0  # of that estimate. A deterministic row has none
    environment: str = ""
    within: float | None = None  # the tolerance of a pin of format 1, which has only a mean

    @property
    def place(self) -> tuple[str, str, str, str, str]:
        return self.experiment, self.dataset, self.model, self.slice, self.metric


def pins_of(result: Result, more: Sequence[Result] = ()) -> Iterator[Pin]:
    """`more` holds further seeds of some of its rows."""
    environments: dict[tuple[str, str], set[str]] = {}
    for cell in (cell for each in (result, *more) for cell in each.facts.cells):
        environments.setdefault((cell.dataset, cell.model), set()).add(cell.environment)
    places = result.results[["dataset", "model", "slice", "metric"]].drop_duplicates()
    for dataset, model, part, metric in places.itertuples(index=False):
        if result.facts.metrics[metric].is_cost:
            continue
        seeds: dict[int, float] = {}
        for each in (result, *more):
            if (values := each.values(dataset, model, metric, part)) is not None and len(values):
                seeds |= zip(each.facts.seeds, values.mean(axis=1).tolist(), strict=False)
        if seeds:
            found, [one, *others] = list(seeds.values()), environments[dataset, model]
            yield Pin(
                *(result.name, dataset, model, part, metric),
                value=float(np.mean(found)),
                data=result.facts.datasets[dataset].content,
                seeds=seeds,
                spread=float(np.std(found, ddof=1)) if len(found) > 1 else 0.0,
                freedom=len(found) - 1,
                environment="" if others else one,
            )


def write_pins(path: Path, pins: Sequence[Pin]) -> None:
    rows = []
    for pin in pins:
        seeds = " ".join(f"{seed}:{value:.12g}" for seed, value in pin.seeds.items())
        noise = [seeds, float(f"{pin.spread:.6g}"), pin.freedom, pin.environment]
        version = FORMAT if pin.within is None else 1
        rows.append([*pin.place, round(pin.value, 6), *noise, pin.within, pin.data, version, ""])
    rows[-1][-1] = len(rows)
    csvfile.write(path, COLUMNS, rows)


def read_pins(path: Path) -> list[Pin]:
    def damaged(place: object, why: str) -> InputError:
        return InputError(f"{place}: the baseline is {why}; restore it, or delete it and pin again")

    columns, pins, count = csvfile.header(path), [], ""
    for line, values in csvfile.read(path, columns):
        try:
            row = dict(zip(columns, values, strict=True))
            check_format(path, int(row["format"]), FORMAT)
            pins.append(_pin(row))
        except ValueError, KeyError:
            raise damaged(f"{path}:{line}", "damaged") from None
        count = row.get("rows", "")
    if not pins:
        raise damaged(path, "empty")
    if columns != _COLUMNS_OF_FORMAT_1 and count.removesuffix(".0") != str(len(pins)):
        raise damaged(path, "cut short, or has had rows added or removed")
    if len({pin.place for pin in pins}) < len(pins):
        raise damaged(path, "damaged, with two pins of one result")
    return pins


def _pin(row: dict[str, str]) -> Pin:
    experiment, dataset, model, part, metric = (row[name] for name in PLACE)
    pin = Pin(experiment, dataset, model, part, metric, float(row["value"]), row["data"])
    if int(row["format"]) == 1:
        pin = replace(pin, within=float(row["within"]))
        numbers = [pin.value, pin.within or 0]
    else:
        pairs = (each.split(":") for each in row["seeds"].split())
        seeds = {int(seed): float(value) for seed, value in pairs}
        noise = float(row["spread"]), int(row["freedom"])
        pin = replace(
            pin, seeds=seeds, spread=noise[0], freedom=noise[1], environment=row["environment"]
        )
        if not seeds or not math.isclose(np.mean([*seeds.values()]), pin.value, abs_tol=1e-6):
            raise ValueError("the mean is not that of the seeds")
        numbers = [pin.value, pin.spread]
    if not all(map(math.isfinite, numbers)):
        raise ValueError("not a number")
    return pin
