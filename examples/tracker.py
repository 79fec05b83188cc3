"""Logs every epoch and cell to events.jsonl: `harness run SUITE --plugin examples/tracker.py`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import harness


def log(cell: Any, **facts: Any) -> None:
    with Path("events.jsonl").open("a", encoding="utf-8") as file:
        print(json.dumps(asdict(cell) | facts), file=file)


@harness.hookimpl
def harness_epoch_done(cell: Any, epoch: Any) -> None:
    log(cell, epoch=epoch.number, loss=epoch.loss, validation=epoch.validation)


@harness.hookimpl
def harness_cell_done(cell: Any, seconds: float, error: str | None) -> None:
    log(cell, seconds=seconds, error=error)
