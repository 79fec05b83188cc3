"""The files that a cell needs on a machine that shares no disk with this one."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.fingerprint import Fingerprints, files_in
from harness.kinds.plugin import Choice
from harness.workers.job import Job


def mirrored(path: Path, root: Path) -> Path:
    """A file's place on a worker. Folders keep their shape, so a plugin finds its neighbours."""
    return root.joinpath(*path.parts[1:])


@dataclass(frozen=True)
class Parcel:
    files: frozenset[Path]
    named: frozenset[str]  # the files and folders that parameters name
    plugin_files: tuple[Path, ...]

    @classmethod
    def of(cls, jobs: Sequence[Job], plugin_files: Sequence[Path]) -> "Parcel":
        """A cell's key covers all that it reads, so the key's makings are the packing list."""
        prints = Fingerprints()
        for job in jobs:
            job.cell.key(prints)
        used = tuple(file for file in plugin_files if file in prints.sources)
        files = {job.cell.prepared for job in jobs}
        files |= {file for path in prints.named for file in files_in(path)}
        files |= {file for file in prints.sources if any(p.parent in file.parents for p in used)}
        return cls(frozenset(files), frozenset(map(str, prints.named)), used)

    def moved(self, job: Job, root: Path) -> Job:
        """The job, with every path pointing under `root`."""
        cell, rules = job.cell, job.cell.protocol.rules

        def choice(given: Choice) -> Choice:
            return replace(given, params_json=json.dumps(_moved(given.params, self.named, root)))

        if rules.sampling and rules.sampling.file:
            file = mirrored(rules.sampling.file, root)
            rules = replace(rules, sampling=rules.sampling.model_copy(update={"file": file}))
        protocol = replace(cell.protocol, split=choice(cell.protocol.split), rules=rules)
        prepared = mirrored(cell.prepared, root)
        cell = replace(cell, prepared=prepared, protocol=protocol, model=choice(cell.model))
        return Job(job.name, cell, mirrored(job.path, root))


def _moved(value: Any, named: Collection[str], root: Path) -> Any:
    if isinstance(value, dict):
        return {key: _moved(each, named, root) for key, each in value.items()}
    if isinstance(value, list):
        return [_moved(each, named, root) for each in value]
    return str(mirrored(Path(value), root)) if value in named else value
