"""Draws an experiment's `figure`: a panel for each dataset and metric."""

from collections.abc import Iterator
from typing import IO, Any

from harness.kinds.metric import Measure
from harness.measure import Measured
from harness.suite.plan import Data

Series = tuple[str, list[str], list[float]]  # a line's name, its places and its values

_MARKERS = "osD^vP*X"


def draw(measured: Measured, file: IO[bytes]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    experiment, datasets = measured.staged.experiment, measured.staged.datasets
    if any(experiment.figure in data.data.point for data in datasets):  # one line runs across them
        datasets = list({data.data.entry: data for data in datasets}.values())
    panels: dict[str, list[Measure]] = {}
    for measure in experiment.measures:
        name = measure.name if experiment.figure == "k" and measure.k else str(measure)
        panels.setdefault(name, []).append(measure)
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure((4.2 * len(panels) + 1.6, 3.2 * len(datasets) + 0.4), layout="constrained")
        grid = figure.subplots(len(datasets), len(panels), squeeze=False)
        legend: dict[str, Any] = {}
        for data, row in zip(datasets, grid, strict=True):
            for (name, measures), axes in zip(panels.items(), row, strict=True):
                across = experiment.figure in data.data.point
                axes.set_title(f"{data.name if across else data.heading}: {name}")
                if experiment.figure == "model" or (
                    experiment.figure == "k" and len(measures) == 1
                ):
                    axes.set_title(f"{data.heading}: {measures[0]}")
                    _bars(axes, measured, data.data.label, measures[0])
                else:
                    legend |= _lines(axes, measured, data.data, measures)
        if legend:
            beside: Any = "outside right center"
            figure.legend(legend.values(), legend, loc=beside, frameon=False)
        figure.suptitle(experiment.title)
        figure.savefig(file, format="png", dpi=110)


def _colour(number: int) -> str:
    return f"C{number % 10}"


def _bars(axes: Any, measured: Measured, dataset: str, measure: Measure) -> None:
    labels = [row.label for row in measured.staged.experiment.rows]
    values = [measured.mean(dataset, label, str(measure)) for label in labels]
    bars = axes.barh(labels, values, color=[_colour(number) for number in range(len(labels))])
    axes.bar_label(bars, fmt="%.3f", padding=2)
    axes.margins(x=0.15)
    axes.invert_yaxis()


def _lines(axes: Any, measured: Measured, data: Data, measures: list[Measure]) -> dict[str, Any]:
    axis, lines = measured.staged.experiment.figure, {}
    for number, (name, places, values) in enumerate(_series(measured, data, measures)):
        style = {"color": _colour(number), "linestyle": "-" if number < 10 else "--"}
        if places:
            x = list(map(int, places)) if axis == "k" else places
            marker = _MARKERS[number % len(_MARKERS)]
            [lines[name]] = axes.plot(x, values, marker=marker, markersize=4, **style)
        else:
            lines[name] = axes.axhline(values[0], **style)
    axes.set_xlabel(axis)
    axes.grid(alpha=0.3)
    return lines


def _series(measured: Measured, data: Data, measures: list[Measure]) -> Iterator[Series]:
    experiment, dataset = measured.staged.experiment, data.label
    axis, metric = experiment.figure or "", str(measures[0])
    slicing = next((each for each in experiment.slicings if each.by == axis), None)
    sweeps: dict[str, Series] = {}
    for row in experiment.rows:
        if axis == "k":
            rising = sorted(measures, key=lambda measure: measure.k or 0)
            values = [measured.mean(dataset, row.label, str(measure)) for measure in rising]
            yield row.label, [str(measure.k) for measure in rising], values
        elif axis in data.point:
            points = [each for each in experiment.datasets if each.entry == data.entry]
            values = [measured.mean(each.label, row.label, metric) for each in points]
            yield row.label, [",".join(each.point.values()) for each in points], values
        elif slicing:
            parts = slicing.names()
            values = [measured.mean(dataset, row.label, metric, part) for part in parts]
            yield row.label, [part.removeprefix(axis).lstrip("=") or part for part in parts], values
        elif axis in row.point:
            others = [f"{key}={value}" for key, value in row.point.items() if key != axis]
            name = " ".join([row.family, *others])
            _, places, values = sweeps.setdefault(name, (name, [], []))
            places.append(row.point[axis])
            values.append(measured.mean(dataset, row.label, metric))
        else:
            yield row.label, [], [measured.mean(dataset, row.label, metric)]
    yield from sweeps.values()
