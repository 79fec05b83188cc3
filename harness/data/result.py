"""All that the engine hands on about an experiment. Analysis and reports read nothing else."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pydantic

from harness.data.ragged import Ragged

CELL = ["experiment", "dataset", "model", "seed", "fold"]
RESULTS = [*CELL, "slice", "metric", "value"]
TIMINGS = [*CELL, "epochs", "fit_seconds", "score_seconds", "cached"]
CURVES = [*CELL, "epoch", "loss", "validation"]
TRIALS = [*CELL, "trial", "state", "epochs", "validation", "params"]
DATASETS = ["dataset", "step", "users", "items", "events", "sessions"]

Point = dict[str, str]  # a grid's keys, each with its value as it was typed


@dataclass(frozen=True)
class CellName:
    """A cell as the user knows it. One that several experiments share bears the first's name."""

    experiment: str
    dataset: str
    model: str
    seed: int
    fold: int

    def __str__(self) -> str:
        fold = f", fold {self.fold}" if self.fold else ""
        return f"{self.model} on {self.dataset} (seed {self.seed}{fold})"


@dataclass(frozen=True)
class Failure:
    message: str
    traceback: str = ""


@dataclass(frozen=True)
class SplitFacts:
    training_users: int
    training_events: int
    test_queries: int
    superseded: int  # events dropped for a later one of the same user and item
    cold_targets: int  # that no training event holds
    targets: int
    repeat_targets: int  # that are in their query's history
    excluded_targets: int
    later_training: float | None  # the mean share of training events that are later than a query
    tied_times: float  # the share of training events at the same time as another of the user's
    divided: int = 0  # events dropped since their session began before a cut
    unseen_users: int = 0  # test queries whose user has no training event
    least_like: float | None = None  # the rating from which an item is relevant
    not_liked: int = 0  # test events that are no target, since they are rated lower
    only_rating: float | None = None  # if all the training ratings are equal
    dropped_targets: int = 0  # by `drop_targets` and `test_users`
    training_sessions: int = 0


@dataclass(frozen=True)
class Use:
    """A plugin with all its parameters."""

    use: str
    params: Annotated[dict[str, Any], pydantic.Field(alias="with")]


@dataclass(frozen=True)
class DatasetFacts(Use):
    """A dataset entry, or one point of its split's grid."""

    entry: str
    files: dict[str, str]  # each one's SHA-256
    prepare: list[Use]
    time_ties: str
    undated: bool
    split: Use
    content: str  # a hash of the prepared events
    folds: list[SplitFacts]
    name: str = ""  # the entry's key, unless that alone would pass it off as another dataset
    point: Point = field(default_factory=dict)
    stands_for: str | None = None
    credit: str = ""
    notes: list[str] = field(default_factory=list)  # of its reader
    counts: list[dict[str, Any]] = field(default_factory=list)  # after loading and each step
    dated: bool = True
    dates: list[str] = field(default_factory=list)  # the first and the last, in UTC
    described: dict[str, int] = field(default_factory=dict)  # the ids that side tables know
    relations: list[str] = field(default_factory=list)  # side data without dates
    drawn: bool = False  # whether another seed gives another test set; known if numbers are cited
    slice_sizes: dict[str, int] = field(default_factory=dict)  # in queries, over all folds
    published: dict[str, Any] = field(default_factory=dict)  # a paper's counts, and their `source`

    @property
    def at(self) -> str:
        return ",".join(map("=".join, self.point.items()))

    @property
    def mean_of_folds(self) -> dict[str, float]:
        """Each of the `SplitFacts`, with 0 for None."""
        folds = [vars(fold) for fold in self.folds]
        return {name: float(np.mean([each[name] or 0 for each in folds])) for name in folds[0]}

    @property
    def heading(self) -> str:
        return (self.name or self.entry) + f"[{self.at}]" * bool(self.point)


@dataclass(frozen=True)
class RowFacts(Use):
    family: str = ""  # the label without its grid point
    point: Point = field(default_factory=dict)
    trials: int = 0  # of tuning
    is_floor: bool = False
    deterministic: bool = False
    own_recipe: bool = False  # it runs our defaults, where its plugin has a published recipe
    borrows_name: bool = False  # its label is the name of another model


@dataclass(frozen=True)
class MetricFacts:
    name: str
    k: int | None
    sign: int  # 1 if higher is better, else -1
    testable: bool
    reads_lists: bool
    is_cost: bool = False
    decimals: int = 4


@dataclass(frozen=True)
class CellFacts:
    dataset: str
    model: str
    seed: int
    fold: int
    key: str = ""
    device: str = ""
    threads: int = 0
    environment: str = ""  # a hash of what decides its rounding, or empty if that is not known
    tuned: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    validation: float | None = None  # the `select` metric of the finished model
    fell_back: float | None = None  # the share of ratings that the model had no estimate of
    still_rising: bool = False  # whether it ran out of epochs while validation still improved


