"""What a metric is, and how a suite names one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from harness.base.errors import InputError
from harness.data.ranking import Ranking
from harness.data.ratings import Predictions
from harness.data.result import MetricFacts
from harness.plugin import registry
from harness.plugin.base import Plugin

MAX_CUTOFF = 10**9


@dataclass(frozen=True)
class Claim:
    """A published value, which lies between `low` and `high` for all that its rounding says."""

    low: float
    high: float
    k: int | None
    # The same for each metric and cut-off that is printed for the same model, data and setting.
    beside: Mapping[tuple[str, int | None], tuple[float, float]]
    one_target: bool  # whether a query has just one
    scale: tuple[float, float] | None  # of the ratings


class BaseMetric(Plugin, ABC):
    """What metrics of rankings and of ratings share."""

    kind = "metric"
    higher_is_better: ClassVar[bool] = True
    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)
    testable: ClassVar[bool] = True  # whether a query's value depends on that query alone
    decimals: ClassVar[int] = 4  # in tables

    def faults(self, claim: Claim) -> Iterator[str]:
        """Why a published value cannot be right. Extend it with the metric's identities."""
        if claim.high < self.bounds[0] or claim.low > self.bounds[1]:
            yield "outside the metric's range of {:g} to {:g}".format(*self.bounds)

    def summarise(self, values: np.ndarray) -> float:
        """The metric, from the value of each query. NaN leaves its cell blank."""
        return float(np.mean(values))


class Metric(BaseMetric):
    """A metric of rankings."""

    reads: ClassVar[Literal["ranks", "lists"]] = "ranks"
    cutoff: ClassVar[Literal["required", "optional", "none"]] = "required"

    @abstractmethod
    def per_query(self, ranking: Ranking, k: int) -> np.ndarray:
        """A value for each query, at the cut-off `k`, which is very large if none was given."""


class RatingMetric(BaseMetric):
    """A metric of predicted ratings."""

    reads = "ratings"
    cutoff = "none"

    @abstractmethod
    def per_rating(self, predictions: Predictions) -> np.ndarray:
        """A value for each held-out rating, which `summarise` turns into the metric."""


@dataclass(frozen=True)
class Costs:
    """What one cell took."""

    fit_seconds: float
    score_seconds: float
    parameters: int
    memory: int  # in bytes


class CostMetric(BaseMetric):
    """A column for what a row costs. It is never pinned, tested or selected on."""

    reads = "costs"
    cutoff = "none"
    higher_is_better = False
    bounds = (0.0, np.inf)
    testable = False

    @abstractmethod
    def of_cell(self, costs: Costs) -> float: ...


@dataclass(frozen=True)
class Measure:
    """A metric at a cut-off, such as `recall@20`."""

    name: str
    k: int | None

    @classmethod
    def parse(cls, text: str) -> Measure:
        name, at, cutoff = (part.strip() for part in text.partition("@"))
        if name.lower() in registry.current().names("metric"):
            name = name.lower()
        metric = registry.current().load("metric", name)
        if not at and metric.cutoff == "required":
            raise InputError(f"the metric '{name}' needs a cut-off, as in '{name}@10'")
        if at and metric.cutoff == "none":
            raise InputError(f"the metric '{name}' takes no cut-off")
        if at and not re.fullmatch(r"[1-9][0-9]{0,8}", cutoff):
            raise InputError(f"the cut-off of '{text}' should be a whole number, as in '{name}@10'")
        return cls(name, int(cutoff) if at else None)

    def __str__(self) -> str:
        return f"{self.name}@{self.k}" if self.k else self.name

    @property
    def metric(self) -> Any:
        return registry.current().load("metric", self.name)()

    @property
    def sign(self) -> int:
        return 1 if self.metric.higher_is_better else -1

    @property
    def is_cost(self) -> bool:
        return isinstance(self.metric, CostMetric)

    @property
    def list_length(self) -> int:
        """How long a top list it reads."""
        return (self.k or MAX_CUTOFF) if self.metric.reads == "lists" else 0

    @property
    def facts(self) -> MetricFacts:
        kinds = self.metric.testable, bool(self.list_length), self.is_cost
        return MetricFacts(self.name, self.k, self.sign, *kinds, self.metric.decimals)

    def per_query(self, answers: Ranking | Predictions) -> np.ndarray:
        if isinstance(answers, Predictions):
            return np.asarray(self.metric.per_rating(answers))
        return np.asarray(self.metric.per_query(answers, self.k or MAX_CUTOFF))

    def summarise(self, values: np.ndarray) -> float:
        return float(self.metric.summarise(values))

    def of(self, answers: Ranking | Predictions) -> float:
        return self.summarise(self.per_query(answers))
