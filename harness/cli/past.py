"""Commands about what past runs have left."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harness.base import folders
from harness.cli import options as opt
from harness.cli.shared import say

app = typer.Typer()
Run = Annotated[Path, Argument(help="An output folder, or a baseline.")]


@app.command()
def diff(a: Run, b: Run) -> None:
    """Say what moved from A to B, whether beyond noise, and what changed between them."""
    from harness.api import comparing

    say(comparing.diff(a, b).lines())


@app.command()
def cache(
    older_than: Annotated[
        str | None, Option(metavar="30d", help="Delete what was not used for so long.")
    ] = None,
    max_size: Annotated[
        str | None, Option(metavar="2GB", help="Delete what was used longest ago, to this size.")
    ] = None,
    cache_dir: opt.CacheDir = None,
) -> None:
    """Show the cache's size by dataset and model, or prune it."""
    from harness.api import pruning

    folder = folders.cache_dir(cache_dir)
    if (older_than, max_size) != (None, None):
        say([pruning.prune(folder, older_than, max_size)])
    say(pruning.describe_cache(folder))
