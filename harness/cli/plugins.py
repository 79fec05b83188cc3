"""Commands about plugins."""

from typing import Annotated

import typer
from typer import Argument

from harness import folders, registry
from harness.cli.shared import CacheDir, DataDir, Offline, Plugins, say
from harness.errors import InputError, suggest

app = typer.Typer()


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
            say([f"{each}s", *lines])


@app.command()
def describe(name: Annotated[str, Argument(help="A plugin.")], plugins: Plugins = None) -> None:
    """Show a plugin's paper, departures and parameters."""
    from harness.describe import describe_plugin

    with registry.including(plugins or ()):
        say(describe_plugin(name))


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
        say(describe_data(name, *places, folders.is_offline(offline)))


@app.command()
def new(
    kind: Annotated[str, Argument(help="model, dataset or metric")],
    name: Annotated[str, Argument(help="Of the plugin, and of its folder.")],
) -> None:
    """Write a plugin package, with a test."""
    from harness.scaffold import write_package

    folder = write_package(kind, name)
    say([f"Wrote {folder}. Next:", f"  pip install -e ./{folder}", f"  pytest {folder}"])
