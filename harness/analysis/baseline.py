"""Pinned results, and the test that a later run still gives them."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np

from harness.analysis.expect import Verdict, shown
from harness.base import csvfile
from harness.base.errors import InputError
from harness.base.files import check_format
from harness.data.result import Result

FORMAT = 1
SPREADS = 3  # standard deviations over the seeds
LEAST_TOLERANCE = 1e-4  # the last digit that a table shows


@dataclass(frozen=True)
class Pin:
    experiment: str
    dataset: str
    model: str
    slice: str
    metric: str
    value: float
    within: float
    data: str  # the hash of the prepared data


COLUMNS = [*(field.name for field in fields(Pin)), "format"]


def pins_of(result: Result) -> Iterator[Pin]:
    hashes = {label: each.content for label, each in result.facts.datasets.items()}
    for key, rows in result.results.groupby(COLUMNS[:5], sort=False):
        by_seed = rows.groupby("seed")["value"].mean()
        within = max(SPREADS * np.nan_to_num(by_seed.std()), LEAST_TOLERANCE)
        experiment, dataset, model, part, metric = map(str, key)
        value = round(float(rows["value"].mean()), 6)
        within = round(float(within), 6)
        yield Pin(experiment, dataset, model, part, metric, value, within, hashes[dataset])


def write_pins(path: Path, results: Sequence[Result], kept: Sequence[Pin]) -> None:
    pins = [*kept, *(pin for each in results for pin in pins_of(each))]
    csvfile.write(path, COLUMNS, [[*astuple(pin), FORMAT] for pin in pins])


def read_pins(path: Path | None) -> list[Pin]:
    if path is None:
        return []
    pins = []
    for line, row in csvfile.read(path, COLUMNS):
        try:
            experiment, dataset, model, part, metric, value, within, data, version = row
            pins.append(
                Pin(experiment, dataset, model, part, metric, float(value), float(within), data)
            )
            found = int(version)
        except ValueError:
            raise InputError(f"{path}:{line}: expected {','.join(COLUMNS)}") from None
        check_format(path, found, FORMAT)
    return pins


def hold_to(pins: Sequence[Pin], results: Sequence[Result], path: Path | None) -> Iterator[Verdict]:
    by_name = {each.name: each for each in results}
    for pin in pins:
        value, changed = np.nan, False
        if found := by_name.get(pin.experiment):
            value = found.mean(pin.dataset, pin.model, pin.metric, pin.slice)
            data = found.facts.datasets.get(pin.dataset)
            changed = data is not None and data.content != pin.data
        met = abs(value - pin.value) <= pin.within and not changed
        why = ""
        if changed:
            why = "; the data has changed since"
        elif found and not met and _rests_on_one_training(found, pin):
            why = "; with one seed, another kind of processor can cause this"
        part = "" if pin.slice == "all" else f" ({pin.slice})"
        moved = "" if np.isnan(value) else f" ({value - pin.value:+.4f})"
        yield Verdict(
            met,
            f"{path}: {pin.experiment}: {pin.model} on {pin.dataset}: {pin.metric}{part} is "
            f"{shown(value)}; pinned at {pin.value:.4f} within {pin.within:.4f}{moved}{why}",
            pin.experiment,
        )


def _rests_on_one_training(result: Result, pin: Pin) -> bool:
    """Over epochs, a difference in rounding can grow as large as one between seeds."""
    return len(result.facts.seeds) == 1 and pin.model in result.trained(pin.dataset)
