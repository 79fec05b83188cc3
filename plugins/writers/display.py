"""What the command line shows while a suite runs: progress on stderr, tables on stdout."""

import sys
import threading
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from harness import CellName, Epoch, hookimpl
from harness.report import Report, printable
from harness_plugins.writers.pace import Pace
from harness_plugins.writers.terminal import terminal

QUIET_SECONDS = 30  # the longest that a run with no terminal says nothing


class Display:
    def __init__(self) -> None:
        console = Console(stderr=True)
        self.progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.completed}/{task.total} {task.fields[note]}", markup=False),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_terminal,
        )
        self.bars: dict[CellName, TaskID | None] = {}  # of the cells that have not ended
        self.overall, self.total = self.progress.add_task("cells", note=""), 0
        self.lock, self.pace = threading.Lock(), Pace()
        self.latest, self.timer = "", threading.Timer(0, str)

    def close(self) -> None:
        self.timer.cancel()
        if self.progress.live.is_started:
            self.progress.stop()

    @hookimpl
    def harness_run_planned(self, forecast: Any) -> None:
        print(printable("\n".join(forecast.lines())), file=sys.stderr)
        self.pace = Pace()

    @hookimpl
    def harness_cells_planned(self, cells: list[CellName]) -> None:
        self.bars |= dict.fromkeys(cells)
        self.total += len(cells)
        self.pace.plan(cells)
        self.progress.update(self.overall, total=self.total)
        self._resume()

    @hookimpl
    def harness_epoch_done(self, cell: CellName, epoch: Epoch) -> None:
        with self.lock:
            if cell not in self.bars:
                return
            if (bar := self.bars[cell]) is None:
                bar = self.bars[cell] = self.progress.add_task(str(cell), note="")
            note = f"epochs, loss {epoch.loss:.3f}"
            if epoch.validation is not None:
                note += f", validation {abs(epoch.validation):.4f}"
            self.latest = f"; {cell} is at epoch {epoch.number}"
            self.progress.update(bar, completed=epoch.number, total=epoch.of, note=note)

    @hookimpl
    def harness_cell_done(self, cell: CellName, seconds: float, error: str | None) -> None:
        with self.lock:
            if (bar := self.bars.pop(cell)) is not None:
                self.progress.remove_task(bar)
            self.pace.add(cell, seconds)
            self.latest = ""
            self.progress.update(self.overall, advance=1, note=self.pace.left())
        self._say(f"{cell}: {'failed' if error else f'{seconds:.1f} s'}")

    @hookimpl
    def harness_experiment_done(self, report: Report) -> None:
        self.close()
        width = Console().width if sys.stdout.isatty() else None
        print(terminal(report, width), flush=True)
        self._resume()

    def _resume(self) -> None:
        if self.bars:
            self.progress.start()
            self._wait()

    def _say(self, news: str = "") -> None:
        """A line of progress, where there is no terminal to draw on."""
        with self.lock:
            if self.progress.disable and (news or self.bars):
                left = f"; {self.pace.left()}" * bool(self.bars)
                count = f"[{self.total - len(self.bars)}/{self.total}]"
                line = f"{count} {news or 'at work' + self.latest}{left}"
                print(printable(line), file=sys.stderr)
            self._wait()

    def _wait(self) -> None:
        self.timer.cancel()
        if self.progress.disable and self.bars:
            self.timer = threading.Timer(QUIET_SECONDS, self._say)
            self.timer.daemon = True
            self.timer.start()
