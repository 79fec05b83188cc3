"""A checked suite: every name resolved, every grid expanded, every default filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import InputError, PluginError, suggest
from harness.base.source_map import Section, Where
from harness.data.claims import Counts, Expectation, Number
from harness.data.result import Point
from harness.plugin.base import Choice
from harness.plugin.metric import Measure
from harness.protocol.prepare import Source
from harness.protocol.rules import Rules
from harness.suite.search import Search


@dataclass(frozen=True)
class Data:
    """A dataset entry, or one point of its split's grid."""

    label: str
    entry: str
    source: Source
    split: Choice
    n_folds: int
    where: Where
    point: Point
    stands_for: str | None  # the entry whose published numbers it is shown beside
    published: Counts | None = None


@dataclass(frozen=True)
class Row:
    label: str
    model: Choice | PluginError
    where: Where
    family: str  # the label without its grid point
    point: Point
    given: Section  # the parameters that the suite sets
    search: Search | None = None
    like: str | None = None  # the row whose tuned values it takes, apart from those that it sets


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    datasets: list[Data]
    rules: Rules
    select: Measure
    seeds: list[int]
    rows: list[Row]
    measures: list[Measure]
    slices: list[Choice]
    figures: list[str]  # the x axis of each
    reference: str | None
    published: list[Number]
    expect: list[Expectation]
    exclude_is_open: bool = False  # until the data has settled it
    repeats: float | None = None  # the share of training events by which it was settled

    @property
    def n_cells(self) -> int:
        return len(self.rows) * len(self.seeds) * sum(data.n_folds for data in self.datasets)


@dataclass(frozen=True)
class Plan:
    name: str
    title: str
    experiments: dict[str, Experiment]
    source: Path | None  # its file
    baseline: Path | None  # where `pin` writes
    held_to: Path | None  # what `check` reads: the same, or until then a shipped suite's own

    @property
    def published(self) -> list[Number]:
        return [number for each in self.experiments.values() for number in each.published]

    def only(self, names: Sequence[str]) -> list[Experiment]:
        for name in names:
            if name not in self.experiments:
                raise InputError(f"no experiment '{name}'; {suggest(name, self.experiments)}")
        return [each for name, each in self.experiments.items() if not names or name in names]
