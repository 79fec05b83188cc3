"""A model's attributes as named arrays, and back."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import numpy as np

from harness.base.errors import ModelError

_CSR = ("data", "indices", "indptr", "shape")


def is_torch(value: object) -> bool:
    return any(kind.__module__.partition(".")[0] == "torch" for kind in type(value).__mro__)


def torch_adapter() -> Any:
    """The module that handles torch's objects. Only a model that holds one pays for loading it."""
    return _torch_entry().load()


@cache
def _torch_entry() -> EntryPoint:
    return entry_points(group="harness.adapters")["torch"]


def attribute_arrays(model: object, *, whole: bool = True) -> dict[str, np.ndarray]:
    """An attribute is the array `name`, or several called `name/part`.

    Unless it must be `whole`, one that cannot be saved is left out.
    """
    state = {}
    for name, value in vars(model).items():
        if isinstance(value, np.ndarray | np.generic | int | float | str):
            state[name] = np.asarray(value)
        elif (parts := _parts(value)) is not None:
            state |= {f"{name}/{part}": array for part, array in parts.items()}
        elif _holds_weights(value):
            raise ModelError(
                f"{type(model).__name__}.{name} holds torch's weights; "
                "use a ModuleList, ModuleDict or ParameterList"
            )
        elif whole and name != "params":
            raise ModelError(
                f"{type(model).__name__}.{name} is not an array, a number or a torch module; "
                "make it a local variable of fit, or override state and restore"
            )
    return state


def _holds_weights(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        members = value.values() if isinstance(value, dict) else value
        return any(is_torch(each) and torch_adapter().trainable("", each) for each in members)
    return False


def _parts(value: object) -> dict[str, np.ndarray] | None:
    from scipy import sparse

    if value is None:
        return {"none": np.empty(0)}
    if isinstance(value, sparse.csr_array):
        return {part: np.asarray(getattr(value, part)) for part in _CSR}
    return torch_adapter().parts(value) if is_torch(value) else None


def set_attributes(
    model: object, state: Mapping[str, np.ndarray], build: Callable[[], None]
) -> None:
    """The reverse. `build` is called last but for torch modules, and only if one is missing."""
    from scipy import sparse

    groups: defaultdict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for key, array in state.items():
        name, _, part = key.partition("/")
        groups[name][part] = array
    modules = {name: groups.pop(name) for name in list(groups) if "module" in groups[name]}
    for name, parts in groups.items():
        value: Any = None
        if "" in parts:
            value = parts[""] if parts[""].ndim else parts[""].item()
        elif "indptr" in parts:
            *arrays, shape = (parts[part] for part in _CSR)
            value = sparse.csr_array(tuple(arrays), shape=tuple(shape))
        elif "none" not in parts:
            value = torch_adapter().restored(getattr(model, name, None), parts)
        setattr(model, name, value)
    if any(getattr(model, name, None) is None for name in modules):
        build()
    for name, parts in modules.items():
        if (module := getattr(model, name, None)) is None:
            raise ModelError(
                f"to be saved and loaded, {type(model).__name__} needs a method `build` "
                f"that makes self.{name}"
            )
        torch_adapter().restored(module, parts)
