"""The options that commands have in common."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Suite = Annotated[str, Argument(help="A suite file, or the name of a shipped suite.")]
Only = Annotated[list[str] | None, Option(metavar="EXPERIMENT", help="This one alone; repeatable.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.py", help="Use this file's plugins too. Or HARNESS_PLUGINS."),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="PATH=VALUE", help="Change the suite: experiments/main/seeds=[0]."),
]
DataDir = Annotated[Path | None, Option(help="Holds a folder for each dataset. Or HARNESS_DATA.")]
CacheDir = Annotated[Path | None, Option(help="Holds finished cells. Or HARNESS_CACHE.")]
Offline = Annotated[bool, Option("--offline", help="Download nothing. Or HARNESS_OFFLINE=1.")]
Jobs = Annotated[
    int | None, Option(min=1, help="Cells at once; default what cores and memory allow.")
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
Threads = Annotated[int, Option(min=1, help="Threads for each cell.")]
Device = Annotated[str, Option(help="cpu, cuda or auto.")]
