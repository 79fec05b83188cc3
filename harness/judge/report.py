"""An experiment's results with all that has been concluded from them."""

from dataclasses import dataclass, fields

from harness.judge.comparison import Comparison, compare
from harness.judge.statistics import Estimates, estimate
from harness.measure import Measured


@dataclass(frozen=True, eq=False)
class Report(Measured):
    estimates: Estimates
    comparisons: list[Comparison]

    @classmethod
    def of(cls, measured: Measured) -> "Report":
        estimates = estimate(measured)
        facts = {field.name: getattr(measured, field.name) for field in fields(measured)}
        return cls(**facts, estimates=estimates, comparisons=compare(measured, estimates))
