"""Trains one row of a suite on all the data, and saves it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from harness.api.recommender import DATA, FORMAT, MODEL, RECORD
from harness.api.workspace import SuiteLike, workspace
from harness.base.errors import InputError, ModelError, suggest
from harness.base.files import write
from harness.data.interactions import Interactions
from harness.data.result import Failure
from harness.data.seeding import seed_globals
from harness.data.stored import write_prepared
from harness.engine.cell import read_training
from harness.engine.keys import cell_key
from harness.engine.tuning import tune
from harness.plugin.run import Run
from harness.protocol.tasks import TASKS
from harness.suite.plan import Experiment, Plan


def fit(
    suite: SuiteLike,
    model: str,
    to: str | Path,
    *,
    only: str | None = None,
    dataset: str | None = None,
    **options: Any,
) -> Path:
    """Train the row labelled `model` on all the data, and save it in the folder `to`.

    It is first run as in the suite, on its first seed and fold, to choose on validation. `only` and
    `dataset` say which row is meant, and the other options are those of `run`.
    """
    folder = Path(to)
    is_ours = all((folder / name).exists() for name in (RECORD, MODEL, DATA))
    if folder.exists() and not is_ours and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use, and is not a saved model")
    with workspace(suite, **options) as work:
        narrowed = _narrowed(work.plan, model, only, dataset)
        rules = work.builder.settled(work.plan.experiments[narrowed.name]).rules
        planned = work.builder.build(replace(narrowed, rules=rules, exclude_is_open=False))
        if not planned.datasets:
            raise work.builder.unavailable()
        planned = replace(planned, cells=[cell for cell in planned.cells if not cell.name.fold])
        cell = tune(planned, work.builder, work.scheduler.compute).cells[-1]
        if cell.job is None:
            raise ModelError(str(cell.row.model))
        if isinstance(ending := work.scheduler.compute([cell.job])[cell.job.key], Failure):
            raise ModelError(f"{cell.name} failed: {ending.message}")

        chosen = cell.job.cell
        data = _with_a_stranger(TASKS[rules.task].events(planned.datasets[0].prepared.data))
        trained, choices = chosen.model.build(), read_training(ending).choices
        libraries = cell_key(chosen, work.builder.fingerprints).libraries
        with seed_globals(cell.name.seed, libraries), threadpool_limits(chosen.threads):
            run = Run(rules.task, cell.name.seed, chosen.device, chosen.threads, choices=choices)
            trained.fit(trained.view(data), run)
        trained.savable_state()  # one that cannot be saved fails before anything is replaced
        data = data.with_side([])
        # In this order, `load` notices a save that was cut short: the record names other data.
        write_prepared(folder / DATA, data)
        trained.save(folder / MODEL)
        record = {"format": FORMAT, "model": chosen.model.name, "with": chosen.model.params}
        record |= {"task": rules.task, "exclude": rules.exclude, "chosen": choices}
        record["data"] = data.fingerprint()
        write(folder / RECORD, json.dumps(record, indent=1))
    return folder


def _with_a_stranger(data: Interactions) -> Interactions:
    """One more user, with no events, who stands for anyone that the model has not met."""
    side = dict(data.side)
    for name, array in data.side.items():
        if name.startswith("user_"):
            blank = "" if array.dtype == object else np.nan
            unknown = np.full((1, *array.shape[1:]), blank, array.dtype)
            side[name] = np.concatenate([array, unknown])
    return replace(data, user_ids=np.append(data.user_ids, np.array([""], object)), side=side)


def _narrowed(plan: Plan, label: str, only: str | None, dataset: str | None) -> Experiment:
    experiments = plan.only([only] if only else [])
    places = [
        replace(
            each,
            rows=[r for r in each.rows if r.label in (row.like, label)],
            datasets=[data],
            seeds=each.seeds[:1],
        )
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
