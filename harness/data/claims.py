"""What a suite says of its results beforehand: its expectations, and a paper's numbers."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from harness.base.params import Node, Params, param


class Expectation(Node):
    model: str
    metric: str
    dataset: str | None = None
    slice: str = "all"
    value: float | None = None
    within: float | None = param(None, ge=0)
    at_least: float | None = None
    at_most: float | None = None
    beats: str | None = None
    by: float | None = param(None, ge=0)
    significant: bool = False

    def check(self) -> None:
        if (self.value is None) != (self.within is None):
            raise ValueError("'value' and 'within' go together")
        if (self.by is not None or self.significant) and self.beats is None:
            raise ValueError("'by' and 'significant' go with 'beats'")
        if self.significant and self.slice != "all":
            raise ValueError("'significant' is for the whole test set, and takes no 'slice'")
        if all(test is None for test in (self.value, self.at_least, self.at_most, self.beats)):
            raise ValueError("give 'value' and 'within', 'at_least', 'at_most' or 'beats'")


class Differences(Params):
    """How a paper's protocol differs from the experiment's. Any makes it not comparable."""

    data: str | None = None
    split: Any = None
    task: str | None = None
    exclude: str | None = None
    candidates: Any = None

    def __str__(self) -> str:
        return "; ".join(f"{key}: {value}" for key, value in self if value is not None)


class Discrepancy(Params):
    model: str
    reason: str


class Counts(Params):
    """A paper's figures about its prepared data, which the report sets beside ours."""

    source: str
    users: int | None = None
    items: int | None = None
    events: int | None = None
    sessions: int | None = None
    session_length: float | None = param(None, "the mean")
    training_sessions: int | None = None
    test_queries: int | None = None


class Source(Params):
    source: str
    file: Path
    protocol: Differences = Differences()
    scale: list[float] | None = param(
        None, "the lowest and highest rating", min_length=2, max_length=2
    )
    discrepancies: list[Discrepancy] = []
    causes: list[Discrepancy] = param([], "of misses; unlike a discrepancy, it keeps the verdict")
    margin: str | None = param(None, "the gap that still reproduces a number: 0.002, or 10%")
    rows: list[str] | None = param(None, "those that run the paper's recipe")
    same_test: bool = param(False, "the split draws the very test set that the paper drew")
    require: bool = param(False, "`check` fails unless its numbers are reproduced")

    def check(self) -> None:
        if self.margin is not None and not 0 < self.margin_of(1) < math.inf:
            raise ValueError(
                "'margin' should be a number above 0, such as 0.002, or a share, such as 10%"
            )

    def cause_of(self, model: str) -> str:
        return "; ".join(each.reason for each in self.causes if plain(each.model) == plain(model))

    def margin_of(self, value: float, default: str = "") -> float:
        text = self.margin if self.margin is not None else default
        try:
            return float(text.rstrip("%")) * (abs(value) / 100 if text.endswith("%") else 1)
        except ValueError:
            return math.nan


@dataclass(frozen=True)
class Number:
    source: Source
    dataset: str
    model: str
    setting: str  # "key=value;key=value" for a point of a grid, or the name of a slice
    metric: str
    text: str
    faults: tuple[str, ...]  # why it is impossible

    @property
    def value(self) -> float:
        return float(self.text)

    @property
    def rounding(self) -> float:
        return rounding_of(self.text)

    def __str__(self) -> str:
        setting = f" [{self.setting}]" if self.setting else ""
        return f"{self.model}{setting} on {self.dataset}: {self.metric} = {self.text}"


def plain(name: str) -> str:
    """A name without its case and punctuation, so that `ItemMean` finds `item-mean`."""
    return re.sub(r"[\W_]", "", name.casefold().replace("+", "p")) or name


def rounding_of(text: str) -> float:
    return 0.5 * 10.0 ** int(Decimal(text).as_tuple().exponent)
