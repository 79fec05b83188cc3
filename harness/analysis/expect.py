"""Holds results to a suite's `expect` list."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.analysis.statistics import ALPHA, p_of_gap
from harness.analysis.variance import LEAST_SEEDS, samples_of
from harness.data.claims import Expectation
from harness.data.result import Result
from harness.plugin.metric import Measure

_ROUNDING = 1e-12  # so that 0.15 is within 0.01 of 0.14


@dataclass(frozen=True)
class Verdict:
    met: bool
    text: str
    experiment: str
    expectation: int | None = None  # its place in `expect`, or None for any other test


def check_expectations(
    experiment: str, datasets: Sequence[str], expect: Sequence[Expectation], result: Result | None
) -> Iterator[Verdict]:
    """A value that is missing, because its cell failed or its dataset was skipped, is not met."""
    for number, expected in enumerate(expect):
        measure = Measure.parse(expected.metric)
        for dataset in datasets:
            if expected.dataset not in (None, dataset):
                continue
            value, rival = (
                result.mean(dataset, label, str(measure), expected.slice) if result else math.nan
                for label in (expected.model, expected.beats or "")
            )
            tests = list(_tests(expected, value, rival, measure.sign))
            if expected.significant and result and not math.isnan(value - rival):
                tests.append(_significance(expected, result, dataset, str(measure)))
            part = "" if expected.slice == "all" else f" ({expected.slice})"
            found = f"{expected.model} on {dataset}: {measure}{part} is {shown(value)}"
            for met, wanted in tests:
                text = f"{expected.where()}: {experiment}: {found}; expected {wanted}"
                yield Verdict(met, text, experiment, number)


def _tests(
    expected: Expectation, value: float, rival: float, sign: int
) -> Iterator[tuple[bool, str]]:
    if expected.value is not None and expected.within is not None:
        near = abs(value - expected.value) <= expected.within + _ROUNDING
        yield near, f"{expected.value:g} within {expected.within:g}"
    if expected.at_least is not None:
        yield value >= expected.at_least - _ROUNDING, f"at least {expected.at_least:g}"
    if expected.at_most is not None:
        yield value <= expected.at_most + _ROUNDING, f"at most {expected.at_most:g}"
    if expected.beats is not None:
        lead, margin = sign * (value - rival), f" by {expected.by:g}" if expected.by else ""
        ahead = lead > 0 and lead >= (expected.by or 0) - _ROUNDING
        yield ahead, f"to beat {expected.beats} ({shown(rival)}){margin}"


def _significance(
    expected: Expectation, result: Result, dataset: str, metric: str
) -> tuple[bool, str]:
    samples = dict(samples_of(result, dataset))[metric]
    p = p_of_gap(samples[expected.model], samples[expected.beats or ""])
    evidence = f"which takes {LEAST_SEEDS} seeds to show" if math.isnan(p) else f"p = {p:.2g}"
    return p < ALPHA, f"a significant difference from {expected.beats} ({evidence})"


def shown(value: float) -> str:
    return "missing" if math.isnan(value) else f"{value:.4f}"
