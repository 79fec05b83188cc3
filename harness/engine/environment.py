"""What decides how a machine rounds. Where it is the same, so are a cell's numbers."""

import importlib.metadata
import os
import platform
from functools import cache

from harness.engine.keys import hash_of

_NUMERIC = ("numpy", "scipy", "numba", "torch", "scikit-learn")
# Variables that begin so choose the instructions that a library uses.
_SETTINGS = (
    "ATEN_",
    "DNNL_",
    "GLIBC_TUNABLES",
    "MKL_",
    "NPY_",
    "NUMBA_CPU_",
    "ONEDNN_",
    "OPENBLAS_",
)


@cache
def versions() -> dict[str, str]:
    found = {
        "harness": importlib.metadata.version("recsys-harness"),
        "python": platform.python_version(),
    }
    return found | {
        name: importlib.metadata.version(name)
        for name in (*_NUMERIC, "pandas", "duckdb", "pyarrow")
    }


def environment(device: str, threads: int) -> str:
    """A hash of the processor, the numeric libraries and their settings. A GPU has none."""
    from llvmlite import binding

    if device != "cpu":
        return ""
    settings = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_SETTINGS) and not name.endswith("_NUM_THREADS")
    }
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    system = platform.system(), platform.machine(), platform.libc_ver()
    libraries = [versions()[name] for name in ("python", *_NUMERIC)]
    return hash_of([processor, system, libraries, settings, threads])[:12]
