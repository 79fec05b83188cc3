"""Arranges an experiment's results as tables, in no format yet."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.kinds.metric import Measure
from harness.measure import Measured
from harness.slices import Slicing
from harness.stage import StagedData
from harness.suite.plan import Row

DECIMALS = 4


@dataclass(frozen=True)
class Entry:
    text: str
    bold: bool = False


@dataclass(frozen=True)
class Column:
    group: str
    name: str
    entries: list[Entry]


@dataclass(frozen=True)
class Table:
    caption: str
    corner: str
    labels: list[str]
    columns: list[Column]


def tables(measured: Measured) -> Iterator[Table]:
    experiment, datasets = measured.staged.experiment, measured.staged.datasets
    if plain := [row.label for row in experiment.rows if len(row.point) != 2]:
        # The points of one split's grid have the dataset in common, so it is named once.
        one_grid = len(datasets) > 1 and len({data.data.entry for data in datasets}) == 1
        columns = [
            _column(measured, data, plain, each, "all", data.point if one_grid else data.heading)
            for data in datasets
            for each in experiment.measures
        ]
        yield Table(datasets[0].name if one_grid else "", "model", plain, columns)
    for data in datasets:
        for rows in grids(experiment.rows):
            if len(rows[0].point) == 2:
                yield from (_two_way(measured, data, rows, each) for each in experiment.measures)
        yield from (_sliced(measured, data, slicing) for slicing in experiment.slicings)


def grids(rows: Sequence[Row]) -> list[list[Row]]:
    grids: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        if row.point:
            grids.setdefault((row.family, *row.point), []).append(row)
    return list(grids.values())


def _text(measured: Measured, data: StagedData, label: str, measure: Measure, part: str) -> str:
    values = measured.values(data.data.label, label, str(measure), part)
    if values is None or not len(values):
        return "failed" if values is None else "-"
    spread = f" ± {values.std(ddof=1):.{DECIMALS}f}" if len(values) > 1 else ""
    return f"{values.mean():.{DECIMALS}f}{spread}"


def _column(
    measured: Measured, data: StagedData, labels: list[str], measure: Measure, part: str, group: str
) -> Column:
    means = [measured.mean(data.data.label, label, str(measure), part) for label in labels]
    merits = [measure.sign * round(mean, DECIMALS) for mean in means]
    best = max((merit for merit in merits if not math.isnan(merit)), default=None)
    entries = [
        Entry(_text(measured, data, label, measure, part), merit == best and len(labels) > 1)
        for label, merit in zip(labels, merits, strict=True)
    ]
    return Column(group, str(measure), entries)


def _two_way(measured: Measured, data: StagedData, rows: list[Row], measure: Measure) -> Table:
    down, across = rows[0].point
    label_at = {(row.point[down], row.point[across]): row.label for row in rows}
    downs, acrosses = (list(dict.fromkeys(values)) for values in zip(*label_at, strict=True))
    winner = measured.best_on_validation(data.data.label, label_at.values())

    def entry(label: str | None) -> Entry:
        return Entry(_text(measured, data, label or "", measure, "all"), label == (winner or ""))

    columns = [
        Column("", f"{across}={a}", [entry(label_at.get((d, a))) for d in downs]) for a in acrosses
    ]
    bold = " (bold: best on validation)" if winner else ""
    return Table(f"{rows[0].family} on {data.heading}: {measure}{bold}", down, downs, columns)


def _sliced(measured: Measured, data: StagedData, slicing: Slicing) -> Table:
    experiment = measured.staged.experiment
    labels = [row.label for row in experiment.rows]
    members = [slicing.members(fold.test) for fold in data.folds]
    columns = []
    for part in slicing.names():
        group = f"{part} (n={sum(len(each[part]) for each in members):,})"
        columns += [_column(measured, data, labels, m, part, group) for m in experiment.measures]
    return Table(f"{data.heading}, by {slicing.by}", "model", labels, columns)
