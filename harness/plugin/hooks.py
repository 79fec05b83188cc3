"""The pluggy hooks: one that finds plugins, and the events of a run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:  # `harness list` does not pay for NumPy
    from harness.data.result import CellName
    from harness.plugin.run import Epoch

hookspec = pluggy.HookspecMarker("harness")
hookimpl = pluggy.HookimplMarker("harness")


@dataclass(frozen=True)
class Entry:
    """A plugin that has been found, and perhaps not imported."""

    kind: str
    name: str
    provider: str
    load: Callable[[], Any]


@hookspec
def harness_entries() -> Iterable[Entry]:
    """Offer plugins."""
    raise NotImplementedError


@hookspec
def harness_run_planned(forecast: Any) -> None:
    """The data is ready, and nothing is trained yet. `forecast` is as `harness.dry_run` returns."""


@hookspec
def harness_cells_planned(cells: list[CellName]) -> None:
    """These cells are not in the cache, and will be computed."""


@hookspec
def harness_epoch_done(cell: CellName, epoch: Epoch) -> None:
    """A model has finished an epoch. This may be called from another thread."""


@hookspec
def harness_cell_done(cell: CellName, seconds: float, error: str | None) -> None:
    """A cell has been computed and stored, or has failed."""


@hookspec
def harness_experiment_done(report: Any) -> None:
    """An experiment has been measured. `report.results` holds its rows of `results.csv`."""


@hookspec
def harness_suite_done(outcome: Any) -> None:
    """The run is over. `outcome` is what `harness.run` returns."""
