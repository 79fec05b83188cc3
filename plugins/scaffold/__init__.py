"""Writes a new plugin package."""

import re
from collections.abc import Callable
from pathlib import Path

import jinja2

from harness import InputError, suggest

KINDS = ("model", "dataset", "metric")


def write_package(kind: str, name: str, names_of: Callable[[str], list[str]]) -> Path:
    if kind not in KINDS:
        raise InputError(f"unknown kind '{kind}'; {suggest(kind, KINDS)}")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(
            f"'{name}' should be lower-case letters, digits and hyphens, as in my-{kind}"
        )
    if name in names_of(kind):
        raise InputError(f"there is already a {kind} called '{name}'")
    if (folder := Path(name)).exists():
        raise InputError(f"{folder} already exists")
    words = re.split("[-_]", name)
    module = "_".join([*words, kind, "plugin"])
    values = {
        "kind": kind,
        "name": name,
        "module": module,
        "cls": "".join(map(str.title, [*words, kind])),
    }
    loader = jinja2.PackageLoader(__name__)
    templates = jinja2.Environment(loader=loader, keep_trailing_newline=True)
    folder.mkdir()
    files = {
        "pyproject.toml": "pyproject",
        f"{module}.py": kind,
        f"test_{module}.py": f"test_{kind}",
    }
    for file, template in files.items():
        (folder / file).write_text(
            templates.get_template(f"{template}.jinja").render(values), "utf-8"
        )
    return folder
