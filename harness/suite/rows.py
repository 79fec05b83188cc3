"""Expands groups and grids into the rows of a table."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from harness.base.errors import PluginError
from harness.base.source_map import Items, Section
from harness.data.result import Point
from harness.plugin import registry
from harness.plugin.base import Choice, choose
from harness.suite import schema
from harness.suite.checks import must_be_in
from harness.suite.compose import merge
from harness.suite.plan import Row
from harness.suite.search import Budget, plan_search, with_values

MAX_GRID = 5_000


def grid_points(use: schema.SplitUse) -> Iterator[tuple[Point, Section]]:
    """Each point of a grid with its parameters. No grid is one empty point."""
    fixed, grid = use.with_ or Section(use.where()), use.grid or Section()
    for key, values in grid.items():
        if not isinstance(values, Items) or not values:
            raise grid.spots[key].where.error(f"'{key}' should be a list of values to try")
        if key in fixed:
            raise grid.spots[key].where.error(f"'{key}' is in both 'with' and 'grid'")
    if (size := math.prod(map(len, grid.values()))) > MAX_GRID:
        raise use.where("grid").error(f"a grid may have {MAX_GRID:,} points; this has {size:,}")
    for choice in itertools.product(*(values.located() for values in grid.values())):
        point, given = {}, fixed.copy()
        for key, (value, spot) in zip(grid, choice, strict=True):
            point[key] = spot.text or str(value)
            given.put(key, value, spot)
        yield point, given


def labelled(name: str, point: Point) -> str:
    return f"{name}[{','.join(map('='.join, point.items()))}]" if point else name


def plan_groups(written: Section) -> dict[str, list[Row]]:
    """A group may hold the groups written before it."""
    groups: dict[str, list[Row]] = {}
    for name, members in written.items():
        spot = written.spots[name]
        if name in registry.current().names("model"):
            raise spot.where.error(f"the group '{name}' has the name of a model")
        group = schema.Group.model_validate(Section(spot.where).put("models", members, spot))
        groups[name] = plan_rows(group.models, groups)
    return groups


def plan_rows(uses: list[schema.ModelUse], groups: dict[str, list[Row]]) -> list[Row]:
    rows: dict[str, Row] = {}
    for use in uses:
        for row in _like(use, rows) if use.like else _expand(use, groups):
            if row.label in rows:
                first = rows[row.label].where
                raise use.where().error(
                    f"two rows are labelled '{row.label}' (see also {first}); give one a 'label'"
                )
            rows[row.label] = row
    return list(rows.values())


def _expand(use: schema.ModelUse, groups: dict[str, list[Row]]) -> Iterator[Row]:
    if not use.use:
        raise use.where().error("'use' is missing")
    where = use.where("use")
    if use.use in groups:
        if use.model_fields_set != {"use"}:
            raise where.error(f"'{use.use}' is a group, which takes no other key")
        yield from groups[use.use]
        return
    must_be_in([*registry.current().names("model"), *groups], use.use, "model", where)
    family = use.label or use.use
    for point, given in grid_points(use):
        model: Choice | PluginError
        try:
            model = choose("model", use.use, given, where)
        except PluginError as error:  # only its own cells fail
            model = error
        yield with_search(
            Row(labelled(family, point), model, where, family, point, given), use.tune
        )


def _like(use: schema.ModelUse, earlier: dict[str, Row]) -> Iterator[Row]:
    where = use.where("like")
    for key in use.model_fields_set & {"use", "tune"}:
        raise use.where(key).error(f"a row that is 'like' another takes its '{key}' from it")
    if not use.label and not use.grid:
        raise where.error("a row that is 'like' another needs a 'label'")
    must_be_in(earlier, str(use.like), "earlier row", where)
    other = earlier[str(use.like)]
    family = use.label or other.family
    for point, own in grid_points(use):
        given, model = merge(other.given, own), other.model
        if isinstance(model, Choice):
            model = choose("model", model.name, given, where)
        label = labelled(family, point)
        yield Row(label, model, where, family, point, given, like=other.like or other.label)


def for_task(row: Row, task: str) -> Row:
    if not isinstance(model := row.model, Choice):
        return row
    defaults = model.build().defaults_for(task, set(row.given))
    return replace(row, model=with_values(model, defaults, row.where)) if defaults else row


def with_search(row: Row, tuning: Budget | None) -> Row:
    if tuning is None or row.search or row.like or not isinstance(row.model, Choice):
        return row
    return replace(row, search=plan_search(row.model, row.given, tuning, row.where))
