"""Several suites, or a folder of them, as one run after another."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.base.errors import InputError, suggest
from harness.plugin import registry
from harness.suite.planner import make_plan


def runs_of(suites: Sequence[str], **options: Any) -> list[dict[str, Any]]:
    """The arguments of each run. A mistake in any suite is refused before the first."""
    files = list(dict.fromkeys(file for name in suites for file in _files(name)))
    if files == list(suites) and len(files) == 1:
        return [{"suite": files[0], **options}]
    with registry.including(options.get("plugins", ())):
        plans = {file: make_plan(file, options.get("set", ())) for file in files}
    only, known = options.get("only", ()), [e for plan in plans.values() for e in plan.experiments]
    for name in (name for name in only if name not in known):
        raise InputError(f"no experiment '{name}'; {suggest(name, known)}")
    runs: dict[str, dict[str, Any]] = {}
    for file, plan in plans.items():
        if plan.name in runs:
            other = runs[plan.name]["suite"]
            raise InputError(f"{other} and {file} have one name, and would share a folder")
        if (own := [name for name in only if name in plan.experiments]) or not only:
            out = Path(options.get("out", "results"), plan.name)
            runs[plan.name] = options | {"suite": file, "only": own, "out": out}
    return list(runs.values())


def _files(name: str) -> list[str]:
    if not (folder := Path(name)).is_dir():
        return [name]
    files = sorted(str(path) for end in ("yaml", "yml") for path in folder.glob(f"*.{end}"))
    # A shipped suite may share its name with a folder of results.
    return files or [name]
