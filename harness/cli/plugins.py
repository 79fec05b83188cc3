"""Commands about plugins."""

from typing import Annotated

import typer
from typer import Argument

from harness.base import folders
from harness.base.errors import InputError, suggest
from harness.cli import options as opt
from harness.cli.shared import say
from harness.plugin import registry

app = typer.Typer()


@app.command("list")
def list_plugins(
    kind: Annotated[
        str | None, Argument(help="Such as models, datasets, metrics or suites.")
    ] = None,
    plugins: opt.Plugins = None,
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
            say([f"{each}s", *lines])


@app.command()
def describe(name: Annotated[str, Argument(help="A plugin.")], plugins: opt.Plugins = None) -> None:
    """Show a plugin's paper, departures and parameters."""
    from harness.api.describe import describe_plugin

    with registry.including(plugins or ()):
        say(describe_plugin(name))


@app.command()
def data(
    name: Annotated[str, Argument(help="A dataset plugin.")],
    data_dir: opt.DataDir = None,
    cache_dir: opt.CacheDir = None,
    offline: opt.Offline = False,
    plugins: opt.Plugins = None,
) -> None:
    """Fetch or verify a dataset, and print its statistics."""
    from harness.api.describe import describe_data

    places = folders.data_dir(data_dir), folders.cache_dir(cache_dir)
    with registry.including(plugins or ()):
        say(describe_data(name, *places, folders.is_offline(offline)))


@app.command()
def new(
    kind: Annotated[str, Argument(help="model, dataset or metric")],
    name: Annotated[str, Argument(help="Of the plugin, and of its folder.")],
) -> None:
    """Write a plugin package, with a test."""
    found = registry.current()
    folder = found.load("command", "new")(kind, name, found.names)
    say([f"Wrote {folder}. Next:", f"  pip install -e ./{folder}", f"  pytest {folder}"])
