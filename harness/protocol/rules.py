"""Everything that the rows of a table have in common, given the prepared data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.base.params import Params, param
from harness.plugin.base import Choice

Exclude = Literal["none", "context", "history"]


class Sampling(Params):
    """Rank each target against a few items, and not against all."""

    sample: int | None = param(None, ge=1)
    by: Literal["uniform", "popularity"] | None = None
    file: Path | None = None

    def check(self) -> None:
        if (self.sample is None) == (self.file is None) or (self.file and self.by):
            raise ValueError("'candidates' is all, {sample: N, by: ...} or {file: PATH}")

    def __str__(self) -> str:
        if self.file:
            return f"SAMPLED: ranked against the items of {self.file.name}"
        return f"SAMPLED: ranked against {self.sample} items ({self.by or 'uniform'})"


@dataclass(frozen=True)
class Rules:
    task: str
    exclude: Exclude
    sampling: Sampling | None = None
    relevant: float | None = None  # the least rating that is a like

    def __str__(self) -> str:
        facts = [self.task]
        if self.task != "rating":
            facts += [str(self.sampling or "all items ranked"), f"excluded: {self.exclude}"]
        if self.relevant is not None:
            facts.append(f"a like is {self.relevant:g} or more")
        return "; ".join(facts)


@dataclass(frozen=True)
class Protocol:
    split: Choice
    fold: int
    rules: Rules
