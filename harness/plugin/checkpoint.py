"""A file from which training goes on after an interruption. It holds no code."""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness.base import archive
from harness.base.errors import ModelError
from harness.plugin.state import is_torch, torch_adapter

_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple)}
SECONDS = 60.0  # the least time between two writes
WORTH_KEEPING = 5.0  # seconds of a loop, from which its end is recorded
_WORK_PER_WRITE = 20  # so that writing a large model takes at most a twentieth of the time


class Checkpoint:
    """A record for each of a cell's training loops, such as a fit and its refit.

    `inputs` describes what the cell has imported and read. Records count only while `changed`
    finds nothing new in that description.
    """

    def __init__(
        self,
        path: Path,
        inputs: Callable[[], Any] = dict,
        changed: Callable[[Any], object] = lambda inputs: False,
    ) -> None:
        self.path, self._inputs, self._due = path, inputs, time.monotonic() + SECONDS
        self._outlines: dict[str, Any] = {}
        self._begun, self._began = 0, 0.0
        if (found := archive.load_cached(path)) and not changed(found[1]["inputs"]):
            self._outlines = found[1]["loops"]

    def begin(self) -> tuple[str, Any]:
        """A name for the next loop, and the record that it last wrote, or None."""
        self._begun, self._began = self._begun + 1, time.monotonic()
        loop = str(self._begun)
        arrays = self._arrays() if loop in self._outlines else {}
        return loop, _unpack(self._outlines.get(loop), arrays)

    def is_due(self, loop: str, *, finished: bool) -> bool:
        """A long loop also records its end, for an interrupted cell or one that trains alike."""
        is_long = loop in self._outlines or time.monotonic() >= self._began + WORTH_KEEPING
        return time.monotonic() >= self._due or (finished and is_long)

    def write(self, loop: str, record: Any) -> None:
        """Raises `ModelError` if the record holds more than arrays, tensors and plain data."""
        started, own = time.monotonic(), dict[str, np.ndarray]()
        outline = _pack(record, own, loop)
        others = {key: a for key, a in self._arrays().items() if key.partition("#")[0] != loop}
        self._outlines[loop] = outline
        archive.save(self.path, others | own, {"loops": self._outlines, "inputs": self._inputs()})
        now = time.monotonic()
        self._due = now + (SECONDS and max(SECONDS, _WORK_PER_WRITE * (now - started)))

    def _arrays(self) -> dict[str, np.ndarray]:
        """The file's, with its outlines: another run of this cell may have replaced it."""
        found = archive.load_cached(self.path) if self._outlines else None
        self._outlines = found[1]["loops"] if found else {}
        return found[0] if found else {}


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
