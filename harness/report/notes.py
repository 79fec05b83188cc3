"""What a reader must know in order to trust an experiment's tables."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness.data.queries import Exam
from harness.kinds.plugin import Choice
from harness.measure import Measured
from harness.report.tables import grids
from harness.stage import StagedData


def notes(measured: Measured) -> Iterator[str]:
    experiment, datasets = measured.staged.experiment, measured.staged.datasets
    several = len(experiment.seeds) > 1 or any(data.n_folds > 1 for data in experiment.datasets)
    yield (
        f"Task {experiment.rules}; chosen by {experiment.select}; "
        f"seeds: {', '.join(map(str, experiment.seeds))}"
        + ("; mean ± standard deviation over seeds and folds." if several else ".")
    )
    for data in datasets:
        yield f"{data.heading}: {'; '.join([*_about_data(data), *_about_split(data)])}."
        if measured.fell_back:
            yield f"{data.heading}: {_fallbacks(measured, data)}."
        for rows in grids(experiment.rows):
            if winner := measured.best_on_validation(data.data.label, [r.label for r in rows]):
                yield f"{data.heading}: best of its grid on validation is {winner}."
    ran = {data.data.label for data in datasets}
    if skipped := [data.label for data in experiment.datasets if data.label not in ran]:
        yield f"Skipped for lack of data: {', '.join(skipped)}."


def _about_data(staged: StagedData) -> Iterator[str]:
    data, dataset = staged.prepared.data, staged.data.source.dataset
    if dataset.name != staged.data.entry:
        yield dataset.name
    if dataset.params.get("path"):
        yield "read from " + ", ".join(Path(path).name for path in staged.prepared.file_hashes)
    elif credit := dataset.build().credit:
        yield credit
    yield f"{data.n_users:,} users, {data.n_items:,} items"
    if undated := [name for name in data.side if name.startswith("relation_")]:
        yield f"undated side data, which may leak: {', '.join(undated)}"


def _about_split(staged: StagedData) -> Iterator[str]:
    folds = staged.folds

    def mean(counts: list[int]) -> str:
        return f"{np.mean(counts):,.0f}"

    yield f"split {_described(staged.data.split)}"
    if folds[0].superseded:
        yield f"{folds[0].superseded:,} events dropped for a later one of the same user and item"
    yield (
        ("on average " if len(folds) > 1 else "")
        + f"{mean([fold.training_events for fold in folds])} training events "
        f"of {mean([fold.training_users for fold in folds])} users, "
        f"{mean([len(fold.test) for fold in folds])} test queries, "
        f"{mean([fold.cold_targets for fold in folds])} cold targets"
    )
    exams = [fold.test for fold in folds if isinstance(fold.test, Exam)]
    if any(unreachable := [int(exam.targets.is_in(exam.excluded).sum()) for exam in exams]):
        yield f"{mean(unreachable)} targets are excluded, and count as misses"


def _fallbacks(measured: Measured, staged: StagedData) -> str:
    shares: dict[str, list[float]] = {}
    for cell, share in measured.fell_back.items():
        if cell.dataset == staged.data.label:
            shares.setdefault(cell.model, []).append(share)
    some = [f"{label} {np.mean(each):.1%}" for label, each in shares.items() if any(each)]
    return (
        f"fell back to a mean: {', '.join(some)}" if some else "no prediction fell back to a mean"
    )


def _described(choice: Choice) -> str:
    usual = {"seed": 0, "validation": True}
    values = [f"{k}: {v}" for k, v in choice.params.items() if v not in (None, usual.get(k))]
    return f"{choice.name} ({', '.join(values)})" if values else choice.name