@dataclass(frozen=True)
class Facts:
    """An experiment's entry in `manifest.json`: enough to repeat it, and to show it again."""

    title: str
    finished: str
    versions: dict[str, str]
    machine: str
    task: str
    exclude: str
    candidates: Any
    relevant: float | None
    select: str
    seeds: list[int]
    datasets: dict[str, DatasetFacts]
    models: dict[str, RowFacts]
    cells: list[CellFacts]
    protocol: str = ""  # the task and its rules, in words
    repeats: float | None = None  # the share of training events that `exclude` was chosen by
    select_sign: int = 1
    metrics: dict[str, MetricFacts] = field(default_factory=dict)
    slices: dict[str, list[str]] = field(default_factory=dict)  # each plugin's parts
    figures: list[str] = field(default_factory=list)  # the x axis of each
    reference: str | None = None
    skipped: list[str] = field(default_factory=list)  # datasets that could not be had
    departures: list[str] = field(default_factory=list)  # from the default rules, in words


@dataclass(frozen=True, eq=False)
class TopLists:
    """A cell's targets and best items for each test query, as places in `item_ids`."""

    cell: CellName
    item_ids: np.ndarray
    targets: Ragged
    top: Ragged


@dataclass(frozen=True, eq=False)
class Result:
    """One experiment. `results`, `timings`, `curves` and `trials` are as in the CSV files."""

    name: str
    facts: Facts
    results: pd.DataFrame
    timings: pd.DataFrame
    curves: pd.DataFrame
    queries: pd.DataFrame  # for each cell and test query, its user and a column for each metric
    failures: dict[CellName, Failure]
    top_lists: Callable[[], Iterable[TopLists]] = tuple  # from the cache, while the run lasts
    trials: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=TRIALS))

    @property
    def heading(self) -> str:
        title = self.facts.title
        return title if title == self.name else f"{title} ({self.name})"

    @property
    def datasets(self) -> pd.DataFrame:
        counts = {data.entry: data.counts for data in self.facts.datasets.values()}
        rows = [{"dataset": entry, **row} for entry in counts for row in counts[entry]]
        return pd.DataFrame(rows, columns=DATASETS)

    def values(self, dataset: str, model: str, metric: str, part: str = "all") -> np.ndarray | None:
        """Seeds x folds, with one seed for a deterministic row.

        None if any cell failed, and empty if the slice is.
        """
        if any((name.dataset, name.model) == (dataset, model) for name in self.failures):
            return None
        if (rows := self._rows.get((dataset, model, metric, part))) is None:
            return np.empty((0, 0))
        seeds, values = (
            self.results["seed"].to_numpy()[rows],
            self.results["value"].to_numpy()[rows],
        )
        by_seed = [values[seeds == seed] for seed in self.facts.seeds]
        if len(set(map(len, by_seed))) > 1:  # some seed leaves it undefined
            return np.empty((0, 0))
        return np.stack(by_seed[:1] if self.facts.models[model].deterministic else by_seed)

    def mean(self, dataset: str, model: str, metric: str, part: str = "all") -> float:
        values = self.values(dataset, model, metric, part)
        return float(values.mean()) if values is not None and len(values) else np.nan

    def trained(self, dataset: str) -> set[str]:
        """The models that learned in epochs."""
        rows = self.timings
        return set(rows["model"][(rows["dataset"] == dataset) & (rows["epochs"] > 0)])

    def fell_back(self, dataset: str) -> dict[str, float]:
        """For each row, the share of ratings that it had no estimate of."""
        shares: dict[str, list[float]] = {}
        for cell in self.facts.cells:
            if cell.dataset == dataset and cell.fell_back is not None:
                shares.setdefault(cell.model, []).append(cell.fell_back)
        return {label: float(np.mean(each)) for label, each in shares.items()}

    def best_on_validation(self, dataset: str, labels: Collection[str]) -> str | None:
        scores: dict[str, list[float]] = {}
        for cell in self.facts.cells:
            if cell.dataset == dataset and cell.model in labels and cell.validation is not None:
                scores.setdefault(cell.model, []).append(self.facts.select_sign * cell.validation)
        return max(scores, key=lambda label: np.mean(scores[label]), default=None)

    def n_queries(self, dataset: str, part: str = "all") -> int:
        data = self.facts.datasets[dataset]
        return data.slice_sizes.get(part, sum(fold.test_queries for fold in data.folds))

    @cached_property
    def _rows(self) -> dict[Any, Any]:
        return self.results.groupby(["dataset", "model", "metric", "slice"]).indices
