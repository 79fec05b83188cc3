"""What the command line shows while a suite runs: progress on stderr, tables on stdout."""

import sys
import threading

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from harness import CellName, Epoch, hookimpl
from harness.report import Report, printable
from harness_plugins.writers.terminal import terminal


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
        self.lock = threading.Lock()

    def close(self) -> None:
        if self.progress.live.is_started:
            self.progress.stop()

    @hookimpl
    def harness_cells_planned(self, cells: list[CellName]) -> None:
        self.bars |= dict.fromkeys(cells)
        self.total += len(cells)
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
            self.progress.update(bar, completed=epoch.number, total=epoch.of, note=note)

    @hookimpl
    def harness_cell_done(self, cell: CellName, seconds: float, error: str | None) -> None:
        with self.lock:
            if (bar := self.bars.pop(cell)) is not None:
                self.progress.remove_task(bar)
            self.progress.advance(self.overall)
        if self.progress.disable:
            count = f"[{self.total - len(self.bars)}/{self.total}]"
            print(
                f"{count} {printable(str(cell))}: {'failed' if error else f'{seconds:.1f} s'}",
                file=sys.stderr,
            )

    @hookimpl
    def harness_experiment_done(self, report: Report) -> None:
        self.close()
        width = Console().width if sys.stdout.isatty() else None
        print(terminal(report, width), flush=True)
        self._resume()

    def _resume(self) -> None:
        if self.bars:
            self.progress.start()
