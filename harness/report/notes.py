"""What a reader must know in order to trust an experiment's tables."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from harness.analysis.published import by_source, order_agreement
from harness.analysis.report import Report
from harness.analysis.statistics import ALPHA
from harness.analysis.variance import LEAST_SEEDS
from harness.data.result import DatasetFacts, Use
from harness.report.tables import grids
from harness.report.warnings import warnings_of


def notes_of(report: Report, *, failures: bool = False) -> Iterator[str]:
    """The lines under an experiment's tables; with `failures`, one for each failed cell too."""
    facts = report.facts
    several = any(len(data.folds) > 1 for data in facts.datasets.values())
    seeded = [label for label, row in facts.models.items() if not row.deterministic]
    yield (
        f"Task {facts.protocol}; chosen by {facts.select}; "
        f"seeds: {', '.join(map(str, facts.seeds))}"
        + (
            "; mean ± standard deviation over seeds and folds."
            if several or (seeded and len(facts.seeds) > 1)
            else "."
        )
    )
    if facts.departures:
        yield f"Departs from the default rules: {'; '.join(facts.departures)}."
    if facts.repeats is not None:
        most = "at most " * (len(facts.datasets) > 1)
        yield (
            f"'exclude' is not stated, so '{facts.exclude}' was chosen: {most}{facts.repeats:.1%} "
            "of the training events repeat an item of their user's."
        )
    if any(each.reference for each in report.estimates.values()):
        yield f"▲ and ▼: {meaning_of_marks(report)}."
    if seeded and len(facts.seeds) < LEAST_SEEDS:
        families = ", ".join(dict.fromkeys(facts.models[label].family for label in seeded))
        yield (
            f"No mark or interval for, or against, a row that depends on its seed ({families}): "
            f"that takes {LEAST_SEEDS} seeds, as in 'seeds: {list(range(LEAST_SEEDS))}'."
        )
    for dataset, data in facts.datasets.items():
        yield f"{data.heading}: {'; '.join([*_about_data(data), *_about_split(data, facts.task)])}."
        if data.published:
            yield f"{data.heading}: {_against_counts(data)}."
        if facts.task == "rating":
            yield f"{data.heading}: {_fallbacks(report, dataset)}."
        for grid in grids(report):
            if winner := report.best_on_validation(dataset, grid):
                yield f"{data.heading}: best of its grid on validation is {winner}."
        yield from _tuned(report, dataset)
        yield from warnings_of(report, dataset)
    yield from _against_sources(report)
    if failures:
        yield from (f"Failed: {name}: {why.message}" for name, why in report.failures.items())
    if facts.skipped:
        yield f"Skipped for lack of data: {', '.join(facts.skipped)}."


def meaning_of_marks(report: Report) -> str:
    """What a row with ▲ or ▼ is, and by which test."""
    return (
        f"better or worse than {report.facts.reference or 'the best other model'} "
        f"(t-test over users, seeds and folds, Holm-corrected, p < {ALPHA})"
    )


def _about_data(data: DatasetFacts) -> Iterator[str]:
    if data.use != data.entry:
        yield data.use
    if data.params.get("path"):
        yield "read from " + ", ".join(Path(path).name for path in data.files)
    elif data.credit:
        yield data.credit
    yield from data.notes
    for before, after in pairwise(data.counts):
        if (gone := before["events"] - after["events"]) > 0:
            repeats = after["step"] == "drop_session_repeats"
            why = "as repeats within a session" if repeats else f"by {after['step']}"
            yield f"{gone:,} of {before['events']:,} events dropped {why}"
    yield "{users:,} users, {items:,} items".format(**data.counts[-1])
    if data.dates:
        yield "from {} to {}".format(*data.dates)
    if data.relations:
        yield f"undated side data, which may leak: {', '.join(data.relations)}"


def _about_split(data: DatasetFacts, task: str) -> Iterator[str]:
    folds, mean = data.folds, data.mean_of_folds
    yield f"split {_described(data.split)}"
    if mean["superseded"]:
        yield f"{mean['superseded']:,.0f} events dropped for a later one of the same user and item"
    if mean["divided"]:
        yield f"{mean['divided']:,.0f} events dropped since their session began before a cut"
    if folds[0].least_like is not None:
        like = f"a rating of {mean['least_like']:g} or more is relevant"
        yield like + f", which leaves out {mean['not_liked']:,.0f} test events" * (task != "rating")
    yield (
        ("on average " if len(folds) > 1 else "")
        + (
            "{training_events:,.0f} training events of {training_users:,.0f} users, "
            "{test_queries:,.0f} test queries, {cold_targets:,.0f} cold targets"
        ).format(**mean)
        + f" ({mean['cold_targets'] / mean['targets']:.1%})"
    )
    if task != "rating":
        yield f"{mean['repeat_targets'] / mean['targets']:.1%} of targets are repeats"
    if mean["dropped_targets"]:
        yield f"{mean['dropped_targets']:,.0f} further targets are not scored"
    if mean["excluded_targets"]:
        yield f"{mean['excluded_targets']:,.0f} targets are excluded, and count as misses"
    later = f" and {mean['later_training']:.1%} are later than a target" * data.dated
    yield f"{mean['tied_times']:.1%} of training events have tied times{later}"


def _against_counts(data: DatasetFacts) -> str:
    ours = data.counts[-1] | data.mean_of_folds
    ours["session_length"] = ours["events"] / (ours["sessions"] or ours["events"])
    pairs = [
        f"{name.replace('_', ' ')} {theirs:,} / {ours[name]:,.{2 * isinstance(theirs, float)}f}"
        for name, theirs in data.published.items()
        if name != "source"
    ]
    return f"{data.published['source']} / ours: {', '.join(pairs)}"


def _tuned(report: Report, dataset: str) -> Iterator[str]:
    facts, data = report.facts, report.facts.datasets[dataset]
    for cell in facts.cells:
        trials = facts.models[cell.model].trials
        if cell.tuned and cell.dataset == dataset and cell.seed == facts.seeds[0]:
            fold = f", fold {cell.fold}" if len(data.folds) > 1 else ""
            values = ", ".join(f"{key}={value}" for key, value in cell.tuned.items())
            how = f"tuned in {trials} trials" if trials else "takes the tuned values"
            yield f"{data.heading}{fold}: {cell.model} {how}: {values}."


def _fallbacks(report: Report, dataset: str) -> str:
    some = [f"{label} {share:.1%}" for label, share in report.fell_back(dataset).items() if share]
    return (
        f"fell back to a mean: {', '.join(some)}" if some else "no prediction fell back to a mean"
    )


def _against_sources(report: Report) -> Iterator[str]:
    compared = by_source(report.comparisons)
    for source, comparisons in compared.items():
        verdicts = Counter(each.verdict for each in comparisons)
        counts = ", ".join(f"{n} {verdict}" for verdict, n in verdicts.items())
        tau = order_agreement(comparisons)
        order = f"; the orders of the rows agree with Kendall's tau {tau:.2f}"
        yield f"Against {source}: {counts}{'' if np.isnan(tau) else order}."
    for source in report.sources:
        if source not in compared:
            yield f"Against {source}: none of its numbers is about these datasets."


def _described(split: Use) -> str:
    usual = {"seed": 0, "validation": True, "draw": "own", "skip": 0}
    values = [f"{k}: {v}" for k, v in split.params.items() if v not in (None, usual.get(k))]
    return f"{split.use} ({', '.join(values)})" if values else split.use
