"""Files that are written whole or not at all, and hold arrays but never code."""

import hashlib
import json
import logging
import os
import re
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from harness.errors import InputError, StorageError

FORMAT = 1
_HEADER = "__header__"


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def save(path: Path, arrays: Mapping[str, np.ndarray], facts: Mapping[str, Any]) -> None:
    """Write an `.npz` file. Arrays of strings travel with the facts, as JSON."""
    numeric: dict[str, Any] = {name: a for name, a in arrays.items() if a.dtype != object}
    strings = {name: a.tolist() for name, a in arrays.items() if a.dtype == object}
    header = json.dumps({"format": FORMAT, "facts": dict(facts), "strings": strings})
    numeric[_HEADER] = np.frombuffer(header.encode(), np.uint8)
    with atomic_write(path) as file:
        np.savez(file, **numeric)


def load(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Read what `save` wrote. The zip format's checksums reveal any damage."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop(_HEADER).tobytes())
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is missing, damaged or not written by harness") from error
    if header["format"] > FORMAT:
        raise InputError(f"{path} was written by a newer harness (format {header['format']})")
    arrays |= {name: np.array(a, dtype=object) for name, a in header["strings"].items()}
    return arrays, header["facts"]


def load_cached(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
    """None if the file is missing or damaged, and must be made again."""
    if not path.exists():
        return None
    try:
        return load(path)
    except InputError:
        logging.getLogger("harness").warning("%s is damaged, and will be computed again", path)
        return None


def file_name(name: str) -> str:
    """A file name that steers no path, and that no other name gives."""
    if re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,80}", name):
        return name
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
