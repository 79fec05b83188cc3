"""The output folder. An experiment replaces its own rows there, and leaves the others'."""

import csv
import hashlib
import importlib.metadata
import io
import json
import platform
import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from harness.archive import atomic_write
from harness.errors import InputError
from harness.fingerprint import versions
from harness.kinds.plugin import Choice
from harness.measure import RESULTS, TIMINGS, Measured
from harness.report import figures, text
from harness.suite.plan import Plan

FORMAT = 1
DATASETS = ["dataset", "step", "users", "items", "events", "sessions"]


def dataset_rows(measured: Measured) -> pd.DataFrame:
    counts = {data.data.entry: data.prepared.counts for data in measured.staged.datasets}
    rows = [{"dataset": entry, **row} for entry in counts for row in counts[entry]]
    return pd.DataFrame(rows, columns=DATASETS)


class Folder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self.plan = path, plan
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write results to {path}: {error.strerror}") from error
        self._read_manifest()  # to refuse now, and not after training

    def add(self, measured: Measured) -> None:
        experiment = measured.staged.experiment
        section, slug = text.markdown(measured), _slug(experiment.name)
        if experiment.figure:
            with atomic_write(self.path / "figures" / f"{slug}.png") as file:
                figures.draw(measured, file)
            section += f"\n![figure](figures/{slug}.png)\n"
        self._write(f"tables/{slug}.md", section)

        records = self._read_manifest() | {experiment.name: _record(measured)}
        # Those that the suite no longer has go last. They are never deleted.
        order = [
            name for name in dict.fromkeys([*self.plan.experiments, *records]) if name in records
        ]
        entries = [data["entry"] for name in order for data in records[name]["datasets"].values()]
        self._merge("results.csv", RESULTS, measured.results, experiment.name, order)
        self._merge("timings.csv", TIMINGS, measured.timings, experiment.name, order)
        self._merge("datasets.csv", DATASETS, dataset_rows(measured), None, entries)
        manifest = {"format": FORMAT, "suite": self.plan.name}
        manifest["experiments"] = {name: records[name] for name in order}
        self._write("manifest.json", json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")
        sections = [self._read(f"tables/{_slug(name)}.md") for name in order]
        self._write(
            "report.md", "\n".join([f"# {text.escape_markdown(self.plan.title)}\n", *sections])
        )

    def _read_manifest(self) -> dict[str, Any]:
        if not (written := self._read("manifest.json")):
            return {}
        try:
            manifest = json.loads(written)
            newer, records = manifest["format"] > FORMAT, dict(manifest["experiments"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path / 'manifest.json'} is not harness's; choose another --out"
            ) from None
        if newer:
            raise InputError(f"{self.path} was written by a newer harness; choose another --out")
        return records

    def _merge(
        self, name: str, columns: list[str], new: pd.DataFrame, owner: str | None, order: list[str]
    ) -> None:
        """Replace the rows whose first column is `owner`, or occurs in the new rows."""
        rows = [list(map(_inert, row)) for row in new.itertuples(index=False)]
        replaced = {_inert(owner), *(row[0] for row in rows)}
        old = list(csv.reader(io.StringIO(self._read(name))))[1:]
        rows += [row for row in old if row and row[0] not in replaced]
        place = {_inert(key): number for number, key in enumerate(dict.fromkeys(order))}
        rows.sort(key=lambda row: place.get(row[0], len(place)))
        self._write(name, _csv([columns, *rows]))

    def _read(self, name: str) -> str:
        return (self.path / name).read_text("utf-8-sig") if (self.path / name).exists() else ""

    def _write(self, name: str, content: str) -> None:
        with atomic_write(self.path / name) as file:
            file.write(content.encode())


def _csv(rows: Iterable[list[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running a label as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value


def _slug(name: str) -> str:
    """A file name that steers no path, and that no other name gives."""
    if re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,80}", name):
        return name
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _use(choice: Choice) -> dict[str, Any]:
    return {"use": choice.name, "with": choice.params}


def _record(measured: Measured) -> dict[str, Any]:
    """All that is needed to repeat an experiment, and to tell whether a repeat is the same."""
    staged, experiment = measured.staged, measured.staged.experiment
    rules = experiment.rules
    datasets = {
        each.data.label: {
            "entry": each.data.entry,
            **_use(each.data.source.dataset),
            "files": each.prepared.file_hashes,
            "prepare": list(map(_use, each.data.source.steps)),
            "time_ties": each.data.source.time_ties,
            "undated": each.data.source.undated,
            "split": _use(each.data.split),
            "test_queries": [len(fold.test) for fold in each.folds],
            "cold_targets": [fold.cold_targets for fold in each.folds],
        }
        for each in staged.datasets
    }
    cells = []
    for cell in staged.cells:
        record = asdict(cell.name)
        del record["experiment"]
        if cell.job:
            job = cell.job
            record |= {"key": job.path.stem, "device": job.cell.device, "threads": job.cell.threads}
        if cell.name in measured.failures:
            record["error"] = measured.failures[cell.name].message
        else:
            record["validation"] = measured.training[cell.name].validation
        cells.append(record)
    return {
        "title": experiment.title,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"harness": importlib.metadata.version("recsys-harness"), **versions()},
        "machine": f"{platform.system()} {platform.machine()}",
        "task": rules.task,
        "exclude": rules.exclude,
        "candidates": rules.sampling.model_dump(mode="json") if rules.sampling else "all",
        "relevant": rules.relevant,
        "select": str(experiment.select),
        "seeds": experiment.seeds,
        "datasets": datasets,
        "models": {r.label: _use(r.model) for r in experiment.rows if isinstance(r.model, Choice)},
        "cells": cells,
    }
