"""torch's modules and tensors as named arrays, and back.

It is the `torch` entry of the group `harness.adapters`, through which any model's state reaches it.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module
from torch.optim.lr_scheduler import LRScheduler

from harness.base.errors import ModelError

Arrays = dict[str, np.ndarray]
_LAYOUTS = {str(each): each for each in (torch.sparse_coo, torch.sparse_csr, torch.sparse_csc)}
_MARK = np.empty(0)  # an array whose name says all


def weights_of(module: Module) -> Arrays:
    """Its `state_dict`. On the CPU the dense arrays are views, not copies."""
    return _to_arrays(module.state_dict())


def load_weights(module: Module, arrays: Mapping[str, np.ndarray]) -> None:
    """In place, so that an optimiser stays valid. What the data sized takes its saved shape."""
    saved, present = _to_tensors(arrays), module.state_dict(keep_vars=True)
    device = next((each.device for each in present.values()), None)
    if missing := present.keys() - saved.keys():
        raise ModelError(f"{type(module).__name__} has weights that were not saved: {missing}")
    for key, new in saved.items():
        old, (path, _, name) = present.get(key), key.rpartition(".")
        if old is not None and old.shape == new.shape and old.layout == new.layout == torch.strided:
            old.detach().copy_(new)
        elif isinstance(old, torch.nn.Parameter):
            old.data = new.to(old)
        elif (owner := dict(module.named_modules(remove_duplicate=False)).get(path)) is not None:
            owner.register_buffer(name, new.to(device))
        else:
            raise ModelError(f"{type(module).__name__} should make its layer '{path}' in `build`")


def parts(value: Any) -> Arrays | None:
    """The arrays that stand for an attribute of a model, or None if it cannot be saved."""
    if isinstance(value, Module):
        return {"module": _MARK} | {f"module/{key}": a for key, a in weights_of(value).items()}
    if isinstance(value, Tensor):
        return _to_arrays({"tensor": value})
    if isinstance(value, torch.device):
        return {"device": _MARK}
    return {} if isinstance(value, torch.optim.Optimizer | LRScheduler) else None


def restored(present: Any, parts: Arrays) -> Any:
    """The reverse of `parts`, given the attribute's present value. New things are on the CPU."""
    if "module" in parts:
        weights = {k.removeprefix("module/"): a for k, a in parts.items() if k != "module"}
        load_weights(present, weights)
        return present
    if "device" in parts:
        return present or torch.device("cpu")
    new = _to_tensors(parts)["tensor"]
    if not isinstance(present, Tensor):
        return new
    if present.is_leaf and present.requires_grad:  # an optimiser may hold it
        present.data = new.to(present)
        return present
    return new.to(present.device)


def trainable(name: str, value: Any) -> Arrays:
    """Copies of the weights that an attribute holds, less those that are frozen."""
    named = value.named_parameters(name) if isinstance(value, Module) else [(name, value)]
    weights = {k: w for k, w in named if isinstance(w, Tensor) and w.requires_grad and w.is_leaf}
    return {key: array.copy() for key, array in _to_arrays(weights).items() if array.size}


def hidden_state(held: Mapping[Any, Any]) -> dict[str, Any]:
    """What steers training and is in no `state_dict`: generators, and layers' own attributes."""
    return {
        "cpu": torch.get_rng_state(),
        "cuda": torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else [],
        "layers": {
            key: {k: v for k, v in vars(layer).items() if isinstance(v, int | float | Tensor)}
            for key, layer in _layers(held)
        },
    }


def restore_hidden_state(held: Mapping[Any, Any], state: dict[str, Any]) -> None:
    torch.set_rng_state(state["cpu"])
    torch.cuda.set_rng_state_all(state["cuda"])
    for key, layer in _layers(held):
        for name, value in state["layers"][key].items():
            if isinstance(value, Tensor):
                value = restored(getattr(layer, name, None), _to_arrays({"tensor": value}))
            setattr(layer, name, value)


def _layers(held: Mapping[Any, Any]) -> Iterator[tuple[str, Module]]:
    for name, value in held.items():
        if isinstance(value, Module):
            yield from value.named_modules(prefix=str(name))


def _to_arrays(tensors: Mapping[str, Any]) -> Arrays:
    arrays = {}
    for name, value in tensors.items():
        if not isinstance(value, Tensor):  # a module's extra state
            raise ModelError(f"{name} is not a tensor; override state and restore")
        value = value.detach().cpu()
        if value.layout != torch.strided:
            entries = value.to_sparse_coo().coalesce()
            arrays[f"{name}/indices"] = entries.indices().numpy()
            arrays[f"{name}/shape"] = np.array(value.shape)
            arrays[f"{name}/layout"] = np.array(str(value.layout))
            value = entries.values()
        arrays[name] = (value.float() if value.dtype == torch.bfloat16 else value).numpy()
    return arrays


def _to_tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    tensors = {name: torch.tensor(array) for name, array in arrays.items() if "/" not in name}
    for name, values in tensors.items():
        if f"{name}/layout" in arrays:
            indices, shape = torch.tensor(arrays[f"{name}/indices"]), arrays[f"{name}/shape"]
            entries = torch.sparse_coo_tensor(
                indices, values, shape.tolist(), check_invariants=True
            ).coalesce()
            tensors[name] = entries.to_sparse(layout=_LAYOUTS[arrays[f"{name}/layout"].item()])
    return tensors
