"""An experiment's entry in `manifest.json`."""

import importlib.metadata
import platform
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness.fingerprint import versions
from harness.kinds.plugin import Choice
from harness.measure import Measured


def _use(choice: Choice) -> dict[str, Any]:
    return {"use": choice.name, "with": choice.params}


def _short(path: str) -> str:
    """With its own folder alone, which is the same on another machine."""
    return "/".join(Path(path).parts[-2:])


def record_of(measured: Measured) -> dict[str, Any]:
    """All that is needed to repeat an experiment, and to tell whether a repeat is the same."""
    staged, experiment = measured.staged, measured.staged.experiment
    rules = experiment.rules
    datasets = {
        each.data.label: {
            "entry": each.data.entry,
            **_use(each.data.source.dataset),
            "files": {_short(path): h for path, h in each.prepared.file_hashes.items()},
            "prepare": list(map(_use, each.data.source.steps)),
            "time_ties": each.data.source.time_ties,
            "undated": each.data.source.undated,
            "split": _use(each.data.split),
            "content": each.prepared.content_hash,
            "folds": [asdict(fold.facts) for fold in each.folds],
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
        if cell.chosen:
            record["tuned"] = cell.chosen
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
