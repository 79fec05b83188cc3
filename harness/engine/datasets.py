"""Gets a dataset's files, and prepares them unless the cache has the result."""

import hashlib
import json
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.interactions import Interactions
from harness.data.stored import pack_prepared, unpack_prepared
from harness.engine import cache
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import Key
from harness.plugin.dataset import File
from harness.plugin.watch import watching
from harness.protocol import downloads
from harness.protocol.prepare import Source, prepare


@dataclass(frozen=True, eq=False)
class Prepared:
    path: Path
    data: Interactions
    digest: str  # of all that a cell can see, however it was read
    counts: list[dict[str, Any]]  # after loading, then after each step
    notes: list[str]  # what the dataset's reader has to say
    described: dict[str, int]  # how many users and items the side tables know
    file_hashes: dict[str, str]

    @cached_property
    def content_hash(self) -> str:
        """Of the events alone. Baselines store it."""
        return self.data.fingerprint()


def files_of(source: Source, data_dir: Path, offline: bool) -> list[tuple[File, Path | None]]:
    home = data_dir / source.dataset.name
    return [(f, downloads.obtain(f, home, offline)) for f in source.dataset.build().files()]


def prepared_data(
    source: Source, data_dir: Path, cache_dir: Path, offline: bool, fingerprints: Fingerprints
) -> Prepared:
    sought, folder = files_of(source, data_dir, offline), cache_dir / "datasets"
    found = [(file, path) for file, path in sought if path]
    hashes = [path and fingerprints.of_file(path) for _, path in sought]
    key = Key(
        fingerprints,
        Source.__module__,
        {"files": hashes, "ties": source.time_ties, "undated": source.undated}
        | {"cut": source.cut, "repeats": source.repeats},
        {"dataset": source.dataset, **{f"step {n}": step for n, step in enumerate(source.steps)}},
    )
    if stored := dict(cache.find(folder, [key.digest], fingerprints)).get(key.digest):
        path, arrays, facts = stored
        data, _ = unpack_prepared(arrays, facts)
    else:
        with ExitStack() as stack:
            paths = [stack.enter_context(downloads.checked(file, path)) for file, path in found]
            with watching([*key.paths, *(path.resolve() for path in paths)]):
                data, facts = prepare(source, paths)
        arrays, flags = pack_prepared(data)
        facts |= flags | {"digest": _digest(arrays, flags), "name": source.dataset.name}
        path = cache.store(folder, key, arrays, **facts)
    file_hashes = {str(path): fingerprints.of_file(path) for _, path in found}
    about = {name: facts[name] for name in ("digest", "counts", "notes", "described")}
    return Prepared(path, data, **about, file_hashes=file_hashes)


def _digest(arrays: dict[str, np.ndarray], flags: dict[str, Any]) -> str:
    content = hashlib.sha256(json.dumps(flags).encode())
    for name, array in arrays.items():
        content.update(f"{name} {array.dtype} {array.shape}".encode())
        is_text = array.dtype == object
        content.update(json.dumps(array.tolist()).encode() if is_text else array.tobytes())
    return content.hexdigest()
