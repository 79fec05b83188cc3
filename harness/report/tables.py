"""Arranges an experiment's results as tables, in no format yet."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from harness.judge.comparison import NOT_MEASURED, by_source
from harness.judge.report import Report
from harness.kinds.metric import Measure
from harness.slices import Slicing
from harness.stage import StagedData
from harness.suite.plan import Row

DECIMALS = 4
MARKS = {"better": "▲", "worse": "▼", "": ""}


@dataclass(frozen=True)
class Entry:
    text: str
    bold: bool = False
    mark: str = ""
    detail: str = ""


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

    def rows(self) -> Iterator[tuple[str, tuple[Entry, ...]]]:
        return zip(self.labels, zip(*(c.entries for c in self.columns), strict=True), strict=True)


def tables(report: Report) -> Iterator[Table]:
    experiment, datasets = report.staged.experiment, report.staged.datasets
    if plain := [row.label for row in experiment.rows if len(row.point) != 2]:
        # The points of one split's grid have the dataset in common, so it is named once.
        one_grid = len(datasets) > 1 and len({data.data.entry for data in datasets}) == 1
        columns = [
            _column(report, data, plain, each, "all", data.point if one_grid else data.heading)
            for data in datasets
            for each in experiment.measures
        ]
        yield _with_reported(
            report, Table(datasets[0].name if one_grid else "", "model", plain, columns)
        )
    for data in datasets:
        for rows in grids(experiment.rows):
            if len(rows[0].point) == 2:
                yield from (_two_way(report, data, rows, each) for each in experiment.measures)
        yield from (_sliced(report, data, slicing) for slicing in experiment.slicings)


def _with_reported(report: Report, table: Table) -> Table:
    """Add a row for each model that a paper reports and the suite does not run."""
    reported: dict[str, dict[tuple[str, str], str]] = {}
    for each in report.comparisons:
        number = each.number
        if each.row is None and each.same_data:  # never under the name of another dataset
            comparable = each.reason == NOT_MEASURED
            label = f"{number.model} (reported{'' if comparable else f'; {each.verdict}'})"
            reported.setdefault(label, {})[each.dataset, str(number.measure)] = number.text
    places = product(report.staged.datasets, report.staged.experiment.measures)
    for column, (data, measure) in zip(table.columns, places, strict=True):
        texts = [values.get((data.data.label, str(measure)), "-") for values in reported.values()]
        column.entries.extend(map(Entry, texts))
    return replace(table, labels=[*table.labels, *reported])


def published_tables(report: Report) -> Iterator[Table]:
    for source, comparisons in by_source(report.comparisons).items():
        rows = [
            {
                "dataset": each.dataset,
                "metric": str(each.number.measure),
                "measured": "-" if math.isnan(each.measured) else f"{each.measured:.{DECIMALS}f}",
                "published": each.number.text,
                "verdict": each.verdict,
                "why": each.reason,
            }
            for each in comparisons
        ]
        labels = [f"{each.number.model} {each.number.setting}".strip() for each in comparisons]
        columns = [Column("", name, [Entry(row[name]) for row in rows]) for name in rows[0]]
        yield Table(f"Against {source}", "model", labels, columns)


def grid_axes(rows: list[Row]) -> tuple[list[str], list[str], dict[tuple[str, ...], str]]:
    """Of a grid of two keys: the values of each, and the row at each pair of them."""
    label_at = {tuple(row.point.values()): row.label for row in rows}
    downs, acrosses = (list(dict.fromkeys(values)) for values in zip(*label_at, strict=True))
    return downs, acrosses, label_at


def grids(rows: Sequence[Row]) -> list[list[Row]]:
    grids: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        if row.point:
            grids.setdefault((row.family, *row.point), []).append(row)
    return list(grids.values())


def _entry(
    report: Report, data: StagedData, label: str, measure: Measure, part: str, bold: bool
) -> Entry:
    values = report.values(data.data.label, label, str(measure), part)
    if values is None or not len(values):
        return Entry("failed" if values is None else "-")
    spread = f" ± {values.std(ddof=1):.{DECIMALS}f}" if len(values) > 1 else ""
    text = f"{values.mean():.{DECIMALS}f}{spread}"
    each = report.estimates.get((data.data.label, label, str(measure))) if part == "all" else None
    if each is None:
        return Entry(text, bold)
    test = f"; against {each.reference}, corrected p = {each.p_holm:.2g}" if each.reference else ""
    return Entry(text, bold, MARKS[each.verdict], f"95%: {each.low:.4f} to {each.high:.4f}{test}")


def _column(
    report: Report, data: StagedData, labels: list[str], measure: Measure, part: str, group: str
) -> Column:
    means = [report.mean(data.data.label, label, str(measure), part) for label in labels]
    merits = [measure.sign * round(mean, DECIMALS) for mean in means]
    best = max((merit for merit in merits if not math.isnan(merit)), default=None)
    entries = [
        _entry(report, data, label, measure, part, merit == best and len(labels) > 1)
        for label, merit in zip(labels, merits, strict=True)
    ]
    return Column(group, str(measure), entries)


def _two_way(report: Report, data: StagedData, rows: list[Row], measure: Measure) -> Table:
    down, across = rows[0].point
    downs, acrosses, label_at = grid_axes(rows)
    winner = report.best_on_validation(data.data.label, label_at.values())

    def entry(label: str | None) -> Entry:
        return _entry(report, data, label or "", measure, "all", label == (winner or ""))

    columns = [
        Column("", f"{across}={a}", [entry(label_at.get((d, a))) for d in downs]) for a in acrosses
    ]
    bold = " (bold: best on validation)" if winner else ""
    return Table(f"{rows[0].family} on {data.heading}: {measure}{bold}", down, downs, columns)


def _sliced(report: Report, data: StagedData, slicing: Slicing) -> Table:
    experiment = report.staged.experiment
    labels = [row.label for row in experiment.rows]
    members = [slicing.members(fold.test) for fold in data.folds]
    columns = []
    for part in slicing.names():
        group = f"{part} (n={sum(len(each[part]) for each in members):,})"
        columns += [_column(report, data, labels, m, part, group) for m in experiment.measures]
    return Table(f"{data.heading}, by {slicing.by}", "model", labels, columns)
