"""Arranges an experiment's results as tables, in no format yet."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, product

from harness.analysis.published import NOT_MEASURED, by_source
from harness.analysis.report import Report
from harness.data.result import Point

DECIMALS = 4
MARKS = {"better": "▲", "worse": "▼", "": ""}


@dataclass(frozen=True)
class Entry:
    """A table's cell: its text, any mark of significance, and its `detail` for a tooltip."""

    text: str
    bold: bool = False
    mark: str = ""
    detail: str = ""
    merit: float = math.nan  # the value as printed, negated where lower is better


@dataclass(frozen=True)
class Column:
    group: str
    name: str
    entries: list[Entry]


@dataclass(frozen=True)
class Table:
    """Rows by `labels`, and `columns` that each have a `group`, a `name` and `entries`."""

    caption: str
    corner: str
    labels: list[str]
    columns: list[Column]
    compares: bool = True  # whether the best of each column is in bold

    def rows(self) -> Iterator[tuple[str, tuple[Entry, ...]]]:
        return zip(self.labels, zip(*(c.entries for c in self.columns), strict=True), strict=True)

    def spans(self) -> list[tuple[str, int]]:
        """Each group of columns, with its width."""
        groups = groupby(self.columns, lambda column: column.group)
        return [(name, len(list(members))) for name, members in groups]

    def panels(self, fits: Callable[[Table], bool]) -> Iterator[Table]:
        """The table, cut between its columns until each part fits. A group is cut last."""
        if fits(self) or len(self.columns) == 1:
            yield self
            return
        widths = [width for _, width in self.spans()]
        cut = sum(widths[: len(widths) // 2]) or (len(self.columns) + 1) // 2
        for columns in (self.columns[:cut], self.columns[cut:]):
            yield from replace(self, columns=columns).panels(fits)


def tables_of(report: Report) -> Iterator[Table]:
    """The main table, then each dataset's two-way tables and slices."""
    facts = report.facts
    if plain := [label for label, row in facts.models.items() if len(row.point) != 2]:
        # The points of one split's grid have the dataset in common, so it is named once.
        names = {data.entry: data.name for data in facts.datasets.values()}
        one_grid = len(facts.datasets) > 1 and len(names) == 1
        columns = [
            _column(report, dataset, plain, metric, "all", data.at if one_grid else data.heading)
            for dataset, data in facts.datasets.items()
            for metric in facts.metrics
        ]
        caption = "".join(names.values()) if one_grid else ""
        yield _with_reported(report, Table(caption, "model", plain, columns))
    for dataset in facts.datasets:
        for grid in grids(report, keys=2):
            yield from (_two_way(report, dataset, grid, metric) for metric in facts.metrics)
        yield from (_sliced(report, dataset, by) for by in facts.slices)


def _with_reported(report: Report, table: Table) -> Table:
    """Add a row for each model that a paper reports and the suite does not run."""
    reported: dict[str, dict[tuple[str, str], str]] = {}
    for each in report.comparisons:
        number = each.number
        if each.row is None and each.same_data:  # never under the name of another dataset
            comparable = each.reason == NOT_MEASURED
            label = f"{number.model} (reported{'' if comparable else f'; {each.verdict}'})"
            reported.setdefault(label, {})[each.dataset, number.metric] = number.text
    places = product(report.facts.datasets, report.facts.metrics)
    for column, place in zip(table.columns, places, strict=True):
        texts = [values.get(place, "-") for values in reported.values()]
        column.entries.extend(map(Entry, texts))
    return replace(table, labels=[*table.labels, *reported])


def published_tables_of(report: Report) -> Iterator[Table]:
    """For each source, its numbers beside the measured ones."""
    for source, comparisons in by_source(report.comparisons).items():
        rows = [
            {
                "dataset": each.dataset,
                "metric": each.number.metric,
                "measured": "-" if math.isnan(each.measured) else f"{each.measured:.{DECIMALS}f}",
                "published": each.number.text,
                "margin": f"{each.margin:.2g}",
                "verdict": each.verdict,
                "why": each.reason,
            }
            for each in comparisons
        ]
        labels = [f"{each.number.model} {each.number.setting}".strip() for each in comparisons]
        columns = [Column("", name, [Entry(row[name]) for row in rows]) for name in rows[0]]
        yield Table(f"Against {source}", "model", labels, columns, False)


def grids(report: Report, keys: int | None = None) -> list[dict[str, Point]]:
    """The point of each row of each grid; with `keys`, of the grids that have so many."""
    found: dict[tuple[str, ...], dict[str, Point]] = {}
    for label, row in report.facts.models.items():
        if row.point and keys in (None, len(row.point)):
            found.setdefault((row.family, *row.point), {})[label] = row.point
    return list(found.values())


def grid_axes(grid: dict[str, Point]) -> tuple[dict[str, list[str]], dict[tuple[str, ...], str]]:
    """The values of each of a grid's keys, and the row at each combination of them."""
    points = list(grid.values())
    axes = {key: list(dict.fromkeys(point[key] for point in points)) for key in points[0]}
    return axes, {tuple(point.values()): label for label, point in grid.items()}


def _entry(report: Report, dataset: str, label: str, metric: str, part: str, bold: bool) -> Entry:
    values = report.values(dataset, label, metric, part)
    if values is None or not len(values):
        return Entry("failed" if values is None else "-")
    facts = report.facts.metrics[metric]
    shape, merit = f",.{facts.decimals}f", facts.sign * round(values.mean(), facts.decimals)
    varies = values.size > 1 and not (facts.is_cost and values.min() == values.max())
    text = f"{values.mean():{shape}}" + (f" ± {values.std(ddof=1):{shape}}" if varies else "")
    each = report.estimates.get((dataset, label, metric)) if part == "all" else None
    if each is None or math.isnan(each.low):
        return Entry(text, bold, merit=merit)
    test = f"; against {each.reference}, corrected p = {each.p_holm:.2g}" if each.reference else ""
    detail = f"95%: {each.low:.4f} to {each.high:.4f}{test}"
    return Entry(text, bold, MARKS[each.verdict], detail, merit)


def _column(
    report: Report, dataset: str, labels: list[str], metric: str, part: str, group: str
) -> Column:
    entries = [_entry(report, dataset, label, metric, part, False) for label in labels]
    best = max((each.merit for each in entries if not math.isnan(each.merit)), default=None)
    entries = [replace(each, bold=each.merit == best and len(labels) > 1) for each in entries]
    return Column(group, metric, entries)


def _two_way(report: Report, dataset: str, grid: dict[str, Point], metric: str) -> Table:
    axes, label_at = grid_axes(grid)
    (down, downs), (across, acrosses) = axes.items()
    winner = report.best_on_validation(dataset, grid)

    def entry(label: str | None) -> Entry:
        return _entry(report, dataset, label or "", metric, "all", label == (winner or ""))

    columns = [
        Column("", f"{across}={a}", [entry(label_at.get((d, a))) for d in downs]) for a in acrosses
    ]
    family, data = report.facts.models[next(iter(grid))].family, report.facts.datasets[dataset]
    bold = " (bold: best on validation)" if winner else ""
    return Table(f"{family} on {data.heading}: {metric}{bold}", down, downs, columns, False)


def _sliced(report: Report, dataset: str, by: str) -> Table:
    labels, data = list(report.facts.models), report.facts.datasets[dataset]
    columns = [
        _column(report, dataset, labels, metric, part, f"{part} (n={data.slice_sizes[part]:,})")
        for part in report.facts.slices[by]
        for metric, each in report.facts.metrics.items()
        if not each.is_cost
    ]
    return Table(f"{data.heading}, by {by}", "model", labels, columns)
