"""What a Python source says, whatever its comments, docstrings and layout."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name


@cache
def syntax_digest(source: bytes) -> str:
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:  # compiled code, or source that will fail to import
        return hashlib.sha256(source).hexdigest()
    for node in _statements(tree, everywhere=True):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _does_nothing(each)]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()


@cache
def imported_names(source: bytes, package: str, *, everywhere: bool = False) -> frozenset[str]:
    """The dotted names that importing it imports; with `everywhere`, those of its functions too."""
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return frozenset()
    names = set()
    for node in _statements(tree, everywhere):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{base}.{alias.name}" for alias in node.names}
    return frozenset(names)


def _statements(node: ast.AST, everywhere: bool) -> Iterator[ast.AST]:
    yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    if everywhere or not (for_types or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)):
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            for child in getattr(node, block, ()):
                yield from _statements(child, everywhere)


def _does_nothing(node: ast.stmt) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)
