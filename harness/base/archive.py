"""`.npz` files that hold arrays and JSON, and never code."""

import json
import logging
import zipfile
from collections.abc import Mapping
from contextlib import suppress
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
    header = {"format": FORMAT, "facts": dict(facts), "strings": strings, "arrays": list(numeric)}
    numeric[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_write(path) as file:
        np.savez(file, **numeric)


def load(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Read what `save` wrote. The zip format's checksums reveal any damage."""
    try:
        with zipfile.ZipFile(path) as stored:
            arrays = {name.removesuffix(".npy"): _read(stored, name) for name in stored.namelist()}
        header = json.loads(arrays.pop(_HEADER).tobytes())
        if header.get("arrays", list(arrays)) != list(arrays):
            raise ValueError("the zip directory, which has no checksum, has lost a name")
    except Exception as error:  # a changed byte can make zipfile or NumPy raise almost anything
        raise InputError(f"{path} is missing, damaged or not written by harness") from error
    check_format(path, header["format"], FORMAT)
    arrays |= {name: np.array(a, dtype=object) for name, a in header["strings"].items()}
    return arrays, header["facts"]


def facts_of(path: Path) -> dict[str, Any]:
    """Without reading the arrays. Empty if the file is damaged."""
    try:
        with zipfile.ZipFile(path) as stored:
            return dict(json.loads(_read(stored, f"{_HEADER}.npy").tobytes())["facts"])
    except Exception:
        return {}


def _read(stored: zipfile.ZipFile, name: str) -> np.ndarray:
    with stored.open(name) as member:
        array: np.ndarray = np.lib.format.read_array(member, allow_pickle=False)
        if member.read():  # the checksum is tested only at the end
            raise ValueError("the array is shorter than its file")
    return array


def load_cached(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
    """None if the file is missing or damaged, and must be made again."""
    if not path.exists():
        return None
    try:
        return load(path)
    except InputError:
        logging.getLogger("harness").warning("%s is damaged, and will be computed again", path)
        with suppress(OSError):
            path.unlink()
        return None
