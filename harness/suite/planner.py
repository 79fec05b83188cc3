"""Turns a suite into a plan, and refuses any mistake in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.base.source_map import NOWHERE, Items, Section, Spot, locate
from harness.plugin.base import Choice, choose
from harness.protocol.prepare import Source, choose_steps
from harness.protocol.rules import Rules
from harness.protocol.tasks import TASKS
from harness.suite import schema, yaml_reader
from harness.suite.checks import check_experiment, measure_for, must_be_in, no_repeats
from harness.suite.compose import compose, find_suite
from harness.suite.plan import Data, Experiment, Plan, Row
from harness.suite.published import read_numbers
from harness.suite.rows import for_task, grid_points, labelled, plan_groups, plan_rows, with_search

MAX_CELLS = 100_000


def make_plan(source: str | Path | dict[str, Any], settings: Sequence[str] = ()) -> Plan:
    if isinstance(source, dict):
        name, written, file, baseline, held_to = "suite", locate(source, NOWHERE), None, None, None
    else:
        path = find_suite(source)
        name, written, file = path.stem, yaml_reader.read_file(path), path.resolve()
        beside = path.with_name(f"{name}.baseline.csv")
        baseline = beside if Path(source).is_file() else Path(beside.name)
        held_to = baseline if baseline.exists() else beside
    suite = schema.Suite.model_validate(compose(written, settings))
    datasets = {key: _data(key, entry) for key, entry in suite.datasets.items()}
    groups = plan_groups(suite.groups or Section())
    experiments, n_cells = {}, 0
    for key, entry in suite.experiments.items():
        experiments[key] = _experiment(key, entry, suite, datasets, groups)
        n_cells += experiments[key].n_cells
        if n_cells > MAX_CELLS:
            raise entry.where().error(f"a suite may have at most {MAX_CELLS:,} cells")
    return Plan(name, suite.title or name, experiments, file, baseline, held_to)


def _data(key: str, entry: schema.DatasetEntry) -> list[Data]:
    dataset = choose("dataset", entry.use, entry.with_, entry.where("use"))
    steps = choose_steps(dataset, entry.prepare)
    variants = []
    for point, given in grid_points(entry.split):
        split = choose("split", entry.split.use, given, entry.split.where("use"))
        n_folds = split.build().n_folds
        source = Source(dataset, steps, entry.time_ties, entry.undated, split.build().cut)
        label, where = labelled(key, point), entry.where()
        cited = entry.stands_for, entry.published
        variants.append(Data(label, key, source, split, n_folds, where, point, *cited))
    return variants


def _for_task(data: Data, task: str) -> Data:
    return replace(data, source=replace(data.source, repeats=TASKS[task].session_repeats))


def _rules(entry: schema.Experiment) -> Rules:
    idle = {"rating": ["exclude", "candidates"], "top-n": []}.get(entry.task, ["relevant"])
    for key in idle + ["targets"] * (entry.task != "next-item"):
        if getattr(entry, key) not in (None, "all"):
            raise entry.where(key).error(f"'{key}' has no use in the task '{entry.task}'")
    sampling = None if entry.candidates == "all" else entry.candidates
    exclude = entry.exclude or TASKS[entry.task].exclude or "history"
    if exclude == "liked" and entry.task != "top-n":
        raise entry.where("exclude").error("'exclude: liked' is for the task 'top-n'")
    if "excluded" in entry.drop_targets and entry.task == "rating":
        raise entry.where("drop_targets").error("the task 'rating' excludes nothing")
    no_repeats(entry.drop_targets, "drop_targets", entry)
    targets = entry.targets or "last", tuple(sorted(entry.drop_targets)), entry.test_users
    return Rules(entry.task, exclude, sampling, entry.relevant, *targets)


def _slice(given: Any, spot: Spot, task: str) -> Choice:
    """From `repeat`, or `{by: history_length, at: [2, 5]}`."""
    values = given.copy() if isinstance(given, Section) else Section(spot.where)
    name = values.pop("by", None) if isinstance(given, Section) else given
    if name is None:
        raise spot.where.error("'by' is missing")
    choice = choose("slice", str(name), values, spot.where)
    if task == "rating" and not choice.build().slices_ratings:
        raise spot.where.error(f"ratings cannot be sliced by {name}")
    return choice


def _experiment(
    name: str,
    entry: schema.Experiment,
    suite: schema.Suite,
    datasets: dict[str, list[Data]],
    groups: dict[str, list[Row]],
) -> Experiment:
    must_be_in(TASKS, entry.task, "task", entry.where("task"))
    for place, key in enumerate(entry.datasets):
        must_be_in(datasets, key, "dataset entry", entry.where("datasets", place))
    seeds = entry.seeds or suite.seeds
    measures = [
        measure_for(m, entry.task, entry.where("metrics", i), or_cost=True)
        for i, m in enumerate(entry.metrics)
    ]
    no_repeats(seeds, "seeds", entry if entry.seeds else suite)
    no_repeats(entry.datasets, "datasets", entry)
    no_repeats(measures, "metrics", entry)
    slices = [
        _slice(given, spot, entry.task) for given, spot in (entry.slices or Items()).located()
    ]
    no_repeats([each.name for each in slices], "slices", entry)
    rows = [for_task(row, entry.task) for row in plan_rows(entry.models, groups)]
    rows = [with_search(row, entry.tune) for row in rows]
    figures = entry.figure if isinstance(entry.figure, list) else [entry.figure]
    with entry.where("published").blamed():
        published = [n for source in entry.published for n in read_numbers(source, entry.task)]
    for row in rows:
        if isinstance(row.model, Choice) and not row.model.build().serves(entry.task):
            raise row.where.error(f"'{row.label}' cannot do the task '{entry.task}'")
    experiment = Experiment(
        name=name,
        title=entry.title or name,
        datasets=[_for_task(data, entry.task) for key in entry.datasets for data in datasets[key]],
        rules=_rules(entry),
        select=measure_for(
            entry.select or TASKS[entry.task].select, entry.task, entry.where("select")
        ),
        seeds=seeds,
        rows=rows,
        measures=measures,
        slices=slices,
        figures=[figure.x for figure in figures],
        reference=entry.reference,
        published=published,
        expect=entry.expect,
        exclude_is_open=not (entry.exclude or TASKS[entry.task].exclude),
    )
    check_experiment(entry, figures, experiment)
    return experiment
