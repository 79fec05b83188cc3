"""Hashes the code, libraries and files that a result depends on, each as a named part.

A part is `module NAME`, `library NAME` or `file MODULE PATH`. A file's path is from the folder of
the module that read it, or from the working folder where MODULE is `.`.
"""

import importlib.metadata
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

import harness
from harness.base.errors import InputError
from harness.base.files import digest
from harness.base.syntax import imported_names, syntax_digest
from harness.plugin import watch

Parts = dict[str, str | None]  # None for what was sought, and is not there

# A library's results depend on these where it builds on them.
_NUMERIC = {"numpy", "scipy", "pandas", "numba", "llvmlite", "torch"}


class Fingerprints:
    """Reads each file once. Make a new one for each run, since files change."""

    def __init__(self) -> None:
        self.of_file = cache(digest)
        self.of_code = cache(self._of_code)
        self.libraries = cache(self._libraries)
        self._source = cache(Path.read_bytes)
        self._modules = cache(lambda name: list(_modules_along(name)))
        self._part = cache(self._present)

    def _of_code(self, *roots: str) -> Parts:
        """What importing these modules runs. It is known without running anything."""
        self._refuse_stale(self.modules(roots, observed=True))
        return self._parts(self.modules(roots))

    def observed(self, *roots: str) -> Parts:
        """What they have been seen to import and read besides."""
        modules, known = self.modules(roots, observed=True), self.of_code(*roots)
        self._refuse_stale(modules)
        parts = {name: value for name, value in self._parts(modules).items() if name not in known}
        for name, spec in modules.items():
            for path, content in watch.reads[name].items() if spec else ():
                is_scratch = path.resolve() in watch.written or (content and not path.exists())
                if spec and not is_scratch:
                    beside = f"{name} {os.path.relpath(path, Path(str(spec.origin)).parent)}"
                    parts[f"file {beside if path.is_absolute() else f'. {path}'}"] = content
        return parts

    def changed(self, parts: Parts) -> list[str]:
        return [name for name, value in parts.items() if self._part(name) != value]

    def modules(
        self, roots: Iterable[str], *, observed: bool = False, everywhere: bool = False
    ) -> dict[str, ModuleSpec | None]:
        """The modules that these lead to. A library is a dead end, and a missing module None."""
        found: dict[str, ModuleSpec | None] = {}
        queue = list(roots)
        while queue:
            for name, spec in self._modules(queue.pop()):
                if name not in found and spec and watch.is_source(name, spec.origin):
                    source = self._source(Path(str(spec.origin)))
                    inside = everywhere and not watch.is_core(name)
                    queue += imported_names(source, spec.parent or "", everywhere=inside)
                    queue += watch.imports[name] if observed else ()
                found[name] = spec
        return found

    def _libraries(self, *roots: str) -> set[str]:
        """The installed libraries that these modules may import, also from within a function."""
        found = self.modules(roots, everywhere=True).items()
        return {name for name, spec in found if spec and not watch.is_source(name, spec.origin)}

    def _parts(self, modules: dict[str, ModuleSpec | None]) -> Parts:
        names = (
            f"{'library' if spec and not watch.is_source(name, spec.origin) else 'module'} {name}"
            for name, spec in modules.items()
        )
        return {name: self._part(name) for name in sorted(names)}

    def _present(self, part: str) -> str | None:
        kind, module, *path = part.split(" ", 2)
        if module == ".":
            return watch.content_of(Path(*path))
        if not (spec := dict(self._modules(module)).get(module)):
            return None
        if kind == "file":
            return watch.content_of(Path(str(spec.origin)).parent.joinpath(*path))
        if watch.is_source(module, spec.origin):
            return syntax_digest(self._source(Path(str(spec.origin))))
        return library_versions(module)

    def _refuse_stale(self, modules: dict[str, ModuleSpec | None]) -> None:
        """In a long Python session, old code would run and be stored under the new code's key."""
        for name, spec in modules.items():
            if spec and name in sys.modules and watch.is_source(name, spec.origin):
                running = syntax_digest(watch.source_of(sys.modules[name]))
                if running != self._part(f"module {name}"):
                    raise InputError(
                        f"{spec.origin} has changed since it was imported; "
                        "reload it or restart Python"
                    )


def _modules_along(name: str) -> Iterator[tuple[str, ModuleSpec | None]]:
    """Each module that has a file along a dotted name, as far as a library. Nothing is imported."""
    top, *rest = name.split(".")
    if top == "harness" and rest and rest[0] in dir(harness):
        top, *rest = getattr(getattr(harness, rest[0]), "__module__", top).split(".")
    if top in sys.stdlib_module_names or getattr(sys.modules.get(top), "__spec__", True) is None:
        return
    if not (spec := importlib.util.find_spec(top)):
        yield top, None
    while spec:
        if spec.has_location and spec.origin:
            yield spec.name, spec
            if not watch.is_source(spec.name, spec.origin):
                return
        folders = list(spec.submodule_search_locations or ())
        spec = PathFinder.find_spec(f"{spec.name}.{rest.pop(0)}", folders) if rest else None


@cache
def library_versions(module: str) -> str:
    top = module.partition(".")[0]
    has_own_name = any(importlib.metadata.distributions(name=top))
    names = {top} if has_own_name else set(_distributions().get(top, ()))
    required = (each for name in names for each in importlib.metadata.requires(name) or ())
    names |= _NUMERIC & {re.split(r"[^\w.-]", each)[0] for each in required if ";" not in each}
    # A build's label, as in 2.6.0+cpu, does not say what a cell computes on.
    versions = (
        (name, importlib.metadata.version(name).partition("+")[0]) for name in sorted(names)
    )
    return " ".join(map("==".join, versions))


_distributions = cache(importlib.metadata.packages_distributions)
