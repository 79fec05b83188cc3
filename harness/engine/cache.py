"""A folder of results, each named after its key and after what it turned out to import and read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harness.base import archive
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import Key, hash_of

Stored = tuple[Path, dict[str, np.ndarray], dict[str, Any]]


def store(folder: Path, key: Key, arrays: Mapping[str, np.ndarray], **facts: Any) -> Path:
    """The key's parts go with the result, to say later why another had to be computed."""
    observed = key.fingerprints.observed(*key.modules)
    path = folder / f"{key.digest}-{hash_of(observed)[:16]}.npz"
    archive.save(path, arrays, facts | {"key": key.parts, "observed": observed})
    return path


def find(
    folder: Path, digests: Iterable[str], fingerprints: Fingerprints
) -> Iterator[tuple[str, Stored]]:
    """For each key that has one, a whole result whose imports and files are as they were."""
    by_key = defaultdict(list)
    for path in folder.glob("*-*.npz"):
        by_key[path.name.partition("-")[0]].append(path)
    for digest in digests:
        for path in sorted(by_key[digest]):
            found = archive.load_cached(path)
            if found and not fingerprints.changed(found[1]["observed"]):
                yield digest, (path, *found)
                break
