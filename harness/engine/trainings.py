"""Lets cells that train alike share the work, through their checkpoints.

A model is trained alike for a full and a sampled ranking, in a trial and in the row that it won,
and as a row and as a part of a blend. The later cell resumes from the earlier one's end.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from harness.engine.cell import Cell
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import cell_key
from harness.plugin.base import Choice
from harness.plugin.checkpoint import Checkpoint

MOST_BYTES = 10**9  # of finished trainings. The newest stay


@dataclass
class Trainings:
    cell: Cell
    folder: Path
    fingerprints: Fingerprints
    paths: set[Path] = field(default_factory=set)

    def checkpoint(self, model: Choice, seed: int) -> Checkpoint:
        """That of this model under the cell's protocol, less what only the test reads."""
        protocol, rules = self.cell.protocol, self.cell.protocol.rules
        if rules.sampling and rules.sampling.validation == "all":
            protocol = replace(protocol, rules=replace(rules, sampling=None))
        untested = replace(self.cell, protocol=protocol, list_length=0, tested=False, bars=())
        key = cell_key(replace(untested, model=model, seed=seed), self.fingerprints)
        path = self.folder / f"{key.digest}.checkpoint"
        self.paths.add(path)
        with suppress(OSError):
            path.with_suffix(".trained").replace(path)
        inputs = partial(self.fingerprints.observed, *key.modules)
        return Checkpoint(path, inputs, self.fingerprints.changed)

    def finish(self) -> None:
        """Another worker may be moving the same files, and a lost one costs only time."""
        for path in self.paths:
            with suppress(OSError):
                path.replace(path.with_suffix(".trained")).touch()
                self._trim()

    def _trim(self) -> None:
        total = 0
        for path in sorted(self.folder.glob("*.trained"), key=lambda path: -path.stat().st_mtime):
            total += path.stat().st_size
            if total > MOST_BYTES:
                path.unlink()
