"""Compares two past runs, each an output folder or a baseline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from harness.analysis.baseline import PLACE, Pin, pins_of, read_pins
from harness.analysis.changes import changes_between
from harness.analysis.regression import Pair
from harness.analysis.statistics import ALPHA, holm, p_of_gap
from harness.analysis.variance import LEAST_SEEDS, Sample, samples_of
from harness.api.outcome import past_results
from harness.base import csvfile
from harness.base.errors import InputError
from harness.data.result import Result

SAME = "same"


@dataclass(frozen=True, eq=False)
class Difference:
    """`results` has a row for each result that both have, with `a`, `b`, `p_holm` and `verdict`."""

    results: pd.DataFrame
    changes: list[str]  # of the data, settings, code and environment
    only_in: dict[str, list[str]]  # by "A" and "B"

    def lines(self) -> Iterator[str]:
        moved = self.results[self.results["verdict"] != SAME]
        rows = [
            [
                *(row.experiment, row.dataset, row.model),
                f"{row.metric}" + f" ({row.slice})" * (row.slice != "all"),
                *(f"{row.a:.4f}", f"{row.b:.4f}", f"{row.change:+.2g}", row.verdict),
            ]
            for row in moved.itertuples()
        ]
        if rows:
            headers = ["experiment", "dataset", "model", "metric", "A", "B", "change", "verdict"]
            yield tabulate(rows, headers, disable_numparse=True) + "\n"
        beyond = (moved["p_holm"] < ALPHA).sum()
        yield f"{len(moved)} of {len(self.results)} results moved, {beyond} beyond noise."
        yield from (f"Only in {side}: {each}" for side in "AB" for each in self.only_in[side])
        yield from (f"Changed: {each}" for each in self.changes)


class _Side:
    def __init__(self, path: Path) -> None:
        self.results: dict[str, Result] = {}
        if path.is_file() and csvfile.header(path)[: len(PLACE)] == PLACE:
            pins = read_pins(path)
        elif path.is_dir():
            self.results = {each.name: each for each in past_results(path)}
            pins = [pin for each in self.results.values() for pin in pins_of(each)]
        else:
            raise InputError(f"{path} is neither an output folder nor a baseline")
        self.pins = {pin.place: pin for pin in pins}

    @cached_property
    def samples(self) -> dict[tuple[str, ...], Sample]:
        return {
            (name, dataset, model, "all", metric): sample
            for name, result in self.results.items()
            for dataset in result.facts.datasets
            for metric, by_model in samples_of(result, dataset)
            for model, sample in by_model.items()
        }


def diff(a: str | Path, b: str | Path) -> Difference:
    """What moved from `a` to `b`. All its tests are one family, for Holm's correction."""
    one, other = _Side(Path(a)), _Side(Path(b))
    pairs = [
        Pair(pin, other.pins[at], 10**9, True) for at, pin in one.pins.items() if at in other.pins
    ]
    judged = [_judged(pair, one, other) for pair in pairs]
    table = pd.DataFrame(
        [
            (*p.then.place, p.then.value, p.now.value, *each)
            for p, each in zip(pairs, judged, strict=True)
        ],
        columns=[*PLACE, "a", "b", "p_holm", "verdict"],
    )
    table.insert(len(PLACE) + 2, "change", table["b"] - table["a"])
    tested = table["p_holm"].notna()
    table.loc[tested, "p_holm"] = holm(table["p_holm"][tested].tolist())
    table.loc[tested & (table["p_holm"] < ALPHA), "verdict"] = "beyond noise"
    only_in = {"A": _only(one, other), "B": _only(other, one)}
    return Difference(table, list(dict.fromkeys(_changes(pairs, one, other))), only_in)


def _judged(pair: Pair, one: _Side, other: _Side) -> tuple[float, str]:
    """The p of a move, and the verdict if that is not small."""
    then, now = pair.then, pair.now
    if abs(then.value - now.value) <= 1e-6:  # a baseline holds six decimals
        return math.nan, SAME
    if then.data != now.data or not _same_queries(then, one, other):
        return math.nan, "other data or rules"
    if then.within is not None or now.within is not None:
        return math.nan, "too few seeds to tell"  # format 1 has only their mean
    shared = [(then.seeds[seed], now.seeds[seed]) for seed in then.seeds.keys() & now.seeds.keys()]
    if shared and all(math.isclose(*each, abs_tol=1e-9) for each in shared):
        return math.nan, "more or fewer seeds"
    if one.results and other.results and all(then.place in s.samples for s in (one, other)):
        p = p_of_gap(one.samples[then.place], other.samples[then.place])
    else:
        p = pair.p if then.freedom + now.freedom >= LEAST_SEEDS - 1 else math.nan
    if not math.isnan(p):
        return p, "within noise"
    return p, "too few seeds to tell" if _is_seeded(then, one, other) else "not tested"


def _is_seeded(pin: Pin, *sides: _Side) -> bool:
    rows = (side.results[pin.experiment].facts.models[pin.model] for side in sides if side.results)
    return any(not row.deterministic for row in rows)


def _same_queries(pin: Pin, *sides: _Side) -> bool:
    """A baseline does not record them, and is taken on trust."""
    known = [side.results[pin.experiment].facts for side in sides if side.results]
    asked = [(f.protocol, f.departures, f.datasets[pin.dataset].split) for f in known]
    return all(each == asked[0] for each in asked)


def _changes(pairs: list[Pair], one: _Side, other: _Side) -> Iterator[str]:
    for name in (name for name in one.results if name in other.results):
        found = changes_between(one.results[name].facts, other.results[name].facts)
        yield from (f"{name}: {each}" for each in found)
    for pair in () if one.results and other.results else pairs:
        then, now = pair.then, pair.now
        if then.data != now.data:
            yield f"{then.experiment}: {then.dataset}: the prepared data"
        if "" != then.environment != now.environment != "":
            yield f"{then.experiment}: the environment"


def _only(side: _Side, other: _Side) -> list[str]:
    """Each named as widely as it can be: an experiment, a row on a dataset, or one result."""
    known = {place[:length] for place in other.pins for length in (1, 3, 5)}
    names = []
    for place in (place for place in side.pins if place not in known):
        experiment, dataset, model, part, metric = place
        name = experiment + f": {model} on {dataset}" * (place[:1] in known)
        names.append(name + f": {metric}{f' ({part})' * (part != 'all')}" * (place[:3] in known))
    return list(dict.fromkeys(names))
