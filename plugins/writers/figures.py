"""Draws an experiment's figures. Each has a row of panels for each dataset."""

import io
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

import harness
from harness.report import Report, file_name, grid_axes, grids

Legend = dict[str, Any]
Series = tuple[str, list[Any], list[float]]  # a line's name, its places and its values
LOSS = "training loss"
_NAMES = {"epoch": "learning-curves", "seconds": "by-training-time", "k": "by-cut-off"}


class Figures(harness.Writer):
    """The figures that an experiment asks for, as PNG and PDF files under `figures/`."""

    name = "figures"
    writes = ("figures/{slug}+*",)

    def files(self, report: Report, slug: str) -> harness.Files:
        for each in figures_of(report):
            yield each.path(slug, "png"), each.png
            yield each.path(slug, "pdf"), each.pdf


@dataclass(frozen=True)
class Drawn:
    name: str  # what it shows
    png: bytes
    pdf: bytes

    def path(self, slug: str, kind: str) -> str:
        return f"figures/{slug}+{file_name(self.name)}.{kind}"


@lru_cache(maxsize=1)  # the pages hold them too
def figures_of(report: Report) -> list[Drawn]:
    return [_draw(report, axis) for axis in dict.fromkeys(report.facts.figures)]


@dataclass(frozen=True)
class Panel:
    report: Report
    axis: str
    dataset: str
    metrics: list[str]
    axes: Any

    def mean(self, label: str, part: str = "all") -> float:
        return self.report.mean(self.dataset, label, self.metrics[0], part)


def _draw(report: Report, axis: str) -> Drawn:
    import matplotlib
    from matplotlib.figure import Figure

    facts, datasets = report.facts, list(report.facts.datasets.items())
    if any(axis in data.point for _, data in datasets):  # one line runs across a split's grid
        datasets = list({data.entry: (label, data) for label, data in datasets}.values())
    groups: dict[str, list[str]] = {}
    for metric in [facts.select, LOSS] if axis == "epoch" else facts.metrics:
        if (axis == "k" or axis in facts.slices) and facts.metrics[metric].is_cost:
            continue
        groups.setdefault(facts.metrics[metric].name if axis == "k" else metric, []).append(metric)
    across = min(len(groups), 3) or 1
    down = -(-len(groups) // across) or 1
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42}):
        figure = Figure(
            (4.2 * across + 1.6, 3.2 * down * len(datasets) + 0.4), layout="constrained"
        )
        legend: Legend = {}
        for number, (dataset, data) in enumerate(datasets):
            for place, (name, metrics) in enumerate(groups.items(), 1 + number * down * across):
                axes = figure.add_subplot(down * len(datasets), across, place)
                heading = data.name if axis in data.point else data.heading
                axes.set_title(f"{heading}: {name if len(metrics) > 1 else metrics[0]}")
                kind = "model" if axis == "k" and len(metrics) == 1 else axis
                legend |= _KINDS.get(kind, _lines)(Panel(report, axis, dataset, metrics, axes))
        if legend:
            beside: Any = "outside right center"
            figure.legend(legend.values(), legend, loc=beside, frameon=False)
        figure.suptitle(textwrap.fill(facts.title, 45 * across + 15))
        figure.savefig(png := io.BytesIO(), format="png", dpi=100)
        figure.suptitle("")  # a paper gives it a caption
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return Drawn(_NAMES.get(axis, f"by-{axis}"), png.getvalue(), pdf.getvalue())


def _style(number: int) -> dict[str, Any]:
    marker, line = "osD^vP*X"[number % 8], "-" if number < 10 else "--"
    return {"color": f"C{number % 10}", "linestyle": line, "marker": marker, "markersize": 4}


