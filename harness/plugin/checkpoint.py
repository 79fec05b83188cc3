"""A file from which training goes on after an interruption. It holds no code."""

import time
from collections import Counter, OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

from harness.base import archive
from harness.base.errors import ModelError
from harness.plugin.state import is_torch, torch_adapter

_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple)}
_WORK_PER_WRITE = 20  # so that writing a large model takes at most a twentieth of the time


class Checkpoint:
    """One training loop's record. A cell's other loops, such as a refit, share the file."""

    def __init__(self, path: Path, loop: str, seconds: float) -> None:
        self.path, self.loop, self.seconds = path, loop, seconds
        self.due = time.monotonic() + seconds
        self.used = False

    def read(self) -> Any:
        """The record that was last written, or None."""
        arrays, outlines = archive.load_cached(self.path) or ({}, {})
        self.used = self.loop in outlines
        return _unpack(outlines[self.loop], arrays) if self.used else None

    def is_due(self, *, finished: bool) -> bool:
        """A long loop also records its end, in case a later one is interrupted."""
        return time.monotonic() >= self.due or (finished and self.used)

    def write(self, record: Any) -> None:
        """Raises `ModelError` if the record holds more than arrays, tensors and plain data."""
        started, own = time.monotonic(), dict[str, np.ndarray]()
        outline = _pack(record, own, self.loop)
        arrays, outlines = archive.load_cached(self.path) or ({}, {})
        others = {key: a for key, a in arrays.items() if key.rpartition("#")[0] != self.loop}
        archive.save(self.path, others | own, outlines | {self.loop: outline})
        now, self.used = time.monotonic(), True
        pause = max(self.seconds, _WORK_PER_WRITE * (now - started)) if self.seconds else 0
        self.due = now + pause


def _pack(value: Any, arrays: dict[str, np.ndarray], prefix: str) -> Any:
    """An outline in JSON. The arrays that it names are added to `arrays`."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        arrays[key := f"{prefix}#{len(arrays)}"] = np.asarray(value)
        return ["array" if isinstance(value, np.ndarray) else "scalar", key]
    if kind in _SEQUENCES.values():
        return [kind.__name__, [_pack(each, arrays, prefix) for each in value]]
    if kind in _MAPPINGS.values():
        return [kind.__name__, _pack(list(value.items()), arrays, prefix)]
    if is_torch(value) and "tensor" in (parts := torch_adapter().parts(value) or {}):
        return ["tensor", [_pack(parts, arrays, prefix), str(value.device)]]
    raise ModelError(f"a {kind.__name__} cannot be saved")


def _unpack(outline: Any, arrays: dict[str, np.ndarray]) -> Any:
    if not isinstance(outline, list):
        return outline
    kind, content = outline
    if kind in _SEQUENCES:
        return _SEQUENCES[kind](_unpack(each, arrays) for each in content)
    if kind in _MAPPINGS:
        return _MAPPINGS[kind](dict(_unpack(content, arrays)))
    if kind == "tensor":
        parts, device = content
        return torch_adapter().restored(None, _unpack(parts, arrays)).to(device)
    return arrays[content] if kind == "array" else arrays[content][()]
