"""What a reader must know in order to trust an experiment's tables."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness.data.queries import Exam
from harness.judge.comparison import by_source, order_agreement
from harness.judge.report import Report
from harness.judge.statistics import ALPHA
from harness.kinds.plugin import Choice
from harness.report.tables import grids
from harness.stage import StagedData


def notes(report: Report, *, failures: bool = False) -> Iterator[str]:
    experiment, datasets = report.staged.experiment, report.staged.datasets
    several = len(experiment.seeds) > 1 or any(data.n_folds > 1 for data in experiment.datasets)
    yield (
        f"Task {experiment.rules}; chosen by {experiment.select}; "
        f"seeds: {', '.join(map(str, experiment.seeds))}"
        + ("; mean ± standard deviation over seeds and folds." if several else ".")
    )
    if any(each.reference for each in report.estimates.values()):
        yield (
            f"▲ and ▼: better or worse than {experiment.reference or 'the best other model'} "
            f"(paired t-test over users, Holm-corrected, p < {ALPHA})."
        )
    for data in datasets:
        yield f"{data.heading}: {'; '.join([*_about_data(data), *_about_split(data)])}."
        if report.fell_back:
            yield f"{data.heading}: {_fallbacks(report, data)}."
        for rows in grids(experiment.rows):
            if winner := report.best_on_validation(data.data.label, [r.label for r in rows]):
                yield f"{data.heading}: best of its grid on validation is {winner}."
        yield from _tuned(report, data)
        yield from _below_the_floor(report, data)
    for source, comparisons in by_source(report.comparisons).items():
        counts = ", ".join(
            f"{n} {verdict}" for verdict, n in Counter(c.verdict for c in comparisons).items()
        )
        tau = order_agreement(comparisons)
        order = (
            "" if np.isnan(tau) else f"; the orders of the rows agree with Kendall's tau {tau:.2f}"
        )
        yield f"Against {source}: {counts}{order}."
    compared = by_source(report.comparisons)
    for source in dict.fromkeys(number.source.source for number in experiment.published):
        if source not in compared:
            yield f"Against {source}: none of its numbers is about these datasets."
    if failures:
        yield from (f"Failed: {name}: {why.message}" for name, why in report.failures.items())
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
    yield from staged.prepared.notes
    yield f"{data.n_users:,} users, {data.n_items:,} items"
    if undated := [name for name in data.side if name.startswith("relation_")]:
        yield f"undated side data, which may leak: {', '.join(undated)}"


def _about_split(staged: StagedData) -> Iterator[str]:
    facts = [vars(fold.facts) for fold in staged.folds]
    mean = {name: np.mean([each[name] or 0 for each in facts]) for name in facts[0]}
    yield f"split {_described(staged.data.split)}"
    if mean["superseded"]:
        yield f"{mean['superseded']:,.0f} events dropped for a later one of the same user and item"
    yield (
        ("on average " if len(facts) > 1 else "")
        + (
            "{training_events:,.0f} training events of {training_users:,.0f} users, "
            "{test_queries:,.0f} test queries, {cold_targets:,.0f} cold targets"
        ).format(**mean)
        + f" ({mean['cold_targets'] / mean['targets']:.1%})"
    )
    if isinstance(staged.folds[0].test, Exam):
        yield f"{mean['repeat_targets'] / mean['targets']:.1%} of targets are repeats"
    if mean["excluded_targets"]:
        yield f"{mean['excluded_targets']:,.0f} targets are excluded, and count as misses"
    later = (
        f" and {mean['later_training']:.1%} are later than a target" * staged.prepared.data.dated
    )
    yield f"{mean['tied_times']:.1%} of training events have tied times{later}"


def _tuned(report: Report, staged: StagedData) -> Iterator[str]:
    for cell in report.staged.cells:
        name, search = cell.name, cell.row.search
        is_first_seed = name.seed == report.staged.experiment.seeds[0]
        if search and name.dataset == staged.data.label and is_first_seed:
            fold = f", fold {name.fold}" if len(staged.folds) > 1 else ""
            values = ", ".join(f"{key}={value}" for key, value in cell.chosen.items())
            yield f"{staged.heading}{fold}: {name.model} tuned in {search.trials} trials: {values}."


def _below_the_floor(report: Report, staged: StagedData) -> Iterator[str]:
    experiment, dataset = report.staged.experiment, staged.data.label
    # Metrics of the lists, such as novelty, are no sign of a fault: a random ranking wins them.
    accuracies = [each for each in experiment.measures if not each.list_length]
    if not accuracies:
        return
    measure = experiment.select if experiment.select in accuracies else accuracies[0]
    trained = report.trained(dataset)
    merit = {
        row.label: measure.sign * report.mean(dataset, row.label, str(measure))
        for row in experiment.rows
    }
    for floor in experiment.rows:
        if isinstance(floor.model, Choice) and floor.model.build().is_floor:
            weak = [
                label for label in merit if label in trained and merit[label] <= merit[floor.label]
            ]
            if weak:
                place = f"on {staged.heading}, by {measure}"
                yield f"Warning: {place}, no better than {floor.label}: {', '.join(weak)}."
            return


def _fallbacks(report: Report, staged: StagedData) -> str:
    shares: dict[str, list[float]] = {}
    for cell, share in report.fell_back.items():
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
