"""Commands that write, check and run suites."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from harness.cli import options as opt
from harness.cli.shared import BAD_INPUT, FAILED, complain, given, progress, say, wants_traceback
from harness.plugin import registry

if TYPE_CHECKING:
    from harness.api.outcome import Outcome

app = typer.Typer()


@app.command("pin", help="Run a suite, and record its results as its baseline.")
@app.command("check", help="Run a suite, and hold it to its 'expect' and its baseline.")
@app.command("run", help="Train and score a suite's models, print its tables and write a report.")
def run(
    context: typer.Context,
    suites: Annotated[list[str], Argument(help="Suite files, folders of them, or shipped names.")],
    only: opt.Only = None,
    out: Annotated[Path | None, Option(help="The report's folder; default results/SUITE.")] = None,
    data_dir: opt.DataDir = None,
    cache_dir: opt.CacheDir = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Leave the cache alone.")] = False,
    offline: opt.Offline = False,
    settings: opt.Settings = None,
    plugins: opt.Plugins = None,
    jobs: opt.Jobs = None,
    cluster: opt.Cluster = None,
    threads: opt.Threads = 1,
    device: opt.Device = "cpu",
    trec: Annotated[bool, Option("--trec", help="Write TREC run and qrels files too.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would be trained, and why, and stop.")
    ] = False,
    traceback: Annotated[bool, Option("--traceback", help="Show errors in full.")] = False,
) -> None:
    from harness.api import forecast, runner
    from harness.api.several import runs_of

    options, statuses = given(context), {}
    if options.pop("traceback"):
        os.environ["HARNESS_TRACEBACK"] = "1"
    del options["dry_run"]
    check, pin = context.info_name == "check", context.info_name == "pin"
    runs = runs_of(**options)
    for each in runs:
        say([f"== {each['suite']}"] * (len(runs) > 1))
        if dry_run:
            wanted = {key: value for key, value in each.items() if key not in ("out", "trec")}
            found = forecast.dry_run(**wanted)
            say([*found.lines(), *_skipped(found.skipped)])
            continue
        with progress() as trackers:
            outcome = runner.run(**each, check=check, pin=pin, trackers=trackers)
        statuses[each["suite"]] = _conclude(outcome, context.info_name)
    if len(statuses) > 1:
        bad = ", ".join(str(suite) for suite, status in statuses.items() if status)
        say([f"Not all went well: {bad}" if bad else f"All {len(statuses)} suites went well."])
    if context.info_name == "run" and 0 in statuses.values():  # `run` forgives a lack of data
        statuses = {suite: status for suite, status in statuses.items() if status != BAD_INPUT}
    raise typer.Exit(max(statuses.values(), default=0))


def _skipped(reasons: dict[str, str]) -> list[str]:
    return [f"Skipped {dataset}: {reason}" for dataset, reason in reasons.items()]


def _conclude(outcome: Outcome, command: str | None) -> int:
    ran, checking = bool(len(outcome.datasets)), command == "check"
    if ran:
        say([f"Report: {outcome.out / 'report.html'}"])
    for cell, failure in outcome.failures.items():
        details = f"\n{failure.traceback}" if wants_traceback() else ""
        complain(f"{cell.experiment}: {cell} failed: {failure.message}{details}")
    if checking or (outcome.verdicts and not outcome.skipped):
        unmet = [f"Not met: {verdict.text}" for verdict in outcome.verdicts if not verdict.met]
        total = len(outcome.verdicts)
        unpinned = [f"No pin: {row}" for row in outcome.unpinned]
        say([*unmet, *unpinned, f"{total - len(unmet)} of {total} expectations met."])
    say(_skipped(outcome.skipped))
    if command == "pin":
        whole = not outcome.failures and not outcome.skipped
        why = "an expectation is not met" if whole else "not all of it ran"
        why = "no result has a value" if outcome.passed else why
        say([f"Pinned: {outcome.pinned}" if outcome.pinned else f"Nothing was pinned: {why}."])
        return 0 if outcome.pinned else FAILED
    if checking:
        return 0 if outcome.passed else FAILED
    return FAILED if outcome.failures else 0 if ran else BAD_INPUT


@app.command()
def validate(suite: opt.Suite, settings: opt.Settings = None, plugins: opt.Plugins = None) -> None:
    """Check a suite and print its plan, without data or training."""
    from harness.api.describe import describe_plan
    from harness.suite.planner import make_plan

    with registry.including(plugins or ()):
        say(describe_plan(make_plan(suite, settings or ())))


@app.command("audit")
def audit_suite(
    suite: opt.Suite, settings: opt.Settings = None, plugins: opt.Plugins = None
) -> None:
    """Say which of a suite's published numbers are arithmetically impossible. Needs no data."""
    from harness.analysis.audit import audit
    from harness.suite.planner import make_plan

    with registry.including(plugins or ()):
        impossible, total = audit(make_plan(suite, settings or ()).published)
    say([*impossible, f"{len(impossible)} of {total} published numbers are impossible."])


@app.command()
def schema() -> None:
    """Print the JSON Schema of suites, for an editor."""
    from harness.suite.json_schema import json_schema

    say([json.dumps(json_schema(), indent=1)])
