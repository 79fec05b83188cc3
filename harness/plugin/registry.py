"""Finds plugins by name, and imports one only when it is used."""

import importlib.metadata
import importlib.util
import os
import sys
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from harness.base.errors import InputError, PluginError, explain, suggest
from harness.plugin import hooks, watch
from harness.plugin.hooks import Entry, hookimpl

KINDS = ("model", "dataset", "metric", "slice", "step", "split", "writer")
FILES_VARIABLE = "HARNESS_PLUGINS"

Sources = Sequence[str | Path | type]  # Python files, and classes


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


def name_of(cls: type) -> str:
    return str(vars(cls).get("name", cls.__name__))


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
    """The installed plugins, those of some Python files, and some classes."""

    def __init__(self, sources: Sources = (), trackers: Sequence[object] = ()) -> None:
        files = (
            Path(each).expanduser().resolve() for each in sources if not isinstance(each, type)
        )
        self.files, self.run_id = list(dict.fromkeys(files)), uuid.uuid4().hex
        self.classes: list[Any] = []
        self.manager = pluggy.PluginManager("harness")
        self.manager.add_hookspecs(hooks)
        self.manager.register(_EntryPoints())
        stems: Counter[str] = Counter()
        for path in self.files:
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
        for each in dict.fromkeys(each for each in sources if isinstance(each, type)):
            self._add_class(each)

    def _add_class(self, cls: Any) -> None:
        if getattr(cls, "kind", None) not in KINDS:
            raise InputError(f"{cls.__name__} derives from none of harness's plugin classes")
        rivals = self._entries[cls.kind].setdefault(name_of(cls), [])
        if all(entry.load() is not cls for entry in rivals):
            rivals.append(Entry(cls.kind, name_of(cls), f"the class {cls.__name__}", lambda: cls))
            self.classes.append(cls)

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
        _in_use.append(Registry(_named_by_the_environment()))
    return _in_use[-1]


@contextmanager
def using(found: Registry) -> Iterator[Registry]:
    _in_use.append(found)
    try:
        yield found
    finally:
        _in_use.pop()


def including(
    sources: Sources, trackers: Sequence[object] = ()
) -> AbstractContextManager[Registry]:
    """Make these plugins current, beside those that are installed or in HARNESS_PLUGINS."""
    return using(Registry([*_named_by_the_environment(), *sources], trackers))


def _named_by_the_environment() -> list[str]:
    return list(filter(None, os.environ.get(FILES_VARIABLE, "").split(os.pathsep)))
