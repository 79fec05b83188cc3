"""All that a training loop needs to go on as if it had never stopped."""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from harness.plugin.state import is_torch, torch_adapter


class Trainable(Protocol):
    """What `Run.train` asks of a model."""

    def scorer(self, task: str) -> Callable[..., np.ndarray]: ...
    def state(self) -> dict[str, np.ndarray]: ...
    def epoch_state(self) -> dict[str, np.ndarray]: ...
    def restore(self, state: Mapping[str, np.ndarray]) -> None: ...


class Stateful(Protocol):
    """Such as torch's optimisers and schedulers."""

    def state_dict(self) -> Any: ...
    def load_state_dict(self, state: Any, /) -> Any: ...


def capture(model: Trainable, kept: Sequence[Stateful], rng: np.random.Generator) -> dict[str, Any]:
    held = _torch_objects(model, kept)
    return {
        "model": model.state(),
        "kept": [each.state_dict() for each in kept],
        "generators": (rng.bit_generator.state, np.random.get_state(), random.getstate()),
        "torch": torch_adapter().hidden_state(held) if held else None,
    }


def reinstate(
    captured: dict[str, Any], model: Trainable, kept: Sequence[Stateful], rng: np.random.Generator
) -> None:
    model.restore(captured["model"])
    for each, state in zip(kept, captured["kept"], strict=True):
        each.load_state_dict(state)
    rng.bit_generator.state, of_numpy, of_python = captured["generators"]
    np.random.set_state(of_numpy)
    random.setstate(of_python)
    if captured["torch"]:
        torch_adapter().restore_hidden_state(_torch_objects(model, kept), captured["torch"])


def _torch_objects(model: Trainable, kept: Sequence[Stateful]) -> dict[str | int, Any]:
    named: list[tuple[str | int, Any]] = [*vars(model).items(), *enumerate(kept)]
    return {name: value for name, value in named if is_torch(value)}
