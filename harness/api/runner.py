"""Runs a suite from end to end."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from harness.analysis.baseline import hold_to, read_pins, write_pins
from harness.analysis.expect import Verdict, check_expectations
from harness.analysis.report import Report
from harness.analysis.statistics import STATISTICS, statistics_rows
from harness.api.workspace import SuiteLike, Workspace, workspace
from harness.base.errors import InputError
from harness.data.result import DATASETS, RESULTS, TIMINGS, CellName, Failure
from harness.engine.jobs import ExperimentJobs
from harness.engine.tuning import tune
from harness.plugin import registry
from harness.report.folder import Folder


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a run found. The tables have the columns of the CSV files."""

    results: pd.DataFrame
    timings: pd.DataFrame
    datasets: pd.DataFrame
    statistics: pd.DataFrame
    failures: dict[CellName, Failure]
    verdicts: list[Verdict]  # of the suite's `expect` lists, and with `check` of its baseline
    skipped: dict[str, str]  # each dataset that could not be had, and how to get it
    out: Path
    pinned: Path | None  # the baseline, if this run wrote it

    @property
    def passed(self) -> bool:
        """Whether `harness check` would succeed."""
        return not self.failures and not self.skipped and all(v.met for v in self.verdicts)


def run(
    suite: SuiteLike,
    *,
    only: str | Sequence[str] = (),
    out: str | Path | None = None,
    trec: bool = False,
    check: bool = False,
    pin: bool = False,
    **options: Any,
) -> Outcome:
    """Run a suite: a path, a shipped suite's name, or the suite itself as a dict.

    `check` and `pin` do what those commands do. The other options are those of `harness run`:
    `set`, `data_dir`, `cache_dir`, `no_cache`, `offline`, `plugins`, `jobs`, `cluster`, `threads`
    and `device`; and `trackers`, which are objects that implement the run hooks. A bad suite or
    data file raises `InputError` before any training.
    """
    with workspace(suite, **options) as work:
        plan, builder, hook = work.plan, work.builder, work.scheduler.hook
        experiments = plan.only([only] if isinstance(only, str) else only)
        if pin and not plan.baseline:
            raise InputError("only a suite that is a file can be pinned")
        pins = read_pins(plan.held_to) if check or (pin and only) else []
        chosen = {each.name for each in experiments}
        planned = [each for each in map(builder.build, experiments) if each.datasets]
        path = Path(out or Path("results", plan.name))
        reports = list(_reports(planned, work, path, ["trec"] * trec)) if planned else []

        by_name = {each.name: each for each in reports}
        verdicts: list[Verdict] = []
        for each in experiments:
            labels = [data.label for data in each.datasets]
            verdicts += check_expectations(each.name, labels, each.expect, by_name.get(each.name))
        if check:
            verdicts += hold_to(
                [p for p in pins if p.experiment in chosen or not only], reports, plan.held_to
            )
        failures = {name: why for each in reports for name, why in each.failures.items()}
        # A baseline with holes would let those cells break unnoticed.
        pinned = plan.baseline if pin and not failures and not builder.skipped else None
        if pinned:
            write_pins(pinned, reports, [p for p in pins if p.experiment not in chosen])
        outcome = Outcome(
            results=_stacked([each.results for each in reports], RESULTS),
            timings=_stacked([each.timings for each in reports], TIMINGS),
            datasets=_stacked([each.datasets for each in reports], DATASETS),
            statistics=_stacked(
                [statistics_rows(n, r.estimates) for n, r in by_name.items()], STATISTICS
            ),
            failures=failures,
            verdicts=verdicts,
            skipped=builder.skipped,
            out=path,
            pinned=pinned,
        )
        hook.harness_suite_done(outcome=outcome)
        return outcome


def _reports(
    planned: list[ExperimentJobs], work: Workspace, out: Path, requested: Sequence[str]
) -> Iterator[Report]:
    plan, found = work.plan, registry.current()
    writers = [found.load("writer", name) for name in found.names("writer")]
    wanted = [writer() for writer in writers if not writer.on_request or writer.name in requested]
    folder = Folder(out, plan.name, plan.title, list(plan.experiments), wanted)
    planned = [tune(each, work.builder, work.scheduler.compute) for each in planned]
    with closing(work.scheduler.measure(planned)) as finished:
        for result in finished:
            report = Report.of(result, plan.experiments[result.name].published)
            folder.add(report)
            work.scheduler.hook.harness_experiment_done(report=report)
            yield report


def _stacked(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or [pd.DataFrame(columns=columns)]
    return pd.concat(filled).drop_duplicates().reset_index(drop=True)
