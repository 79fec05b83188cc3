"""What `describe`, `validate` and `data` print."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabulate import tabulate

from harness.base.errors import InputError, PluginError, suggest
from harness.base.source_map import Where
from harness.engine.datasets import prepared_data
from harness.engine.fingerprints import Fingerprints
from harness.plugin import registry
from harness.plugin.base import choose
from harness.plugin.dataset import File
from harness.protocol.prepare import Source, choose_steps
from harness.suite.plan import Experiment, Plan


def describe_plugin(name: str) -> Iterator[str]:
    found = registry.current()
    kinds = [kind for kind in registry.KINDS if name in found.names(kind)]
    if not kinds:
        names = [each for kind in registry.KINDS for each in found.names(kind)]
        raise InputError(f"no plugin is called '{name}'; {suggest(name, names)}")
    for kind in kinds:
        plugin = found.load(kind, name)
        yield f"{name} ({kind})\n\n{inspect.cleandoc(plugin.__doc__ or '')}\n"
        if rows := parameters(plugin):
            headers = ["parameter", "default", "takes", "meaning"]
            yield tabulate(rows, headers, disable_numparse=True, maxcolwidths=[None, 20, 24, 44])
        for fact, value in _facts(plugin).items():
            yield f"\n{fact}: {value if isinstance(value, str) else json.dumps(value)}"


def _facts(plugin: Any) -> dict[str, Any]:
    file: File | None = getattr(plugin, "file", None)
    facts = {
        "recipe: published sets": getattr(plugin.Params, "published", None)
        and plugin.Params.recipe_values(),
        "tune searches": {
            k: v for k, v in plugin.Params.search_space.items() if k in plugin.Params.model_fields
        },
        "needs": sorted(getattr(plugin, "needs", ())),
        "credit": getattr(plugin, "credit", None),
        "file": file and f"{file.name}, from {file.by_hand or file.url}",
        "default preparation": getattr(plugin, "recipe", None),
        "cut-off": getattr(plugin, "cutoff", None),
    }
    return {fact: value for fact, value in facts.items() if value}


def parameters(plugin: Any) -> list[list[str]]:
    rows = []
    for name, each in plugin.Params.model_json_schema()["properties"].items():
        default = json.dumps(each["default"]) if "default" in each else "required"
        rows.append([name, default, _takes(each), each.get("description", "")])
    return rows


def _takes(schema: dict[str, Any]) -> str:
    if options := schema.get("anyOf"):
        return " or ".join(map(_takes, options))
    if choices := schema.get("enum"):
        return ", ".join(map(str, choices))
    signs = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
    limits = [f"{sign} {schema[key]:g}" for key, sign in signs.items() if key in schema]
    return " ".join([schema.get("format") or schema.get("type", "mapping"), *limits])


def describe_plan(plan: Plan) -> Iterator[str]:
    for experiment in plan.experiments.values():
        yield f"{experiment.name}: {experiment.title} ({experiment.n_cells} cells)"
        facts: dict[str, list[Any]] = {
            "task": ["; ".join([_task(experiment), *experiment.rules.departures])],
            "datasets": [data.label for data in experiment.datasets],
            "models": [row.label for row in experiment.rows],
            "metrics": experiment.measures,
            "seeds": experiment.seeds,
        }
        for name, values in facts.items():
            yield f"  {name:9}{', '.join(map(str, values))}"
    for row in (row for experiment in plan.experiments.values() for row in experiment.rows):
        if isinstance(row.model, PluginError):
            raise row.where.error(str(row.model))
    yield f"{plan.title}: valid"


def describe_data(name: str, data_dir: Path, cache_dir: Path, offline: bool) -> Iterator[str]:
    dataset = choose("dataset", name, None, Where(f"harness data {name}"))
    source = Source(dataset, choose_steps(dataset))
    prepared = prepared_data(source, data_dir, cache_dir, offline, Fingerprints())
    yield f"{name}: {dataset.build().credit}"
    for path, digest in prepared.file_hashes.items():
        yield f"{path}\n  sha256 {digest}"
    yield "\n" + tabulate(prepared.counts, "keys", intfmt=",")


def _task(experiment: Experiment) -> str:
    open_to = "excluded: history, or none if the data often repeats"
    text = str(experiment.rules)
    return text.replace("excluded: history", open_to) if experiment.exclude_is_open else text
