"""A simulated second device: it computes on the CPU, and refuses what CUDA would refuse."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = torch.device("meta")  # a name that every build of torch knows
aten = torch.ops.aten
MAY_MIX = {aten.copy_.default, aten.index.Tensor, aten.index_put_.default, aten.index_put.default}
WAITS = {aten._local_scalar_dense.default, aten.nonzero.default, aten._unique2.default}


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, local):
        layout = {"strides": local.stride(), "storage_offset": local.storage_offset()}
        remote = cls._make_wrapper_subclass(
            cls, local.shape, dtype=local.dtype, device=DEVICE, **layout
        )
        remote.local = local
        return remote

    @classmethod
    def __torch_dispatch__(cls, *call):
        raise RuntimeError("the second device is not in use")


class SecondDevice(TorchDispatchMode):
    waits = 0  # how often the host has had to wait for the device

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        remote = any(isinstance(each, Remote) for each in tensors)
        on_host = any(not isinstance(each, Remote) and each.ndim for each in tensors)
        if remote and on_host and not (operation in MAY_MIX and isinstance(args[0], Remote)):
            raise RuntimeError(f"{operation} has tensors on two devices")
        stays = kwargs["device"] == DEVICE if kwargs.get("device") else remote
        self.waits += remote and (not stays or operation in WAITS)
        host = {"device": torch.device("cpu")} if "device" in kwargs else {}
        inner, options = tree_map(lambda x: getattr(x, "local", x), (args, kwargs | host))
        result = operation(*inner, **options)
        if not stays:
            return result
        result = tree_map(lambda x: Remote(x) if isinstance(x, torch.Tensor) else x, result)
        return return_and_correct_aliasing(operation, args, kwargs, result)
