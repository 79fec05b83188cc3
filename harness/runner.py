"""Runs a suite from end to end."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from harness import folders, registry
from harness.errors import InputError
from harness.fit.pool import Failure
from harness.hooks import CellName
from harness.judge.baseline import hold_to, read_pins, write_pins
from harness.judge.expect import Verdict, judge
from harness.judge.report import Report
from harness.judge.statistics import STATISTICS, statistics_rows
from harness.measure import RESULTS, TIMINGS
from harness.report.folder import DATASETS, Folder, dataset_rows
from harness.schedule import Scheduler
from harness.stage import Stage
from harness.suite.planner import make_plan
from harness.tuning import tune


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
    suite: str | Path | dict[str, Any],
    *,
    only: str | Sequence[str] = (),
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
    cache_dir: str | Path | None = None,
    no_cache: bool = False,
    offline: bool = False,
    set: Sequence[str] = (),
    plugins: Sequence[str | Path] = (),
    jobs: int | None = None,
    threads: int = 1,
    device: str = "cpu",
    trec: bool = False,
    check: bool = False,
    pin: bool = False,
    trackers: Sequence[object] = (),
) -> Outcome:
    """Run a suite: a path, a shipped suite's name, or the suite itself as a dict.

    The options are those of `harness run`; `check` and `pin` do what those commands do. `trackers`
    are objects that implement the run hooks.
    A bad suite or data file raises `InputError` before any training.
    """
    if threads < 1 or (jobs is not None and jobs < 1):
        raise InputError("'jobs' and 'threads' should be at least 1")
    plugin_files = [Path(file).resolve() for file in plugins]
    with ExitStack() as stack:
        found = stack.enter_context(registry.including(plugin_files))
        for tracker in (*(found.load("hook", name) for name in found.names("hook")), *trackers):
            found.manager.register(tracker)
        hook = found.manager.hook
        plan = make_plan(suite, set)
        experiments = plan.only([only] if isinstance(only, str) else only)
        if pin and not plan.baseline:
            raise InputError("only a suite that is a file can be pinned")
        pins = read_pins(plan.baseline) if check or (pin and only) else []
        chosen = {each.name for each in experiments}
        if no_cache:
            cache_dir = stack.enter_context(TemporaryDirectory(prefix="harness-"))
        stage = Stage(
            data_dir=folders.data_dir(data_dir),
            cache_dir=folders.cache_dir(cache_dir),
            offline=folders.is_offline(offline),
            device=_device(device),
            threads=threads,
        )
        staged = [each for each in map(stage.stage, experiments) if each.datasets]
        path = Path(out or Path("results", plan.name))
        reports = []
        if staged:
            folder, scheduler = (
                Folder(path, plan, trec_files=trec),
                Scheduler(jobs, plugin_files, hook),
            )
            staged = [tune(each, stage, scheduler.compute) for each in staged]
            for each in stack.enter_context(closing(scheduler.measure(staged))):
                reports.append(Report.of(each))
                folder.add(reports[-1])
                hook.harness_experiment_done(report=reports[-1])

        by_name = {each.staged.experiment.name: each for each in reports}
        verdicts = [
            verdict for each in experiments for verdict in judge(each, by_name.get(each.name))
        ]
        if check:
            verdicts += hold_to(
                [p for p in pins if p.experiment in chosen or not only], reports, plan.baseline
            )
        failures = {name: why for each in reports for name, why in each.failures.items()}
        # A baseline with holes would let those cells break unnoticed.
        pinned = plan.baseline if pin and not failures and not stage.skipped else None
        if pinned:
            write_pins(pinned, reports, [p for p in pins if p.experiment not in chosen])
        outcome = Outcome(
            results=_stacked([each.results for each in reports], RESULTS),
            timings=_stacked([each.timings for each in reports], TIMINGS),
            datasets=_stacked(list(map(dataset_rows, reports)), DATASETS),
            statistics=_stacked(
                [statistics_rows(n, r.estimates) for n, r in by_name.items()], STATISTICS
            ),
            failures=failures,
            verdicts=verdicts,
            skipped=stage.skipped,
            out=path,
            pinned=pinned,
        )
        hook.harness_suite_done(outcome=outcome)
        return outcome


def _device(name: str) -> str:
    if name not in ("cpu", "cuda", "auto"):
        raise InputError(f"unknown device '{name}'; choose from auto, cpu, cuda")
    if name == "cpu":
        return name
    from harness.nn.device import has_cuda

    if name == "cuda" and not has_cuda():
        raise InputError("the device 'cuda' was asked for, and torch finds none")
    return "cuda" if has_cuda() else "cpu"


def _stacked(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or [pd.DataFrame(columns=columns)]
    return pd.concat(filled).drop_duplicates().reset_index(drop=True)
