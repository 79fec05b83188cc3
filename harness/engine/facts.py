"""Writes down how an experiment was run, as plain values."""

import platform
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from harness.data.claims import plain
from harness.data.result import CellFacts, DatasetFacts, Facts, RowFacts, Use
from harness.engine.environment import versions
from harness.engine.jobs import DatasetSplits, ExperimentJobs
from harness.plugin import registry
from harness.plugin.base import Choice
from harness.suite.plan import Row


def facts_of(planned: ExperimentJobs, cells: list[CellFacts]) -> Facts:
    experiment, rules = planned.experiment, planned.experiment.rules
    datasets = {each.data.label: _dataset(each) for each in planned.datasets}
    seeded = {
        cell.row.label for cell in planned.cells if cell.job and cell.job.cell.seed is not None
    }
    return Facts(
        title=experiment.title,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        versions=versions(),
        machine=f"{platform.system()} {platform.machine()}",
        task=rules.task,
        exclude=rules.exclude,
        candidates=rules.sampling.model_dump(mode="json") if rules.sampling else "all",
        relevant=rules.relevant,
        select=str(experiment.select),
        seeds=experiment.seeds,
        datasets=datasets,
        models={row.label: _row(row, row.label not in seeded) for row in experiment.rows},
        cells=cells,
        protocol=str(rules),
        departures=rules.departures,
        repeats=experiment.repeats,
        select_sign=experiment.select.sign,
        metrics={str(measure): measure.facts for measure in experiment.measures},
        slices={each.name: each.build().names() for each in experiment.slices},
        figures=experiment.figures,
        reference=experiment.reference,
        skipped=[data.label for data in experiment.datasets if data.label not in datasets],
    )


def _row(row: Row, deterministic: bool) -> RowFacts:
    if not isinstance(model := row.model, Choice):  # it cannot be imported
        return RowFacts("", {}, row.family, row.point)
    plugin, names = model.build(), registry.current().names("model")
    has_recipe = bool(getattr(plugin.Params, "published", None))
    return RowFacts(
        use=model.name,
        params=model.params,
        family=row.family,
        point=row.point,
        trials=row.search.trials if row.search else 0,
        is_floor=plugin.is_floor,
        deterministic=deterministic,
        own_recipe=has_recipe and model.params.get("recipe") != "published",
        borrows_name=plain(row.family) in set(map(plain, names)) - {plain(model.name)},
    )


def _dataset(splits: DatasetSplits) -> DatasetFacts:
    data, prepared, folds = splits.data, splits.prepared, splits.folds
    plugin, ends = data.source.dataset, (prepared.data.times.min(), prepared.data.times.max())
    borrowed = data.entry != plugin.name and data.entry in registry.current().names("dataset")
    return DatasetFacts(
        use=plugin.name,
        params=plugin.params,
        entry=data.entry,
        # With its own folder alone, which is the same on another machine.
        files={"/".join(Path(path).parts[-2:]): h for path, h in prepared.file_hashes.items()},
        prepare=[Use(step.name, step.params) for step in data.source.steps],
        time_ties=data.source.time_ties,
        undated=data.source.undated,
        split=Use(data.split.name, data.split.params),
        content=prepared.content_hash,
        folds=[fold.facts for fold in folds],
        name=f"{data.entry} ({plugin.name})" if borrowed else data.entry,
        point=data.point,
        stands_for=data.stands_for,
        credit=plugin.build().credit,
        notes=prepared.notes,
        counts=prepared.counts,
        dated=prepared.data.dated,
        dates=[str(np.datetime64(int(end), "us"))[:10] for end in ends if prepared.data.dated],
        described=prepared.described,
        relations=[name for name in prepared.data.side if name.startswith("relation_")],
        published=data.published.model_dump(exclude_none=True) if data.published else {},
        drawn=splits.drawn,
        slice_sizes={part: sum(len(f.slices[part]) for f in folds) for part in folds[0].slices},
    )
