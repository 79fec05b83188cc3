"""Whether results are still as pinned: exactly in the same environment, else statistically."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from harness.analysis.baseline import Pin
from harness.analysis.expect import Verdict
from harness.analysis.statistics import ALPHA, holm, t_test
from harness.analysis.variance import LEAST_SEEDS
from harness.data.result import Result

LARGE_GRID = 5  # points, from which on one of them is given further seeds for all
ROUNDING = 0.001  # the share of its value by which another processor may move a result

Seeds = dict[tuple[str, str], list[int]]  # by dataset and row


def seeds_to_pin(result: Result) -> Seeds:
    """The further seeds that would give each stochastic row a spread."""
    known = result.facts.seeds
    unused = [seed for seed in range(2 * LEAST_SEEDS) if seed not in known]
    more = unused[: max(LEAST_SEEDS - len(known), 0)]
    rows = [label for label, row in result.facts.models.items() if more and not row.deterministic]
    return {
        (dataset, label): more
        for dataset in result.facts.datasets
        for label in rows
        if _lender(result, dataset, label) == label
    }


def _lender(result: Result, dataset: str, label: str) -> str:
    """The row whose spread stands for this one's: itself, or the winner of its large grid."""
    rows = result.facts.models
    grid = [
        name
        for name, row in rows.items()
        if (row.family, row.point.keys()) == (rows[label].family, rows[label].point.keys())
        and not row.deterministic
    ]
    return label if len(grid) < LARGE_GRID else result.best_on_validation(dataset, grid) or grid[0]


def with_spreads(pins: Sequence[Pin], result: Result) -> Iterator[Pin]:
    by_place, lender = {pin.place: pin for pin in pins}, cache(partial(_lender, result))
    for pin in pins:
        if pin.freedom < LEAST_SEEDS - 1 and not result.facts.models[pin.model].deterministic:
            other = by_place.get(replace(pin, model=lender(pin.dataset, pin.model)).place, pin)
            pin = replace(pin, spread=other.spread, freedom=other.freedom)
        yield pin


@dataclass(frozen=True)
class Pair:
    """A pin, and the same result now."""

    then: Pin
    now: Pin
    n_queries: int
    leads: bool  # whether this is the one metric by which its row is tested elsewhere

    @property
    def shared_seeds(self) -> list[tuple[float, float]]:
        then, now = self.then, self.now
        if not then.freedom:
            return [(next(iter(then.seeds.values()), then.value), now.value)]
        return [(value, now.seeds[seed]) for seed, value in then.seeds.items() if seed in now.seeds]

    @property
    def is_unmoved(self) -> bool:
        same = [math.isclose(*pair, rel_tol=1e-10, abs_tol=1e-12) for pair in self.shared_seeds]
        return bool(same) and all(same)

    @property
    def is_exact(self) -> bool:
        return "" != self.then.environment == self.now.environment and bool(self.shared_seeds)

    @property
    def rounding(self) -> float:
        """Rounding can also turn a tie, and so the whole value of a query."""
        return max(ROUNDING * abs(self.then.value), 1 / self.n_queries)

    @property
    def needs_a_test(self) -> bool:
        return bool(self.then.freedom) and not self.is_exact and self.leads

    @property
    def p(self) -> float:
        """Of a pooled t-test. A move that rounding explains is none."""
        then, now = self.then, self.now
        if self.is_unmoved or abs(now.value - then.value) <= self.rounding:
            return 1.0
        freedom = then.freedom + now.freedom
        pooled = (then.freedom * then.spread**2 + now.freedom * now.spread**2) / freedom
        variance = pooled * (1 / len(then.seeds) + 1 / len(now.seeds))
        return t_test(now.value - then.value, variance, freedom)


def pairs_of(
    pins: Sequence[Pin], found: Sequence[Pin], results: Mapping[str, Result]
) -> list[Pair]:
    now, pairs, led = {pin.place: pin for pin in found}, [], set()
    # A row is led by `select` if that is pinned, and otherwise by its first metric.
    present = [pin for pin in pins if pin.place in now]
    for pin in sorted(present, key=lambda pin: pin.metric != results[pin.experiment].facts.select):
        leads = pin.slice == "all" and pin.place[:3] not in led
        led |= {pin.place[:3]} if leads else set()
        pairs.append(
            Pair(
                pin,
                now[pin.place],
                results[pin.experiment].n_queries(pin.dataset, pin.slice),
                leads,
            )
        )
    return pairs


def seeds_to_check(pairs: Sequence[Pair], experiment: str) -> Seeds:
    """Where a row has moved and must be tested, it is given as many seeds as its pin has."""
    wanted = {}
    for pair in pairs:
        then, now = pair.then, pair.now
        if (
            then.experiment == experiment
            and pair.needs_a_test
            and pair.p < 1
            and then.data == now.data
        ):
            more = [seed for seed in then.seeds if seed not in now.seeds]
            wanted[then.dataset, then.model] = more[: max(len(then.seeds) - len(now.seeds), 0)]
    return wanted


def hold_to(pins: Sequence[Pin], pairs: Sequence[Pair], source: str) -> Iterator[Verdict]:
    """All the statistical tests are one family, for Holm's correction."""
    by_place, tested = (
        {pair.then.place: pair for pair in pairs},
        [p for p in pairs if p.needs_a_test],
    )
    corrected = dict(zip((p.then.place for p in tested), holm([p.p for p in tested]), strict=True))
    for pin in pins:
        part = "" if pin.slice == "all" else f" ({pin.slice})"
        what = f"{source}: {pin.experiment}: {pin.model} on {pin.dataset}: {pin.metric}{part} is"
        if not (pair := by_place.get(pin.place)):
            yield Verdict(False, f"{what} missing; pinned at {pin.value:.4f}", pin.experiment)
        elif found := _verdict(pair, corrected.get(pin.place)):
            met, how = found
            then, now = pin.value, pair.now.value
            if pair.is_exact:  # on the seeds that both have
                then, now = np.mean(pair.shared_seeds, axis=0)
            text = f"{what} {now:.4f}; pinned at {then:.4f} ({now - then:+.2g}); {how}"
            yield Verdict(met, text, pin.experiment)


def _verdict(pair: Pair, p_holm: float | None) -> tuple[bool, str] | None:
    """None for a stochastic row's other metrics, where they cannot be held exactly."""
    then, gap = pair.then, abs(pair.now.value - pair.then.value)
    if then.data != pair.now.data:
        return False, "the data has changed since"
    if then.within is not None:
        return gap <= then.within, f"format 1 allows {then.within:.4f}"
    if pair.is_exact:
        how = "in this environment it must be exact"
        if then.freedom and not pair.is_unmoved:
            how += f"; the move is {'beyond' if pair.p < ALPHA else 'within'} the seeds' noise"
        return pair.is_unmoved, how
    if not then.freedom:
        return (
            gap <= pair.rounding + 1e-12,
            f"in another environment, rounding allows {pair.rounding:.2g}",
        )
    if p_holm is None:
        return None
    return p_holm >= ALPHA, f"tested against the seeds' noise, corrected p = {p_holm:.2g}"
