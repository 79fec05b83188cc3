"""`.npz` files that hold arrays and JSON, and never code."""

import json
import logging
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harness.base.errors import InputError
from harness.base.files import atomic_write, check_format

FORMAT = 1
_HEADER = "__header__"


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
    check_format(path, header["format"], FORMAT)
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
