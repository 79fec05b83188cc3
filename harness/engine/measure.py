"""Computes an experiment's metrics from its stored cells."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, astuple, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from harness.data.ranking import Ranking
from harness.data.ratings import Predictions
from harness.data.result import (
    CELL,
    CURVES,
    RESULTS,
    TIMINGS,
    TRIALS,
    CellFacts,
    CellName,
    Failure,
    Result,
    TopLists,
)
from harness.engine.cell import Answers, read_cell
from harness.engine.facts import facts_of
from harness.engine.jobs import ExperimentJobs
from harness.plugin.metric import Costs, Measure


def measure(
    planned: ExperimentJobs, endings: Mapping[str, Path | Failure], fresh: set[str]
) -> Result:
    """`fresh` holds the keys of the cells that this run trained. Those met here are taken out."""
    experiment, sign = planned.experiment, planned.experiment.select.sign
    results, timings, curves, queries, cells, failures = [], [], [], [], [], {}
    of_costs = {str(m): m.metric for m in experiment.measures if m.is_cost}
    of_answers = [m for m in experiment.measures if str(m) not in of_costs]
    user_ids = {each.data.label: each.prepared.data.user_ids for each in planned.datasets}
    for cell in planned.cells:
        name, job = astuple(cell.name), cell.job
        ending = endings[job.key] if job else Failure(str(cell.row.model))
        record = replace(CellFacts(*name[1:]), tuned=cell.chosen)
        if job:
            record = replace(record, key=job.key, device=job.cell.device, threads=job.cell.threads)
        if isinstance(ending, Failure):
            failures[cell.name] = ending
            cells.append(replace(record, error=ending.message))
            continue
        answers, training = read_cell(ending, cell.fold.test)
        depth = np.inf if training.depth is None else training.depth
        values = {m: m.per_query(answers) for m in of_answers if (m.k or np.inf) <= depth}
        queries.append(_query_rows(cell.name, answers, values, user_ids[cell.name.dataset]))
        results += [[*name, "all", str(m), m.summarise(values[m])] for m in values]
        for part, rows in cell.fold.slices.items():
            if len(rows):
                sliced = answers.take(rows)
                results += [[*name, part, str(m), m.of(sliced)] for m in values]
        seconds = round(training.fit_seconds, 3), round(training.score_seconds, 3)
        costs = Costs(*seconds, training.parameters, training.memory)
        results += [[*name, "all", text, each.of_cell(costs)] for text, each in of_costs.items()]
        timings.append([*name, training.epochs, *seconds, record.key not in fresh])
        fresh.discard(record.key)
        for epoch, (loss, merit) in enumerate(training.curve, 1):
            curves.append([*name, epoch, loss, np.nan if merit is None else sign * merit])
        fell_back = float(answers.fell_back.mean()) if isinstance(answers, Predictions) else None
        record = replace(
            record, environment=training.environment, still_rising=training.still_rising
        )
        cells.append(replace(record, validation=training.validation, fell_back=fell_back))
    return Result(
        name=experiment.name,
        facts=facts_of(planned, cells),
        results=pd.DataFrame(results, columns=RESULTS).dropna().reset_index(drop=True),
        timings=pd.DataFrame(timings, columns=TIMINGS),
        curves=pd.DataFrame(curves, columns=CURVES),
        trials=pd.DataFrame(planned.trials, columns=TRIALS),
        queries=pd.concat(queries or [pd.DataFrame(columns=CELL)], ignore_index=True),
        failures=failures,
        top_lists=partial(_top_lists, planned, endings),
    )


def _query_rows(
    name: CellName, answers: Answers, values: dict[Measure, np.ndarray], user_ids: np.ndarray
) -> pd.DataFrame:
    users = (
        answers.eval_set.users
        if isinstance(answers, Predictions)
        else answers.eval_set.queries.users
    )
    who = {"query": np.arange(len(users)), "user": user_ids[users]}
    return pd.DataFrame(asdict(name) | who | {str(each): values[each] for each in values})


def _top_lists(
    planned: ExperimentJobs, endings: Mapping[str, Path | Failure]
) -> Iterator[TopLists]:
    item_ids = {each.data.label: each.prepared.data.item_ids for each in planned.datasets}
    for cell in planned.cells:
        if cell.job and isinstance(path := endings[cell.job.key], Path):
            ranking, _ = read_cell(path, cell.fold.test)
            if isinstance(ranking, Ranking):
                top = ranking.lists(cell.job.cell.list_length)
                yield TopLists(cell.name, item_ids[cell.name.dataset], ranking.targets, top)
