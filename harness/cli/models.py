"""Commands that take a model out of a suite, or bring one in from elsewhere."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.base.errors import InputError, printable
from harness.cli import options as opt
from harness.cli.shared import given, progress, say

app = typer.Typer()
COLUMNS = ["user", "rank", "item", "score"]


@app.command()
def export(
    context: typer.Context,
    suite: opt.Suite,
    to: Annotated[Path, Option(help="The folder to write.")],
    only: opt.Only = None,
    recbole: Annotated[bool, Option("--recbole", help="Write RecBole's atomic files too.")] = False,
    data_dir: opt.DataDir = None,
    cache_dir: opt.CacheDir = None,
    offline: opt.Offline = False,
    settings: opt.Settings = None,
    plugins: opt.Plugins = None,
) -> None:
    """Write training data and queries, for a model that lives elsewhere."""
    from harness.api import exporting

    say(map(str, exporting.export(**given(context))))


@app.command()
def fit(
    context: typer.Context,
    suite: opt.Suite,
    model: Annotated[str, Option(metavar="LABEL", help="The row to train.")],
    to: Annotated[Path, Option(help="The folder to save it in.")],
    only: Annotated[str | None, Option(metavar="EXPERIMENT", help="If several have it.")] = None,
    dataset: Annotated[str | None, Option(help="If it is run on several.")] = None,
    data_dir: opt.DataDir = None,
    cache_dir: opt.CacheDir = None,
    offline: opt.Offline = False,
    settings: opt.Settings = None,
    plugins: opt.Plugins = None,
    jobs: opt.Jobs = None,
    threads: opt.Threads = 1,
    device: opt.Device = "cpu",
) -> None:
    """Train one row on all the data, and save it."""
    from harness.api import fitting

    with progress() as trackers:
        fitting.fit(**given(context), trackers=trackers)
    say([f"Saved: {to}"])


@app.command()
def recommend(
    folder: Annotated[Path, Argument(help="What 'harness fit' saved.")],
    user: Annotated[str | None, Option(metavar="ID")] = None,
    items: Annotated[str | None, Option(metavar="A,B", help="Just met, oldest first.")] = None,
    all_users: Annotated[bool, Option("--all-users", help="As CSV, with the scores.")] = False,
    top: Annotated[int, Option("--top", "-k", min=1, help="How many items.")] = 10,
    scores: Annotated[bool, Option("--scores", help="Print each item's after a tab.")] = False,
    to: Annotated[Path | None, Option(help="With --all-users, the file to write.")] = None,
    plugins: opt.Plugins = None,
) -> None:
    """Print a saved model's best items."""
    import csv

    from harness.api import recommender
    from harness.base import csvfile

    if all_users == (user is not None or items is not None) or (to and not all_users):
        raise InputError("give --user, --items or both; or else --all-users, perhaps with --to")
    if to and to.exists() and csvfile.header(to) not in ([], COLUMNS[:-1], COLUMNS):
        raise InputError(f"{to} is not a file of recommendations, and would be replaced")
    saved = recommender.load(folder, plugins or ())
    if all_users:
        rows = (row for table in saved.recommend_all(top) for row in table.itertuples(index=False))
        if to:
            csvfile.write(to, COLUMNS, rows)
        else:
            shown = ([printable(v) if isinstance(v, str) else v for v in row] for row in rows)
            csvfile.write_to(sys.stdout, COLUMNS, shown)
        return
    names = [name.strip() for row in csv.reader([items or ""]) for name in row]
    found = saved.recommend(user, list(filter(None, names)), top)
    for note in found.notes:
        print(printable(note), file=sys.stderr)
    for item, score in zip(found.items, found.scores, strict=True):
        print(printable(item) + f"\t{score:.6g}" * scores)
