"""The `harness` command. Each command imports what it needs, so that `--help` is quick."""

import io
import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from harness import folders, registry
from harness.errors import HarnessError, InputError, explain, printable, suggest

if TYPE_CHECKING:
    from harness.runner import Outcome

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

app = typer.Typer(
    help="Benchmark recommender systems from YAML suites.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Suite = Annotated[str, Argument(help="A suite file, or the name of a shipped suite.")]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="Use this file's plugins too.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="PATH=VALUE", help="Change the suite: experiments/main/seeds=[0]."),
]
DataDir = Annotated[Path | None, Option(help="Holds a folder for each dataset. Or HARNESS_DATA.")]
CacheDir = Annotated[Path | None, Option(help="Holds finished cells. Or HARNESS_CACHE.")]
Offline = Annotated[bool, Option("--offline", help="Download nothing. Or HARNESS_OFFLINE=1.")]


@app.command("pin", help="Run a suite, and record its results as its baseline.")
@app.command("check", help="Run a suite, and hold it to its 'expect' and its baseline.")
@app.command("run", help="Train and score a suite's models, print its tables and write a report.")
def run(
    context: typer.Context,
    suite: Suite,
    only: Annotated[
        list[str] | None, Option(metavar="EXPERIMENT", help="Run this one alone; repeatable.")
    ] = None,
    out: Annotated[Path | None, Option(help="The report's folder; default results/SUITE.")] = None,
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Leave the cache alone.")] = False,
    offline: Offline = False,
    settings: Settings = None,
    plugins: Plugins = None,
    jobs: Annotated[int | None, Option(min=1, help="Cells at once; default one a core.")] = None,
    threads: Annotated[int, Option(min=1, help="Threads for each cell.")] = 1,
    device: Annotated[str, Option(help="cpu, cuda or auto.")] = "cpu",
    trec: Annotated[bool, Option("--trec", help="Write TREC run and qrels files too.")] = False,
    traceback: Annotated[bool, Option("--traceback", help="Show errors in full.")] = False,
) -> None:
    from harness import runner
    from harness.report.display import Display

    if traceback:
        os.environ["HARNESS_TRACEBACK"] = "1"
    display = Display()
    try:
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
            threads=threads,
            device=device,
            trec=trec,
            check=context.info_name == "check",
            pin=context.info_name == "pin",
            trackers=[display],
        )
    except KeyboardInterrupt:
        display.close()
        _complain("interrupted" + ("" if no_cache else "; run it again to go on from here"))
        raise typer.Exit(INTERRUPTED) from None
    finally:
        display.close()
    raise typer.Exit(_conclude(outcome, context.info_name))


def _conclude(outcome: "Outcome", command: str | None) -> int:
    ran, checking = bool(len(outcome.datasets)), command == "check"
    if ran:
        _say([f"Report: {outcome.out / 'report.html'}"])
    for cell, failure in outcome.failures.items():
        details = f"\n{failure.traceback}" if _wants_traceback() else ""
        _complain(f"{cell.experiment}: {cell} failed: {failure.message}{details}")
    if checking or (outcome.verdicts and not outcome.skipped):
        unmet = [f"Not met: {verdict.text}" for verdict in outcome.verdicts if not verdict.met]
        total = len(outcome.verdicts)
        _say([*unmet, f"{total - len(unmet)} of {total} expectations met."])
    _say(f"Skipped {dataset}: {reason}" for dataset, reason in outcome.skipped.items())
    if command == "pin":
        _say(
            [
                f"Pinned: {outcome.pinned}"
                if outcome.pinned
                else "Nothing was pinned: not all of it ran."
            ]
        )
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
        _say(describe_plan(make_plan(suite, settings or ())))


@app.command()
def audit(suite: Suite, settings: Settings = None, plugins: Plugins = None) -> None:
    """Say which of a suite's published numbers are arithmetically impossible. Needs no data."""
    from harness import describe
    from harness.suite.planner import make_plan

    with registry.including(plugins or ()):
        impossible, total = describe.audit(make_plan(suite, settings or ()))
    _say([*impossible, f"{len(impossible)} of {total} published numbers are impossible."])


@app.command("list")
def list_plugins(
    kind: Annotated[
        str | None, Argument(help="models, datasets, metrics, steps, splits, suites")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """List what is installed."""
    kinds = [*registry.KINDS, "suite"]
    if kind and kind.removesuffix("s") not in kinds:
        raise InputError(f"unknown kind '{kind}'; {suggest(kind, [f'{k}s' for k in kinds])}")
    with registry.including(plugins or ()) as found:
        for each in [kind.removesuffix("s")] if kind else kinds:
            lines = [f"  {entry.name:24}{entry.provider}" for entry in found.entries(each)]
            if each == "suite":
                lines = [f"  {name}" for name in folders.shipped_suites()]
            _say([f"{each}s", *lines])


@app.command()
def describe(name: Annotated[str, Argument(help="A plugin.")], plugins: Plugins = None) -> None:
    """Show a plugin's paper, departures and parameters."""
    from harness.describe import describe_plugin

    with registry.including(plugins or ()):
        _say(describe_plugin(name))


@app.command()
def data(
    name: Annotated[str, Argument(help="A dataset plugin.")],
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    offline: Offline = False,
    plugins: Plugins = None,
) -> None:
    """Fetch or verify a dataset, and print its statistics."""
    from harness.describe import describe_data

    places = folders.data_dir(data_dir), folders.cache_dir(cache_dir)
    with registry.including(plugins or ()):
        _say(describe_data(name, *places, folders.is_offline(offline)))


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), flush=True)


def _complain(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)


def _wants_traceback() -> bool:
    return os.environ.get("HARNESS_TRACEBACK", "0") != "0"


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("harness")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="harness")
    except Exception as error:
        if _wants_traceback():
            raise
        known = isinstance(error, HarnessError)
        _complain(explain(error) + ("" if known else " (HARNESS_TRACEBACK=1 shows where)"))
        sys.exit(BAD_INPUT if known else FAILED)
