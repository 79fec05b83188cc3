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
    file_hashes: dict[str, str]

    @cached_property
    def content_hash(self) -> str:
        """Of the events alone. Baselines store it."""
        return self.data.fingerprint()


def prepared_data(
    source: Source, data_dir: Path, cache_dir: Path, offline: bool, fingerprints: Fingerprints
) -> Prepared:
    home, folder = data_dir / source.dataset.name, cache_dir / "datasets"
    sought = [
        (file, downloads.obtain(file, home, offline)) for file in source.dataset.build().files()
    ]
    found = [(file, path) for file, path in sought if path]
    hashes = [path and fingerprints.of_file(path) for _, path in sought]
    key = Key(
        fingerprints,
        Source.__module__,
        {"files": hashes, "time_ties": source.time_ties, "undated": source.undated},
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
    return Prepared(path, data, facts["digest"], facts["counts"], facts["notes"], file_hashes)


def _digest(arrays: dict[str, np.ndarray], flags: dict[str, Any]) -> str:
    content = hashlib.sha256(json.dumps(flags).encode())
    for name, array in arrays.items():
        content.update(f"{name} {array.dtype} {array.shape}".encode())
        is_text = array.dtype == object
        content.update(json.dumps(array.tolist()).encode() if is_text else array.tobytes())
    return content.hexdigest()
