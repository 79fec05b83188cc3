"""How long the rest of a run may take, going by the cells that have ended."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from harness import CellName


class Pace:
    def __init__(self) -> None:
        self.started = time.monotonic()
        # For each model: its cells that have not ended, those that have, and their seconds.
        self.waiting, self.ended = Counter[str](), Counter[str]()
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def plan(self, cells: Iterable[CellName]) -> None:
        self.waiting.update(map(_model, cells))

    def add(self, cell: CellName, seconds: float) -> None:
        model = _model(cell)
        self.waiting[model] -= 1
        self.ended[model] += 1
        self.seconds[model] += seconds

    def left(self) -> str:
        """A cell is taken to cost what its model's have, or else what the average model's have."""
        if not (done := sum(self.seconds.values())):
            return "time left unknown"
        means = {model: total / self.ended[model] for model, total in self.seconds.items()}
        usual = fmean(means.values())
        work = sum(count * means.get(model, usual) for model, count in self.waiting.items())
        return f"about {_spelt((time.monotonic() - self.started) * work / done)} left"


def _model(cell: CellName) -> str:
    return cell.model.partition("[")[0].partition(",")[0]


def _spelt(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
