"""A folder of results, each named after its key and after what it turned out to import and read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from harness.base import archive
from harness.engine.fingerprints import Fingerprints
from harness.engine.keys import Key, hash_of

Stored = tuple[Path, dict[str, np.ndarray], dict[str, Any]]
_OURS = re.compile(r"[0-9a-f]{16,}(-[0-9a-f]+)?\.(npz|checkpoint|trained)")


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    used: float  # when it was last written or read, in seconds since 1970

    @cached_property
    def facts(self) -> dict[str, Any]:
        return archive.facts_of(self.path)


def entries(folder: Path) -> Iterator[Entry]:
    for path in (path for path in folder.glob("*") if _OURS.fullmatch(path.name)):
        with suppress(FileNotFoundError):  # another run may have just removed it
            status = path.stat()
            yield Entry(path, status.st_size, status.st_mtime)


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
                with suppress(OSError):  # a cache may be read-only
                    os.utime(path)  # pruning goes by the last use
                yield digest, (path, *found)
                break
