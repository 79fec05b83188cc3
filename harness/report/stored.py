"""The tables and the manifest of an output folder, and how they are read back."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pydantic

from harness.analysis.published import PUBLISHED
from harness.analysis.statistics import STATISTICS
from harness.base import csvfile
from harness.base.errors import InputError
from harness.base.files import check_format, file_name
from harness.data.result import (
    CELL,
    CURVES,
    DATASETS,
    RESULTS,
    TIMINGS,
    TRIALS,
    CellName,
    Facts,
    Failure,
    MetricFacts,
    Result,
)
from harness.plugin.metric import Measure

FORMAT = 1
MANIFEST = "manifest.json"
TABLES = {  # each is the file NAME.csv
    "results": RESULTS,
    "timings": TIMINGS,
    "curves": CURVES,
    "trials": TRIALS,
    "statistics": STATISTICS,
    "published": PUBLISHED,
    "datasets": DATASETS,
}
_TEXT = ["experiment", "dataset", "model", "slice", "metric", "step"]
_TEXT += ["reference", "verdict", "source", "setting", "state", "params"]


@cache
def _facts() -> pydantic.TypeAdapter[Facts]:
    return pydantic.TypeAdapter(Facts)


def record_of(facts: Facts) -> dict[str, Any]:
    return dict(_facts().dump_python(facts, mode="json", by_alias=True, exclude_defaults=True))


def facts_in(record: dict[str, Any]) -> Facts:
    return _facts().validate_python(record)


def read_manifest(path: Path) -> dict[str, Any]:
    if not (path / MANIFEST).is_file():
        return {"experiments": {}}
    try:
        manifest = json.loads((path / MANIFEST).read_text("utf-8-sig"))
        check_format(path, manifest["format"], FORMAT)
        return {**manifest, "experiments": dict(manifest["experiments"])}
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path / MANIFEST} is not harness's; choose another folder") from None


def read_table(path: Path, name: str) -> pd.DataFrame:
    rows = [row for _, row in csvfile.read(path / f"{name}.csv", TABLES[name])]
    table = pd.DataFrame(rows, columns=TABLES[name])
    try:
        for column in table.columns.difference(_TEXT):
            values = (text.lower().replace("inf", "Infinity") or "NaN" for text in table[column])
            table[column] = list(map(json.loads, values))
    except ValueError:
        raise InputError(f"{path / name}.csv is damaged: '{column}' should hold numbers") from None
    return table


def _completed(facts: Facts, results: pd.DataFrame, counts: pd.DataFrame) -> Facts:
    """The first manifests left some facts to the CSV files."""
    datasets = {}
    for label, data in facts.datasets.items():
        own: Any = counts[counts["dataset"] == data.entry].drop(columns="dataset")
        datasets[label] = replace(data, counts=own.to_dict("records"))
    return replace(
        facts,
        datasets=datasets,
        models={label: replace(row, family=label) for label, row in facts.models.items()},
        metrics={metric: _metric(metric) for metric in results["metric"].unique()},
        select_sign=_metric(facts.select).sign,
    )


def _metric(text: str) -> MetricFacts:
    try:
        return Measure.parse(text).facts
    except InputError:  # its plugin is not installed here
        return MetricFacts(text, None, 1, testable=False, reads_lists=False)


def read_results(path: Path) -> list[Result]:
    """Each experiment in an output folder, as the engine handed it on."""
    tables = [read_table(path, name) for name in ("results", "timings", "curves", "trials")]
    found = []
    for name, record in read_manifest(path)["experiments"].items():
        facts = facts_in(record)
        results, timings, curves, trials = (
            t[t["experiment"] == name].reset_index(drop=True) for t in tables
        )
        if not facts.metrics:
            facts = _completed(facts, results, read_table(path, "datasets"))
        file = path / f"queries/{file_name(name)}.parquet"
        queries = pd.read_parquet(file) if file.exists() else pd.DataFrame(columns=CELL)
        failures = {
            CellName(name, cell.dataset, cell.model, cell.seed, cell.fold): Failure(cell.error)
            for cell in facts.cells
            if cell.error
        }
        found.append(
            Result(name, facts, results, timings, curves, queries, failures, trials=trials)
        )
    return found
