"""Arranges an experiment's results as tables, in no format yet."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.kinds.metric import Measure
from harness.kinds.plugin import Choice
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
        columns = [
            _column(measured, data, plain, measure, "all", data.heading)
            for data in datasets
            for measure in experiment.measures
        ]
        yield Table("", "model", plain, columns)
    for data in datasets:
        for rows in _grids(experiment.rows):
            if len(rows[0].point) == 2:
                yield from (_two_way(measured, data, rows, each) for each in experiment.measures)
        yield from (_sliced(measured, data, slicing) for slicing in experiment.slicings)


def _grids(rows: Sequence[Row]) -> list[list[Row]]:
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


def notes(measured: Measured) -> Iterator[str]:
    """What a reader must know in order to trust the tables."""
    experiment = measured.staged.experiment
    several = len(experiment.seeds) > 1 or any(data.n_folds > 1 for data in experiment.datasets)
    yield (
        f"Task {experiment.task}; all items ranked; excluded: {experiment.exclude}; "
        f"chosen by {experiment.select}; seeds: {', '.join(map(str, experiment.seeds))}"
        + (" (mean ± standard deviation)." if several else ".")
    )
    for data in measured.staged.datasets:
        yield _about(data)
        for rows in _grids(experiment.rows):
            if winner := measured.best_on_validation(data.data.label, [r.label for r in rows]):
                yield f"{data.heading}: best of its grid on validation is {winner}."
    ran = {data.data.label for data in measured.staged.datasets}
    if skipped := [data.label for data in experiment.datasets if data.label not in ran]:
        yield f"Skipped for lack of data: {', '.join(skipped)}."


def _about(staged: StagedData) -> str:
    data, source = staged.prepared.data, staged.data.source
    exams = [fold.test for fold in staged.folds]
    unreachable = sum(int(exam.targets.is_in(exam.excluded).sum()) for exam in exams)
    path = source.dataset.params.get("path")
    origin = f"read from {path.rpartition('/')[2]}" if path else source.dataset.build().credit
    undated = [name for name in data.side if name.startswith("relation_")]
    return (
        f"{staged.heading}: {source.dataset.name}{f' ({origin})' if origin else ''}; "
        f"{data.n_users:,} users, {data.n_items:,} items; split {_described(staged.data.split)}; "
        f"{sum(map(len, exams)):,} test queries; "
        f"{sum(fold.cold_targets for fold in staged.folds):,} cold targets"
        + (f"; {unreachable:,} targets are excluded, and count as misses" if unreachable else "")
        + (f"; undated side data, which may leak: {', '.join(undated)}" if undated else "")
        + "."
    )


def _described(choice: Choice) -> str:
    usual = {"seed": 0, "validation": True}
    values = [f"{k}: {v}" for k, v in choice.params.items() if v not in (None, usual.get(k))]
    return f"{choice.name} ({', '.join(values)})" if values else choice.name
