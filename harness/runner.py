"""Runs a suite from end to end."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from harness import folders, registry
from harness.errors import InputError
from harness.expect import Verdict, judge
from harness.fit.pool import Failure, Job, compute_all
from harness.fit.store import is_stored
from harness.hooks import CellName
from harness.measure import RESULTS, TIMINGS, Measured, measure
from harness.report.folder import DATASETS, Folder, dataset_rows
from harness.stage import Stage, Staged
from harness.suite.plan import make_plan

MAX_DEFAULT_JOBS = 8  # each worker holds its own copy of a dataset


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a run found. The three tables have the columns of the three CSV files."""

    results: pd.DataFrame
    timings: pd.DataFrame
    datasets: pd.DataFrame
    failures: dict[CellName, Failure]
    verdicts: list[Verdict]  # of the suite's `expect` lists
    skipped: dict[str, str]  # each dataset that could not be had, and how to get it
    out: Path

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
    trackers: Sequence[object] = (),
) -> Outcome:
    """Run a suite: a path, a shipped suite's name, or the suite itself as a dict.

    The options are those of `harness run`. `trackers` are objects that implement the run hooks.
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
        measured = []
        if staged:
            folder = Folder(path, plan)
            for each in stack.enter_context(closing(_measure(staged, jobs, plugin_files, hook))):
                measured.append(each)
                folder.add(each)
                hook.harness_experiment_done(report=each)
        outcome = Outcome(
            results=_stacked([each.results for each in measured], RESULTS),
            timings=_stacked([each.timings for each in measured], TIMINGS),
            datasets=_stacked(list(map(dataset_rows, measured)), DATASETS),
            failures={name: why for each in measured for name, why in each.failures.items()},
            verdicts=[verdict for each in measured for verdict in judge(each)],
            skipped=stage.skipped,
            out=path,
        )
        hook.harness_suite_done(outcome=outcome)
        return outcome


def _measure(
    staged: list[Staged], workers: int | None, plugin_files: list[Path], hook: Any
) -> Generator[Measured, None, None]:
    """Compute what the cache lacks, and yield each experiment as soon as it is whole."""
    jobs: dict[Path, Job] = {}
    for each in staged:
        for job in _jobs(each):
            jobs.setdefault(job.path, job)
    pending = {path: job for path, job in jobs.items() if not is_stored(path)}
    fresh, failed = set(pending), {}
    hook.harness_cells_planned(cells=[job.name for job in pending.values()])
    endings = compute_all(
        list(pending.values()),
        workers or _default_workers(list(pending.values())),
        plugin_files,
        lambda cell, epoch: hook.harness_epoch_done(cell=cell, epoch=epoch),
    )
    with closing(endings):
        for each in staged:
            while any(job.path in pending for job in _jobs(each)):
                done = next(endings)
                del pending[done.job.path]
                if done.failure:
                    failed[done.job.path] = done.failure
                error = done.failure.message if done.failure else None
                hook.harness_cell_done(cell=done.job.name, seconds=done.seconds, error=error)
            yield measure(each, failed, fresh)


def _jobs(staged: Staged) -> Iterator[Job]:
    return (cell.job for cell in staged.cells if cell.job)


def _default_workers(jobs: list[Job]) -> int:
    if len(jobs) < 2 or jobs[0].cell.device != "cpu":
        return 1
    import loky

    return max(1, min(int(loky.cpu_count()) // jobs[0].cell.threads, MAX_DEFAULT_JOBS))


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
