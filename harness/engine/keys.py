"""Cache keys: all that is known of a result before it is computed."""

import hashlib
import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.base.files import files_in
from harness.base.params import Params
from harness.engine.cell import Cell
from harness.engine.fingerprints import Fingerprints
from harness.plugin import registry, watch
from harness.plugin.base import Choice, Plugin
from harness.plugin.model import Child

CPU_ONLY = {
    "duckdb",
    "llvmlite",
    "numba",
    "numpy",
    "pandas",
    "psutil",
    "pyarrow",
    "scipy",
    "sklearn",
}


def hash_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@dataclass
class Key:
    """Made from the core's module that does the work, its settings, and its plugins by role."""

    fingerprints: Fingerprints
    module: str
    settings: Mapping[str, Any]
    plugins: Mapping[str, Choice | Params | None]
    modules: list[str] = field(init=False)  # that one, and the plugins'
    paths: list[Path] = field(init=False)  # that parameters name
    parts: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        self.modules, self.paths = [self.module], []
        self.parts = {"python": platform.python_version(), **self.settings}
        for role, given in self.plugins.items():
            if isinstance(given, Choice):
                self.parts[role] = self._of_plugin(given.build())
            elif given:
                self.parts[role] = self._content(given, given.model_dump(mode="json"))
        self.parts |= self.fingerprints.of_code(*self.modules)

    @cached_property
    def digest(self) -> str:
        return hash_of(self.parts)[:40]

    @property
    def is_local(self) -> bool:
        return any(part.startswith("class ") for part in self.parts)

    @property
    def libraries(self) -> set[str]:
        return self.fingerprints.libraries(*self.modules)

    def _of_plugin(self, plugin: Plugin) -> dict[str, Any]:
        cls, params = type(plugin), plugin.params
        self.modules += [base.__module__ for base in cls.__mro__ if issubclass(base, Plugin)]
        watch.packages.add(cls.__module__.partition(".")[0])
        if cls in (found := registry.current()).classes:
            # Its source, and the variables that it reads, cannot be known: it serves one run.
            self.parts[f"class {cls.__name__}"] = found.run_id
        return {
            "use": cls.__qualname__,
            "with": self._content(params, params.model_dump(mode="json")),
        }

    def _content(self, value: Any, dumped: Any) -> Any:
        """The dumped parameters, with each file replaced by its hash and each child spelt out."""
        if isinstance(value, Child):
            return self._of_plugin(value.build())
        if isinstance(value, Path):
            self.paths.append(value)
            of_file = self.fingerprints.of_file
            return [[str(file.relative_to(value)), of_file(file)] for file in files_in(value)]
        if isinstance(value, Params):
            return {name: self._content(getattr(value, name), dumped[name]) for name in dumped}
        if isinstance(value, dict):
            return dict(zip(dumped, self._content([*value.values()], dumped.values()), strict=True))
        if isinstance(value, list | tuple):
            return list(map(self._content, value, dumped, strict=True))
        return sorted(dumped) if isinstance(value, set | frozenset) else dumped


def cell_key(cell: Cell, fingerprints: Fingerprints) -> Key:
    protocol, rules = cell.protocol, cell.protocol.rules
    settings = {
        "data": cell.data,
        "fold": protocol.fold,
        "task": rules.task,
        "exclude": rules.exclude,
        "relevant": rules.relevant,
        "targets": [rules.targets, list(rules.drop_targets), rules.test_users],
        "cut-off of select": cell.select.k,
        "seed": cell.seed,
        "device": cell.device,
        "threads": cell.threads,
        "list length": cell.list_length,
        "tested": cell.tested,
        "bars of pruning": [list(bar) for bar in cell.bars],
    }
    plugins = {
        "split": protocol.split,
        "candidates": rules.sampling,
        "select": Choice("metric", cell.select.name, "{}"),
        "model": cell.model,
    }
    return Key(fingerprints, Cell.__module__, settings, plugins)


def can_use_a_device(model: Choice, fingerprints: Fingerprints) -> bool:
    """Whether it imports a library that harness does not know to stay on the CPU."""
    own = Key(fingerprints, Cell.__module__, {}, {"model": model}).libraries
    return bool(own - fingerprints.libraries(Cell.__module__) - CPU_ONLY)
