"""Holds results to a suite's `expect` list."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from harness.kinds.metric import Measure
from harness.measure import Measured
from harness.suite.schema import Expectation

_ROUNDING = 1e-12  # so that 0.15 is within 0.01 of 0.14


@dataclass(frozen=True)
class Verdict:
    met: bool
    text: str


def judge(measured: Measured) -> list[Verdict]:
    experiment, verdicts = measured.staged.experiment, []
    for expected in experiment.expect:
        measure = Measure.parse(expected.metric)
        for staged in measured.staged.datasets:
            dataset = staged.data.label
            if expected.dataset not in (None, dataset):
                continue
            value = measured.mean(dataset, expected.model, str(measure), expected.slice)
            rival = measured.mean(dataset, expected.beats or "", str(measure), expected.slice)
            part = "" if expected.slice == "all" else f" ({expected.slice})"
            found = f"{expected.model} on {dataset}: {measure}{part} is {_shown(value)}"
            verdicts += [
                Verdict(met, f"{expected.where()}: {experiment.name}: {found}; expected {wanted}")
                for met, wanted in _tests(expected, value, rival, measure.sign)
            ]
    return verdicts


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
        yield ahead, f"to beat {expected.beats} ({_shown(rival)}){margin}"


def _shown(value: float) -> str:
    return "missing" if math.isnan(value) else f"{value:.4f}"
