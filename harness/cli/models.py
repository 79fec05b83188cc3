"""Commands that take a model out of a suite, or bring one in from elsewhere."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.cli.shared import (
    CacheDir,
    DataDir,
    Device,
    Jobs,
    Offline,
    Only,
    Plugins,
    Settings,
    Suite,
    Threads,
    progress,
    say,
)
from harness.errors import InputError, printable

app = typer.Typer()


@app.command()
def export(
    suite: Suite,
    to: Annotated[Path, Option(help="The folder to write.")],
    only: Only = None,
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    offline: Offline = False,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Write training data and queries, for a model that lives elsewhere."""
    from harness import exporting

    places = {"data_dir": data_dir, "cache_dir": cache_dir, "offline": offline}
    changes = {"set": settings or (), "plugins": plugins or ()}
    say(map(str, exporting.export(suite, to, only=only or (), **changes, **places)))


@app.command()
def fit(
    suite: Suite,
    model: Annotated[str, Option(metavar="LABEL", help="The row to train.")],
    to: Annotated[Path, Option(help="The folder to save it in.")],
    only: Annotated[str | None, Option(metavar="EXPERIMENT", help="If several have it.")] = None,
    dataset: Annotated[str | None, Option(help="If it is run on several.")] = None,
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    offline: Offline = False,
    settings: Settings = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    threads: Threads = 1,
    device: Device = "cpu",
) -> None:
    """Train one row on all the data, and save it."""
    from harness import fitting

    places = {"data_dir": data_dir, "cache_dir": cache_dir, "offline": offline}
    machine = {"jobs": jobs, "threads": threads, "device": device}
    with progress() as trackers:
        changes = {"set": settings or (), "plugins": plugins or (), "trackers": trackers}
        fitting.fit(suite, model, to, only=only, dataset=dataset, **changes, **places, **machine)
    say([f"Saved: {to}"])


@app.command()
def recommend(
    folder: Annotated[Path, Argument(help="What 'harness fit' saved.")],
    user: Annotated[str | None, Option(metavar="ID")] = None,
    items: Annotated[str | None, Option(metavar="A,B", help="Just met, oldest first.")] = None,
    all_users: Annotated[bool, Option("--all-users", help="As CSV: user, rank, item.")] = False,
    top: Annotated[int, Option("--top", "-k", min=1, help="How many items.")] = 10,
    to: Annotated[Path | None, Option(help="With --all-users, the file to write.")] = None,
    plugins: Plugins = None,
) -> None:
    """Print a saved model's best items."""
    import csv

    from harness import csvfile, recommender

    if all_users == (user is not None or items is not None) or (to and not all_users):
        raise InputError("give --user, --items or both; or else --all-users, perhaps with --to")
    saved = recommender.load(folder, plugins or ())
    if all_users:
        rows = (row for table in saved.recommend_all(top) for row in table.itertuples(index=False))
        if to:
            csvfile.write(to, ["user", "rank", "item"], rows)
        else:
            csvfile.write_to(sys.stdout, ["user", "rank", "item"], rows)
        return
    names = [name.strip() for row in csv.reader([items or ""]) for name in row]
    found = saved.recommend(user, list(filter(None, names)), top)
    for note in found.notes:
        print(printable(note), file=sys.stderr)
    say(found.items)