def _bars(panel: Panel) -> Legend:
    """With the 95% interval of each that has one."""
    axes, labels = panel.axes, list(panel.report.facts.models)
    colours = [_style(number)["color"] for number in range(len(labels))]
    axes.barh(labels, list(map(panel.mean, labels)), color=colours)
    for place, label in enumerate(labels):
        end = panel.mean(label)
        each = panel.report.estimates.get((panel.dataset, label, panel.metrics[0]))
        if each and not np.isnan(each.low):
            axes.plot([each.low, end := each.high], [place, place], color="black", marker="|")
        axes.annotate(f"{panel.mean(label):.3f}", (end, place), (4, -3), textcoords="offset points")
    axes.margins(x=0.2)
    axes.invert_yaxis()
    return {}


def _heat_map(panel: Panel) -> Legend:
    """Of the first grid that has two keys."""
    axes, label_at = grid_axes(grids(panel.report, keys=2)[0])
    (ylabel, downs), (xlabel, acrosses) = axes.items()
    values = np.array([[panel.mean(label_at.get((d, a), "")) for a in acrosses] for d in downs])
    image = panel.axes.imshow(values, cmap="Blues", aspect="auto", alpha=0.7)
    for (down, across), value in np.ndenumerate(values):
        panel.axes.text(across, down, f"{value:.4f}", ha="center", va="center")
    panel.axes.set_xticks(range(len(acrosses)), acrosses)
    panel.axes.set_yticks(range(len(downs)), downs)
    panel.axes.set(xlabel=xlabel, ylabel=ylabel)
    panel.axes.figure.colorbar(image)
    return {}


def _rows_of(table: pd.DataFrame, dataset: str, label: str) -> pd.DataFrame:
    return table[(table["dataset"] == dataset) & (table["model"] == label)]


def _curves(panel: Panel) -> Legend:
    """A faint line for each seed and fold, and their mean for as long as all of them train."""
    legend, axes = {}, panel.axes
    column = "loss" if panel.metrics == [LOSS] else "validation"
    for number, label in enumerate(panel.report.facts.models):
        rows, style = _rows_of(panel.report.curves, panel.dataset, label), _style(number)
        lines = rows.pivot(index="epoch", columns=["seed", "fold"], values=column)
        if len(mean := lines.dropna().mean(axis=1)):
            axes.plot(lines.index, lines.to_numpy(), color=style["color"], alpha=0.3, linewidth=0.8)
            [legend[label]] = axes.plot(mean, markevery=len(mean) // 20 + 1, **style)
    axes.set_xlabel("epoch" if column == "loss" else "epoch (on validation data)")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.grid(alpha=0.3)
    return legend


def _lines(panel: Panel) -> Legend:
    legend, axes = {}, panel.axes
    for number, (name, places, values) in enumerate(_series(panel)):
        if places:
            [legend[name]] = axes.plot(
                places, values, markevery=len(places) // 20 + 1, **_style(number)
            )
        elif values:
            legend[name] = axes.axhline(values[0], **_style(number) | {"marker": ""})
    axes.set_xlabel("seconds of training" if panel.axis == "seconds" else panel.axis)
    if panel.axis == "seconds":
        axes.set_xscale("symlog", linthresh=1)
        axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    return legend


def _series(panel: Panel) -> Iterator[Series]:
    report, axis, dataset, facts = panel.report, panel.axis, panel.dataset, panel.report.facts
    data = facts.datasets[dataset]
    sweeps: dict[str, Series] = {}
    for label, row in facts.models.items():
        timings = _rows_of(report.timings, dataset, label)
        if axis == "k":
            rising = sorted((k, name) for name in panel.metrics if (k := facts.metrics[name].k))
            yield label, [k for k, _ in rising], [report.mean(dataset, label, m) for _, m in rising]
        elif axis == "seconds":
            yield label, [timings["fit_seconds"].mean()], [panel.mean(label)]
        elif axis in data.point:
            points = {n: each for n, each in facts.datasets.items() if each.entry == data.entry}
            values = [report.mean(name, label, panel.metrics[0]) for name in points]
            yield label, [",".join(each.point.values()) for each in points.values()], values
        elif parts := facts.slices.get(axis):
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


_KINDS: dict[str, Callable[[Panel], Legend]] = {"model": _bars, "grid": _heat_map, "epoch": _curves}
