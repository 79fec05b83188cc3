"""Rankings as TREC run and qrels files, for trec_eval and its kin."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import numpy as np

from harness.archive import atomic_write, file_name
from harness.cells.store import read_cell
from harness.data.ranking import Ranking
from harness.stage import Staged


def export(staged: Staged, folder: Path) -> None:
    """A query is its number in the test set. Ids are percent-encoded, to hold no space."""
    ids = {
        each.data.label: np.array([quote(name, safe="") for name in each.prepared.data.item_ids])
        for each in staged.datasets
    }
    for cell in staged.cells:
        if not cell.job or not cell.job.path.exists():
            continue
        ranking, _ = read_cell(cell.job.path, cell.fold.test)
        if isinstance(ranking, Ranking):
            name, items = cell.name, ids[cell.name.dataset]
            place = folder / file_name(name.dataset) / f"fold{name.fold}"
            targets, top = ranking.targets, ranking.lists(cell.job.cell.list_length)
            _write(
                place / "qrels.txt", map("{} 0 {} 1\n".format, targets.rows, items[targets.values])
            )
            # The score is minus the rank, because trec_eval would break ties its own way.
            lines = map(
                "{0} Q0 {1} {2} -{2} harness\n".format, top.rows, items[top.values], top.places + 1
            )
            _write(place / f"{file_name(name.model)}.seed{name.seed}.run", lines)


def _write(path: Path, lines: Iterable[str]) -> None:
    with atomic_write(path) as file:
        file.write("".join(lines).encode())
