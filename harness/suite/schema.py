"""The keys of a suite, and the type of each."""

from typing import Annotated, ClassVar, Literal

import pydantic
from pydantic import InstanceOf

from harness.base.params import Node, param
from harness.base.source_map import Items, Section
from harness.data.claims import Counts, Expectation, Source
from harness.protocol.rules import Drop, Exclude, Sampling, Targets
from harness.suite.search import Budget, Tuning


def _one_line(text: str) -> str:
    if not text.strip() or any(ord(c) < 32 or 127 <= ord(c) < 160 for c in text):
        raise ValueError("should be one line of printable text")
    return text


Line = Annotated[str, pydantic.AfterValidator(_one_line)]
Seeds = Annotated[
    list[Annotated[int, pydantic.Field(ge=0, lt=2**63)]], pydantic.Field(min_length=1)
]


class Use(Node):
    shorthand: ClassVar[str | None] = "use"
    use: str
    with_: InstanceOf[Section] | None = param(None, alias="with")


class SplitUse(Use):
    grid: InstanceOf[Section] | None = None


class ModelUse(SplitUse):
    use: str = ""
    like: str | None = None
    label: Line | None = None
    tune: Tuning | None = None


class DatasetEntry(Use):
    shorthand = None  # an entry needs its split too
    prepare: InstanceOf[Items] | None = None
    split: SplitUse
    time_ties: Literal["random", "file"] = "random"
    undated: bool = False
    stands_for: str | None = None
    published: Counts | None = None


class Figure(Node):
    shorthand = "x"
    x: str


class Experiment(Node):
    title: Line | None = None
    datasets: list[str] = param(min_length=1)
    task: str
    candidates: Sampling | Literal["all"] = "all"
    relevant: float | None = None
    exclude: Exclude | None = None
    targets: Targets | None = None
    drop_targets: list[Drop] = []
    test_users: int | None = param(None, ge=1)
    select: str | None = None
    seeds: Seeds | None = None
    models: list[ModelUse] = param(min_length=1)
    metrics: list[str] = param(min_length=1)
    slices: InstanceOf[Items] | None = None
    figure: Figure | list[Figure] = []
    reference: str | None = None
    tune: Budget | None = None
    published: list[Source] = []
    expect: list[Expectation] = []


class Group(Node):
    models: list[ModelUse] = param(min_length=1)


class Suite(Node):
    title: Line | None = None
    seeds: Seeds = [0]
    groups: InstanceOf[Section] | None = None
    datasets: dict[Line, DatasetEntry] = param(min_length=1)
    experiments: dict[Line, Experiment] = param(min_length=1)

    # `compose` has consumed these. They are here so that a misspelling of one is recognised.
    extends: None = None
    replace: None = None
