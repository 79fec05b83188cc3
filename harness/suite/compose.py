"""Resolves `extends`, `replace`, `--set` and `like` into one self-contained suite."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.base.errors import suggest
from harness.base.folders import shipped_suites
from harness.base.source_map import NOWHERE, Items, Section, Spot, Where
from harness.suite import yaml_reader

MAX_CHAIN = 20


def find_suite(name: str | Path, where: Where = NOWHERE) -> Path:
    """A path, or else the name of a shipped suite."""
    path = where.folder / name
    if path.is_file():
        return path
    shipped = shipped_suites()
    if (stem := str(name).removesuffix(".yaml")) in shipped:
        return shipped[stem]
    hint = suggest(path.stem, shipped)
    raise where.error(f"there is no suite file {path}; of the shipped suites, {hint}")


def compose(suite: Section, settings: Sequence[str] = ()) -> Section:
    suite = _inherit(suite, [])
    for setting in settings:
        suite = merge(suite, _parse_setting(setting))
    for key in ("datasets", "experiments"):
        if isinstance(entries := suite.get(key), Section):
            for name in entries:
                entries[name] = _resolve_like(entries, name, [])
    return suite


def merge(base: Section, over: Section) -> Section:
    """Mappings merge, other values are replaced, and null deletes."""
    merged = base.copy()
    merged.where = base.where if over.where.line is None else over.where
    if "use" in over and over["use"] != base.get("use", over["use"]):
        for key in ("with", "grid", "published"):
            merged.pop(key, None)
    for key, value in over.items():
        inherited = merged.get(key)
        # Beside `like`, a null is kept until it has deleted what the other entry brings.
        if value is None and key in merged and "like" not in merged:
            del merged[key]
        elif isinstance(value, Section) and isinstance(inherited, Section):
            merged[key] = merge(inherited, value)
        else:
            merged.put(key, value, over.spots[key])
    return merged


def _inherit(suite: Section, chain: list[Path]) -> Section:
    suite = suite.copy()
    if "extends" not in suite:
        if "replace" in suite:
            raise suite.spots["replace"].where.error("'replace' needs 'extends'")
        return suite
    where, name = suite.spots["extends"].where, suite.pop("extends")
    if not isinstance(name, str):
        raise where.error("'extends' should name one suite")
    path = find_suite(name, where)
    if path.resolve() in chain:
        raise where.error(f"'extends' goes round in a cycle through {path}")
    if len(chain) == MAX_CHAIN:
        raise where.error(f"'extends' goes through more than {MAX_CHAIN} files")
    base = _inherit(yaml_reader.read_file(path), [*chain, path.resolve()])
    if "replace" not in suite:
        return merge(base, suite)
    swaps = suite.pop("replace")
    _replace_datasets(base, swaps, suite.spots["replace"].where)
    merged = merge(base, suite)
    for old, new in swaps.items():
        for name in new if isinstance(new, Items) else [new]:
            entries = merged.get("datasets")
            if isinstance(entries, Section) and isinstance(
                entry := entries.get(str(name)), Section
            ):
                entries[str(name)] = entry.with_defaults({"stands_for": old})
    return merged


def _replace_datasets(base: Section, swaps: Any, where: Where) -> None:
    if not isinstance(swaps, Section):
        raise where.error("'replace' should map a dataset to those that take its place")
    known = base["datasets"] if isinstance(base.get("datasets"), Section) else {}
    for old in swaps:
        if old not in known:
            raise swaps.spots[old].where.error(f"no dataset '{old}'; {suggest(old, known)}")
    experiments = base.get("experiments")
    for experiment in experiments.values() if isinstance(experiments, Section) else ():
        if isinstance(experiment, Section):
            _swap(experiment, swaps)


def _swap(experiment: Section, swaps: Section) -> None:
    if isinstance(experiment.get("datasets"), Items):
        datasets = Items()
        for name, spot in experiment["datasets"].located():
            old = spot.text or str(name)
            if old not in swaps:
                datasets.add(name, spot)
            elif isinstance(new := swaps[old], Items):
                for each in new.located():
                    datasets.add(*each)
            else:
                datasets.add(new, swaps.spots[old])
        experiment["datasets"] = datasets
    if isinstance(experiment.get("expect"), Items):
        # What was expected of one dataset says nothing of the one that takes its place.
        kept = Items()
        for expectation, spot in experiment["expect"].located():
            if not isinstance(expectation, Section) or str(expectation.get("dataset")) not in swaps:
                kept.add(expectation, spot)
        experiment["expect"] = kept


def _parse_setting(setting: str) -> Section:
    where = Where(f"--set {setting}")
    path, equals, text = setting.partition("=")
    if not equals or not path:
        raise where.error("write PATH=VALUE, as in experiments/main/exclude=none")
    value, spot = yaml_reader.parse(text, where, lines=False)
    for key in reversed(path.split("/")):
        value, spot = Section(where).put(key, value, spot), Spot(where)
    section: Section = value
    return section


def _resolve_like(entries: Section, name: str, chain: list[str]) -> Any:
    entry = entries[name]
    if not isinstance(entry, Section) or "like" not in entry:
        return entry
    entry = entry.copy()
    spot = entry.spots["like"]
    other = spot.text or str(entry["like"])
    del entry["like"]
    if other not in entries:
        raise spot.where.error(f"'like' names no entry '{other}'; {suggest(other, entries)}")
    if other in (*chain, name):
        raise spot.where.error(f"'like' goes round in a cycle through '{other}'")
    if len(chain) == MAX_CHAIN:
        raise spot.where.error(f"'like' goes through more than {MAX_CHAIN} entries")
    base = _resolve_like(entries, other, [*chain, name])
    if not isinstance(base, Section):
        return base
    merged = merge(base, entry)
    for key in [key for key, value in merged.items() if value is None]:
        del merged[key]  # a null that found nothing in the other entry to delete
    return merged
