"""Turns a suite into a plan, and refuses any mistake in it."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness import registry
from harness.errors import PluginError, suggest
from harness.kinds.metric import Measure
from harness.kinds.plugin import Choice, choose
from harness.located import NOWHERE, Items, Section, Where, locate
from harness.prepare import Source, choose_steps
from harness.suite import schema, yaml_reader
from harness.suite.compose import compose, find_suite
from harness.suite.plan import Data, Experiment, Plan, Point, Row
from harness.suite.published import read_numbers
from harness.suite.search import Budget, plan_search
from harness.tasks import TASKS
from harness.tasks.protocol import Rules

MAX_CELLS = 100_000
MAX_GRID = 5_000


def make_plan(source: str | Path | dict[str, Any], settings: Sequence[str] = ()) -> Plan:
    if isinstance(source, dict):
        name, written, baseline = "suite", locate(source, NOWHERE), None
    else:
        path = find_suite(source)
        name, written = path.stem, yaml_reader.read_file(path)
        baseline = (path.parent if Path(source).is_file() else Path()) / f"{name}.baseline.csv"
    suite = schema.Suite.model_validate(compose(written, settings))
    datasets = {key: _data(key, entry) for key, entry in suite.datasets.items()}
    groups = _groups(suite.groups or Section())
    experiments, n_cells = {}, 0
    for key, entry in suite.experiments.items():
        experiments[key] = _experiment(key, entry, suite, datasets, groups)
        n_cells += experiments[key].n_cells
        if n_cells > MAX_CELLS:
            raise entry.where().error(f"a suite may have at most {MAX_CELLS:,} cells")
    return Plan(name, suite.title or name, experiments, baseline)


def _grid(use: schema.SplitUse) -> Iterator[tuple[Point, Section]]:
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


def _label(name: str, point: Point) -> str:
    return f"{name}[{','.join(map('='.join, point.items()))}]" if point else name


def _data(key: str, entry: schema.DatasetEntry) -> list[Data]:
    dataset = choose("dataset", entry.use, entry.with_, entry.where("use"))
    steps = choose_steps(dataset, entry.prepare)
    source = Source(dataset, steps, entry.time_ties, entry.undated)
    variants = []
    for point, given in _grid(entry.split):
        split = choose("split", entry.split.use, given, entry.split.where("use"))
        n_folds = split.build().n_folds
        variants.append(
            Data(
                _label(key, point),
                key,
                source,
                split,
                n_folds,
                entry.where(),
                point,
                entry.stands_for,
            )
        )
    return variants


def _groups(written: Section) -> dict[str, list[Row]]:
    """A group may hold the groups written before it."""
    groups: dict[str, list[Row]] = {}
    for name, members in written.items():
        spot = written.spots[name]
        if name in registry.current().names("model"):
            raise spot.where.error(f"the group '{name}' has the name of a model")
        group = schema.Group.model_validate(Section(spot.where).put("models", members, spot))
        groups[name] = _rows(group.models, groups)
    return groups


def _rows(uses: list[schema.ModelUse], groups: dict[str, list[Row]]) -> list[Row]:
    rows: dict[str, Row] = {}
    for use in uses:
        for row in _expand(use, groups):
            if row.label in rows:
                first = rows[row.label].where
                raise use.where().error(
                    f"two rows are labelled '{row.label}' (see also {first}); give one a 'label'"
                )
            rows[row.label] = row
    return list(rows.values())


def _expand(use: schema.ModelUse, groups: dict[str, list[Row]]) -> Iterator[Row]:
    where = use.where("use")
    if use.use in groups:
        if use.model_fields_set != {"use"}:
            raise where.error(f"'{use.use}' is a group, which takes no other key")
        yield from groups[use.use]
        return
    _must_be_in([*registry.current().names("model"), *groups], use.use, "model", where)
    family = use.label or use.use
    for point, given in _grid(use):
        model: Choice | PluginError
        try:
            model = choose("model", use.use, given, where)
        except PluginError as error:  # only its own cells fail
            model = error
        yield _tuned(Row(_label(family, point), model, where, family, point, given), use.tune)


def _tuned(row: Row, tuning: Budget | None) -> Row:
    if tuning is None or row.search or not isinstance(row.model, Choice):
        return row
    return replace(row, search=plan_search(row.model, row.given, tuning, row.where))


def _must_be_in(valid: Iterable[str], name: str, what: str, where: Where) -> None:
    if name not in (valid := list(valid)):
        raise where.error(f"unknown {what} '{name}'; {suggest(name, valid)}")


def _no_repeats(values: Sequence[object], key: str, node: schema.Node) -> None:
    seen = set()
    for place, value in enumerate(values):
        if value in seen:
            raise node.where(key, place).error(f"'{key}' lists {value} twice")
        seen.add(value)


def _measure(text: str, task: str, where: Where) -> Measure:
    with where.blamed():
        measure = Measure.parse(text)
    if (measure.metric.reads == "ratings") != (task == "rating"):
        raise where.error(f"the metric '{measure.name}' cannot measure the task '{task}'")
    return measure


def _rules(entry: schema.Experiment) -> Rules:
    idle = {"rating": ["exclude", "candidates"], "top-n": []}.get(entry.task, ["relevant"])
    for key in idle:
        if getattr(entry, key) not in (None, "all"):
            raise entry.where(key).error(f"'{key}' has no use in the task '{entry.task}'")
    if entry.task == "rating" and any(each.by != "history_length" for each in entry.slices):
        raise entry.where("slices").error("ratings can be sliced only by history_length")
    sampling = None if entry.candidates == "all" else entry.candidates
    return Rules(entry.task, entry.exclude or TASKS[entry.task].exclude, sampling, entry.relevant)


def _experiment(
    name: str,
    entry: schema.Experiment,
    suite: schema.Suite,
    datasets: dict[str, list[Data]],
    groups: dict[str, list[Row]],
) -> Experiment:
    _must_be_in(TASKS, entry.task, "task", entry.where("task"))
    for place, key in enumerate(entry.datasets):
        _must_be_in(datasets, key, "dataset entry", entry.where("datasets", place))
    seeds = entry.seeds or suite.seeds
    measures = [
        _measure(m, entry.task, entry.where("metrics", i)) for i, m in enumerate(entry.metrics)
    ]
    _no_repeats(seeds, "seeds", entry if entry.seeds else suite)
    _no_repeats(entry.datasets, "datasets", entry)
    _no_repeats(measures, "metrics", entry)
    _no_repeats([slicing.by for slicing in entry.slices], "slices", entry)
    rows = [_tuned(row, entry.tune) for row in _rows(entry.models, groups)]
    figures = entry.figure if isinstance(entry.figure, list) else [entry.figure]
    with entry.where("published").blamed():
        published = [n for source in entry.published for n in read_numbers(source, entry.task)]
    for row in rows:
        if isinstance(row.model, Choice) and not row.model.build().serves(entry.task):
            raise row.where.error(f"'{row.label}' cannot do the task '{entry.task}'")
    experiment = Experiment(
        name=name,
        title=entry.title or name,
        datasets=[data for key in entry.datasets for data in datasets[key]],
        rules=_rules(entry),
        select=_measure(
            entry.select or TASKS[entry.task].select, entry.task, entry.where("select")
        ),
        seeds=seeds,
        rows=rows,
        measures=measures,
        slicings=entry.slices,
        figures=[figure.x for figure in figures],
        reference=entry.reference,
        published=published,
        expect=entry.expect,
    )
    _check_experiment(entry, figures, experiment)
    return experiment


def _check_experiment(
    entry: schema.Experiment, figures: list[schema.Figure], experiment: Experiment
) -> None:
    rows, datasets = experiment.rows, experiment.datasets
    axes = ["k", "model", "epoch", "seconds", *(each.by for each in entry.slices)]
    axes += [key for row in rows for key in row.point] + [key for d in datasets for key in d.point]
    axes += ["grid"] if any(len(row.point) == 2 for row in rows) else []
    for figure in figures:
        _must_be_in(axes, figure.x, "axis", figure.where("x"))
    if entry.reference is not None:
        _must_be_in([row.label for row in rows], entry.reference, "row", entry.where("reference"))
    for row, data in itertools.product(rows, datasets):
        if row.search and not data.split.params["validation"]:
            raise row.where.error(f"'tune' needs validation data, and '{data.label}' has none")
    for expectation in entry.expect:
        _check_expectation(expectation, experiment)


def _check_expectation(expectation: schema.Expectation, experiment: Experiment) -> None:
    labels = [row.label for row in experiment.rows]
    valid = {
        "model": labels,
        "beats": labels,
        "dataset": [data.label for data in experiment.datasets],
        "slice": ["all", *(name for each in experiment.slicings for name in each.names())],
    }
    for key, names in valid.items():
        if (name := getattr(expectation, key)) is not None:
            _must_be_in(names, name, "row" if names is labels else key, expectation.where(key))
    where = expectation.where("metric")
    if (
        measure := _measure(expectation.metric, experiment.rules.task, where)
    ) not in experiment.measures:
        raise where.error(f"'{measure}' is not among this experiment's 'metrics'")
    if expectation.significant and not measure.metric.testable:
        raise where.error(f"'{measure}' is not a mean over queries, so it cannot be tested")
