"""Cache keys: a hash of everything that a result depends on."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, cast

from harness.errors import InputError
from harness.kinds.model import Child
from harness.kinds.plugin import Choice, Plugin
from harness.params import Params
from harness.read.files import digest

LIBRARIES = ("numpy", "scipy", "pandas", "numba", "torch", "duckdb", "pyarrow")
# Parts of the core that cannot change a stored result.
_WITHOUT_EFFECT = {
    *("cli", "describe", "exporting", "fitting", "judge", "measure", "pytest_plugin"),
    *("recommender", "report", "runner", "scaffold", "schedule", "testing", "workers"),
}


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@cache
def versions() -> dict[str, str]:
    found = {name: importlib.metadata.version(name) for name in LIBRARIES}
    return {"python": sys.version.split()[0], **found}


@cache
def core_key() -> str:
    root = Path(__file__).parent
    parts = [part for part in root.iterdir() if part.stem not in _WITHOUT_EFFECT]
    files = [file for part in parts for file in files_in(part) if file.suffix == ".py"]
    return key_of(sorted(map(digest, files)), versions())


def files_in(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


class Fingerprints:
    """Hashes plugins and files, each once. Make a new one for each run: files change."""

    def __init__(self) -> None:
        self.sources: set[Path] = set()  # every plugin's file that has been hashed
        self.named: set[Path] = set()  # and every path that a parameter gave
        self.of_file = cache(digest)
        self.of_choice = cache(lambda choice: self._of_choice(choice))
        self._of_class = cache(self._sources)
        self._imports = cache(_imports)

    def _of_choice(self, choice: Choice) -> str:
        return key_of(core_key(), choice.name, self._of_plugin(choice.build()))

    def of_params(self, params: Params) -> Any:
        return self._content(params, params.model_dump(mode="json"))

    def _of_plugin(self, plugin: Plugin) -> str:
        cls: type = type(plugin)
        return key_of(cls.__qualname__, self._of_class(cls), self.of_params(plugin.params))

    def _content(self, value: Any, dumped: Any) -> Any:
        """The dumped parameters, with each file and child model replaced by its hash."""
        if isinstance(value, Child):
            return self._of_plugin(value.build())
        if isinstance(value, Path):
            self.named.add(value)
            return [(str(file.relative_to(value)), self.of_file(file)) for file in files_in(value)]
        if isinstance(value, Params):
            return {name: self._content(getattr(value, name), dumped[name]) for name in dumped}
        if isinstance(value, dict):
            return dict(
                zip(dumped, map(self._content, value.values(), dumped.values()), strict=True)
            )
        if isinstance(value, list | tuple):
            return list(map(self._content, value, dumped))
        return sorted(dumped) if isinstance(value, set | frozenset) else dumped

    def _sources(self, cls: type) -> list[str]:
        """The hash of each file that a class builds on, and the version of each library."""
        own_package = cls.__module__.partition(".")[0]
        start = cast(ModuleSpec, sys.modules[cls.__module__].__spec__)
        queue, seen, found = [start], {start.name}, set()
        while queue:
            spec = queue.pop()
            path = Path(spec.origin or "")
            self.sources.add(path)
            found.add(self.of_file(path))
            _refuse_stale_import(spec.name, path, self.of_file(path))
            for name in self._imports(path, spec.parent or ""):
                top = name.partition(".")[0]
                if top in (*sys.stdlib_module_names, *LIBRARIES, "harness"):
                    continue
                for module in _modules(name):
                    if top != own_package and (library := _library_version(top, module)):
                        found.add(library)
                    elif module.name not in seen:
                        seen.add(module.name)
                        queue.append(module)
        return sorted(found)


# For each source file, its hash when it was last keyed, and the import of it that was then live.
_keyed: dict[Path, tuple[str, ModuleSpec | None]] = {}


def _refuse_stale_import(name: str, path: Path, content: str) -> None:
    """In a long Python session, old code would run and be stored under the new code's key."""
    live = getattr(sys.modules.get(name), "__spec__", None)
    old_content, old_import = _keyed.get(path, (content, live))
    if live and content != old_content and (old_import is None or old_import is live):
        _keyed[path] = old_content, live
        raise InputError(f"{path} has changed since it was imported; reload it or restart Python")
    _keyed[path] = content, live


def _imports(path: Path, package: str) -> set[str]:
    """Every name that a file imports, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())) if path.suffix == ".py" else ():
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{base}.{alias.name}" for alias in node.names}
    return names


def _modules(name: str) -> Iterator[ModuleSpec]:
    """Each module that has a file, along a dotted name. Nothing is imported."""
    top, *rest = name.split(".")
    if top in sys.modules and sys.modules[top].__spec__ is None:
        return
    spec = importlib.util.find_spec(top)
    while spec:
        if spec.has_location and spec.origin:
            yield spec
        folders = spec.submodule_search_locations
        spec = (
            PathFinder.find_spec(f"{spec.name}.{rest.pop(0)}", folders)
            if rest and folders
            else None
        )


_distributions = cache(importlib.metadata.packages_distributions)


def _library_version(top: str, module: ModuleSpec) -> str | None:
    """An installed library is known by its version. Other code can be edited, so it is read."""
    if "site-packages" not in Path(module.origin or "").parts:
        return None
    names = _distributions().get(top, [])
    return " ".join(f"{name}=={importlib.metadata.version(name)}" for name in names) or None
