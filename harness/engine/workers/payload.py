"""The files that a cell needs on a machine that shares no disk with this one."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.base.files import files_in
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import cell_key
from harness.engine.workers.job import Job
from harness.plugin import watch
from harness.plugin.base import Choice


def mirrored(path: Path, root: Path) -> Path:
    """A file's place on a worker. Folders keep their shape, so a plugin finds its neighbours."""
    return root.joinpath(*path.parts[1:])


@dataclass(frozen=True)
class Payload:
    files: frozenset[Path]
    named: frozenset[str]  # the files and folders that parameters name
    plugin_files: tuple[Path, ...]

    @classmethod
    def of(cls, jobs: Sequence[Job], plugin_files: Sequence[Path]) -> Payload:
        """A cell's key covers all that it reads, so the key's makings are the packing list."""
        fingerprints = Fingerprints()
        keys = [cell_key(job.cell, fingerprints) for job in jobs]
        named = {path for key in keys for path in key.paths}
        roots = {module for key in keys for module in key.modules}
        modules = fingerprints.modules(roots, observed=True, everywhere=True)
        sources = {
            Path(str(s.origin)) for n, s in modules.items() if s and watch.is_source(n, s.origin)
        }
        used = tuple(file for file in plugin_files if file in sources)
        beside = sources | {
            path for name in modules for path in watch.reads[name] if path.is_file()
        }
        files = {job.cell.prepared for job in jobs}
        files |= {file for path in named for file in files_in(path)}
        files |= {file for file in beside if any(p.parent in file.parents for p in used)}
        return cls(frozenset(files), frozenset(map(str, named)), used)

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
        return replace(job, cell=cell, folder=mirrored(job.folder, root))


def _moved(value: Any, named: Collection[str], root: Path) -> Any:
    if isinstance(value, dict):
        return {key: _moved(each, named, root) for key, each in value.items()}
    if isinstance(value, list):
        return [_moved(each, named, root) for each in value]
    return str(mirrored(Path(value), root)) if value in named else value
