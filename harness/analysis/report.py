"""An experiment's results with all that has been concluded from them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from harness.analysis.published import Comparison, compare
from harness.analysis.statistics import Estimates, estimate
from harness.data.claims import Number
from harness.data.result import Result


@dataclass(frozen=True, eq=False, kw_only=True)
class Report(Result):
    """A `Result`, with its intervals and tests and its comparisons with published numbers."""

    estimates: Estimates
    sources: list[str]  # of the published numbers
    comparisons: list[Comparison]

    @classmethod
    def of(cls, result: Result, published: Sequence[Number] = ()) -> Report:
        estimates = estimate(result)
        return cls(
            **{field.name: getattr(result, field.name) for field in fields(result)},
            estimates=estimates,
            sources=list(dict.fromkeys(number.source.source for number in published)),
            comparisons=compare(result, estimates, published),
        )
