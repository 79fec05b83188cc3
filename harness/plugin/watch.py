"""Notes what code really imports and opens while it runs, so that a cache key can cover it.

The notes are kept by module for the life of the process, because a module may read a file once and
serve many cells from memory.
"""

import builtins
import hashlib
import importlib._bootstrap
import os
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from harness.base.files import digest
from harness.base.syntax import syntax_digest

imports: defaultdict[str, set[str]] = defaultdict(set)  # the dotted names that a module imported
reads: defaultdict[str, dict[Path, str | None]] = defaultdict(dict)  # its files, as they were read
written: set[Path] = set()
packages = {"harness"}  # known by their source even where they are installed, as plugins' are

_CORE = Path(__file__).parent.parent
_LIBRARIES = tuple(f"{Path(sysconfig.get_path(name))}{os.sep}" for name in ("stdlib", "platstdlib"))
_SYSTEM = [Path(name) for name in ("/proc", "/sys", "/dev", "/etc")]
_NOT_FOR_A_PLUGIN = ("harness.engine", "harness.plugin.registry", "importlib.metadata", __name__)
_sources: dict[str, tuple[object, bytes]] = {}
_declared: list[Collection[Path]] = []  # an entry for each `watching` that is under way
_bootstrap: Any = importlib._bootstrap
_import, _import_module = builtins.__import__, _bootstrap._gcd_import


def is_core(module: str) -> bool:
    return module.partition(".")[0] == "harness"


def is_source(module: str, file: str | None) -> bool:
    """Whether it is code that may be edited. A library is known by its version instead."""
    return file is not None and (module.partition(".")[0] in packages or not _is_installed(file))


@cache
def _is_installed(file: str) -> bool:
    # Not with pathlib, which may import as it works: this is asked during every import.
    in_site = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep)[:-1])  # noqa: PTH206
    return in_site or file.startswith(_LIBRARIES)


def source_of(module: ModuleType) -> bytes:
    """Its source as it was imported, or else as it was when this was first asked."""
    spec, file = module.__spec__, str(module.__file__)
    if file not in _sources or _sources[file][0] is not spec:
        _sources[file] = spec, Path(file).read_bytes()
    return _sources[file][1]


def content_of(path: Path) -> str | None:
    """A hash of a file, or of the names in a folder. None if there is neither."""
    if not (path.is_file() or path.is_dir()) or not os.access(path, os.R_OK):
        return None
    status = path.stat()
    return _content(path.resolve(), status.st_ctime_ns, status.st_mtime_ns, status.st_size)


@cache
def _content(path: Path, *stamp: int) -> str:
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if each.name != "__pycache__")
        return hashlib.sha256(repr(names).encode()).hexdigest()
    return syntax_digest(path.read_bytes()) if path.suffix == ".py" else digest(path)


@contextmanager
def watching(declared: Collection[Path] = ()) -> Iterator[None]:
    """Take notes. `declared` are files and folders that the key covers already."""
    _listen()
    before = builtins.__import__, _bootstrap._gcd_import
    builtins.__import__, _bootstrap._gcd_import = _on_import, _on_import_module
    _declared.append(declared)
    try:
        yield
    finally:
        _declared.pop()
        builtins.__import__, _bootstrap._gcd_import = before


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)  # which cannot be removed


def _on_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    scope = sys._getframe(1).f_globals
    try:
        return _import(name, globals, locals, fromlist, level)
    finally:  # an import that fails counts too: the module may be there next time
        if is_source(importer := scope.get("__name__", ""), scope.get("__file__")):
            base = resolve_name("." * level + name, scope.get("__package__"))
            for each in [f"{base}.{member}" for member in fromlist or ()] or [base]:
                _note_import(importer, each)


def _on_import_module(name: str, package: str | None = None, level: int = 0) -> ModuleType:
    try:
        module: ModuleType = _import_module(name, package, level)
        return module
    finally:
        name = resolve_name("." * level + name, package)
        caller = (sys._getframe(1).f_back or sys._getframe(1)).f_globals  # of `import_module`
        by_source = is_source(caller.get("__name__", ""), caller.get("__file__"))
        if by_source or is_source(name, getattr(sys.modules.get(name), "__file__", None)):
            _note_import(_plugin_at_work(sys._getframe(1)), name)


def _note_import(importer: str | None, name: str) -> None:
    if importer:
        imports[importer].add(name)
    while name:
        module = sys.modules.get(name)
        if module and is_source(name, getattr(module, "__file__", None)):
            source_of(module)
        name = name.rpartition(".")[0]


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or not _declared:
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):  # a file descriptor
        return
    path = Path(os.fsdecode(arguments[0]))
    if _is_installed(str(path)):
        return
    if path.parent.name == "__pycache__" and path.suffix == ".pyc":
        # Python then compiles the source. Bytecode misses an edit made within the same second.
        raise OSError("bytecode may be stale")
    if "__pycache__" in path.parts or path.suffix in (".nbi", ".nbc"):  # numba's
        return
    whole = path.resolve()
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
        written.add(whole)
        return
    covered = [_CORE, *_SYSTEM, *(each for declared in _declared for each in declared)]
    reader = _plugin_at_work(sys._getframe(1), lists=event != "open")
    if reader and not any(map(whole.is_relative_to, covered)):
        reads[reader][path] = content_of(path)


def _plugin_at_work(frame: FrameType | None, *, lists: bool = False) -> str | None:
    """The innermost module on the stack that is neither a library nor the core."""
    while frame:
        name = frame.f_globals.get("__name__", "")
        importing = frame.f_code.co_name == "_find_and_load" or (lists and "importlib" in name)
        if importing or name.startswith(_NOT_FOR_A_PLUGIN):
            return None
        if not is_core(name) and is_source(name, frame.f_globals.get("__file__")):
            return str(name)
        frame = frame.f_back
    return None
