"""Prepared data as one file: in the cache, and beside a saved model."""

from pathlib import Path
from typing import Any

import numpy as np

from harness.base import archive
from harness.data.interactions import Interactions

_ARRAYS = ("users", "items", "times", "session_offsets", "user_ids", "item_ids")


def pack_prepared(data: Interactions) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    arrays = {name: getattr(data, name) for name in _ARRAYS}
    arrays |= {f"side/{name}": data.side[name] for name in sorted(data.side)}
    return arrays, {"dated": data.dated, "has_sessions": data.has_sessions}


def write_prepared(path: Path, data: Interactions) -> None:
    archive.save(path, *pack_prepared(data))


def read_prepared(path: Path) -> tuple[Interactions, dict[str, Any]]:
    return unpack_prepared(*archive.load(path))


def unpack_prepared(
    arrays: dict[str, np.ndarray], facts: dict[str, Any]
) -> tuple[Interactions, dict[str, Any]]:
    fields: dict[str, Any] = {name: arrays.pop(name) for name in _ARRAYS}
    side = {name.removeprefix("side/"): array for name, array in arrays.items()}
    data = Interactions(
        **fields, dated=facts["dated"], has_sessions=facts["has_sessions"], side=side
    )
    return data, facts
