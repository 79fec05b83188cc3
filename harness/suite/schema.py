"""The keys of a suite, and the type of each."""

from typing import Annotated, ClassVar, Literal

import pydantic
from pydantic import InstanceOf

from harness.located import Items, Section, Where
from harness.params import Params, param
from harness.slices import Slicing
from harness.suite.published import Source
from harness.suite.search import Budget, Tuning
from harness.tasks.protocol import Exclude, Sampling


def _one_line(text: str) -> str:
    if not text.strip() or any(ord(c) < 32 or 127 <= ord(c) < 160 for c in text):
        raise ValueError("should be one line of printable text")
    return text


Line = Annotated[str, pydantic.AfterValidator(_one_line)]
Seeds = Annotated[
    list[Annotated[int, pydantic.Field(ge=0, lt=2**63)]], pydantic.Field(min_length=1)
]


class Node(Params):
    """A part of a suite, which can say where any of its keys was written."""

    _section: Section = pydantic.PrivateAttr()

    def _remember(self, section: Section) -> None:
        self._section = section

    def where(self, key: str | None = None, entry: int | str | None = None) -> Where:
        if key is None or key not in self._section:
            return self._section.where
        owner = self._section.spots[key] if entry is None else self._section[key].spots[entry]
        return owner.where


class Use(Node):
    shorthand: ClassVar[str | None] = "use"
    use: str
    with_: InstanceOf[Section] | None = param(None, alias="with")


class SplitUse(Use):
    grid: InstanceOf[Section] | None = None


class ModelUse(SplitUse):
    label: Line | None = None
    tune: Tuning | None = None


class DatasetEntry(Use):
    shorthand = None  # an entry needs its split too
    prepare: InstanceOf[Items] | None = None
    split: SplitUse
    time_ties: Literal["random", "file"] = "random"
    undated: bool = False
    stands_for: str | None = None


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
    select: str | None = None
    seeds: Seeds | None = None
    models: list[ModelUse] = param(min_length=1)
    metrics: list[str] = param(min_length=1)
    slices: list[Slicing] = []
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
