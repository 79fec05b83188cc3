"""Pinned results, and the test that a later run still gives them."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np

from harness import csvfile
from harness.errors import InputError
from harness.judge.expect import Verdict, shown
from harness.measure import Measured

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


def pins_of(measured: Measured) -> Iterator[Pin]:
    hashes = {each.data.label: each.prepared.content_hash for each in measured.staged.datasets}
    for key, rows in measured.results.groupby(COLUMNS[:5], sort=False):
        by_seed = rows.groupby("seed")["value"].mean()
        within = max(SPREADS * np.nan_to_num(by_seed.std()), LEAST_TOLERANCE)
        experiment, dataset, model, part, metric = map(str, key)
        value = round(float(rows["value"].mean()), 6)
        within = round(float(within), 6)
        yield Pin(experiment, dataset, model, part, metric, value, within, hashes[dataset])


def write_pins(path: Path, measured: Sequence[Measured], kept: Sequence[Pin]) -> None:
    pins = [*kept, *(pin for each in measured for pin in pins_of(each))]
    csvfile.write(path, COLUMNS, [[*astuple(pin), FORMAT] for pin in pins])


def read_pins(path: Path | None) -> list[Pin]:
    pins = []
    for line, row in csvfile.read(path, COLUMNS) if path else ():
        try:
            experiment, dataset, model, part, metric, value, within, data, version = row
            pins.append(
                Pin(experiment, dataset, model, part, metric, float(value), float(within), data)
            )
            newer = int(version) > FORMAT
        except ValueError:
            raise InputError(f"{path}:{line}: expected {','.join(COLUMNS)}") from None
        if newer:
            raise InputError(f"{path} was written by a newer harness")
    return pins


def hold_to(
    pins: Sequence[Pin], measured: Sequence[Measured], path: Path | None
) -> Iterator[Verdict]:
    by_name = {each.staged.experiment.name: each for each in measured}
    for pin in pins:
        value, changed = np.nan, False
        if found := by_name.get(pin.experiment):
            value = found.mean(pin.dataset, pin.model, pin.metric, pin.slice)
            datasets = [each for each in found.staged.datasets if each.data.label == pin.dataset]
            changed = any(each.prepared.content_hash != pin.data for each in datasets)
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


def _rests_on_one_training(measured: Measured, pin: Pin) -> bool:
    """Over epochs, a difference in rounding can grow as large as one between seeds."""
    return len(measured.staged.experiment.seeds) == 1 and pin.model in measured.trained(pin.dataset)
