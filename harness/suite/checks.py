"""Refuses a name in an experiment that refers to nothing, or to the wrong thing."""

import itertools
from collections.abc import Iterable, Sequence

from harness.base.errors import suggest
from harness.base.params import Node
from harness.base.source_map import Where
from harness.data.claims import Expectation
from harness.plugin.metric import Measure
from harness.suite import schema
from harness.suite.plan import Experiment


def must_be_in(valid: Iterable[str], name: str, what: str, where: Where) -> None:
    if name not in (valid := list(valid)):
        raise where.error(f"unknown {what} '{name}'; {suggest(name, valid)}")


def no_repeats(values: Sequence[object], key: str, node: Node) -> None:
    seen = set()
    for place, value in enumerate(values):
        if value in seen:
            raise node.where(key, place).error(f"'{key}' lists {value} twice")
        seen.add(value)


def measure_for(text: str, task: str, where: Where, *, or_cost: bool = False) -> Measure:
    with where.blamed():
        measure = Measure.parse(text)
    if measure.is_cost and not or_cost:
        raise where.error(f"'{measure.name}' is a cost, which is never tested or selected on")
    if not measure.is_cost and (measure.metric.reads == "ratings") != (task == "rating"):
        raise where.error(f"the metric '{measure.name}' cannot measure the task '{task}'")
    return measure


def check_experiment(
    entry: schema.Experiment, figures: list[schema.Figure], experiment: Experiment
) -> None:
    rows, datasets = experiment.rows, experiment.datasets
    axes = ["k", "model", "epoch", "seconds", *(each.name for each in experiment.slices)]
    axes += [key for row in rows for key in row.point] + [key for d in datasets for key in d.point]
    axes += ["grid"] if any(len(row.point) == 2 for row in rows) else []
    for figure in figures:
        must_be_in(axes, figure.x, "axis", figure.where("x"))
    if entry.reference is not None:
        must_be_in([row.label for row in rows], entry.reference, "row", entry.where("reference"))
    for row, data in itertools.product(rows, datasets):
        if row.search and not data.split.params["validation"]:
            raise row.where.error(f"'tune' needs validation data, and '{data.label}' has none")
    for expectation in entry.expect:
        _check_expectation(expectation, experiment)


def _check_expectation(expectation: Expectation, experiment: Experiment) -> None:
    labels = [row.label for row in experiment.rows]
    valid = {
        "model": labels,
        "beats": labels,
        "dataset": [data.label for data in experiment.datasets],
        "slice": ["all", *(name for each in experiment.slices for name in each.build().names())],
    }
    for key, names in valid.items():
        if (name := getattr(expectation, key)) is not None:
            must_be_in(names, name, "row" if names is labels else key, expectation.where(key))
    where = expectation.where("metric")
    if (
        measure := measure_for(expectation.metric, experiment.rules.task, where)
    ) not in experiment.measures:
        raise where.error(f"'{measure}' is not among this experiment's 'metrics'")
    if expectation.significant and not measure.metric.testable:
        raise where.error(f"'{measure}' is not a mean over queries, so it cannot be tested")
