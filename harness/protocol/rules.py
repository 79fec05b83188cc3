"""Everything that the rows of a table have in common, given the prepared data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.base.params import Params, param
from harness.plugin.base import Choice

Exclude = Literal["none", "context", "history", "liked"]
Targets = Literal["last", "every", "random"]
Drop = Literal["cold-items", "cold-users", "excluded"]
_DROPPED = {
    "cold-items": "targets that no training event holds are dropped",
    "cold-users": "users with no training event are not scored",
    "excluded": "targets that are excluded are dropped",
}


class Sampling(Params):
    """Rank each target against a few items, and not against all."""

    sample: int | None = param(None, ge=1)
    by: Literal["uniform", "popularity"] | None = None
    file: Path | None = None
    validation: Literal["sampled", "all"] = "sampled"  # all trains as for a full ranking

    def check(self) -> None:
        if (self.sample is None) == (self.file is None) or (self.file and self.by):
            raise ValueError("'candidates' is all, {sample: N, by: ...} or {file: PATH}")

    def __str__(self) -> str:
        drawn = f"{self.sample} items ({self.by or 'uniform'})"
        rivals = f"the items of {self.file.name}" if self.file else drawn
        return f"SAMPLED: ranked against {rivals}" + ", but all in validation" * (
            self.validation == "all"
        )


@dataclass(frozen=True)
class Rules:
    task: str
    exclude: Exclude
    sampling: Sampling | None = None
    relevant: float | None = None  # the least rating that is a like
    targets: Targets = "last"  # which held-out events `next-item` asks for
    drop_targets: tuple[Drop, ...] = ()
    test_users: int | None = None

    @property
    def departures(self) -> list[str]:
        """What it leaves out of the test that the default rules keep."""
        found = [_DROPPED[each] for each in self.drop_targets]
        if self.test_users:
            found.append(f"at most {self.test_users:,} users are scored, drawn at random")
        return found

    def __str__(self) -> str:
        facts = [self.task]
        if self.targets != "last":
            facts.append(f"targets: {self.targets}")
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
