"""Draws an experiment's figures. Each has a row of panels for each dataset."""

import io
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.judge.report import Report
from harness.kinds.metric import Measure
from harness.report.tables import grid_axes, grids
from harness.suite.plan import Data

Legend = dict[str, Any]
Series = tuple[str, list[Any], list[float]]  # a line's name, its places and its values


@dataclass(frozen=True)
class Panel:
    report: Report
    axis: str
    data: Data
    measures: list[Measure]
    axes: Any

    @property
    def labels(self) -> list[str]:
        return [row.label for row in self.report.staged.experiment.rows]

    def mean(self, label: str, part: str = "all") -> float:
        return self.report.mean(self.data.label, label, str(self.measures[0]), part)


def draw(report: Report, axis: str) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    experiment, datasets = report.staged.experiment, report.staged.datasets
    if any(axis in data.data.point for data in datasets):  # one line runs across a split's grid
        datasets = list({data.data.entry: data for data in datasets}.values())
    groups: dict[str, list[Measure]] = {}
    for measure in [experiment.select] if axis == "epoch" else experiment.measures:
        groups.setdefault(measure.name if axis == "k" else str(measure), []).append(measure)
    across = min(len(groups), 3)
    down = -(-len(groups) // across)
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(
            (4.2 * across + 1.6, 3.2 * down * len(datasets) + 0.4), layout="constrained"
        )
        legend: Legend = {}
        for number, data in enumerate(datasets):
            for place, (name, measures) in enumerate(groups.items(), 1 + number * down * across):
                axes = figure.add_subplot(down * len(datasets), across, place)
                heading = data.name if axis in data.data.point else data.heading
                axes.set_title(f"{heading}: {name if len(measures) > 1 else measures[0]}")
                kind = "model" if axis == "k" and len(measures) == 1 else axis
                legend |= _KINDS.get(kind, _lines)(Panel(report, axis, data.data, measures, axes))
        if legend:
            beside: Any = "outside right center"
            figure.legend(legend.values(), legend, loc=beside, frameon=False)
        figure.suptitle(textwrap.fill(experiment.title, 45 * across + 15))
        figure.savefig(file := io.BytesIO(), format="png", dpi=100)
    return file.getvalue()


def _style(number: int) -> dict[str, Any]:
    marker, line = "osD^vP*X"[number % 8], "-" if number < 10 else "--"
    return {"color": f"C{number % 10}", "linestyle": line, "marker": marker, "markersize": 4}


def _bars(panel: Panel) -> Legend:
    """With the 95% interval of each."""
    axes, labels = panel.axes, panel.labels
    colours = [_style(number)["color"] for number in range(len(labels))]
    axes.barh(labels, list(map(panel.mean, labels)), color=colours)
    for place, label in enumerate(labels):
        end = panel.mean(label)
        if each := panel.report.estimates.get((panel.data.label, label, str(panel.measures[0]))):
            axes.plot([each.low, end := each.high], [place, place], color="black", marker="|")
        axes.annotate(f"{panel.mean(label):.3f}", (end, place), (4, -3), textcoords="offset points")
    axes.margins(x=0.2)
    axes.invert_yaxis()
    return {}


def _heat_map(panel: Panel) -> Legend:
    """Of the first grid that has two keys."""
    rows = next(
        rows for rows in grids(panel.report.staged.experiment.rows) if len(rows[0].point) == 2
    )
    downs, acrosses, label_at = grid_axes(rows)
    values = np.array([[panel.mean(label_at.get((d, a), "")) for a in acrosses] for d in downs])
    image = panel.axes.imshow(values, cmap="Blues", aspect="auto", alpha=0.7)
    for (down, across), value in np.ndenumerate(values):
        panel.axes.text(across, down, f"{value:.4f}", ha="center", va="center")
    ylabel, xlabel = rows[0].point
    panel.axes.set_xticks(range(len(acrosses)), acrosses)
    panel.axes.set_yticks(range(len(downs)), downs)
    panel.axes.set(xlabel=xlabel, ylabel=ylabel)
    panel.axes.figure.colorbar(image)
    return {}


def _lines(panel: Panel) -> Legend:
    legend, axes = {}, panel.axes
    for number, (name, places, values) in enumerate(_series(panel)):
        if places:
            [legend[name]] = axes.plot(
                places, values, markevery=len(places) // 20 + 1, **_style(number)
            )
        elif values:
            legend[name] = axes.axhline(values[0], **_style(number) | {"marker": ""})
    names = {"epoch": "epoch (validation, first seed)", "seconds": "seconds of training"}
    axes.set_xlabel(names.get(panel.axis, panel.axis))
    if panel.axis == "seconds":
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    return legend


def _series(panel: Panel) -> Iterator[Series]:
    report, axis, data = panel.report, panel.axis, panel.data
    experiment, metric = report.staged.experiment, str(panel.measures[0])
    slicing = next((each for each in experiment.slicings if each.by == axis), None)
    sweeps: dict[str, Series] = {}
    for row in experiment.rows:
        label = row.label
        cells = [
            t
            for name, t in report.training.items()
            if (name.dataset, name.model) == (data.label, label)
        ]
        if axis == "k":
            rising = sorted(
                (each for each in panel.measures if each.k), key=lambda each: each.k or 0
            )
            yield (
                label,
                [m.k for m in rising],
                [report.mean(data.label, label, str(m)) for m in rising],
            )
        elif axis == "epoch":
            curve = [value for cell in cells[:1] for _, value in cell.curve if value is not None]
            yield label, list(range(1, len(curve) + 1)), [experiment.select.sign * v for v in curve]
        elif axis == "seconds":
            yield label, [np.mean([t.fit_seconds for t in cells] or np.nan)], [panel.mean(label)]
        elif axis in data.point:
            points = [each for each in experiment.datasets if each.entry == data.entry]
            values = [report.mean(each.label, label, metric) for each in points]
            yield label, [",".join(each.point.values()) for each in points], values
        elif slicing:
            parts = slicing.names()
            places = [part.removeprefix(axis).lstrip("=") or part for part in parts]
            yield label, places, [panel.mean(label, part) for part in parts]
        elif axis in row.point:
            name = " ".join([row.family, *(f"{k}={v}" for k, v in row.point.items() if k != axis)])
            _, places, values = sweeps.setdefault(name, (name, [], []))
            places.append(row.point[axis])
            values.append(panel.mean(label))
        else:
            yield label, [], [panel.mean(label)]
    yield from sweeps.values()


_KINDS: dict[str, Callable[[Panel], Legend]] = {"model": _bars, "grid": _heat_map}
