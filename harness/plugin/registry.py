"""Finds plugins by name, and imports one only when it is used."""

import importlib.metadata
import importlib.util
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from harness.base.errors import InputError, PluginError, explain, suggest
from harness.plugin import hooks, watch
from harness.plugin.hooks import Entry, hookimpl

KINDS = ("model", "dataset", "metric", "slice", "step", "split", "writer")


class _EntryPoints:
    @hookimpl
    def harness_entries(self) -> list[Entry]:
        # Not pluggy's own loader: it imports everything, and drops a duplicate in silence.
        points = importlib.metadata.entry_points()
        package_name = cache(lambda distribution: distribution.name)
        found = []
        for kind in (*KINDS, "hook", "command"):
            for point in points.select(group=f"harness.{kind}s"):
                found.append(Entry(kind, point.name, package_name(point.dist), point.load))
                watch.packages.add(point.module.partition(".")[0])
        return found


class _PluginFile:
    def __init__(self, path: Path, name: str) -> None:
        self.path = path
        self.module = _import_file(path, name)

    @hookimpl
    def harness_entries(self) -> list[Entry]:
        return [
            Entry(member.kind, member.name, str(self.path), partial(getattr, self.module, symbol))
            for symbol, member in vars(self.module).items()
            if _is_plugin_of(self.module, member)
        ]


def _is_plugin_of(module: ModuleType, member: Any) -> bool:
    defined_here = isinstance(member, type) and member.__module__ == module.__name__
    return defined_here and getattr(member, "kind", None) in KINDS and "name" in vars(member)


def _import_file(path: Path, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or not path.is_file():
        raise InputError(f"{path}: no such Python file")
    if str(path.parent) not in sys.path:  # so that it can import its neighbours, as a script can
        sys.path.append(str(path.parent))
    watch.reads.pop(name, None)  # it reads them again, but Python keeps what it imported
    if getattr(sys.modules.get(name), "__file__", None) != str(path):
        watch.imports.pop(name, None)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        with watch.watching():
            exec(compile(watch.source_of(module), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path} cannot be imported: {explain(error)}") from error
    return module


class Registry:
    """The installed plugins, and those of some Python files."""

    def __init__(self, files: Sequence[Path] = (), trackers: Sequence[object] = ()) -> None:
        self.manager = pluggy.PluginManager("harness")
        self.manager.add_hookspecs(hooks)
        self.manager.register(_EntryPoints())
        stems: Counter[str] = Counter()
        for path in dict.fromkeys(files):
            stem = path.stem.replace(".", "_")
            source = _PluginFile(path, f"harness_file_{stem}" + "_" * stems[stem])
            stems[stem] += 1
            self.manager.register(source)
            self.manager.register(source.module, name=str(path))
        self._collect()
        if listeners := [*(self.load("hook", name) for name in self.names("hook")), *trackers]:
            for listener in listeners:
                self.manager.register(listener)
            self._collect()  # they may offer plugins too

    def _collect(self) -> None:
        self._entries: dict[str, dict[str, list[Entry]]] = defaultdict(dict)
        for offered in self.manager.hook.harness_entries():
            for entry in offered:
                self._entries[entry.kind].setdefault(entry.name, []).append(entry)

    def names(self, kind: str) -> list[str]:
        return sorted(self._entries[kind])

    def entries(self, kind: str) -> list[Entry]:
        return [entry for name in self.names(kind) for entry in self._entries[kind][name]]

    def load(self, kind: str, name: str) -> Any:
        if name not in self._entries[kind]:
            raise InputError(f"unknown {kind} '{name}'; {suggest(name, self.names(kind))}")
        entry, *others = self._entries[kind][name]
        if others:
            providers = " and ".join(sorted(each.provider for each in (entry, *others)))
            raise InputError(f"the {kind} '{name}' is provided by both {providers}")
        culprit = f"the {kind} '{name}' of {entry.provider}"
        try:
            with watch.watching():
                plugin = entry.load()
        except Exception as error:
            raise PluginError(f"{culprit} cannot be imported: {explain(error)}") from error
        if kind in KINDS and getattr(plugin, "kind", None) != kind:
            raise PluginError(f"{culprit} does not derive from harness's base class for a {kind}")
        return plugin


_in_use: list[Registry] = []


def current() -> Registry:
    if not _in_use:
        _in_use.append(Registry())
    return _in_use[-1]


@contextmanager
def including(files: Sequence[Path], trackers: Sequence[object] = ()) -> Iterator[Registry]:
    """Make the plugins of these files current, beside the installed ones."""
    _in_use.append(Registry([path.resolve() for path in files], trackers))
    try:
        yield _in_use[-1]
    finally:
        _in_use.pop()
