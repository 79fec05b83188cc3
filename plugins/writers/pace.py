"""How long the rest of a run may take, going by the cells that have ended."""

import time
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from harness import CellName


class Pace:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)  # of each model's cells

    def add(self, cell: CellName, seconds: float) -> None:
        self.seconds[_model(cell)].append(seconds)

    def left(self, waiting: Iterable[CellName]) -> str:
        """A cell is taken to cost what its model's have, or else what the average model's have."""
        means = {model: fmean(each) for model, each in self.seconds.items()}
        if not (done := sum(map(sum, self.seconds.values()))):
            return "time left unknown"
        usual = fmean(means.values())
        work = sum(means.get(_model(cell), usual) for cell in waiting)
        return f"about {_spelt((time.monotonic() - self.started) * work / done)} left"


def _model(cell: CellName) -> str:
    return cell.model.partition("[")[0].partition(",")[0]


def _spelt(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
