"""What `tune` asks for: a budget, and the ranges to search."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic import InstanceOf

from harness.base.params import Params, param
from harness.base.source_map import Items, Section, Spot, Where, locate
from harness.plugin.base import Choice, choose

RANGES = ("log", "uniform", "int")


class Budget(Params):
    trials: int = param(ge=1, le=10_000)
    prune: bool = True


class Tuning(Budget):
    space: InstanceOf[Section] | None = None


@dataclass(frozen=True)
class Search:
    trials: int
    prune: bool  # whether a trial that trails earlier ones is stopped
    space: dict[str, Any]  # for each parameter, a list of values or {kind of range: [low, high]}


def with_values(model: Choice, values: dict[str, Any], where: Where) -> Choice:
    return choose("model", model.name, locate(model.params | values, where), where)


def plan_search(model: Choice, given: Section, tuning: Budget, where: Where) -> Search | None:
    """None if there is nothing to search. What a row sets itself stays as it is set."""
    space = tuning.space if isinstance(tuning, Tuning) else None
    if space is None:
        default = model.build().Params.search_space
        space = locate(
            {k: v for k, v in default.items() if k in model.params and k not in given}, where
        )
    for key, options in space.items():
        spot: Spot = space.spots[key]
        if key in given:
            raise spot.where.error(f"'{key}' is both set and tuned")
        for value in _corners(key, options, spot.where):
            with_values(model, {key: value}, spot.where)
    if not space and isinstance(tuning, Tuning):
        raise where.error(f"'{model.name}' has nothing to tune by default; give 'tune' a 'space'")
    return Search(tuning.trials, tuning.prune, json.loads(json.dumps(space))) if space else None


def _corners(key: str, options: Any, where: Where) -> list[Any]:
    """The values whose validity vouches for the rest."""
    if isinstance(options, Items) and options:
        return options
    if isinstance(options, Section) and len(options) == 1:
        [(kind, ends)] = options.items()
        types = (int,) if kind == "int" else (int, float)
        numbers = (
            isinstance(ends, Items) and len(ends) == 2 and all(type(end) in types for end in ends)
        )
        if kind in RANGES and numbers and ends[0] < ends[1] and (kind != "log" or ends[0] > 0):
            # A value between the ends shows whether the parameter takes fractions.
            return ends if kind == "int" else [*ends, ends[0] + (ends[1] - ends[0]) / 3.14159]
    raise where.error(
        f"'{key}' should be a list of values, or {{log|uniform|int: [LOW, HIGH]}}; "
        "log starts above 0"
    )
