"""Commands that write, check and run suites."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from harness import registry
from harness.cli.shared import (
    BAD_INPUT,
    FAILED,
    CacheDir,
    Cluster,
    DataDir,
    Device,
    Jobs,
    Offline,
    Only,
    Plugins,
    Settings,
    Suite,
    Threads,
    complain,
    progress,
    say,
    wants_traceback,
)

if TYPE_CHECKING:
    from harness.runner import Outcome

app = typer.Typer()


@app.command("pin", help="Run a suite, and record its results as its baseline.")
@app.command("check", help="Run a suite, and hold it to its 'expect' and its baseline.")
@app.command("run", help="Train and score a suite's models, print its tables and write a report.")
def run(
    context: typer.Context,
    suite: Suite,
    only: Only = None,
    out: Annotated[Path | None, Option(help="The report's folder; default results/SUITE.")] = None,
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Leave the cache alone.")] = False,
    offline: Offline = False,
    settings: Settings = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    threads: Threads = 1,
    device: Device = "cpu",
    trec: Annotated[bool, Option("--trec", help="Write TREC run and qrels files too.")] = False,
    traceback: Annotated[bool, Option("--traceback", help="Show errors in full.")] = False,
) -> None:
    from harness import runner

    if traceback:
        os.environ["HARNESS_TRACEBACK"] = "1"
    with progress() as trackers:
        outcome = runner.run(
            suite,
            only=only or (),
            out=out,
            data_dir=data_dir,
            cache_dir=cache_dir,
            no_cache=no_cache,
            offline=offline,
            set=settings or (),
            plugins=plugins or (),
            jobs=jobs,
            cluster=cluster,
            threads=threads,
            device=device,
            trec=trec,
            check=context.info_name == "check",
            pin=context.info_name == "pin",
            trackers=trackers,
        )
    raise typer.Exit(_conclude(outcome, context.info_name))


def _conclude(outcome: "Outcome", command: str | None) -> int:
    ran, checking = bool(len(outcome.datasets)), command == "check"
    if ran:
        say([f"Report: {outcome.out / 'report.html'}"])
    for cell, failure in outcome.failures.items():
        details = f"\n{failure.traceback}" if wants_traceback() else ""
        complain(f"{cell.experiment}: {cell} failed: {failure.message}{details}")
    if checking or (outcome.verdicts and not outcome.skipped):
        unmet = [f"Not met: {verdict.text}" for verdict in outcome.verdicts if not verdict.met]
        total = len(outcome.verdicts)
        say([*unmet, f"{total - len(unmet)} of {total} expectations met."])
    say(f"Skipped {dataset}: {reason}" for dataset, reason in outcome.skipped.items())
    if command == "pin":
        pinned = outcome.pinned
        say([f"Pinned: {pinned}" if pinned else "Nothing was pinned: not all of it ran."])
        return 0 if outcome.pinned else FAILED
    if checking:
        return 0 if outcome.passed else FAILED
    return FAILED if outcome.failures else 0 if ran else BAD_INPUT


@app.command()
def validate(suite: Suite, settings: Settings = None, plugins: Plugins = None) -> None:
    """Check a suite and print its plan, without data or training."""
    from harness.describe import describe_plan
    from harness.suite.planner import make_plan

    with registry.including(plugins or ()):
        say(describe_plan(make_plan(suite, settings or ())))


@app.command()
def audit(suite: Suite, settings: Settings = None, plugins: Plugins = None) -> None:
    """Say which of a suite's published numbers are arithmetically impossible. Needs no data."""
    from harness import describe
    from harness.suite.planner import make_plan

    with registry.including(plugins or ()):
        impossible, total = describe.audit(make_plan(suite, settings or ()))
    say([*impossible, f"{len(impossible)} of {total} published numbers are impossible."])


@app.command()
def init(
    file: Annotated[Path, Argument(help="A table with a row for each event.")],
    encoding: Annotated[str, Option(help="The file's.")] = "utf-8",
) -> None:
    """Print a first suite for a data file."""
    say(list(registry.current().load("starter", "suite")(file, encoding)))


@app.command()
def schema() -> None:
    """Print the JSON Schema of suites, for an editor."""
    from harness.suite.json_schema import json_schema

    say([json.dumps(json_schema(), indent=1)])
