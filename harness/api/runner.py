"""Runs a suite from end to end."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.analysis.expect import Verdict, check_expectations
from harness.analysis.published import check_required
from harness.analysis.report import Report
from harness.api.forecast import forecast
from harness.api.gates import Gates
from harness.api.outcome import Outcome, tables_of
from harness.api.workspace import SuiteLike, Workspace, workspace
from harness.engine.jobs import ExperimentJobs
from harness.engine.tuning import tune
from harness.plugin import registry
from harness.report.folder import Folder
from harness.suite.plan import Experiment, Plan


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
        gates = Gates(work, [each.name for each in experiments])
        gates.read(check=check, pin=pin)
        path = Path(out or Path("results", plan.name))
        folder = _folder(plan, path, ["trec"] * trec)
        folder.check(gates.chosen)
        planned = list(map(builder.build, experiments))
        hook.harness_run_planned(forecast=(ahead := forecast(work, planned)))
        folder.skipped = {
            name: f"{why} {ahead.instead}".strip()
            for name, why in ahead.skipped_experiments.items()
        }
        planned = [each for each in planned if each.datasets]
        finished = list(_finished(planned, work, folder)) if planned else []
        reports = [report for _, report in finished]

        by_name = {each.name: each for each in reports}
        verdicts = [v for each in experiments for v in _verdicts(each, by_name.get(each.name))]
        failures = {name: why for each in reports for name, why in each.failures.items()}
        # A baseline with holes would let those cells break unnoticed.
        sound = not failures and not builder.skipped and all(each.met for each in verdicts)
        held, unpinned = gates.check(finished, expects=bool(verdicts)) if check else ([], [])
        pinned = gates.pin(finished, folder) if pin and sound else None
        outcome = Outcome(
            **tables_of(reports),
            reports=reports,
            failures=failures | gates.failures,
            verdicts=verdicts + held,
            unpinned=unpinned,
            skipped=builder.skipped,
            out=path,
            pinned=pinned,
        )
        hook.harness_suite_done(outcome=outcome)
        return outcome


def _folder(plan: Plan, path: Path, requested: Sequence[str]) -> Folder:
    found = registry.current()
    writers = [found.load("writer", name) for name in found.names("writer")]
    wanted = [writer() for writer in writers if not writer.on_request or writer.name in requested]
    return Folder(path, plan.name, plan.source, plan.title, list(plan.experiments), wanted)


def _finished(
    planned: list[ExperimentJobs], work: Workspace, folder: Folder
) -> Iterator[tuple[ExperimentJobs, Report]]:
    renewed, experiments = {each.experiment.name for each in planned}, work.plan.experiments
    folder.retire(
        lambda name, then: (
            name not in renewed and work.builder.has_other_data(experiments[name], then)
        )
    )
    planned = [tune(each, work.builder, work.scheduler.compute) for each in planned]
    with closing(work.scheduler.measure(planned)) as results:
        for each, result in zip(planned, results, strict=True):
            report = Report.of(result, each.experiment.published)
            folder.add(report)
            work.scheduler.hook.harness_experiment_done(report=report)
            yield each, report


def _verdicts(experiment: Experiment, report: Report | None) -> Iterator[Verdict]:
    name, datasets = experiment.name, [data.label for data in experiment.datasets]
    yield from check_expectations(name, datasets, experiment.expect, report)
    sources = {id(number.source): number.source for number in experiment.published}
    yield from check_required(name, sources.values(), report.comparisons if report else [])
