"""Trains one row of a suite on all the data, and saves it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from harness.archive import atomic_write
from harness.cells.store import read_training
from harness.data.interactions import Interactions
from harness.errors import InputError, ModelError, suggest
from harness.kinds.run import Run
from harness.prepare import write_prepared
from harness.recommender import DATA, FORMAT, MODEL, RECORD
from harness.suite.plan import Experiment, Plan
from harness.tasks import TASKS
from harness.tuning import tune
from harness.workspace import SuiteLike, workspace


def fit(
    suite: SuiteLike,
    model: str,
    to: str | Path,
    *,
    only: str | None = None,
    dataset: str | None = None,
    **options: Any,
) -> Path:
    """The row is first run as in the suite, on its first seed and fold, to choose on validation."""
    folder = Path(to)
    is_ours = all((folder / name).exists() for name in (RECORD, MODEL, DATA))
    if folder.exists() and not is_ours and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use, and is not a saved model")
    with workspace(suite, **options) as work:
        staged = work.stage.stage(_narrowed(work.plan, model, only, dataset))
        if not staged.datasets:
            raise work.stage.unavailable()
        staged = replace(staged, cells=staged.cells[:1])
        [cell] = tune(staged, work.stage, work.scheduler.compute).cells
        if cell.job is None:
            raise ModelError(str(cell.row.model))
        if failure := work.scheduler.compute([cell.job]).get(cell.job.path):
            raise ModelError(f"{cell.name} failed: {failure.message}")

        chosen, rules = cell.job.cell, staged.experiment.rules
        data = _with_a_stranger(TASKS[rules.task].events(staged.datasets[0].prepared.data))
        trained, choices = chosen.model.build(), read_training(cell.job.path).choices
        with threadpool_limits(chosen.threads):
            trained.fit(
                trained.view(data),
                Run(rules.task, chosen.seed, chosen.device, chosen.threads, choices=choices),
            )
        trained.state()  # a model that cannot be saved fails here, before anything is replaced
        data = data.with_side([])
        # In this order, `load` notices a save that was cut short: the record names other data.
        write_prepared(folder / DATA, data)
        trained.save(folder / MODEL)
        record = {"format": FORMAT, "model": chosen.model.name, "with": chosen.model.params}
        record |= {
            "task": rules.task,
            "exclude": rules.exclude,
            "chosen": choices,
            "data": data.fingerprint(),
        }
        with atomic_write(folder / RECORD) as file:
            file.write(json.dumps(record, indent=1).encode())
    return folder


def _with_a_stranger(data: Interactions) -> Interactions:
    """One more user, with no events, who stands for anyone that the model has not met."""
    side = dict(data.side)
    for name, array in data.side.items():
        if name.startswith("user_"):
            unknown = np.full(
                (1, *array.shape[1:]), "" if array.dtype == object else np.nan, array.dtype
            )
            side[name] = np.concatenate([array, unknown])
    return replace(data, user_ids=np.append(data.user_ids, np.array([""], object)), side=side)


def _narrowed(plan: Plan, label: str, only: str | None, dataset: str | None) -> Experiment:
    experiments = plan.only([only] if only else [])
    places = [
        replace(each, rows=[row], datasets=[data], seeds=each.seeds[:1])
        for each in experiments
        for row in each.rows
        for data in each.datasets
        if row.label == label and dataset in (None, data.label)
    ]
    labels = [row.label for each in experiments for row in each.rows]
    if label not in labels:
        raise InputError(f"no row is labelled '{label}'; {suggest(label, labels)}")
    if not places:
        names = [data.label for each in experiments for data in each.datasets]
        raise InputError(f"'{label}' is not run on '{dataset}'; {suggest(dataset or '', names)}")
    if len(places) > 1:
        where = ", ".join(f"{each.name} on {each.datasets[0].label}" for each in places)
        raise InputError(f"'{label}' is in {where:.300}; choose with --only and --dataset")
    return places[0]
