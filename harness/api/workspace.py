"""The plugins, folders and workers that running, exporting and fitting a suite have in common."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from harness.base import folders
from harness.base.errors import InputError
from harness.base.files import write
from harness.data.result import CellName
from harness.engine.jobs import JobBuilder
from harness.engine.schedule import Scheduler
from harness.engine.workers.job import OnEpoch
from harness.engine.workers.local import Processes
from harness.engine.workers.pool import Pool, ThisProcess
from harness.plugin import registry
from harness.plugin.run import Epoch
from harness.suite.plan import Plan
from harness.suite.planner import make_plan

SuiteLike = str | Path | dict[str, Any]


@dataclass(frozen=True)
class Workspace:
    plan: Plan
    builder: JobBuilder
    scheduler: Scheduler


@contextmanager
def workspace(
    suite: SuiteLike,
    *,
    set: Sequence[str] = (),
    data_dir: str | Path | None = None,
    cache_dir: str | Path | None = None,
    no_cache: bool = False,
    offline: bool = False,
    plugins: registry.Sources = (),
    jobs: int | None = None,
    threads: int = 1,
    device: str = "cpu",
    cluster: Any = None,
    trackers: Sequence[object] = (),
) -> Iterator[Workspace]:
    if threads < 1 or (jobs is not None and jobs < 1):
        raise InputError("'jobs' and 'threads' should be at least 1")
    if cluster is not None and jobs is not None:
        raise InputError("give 'jobs' or 'cluster', not both: a cluster has its own workers")
    with ExitStack() as stack:
        scratch, sources = (
            Path(stack.enter_context(TemporaryDirectory(prefix="harness-"))),
            [*plugins],
        )
        suite = _as_data(suite, scratch, sources)
        found = stack.enter_context(registry.including(sources, trackers))
        plan = make_plan(suite, set)
        builder = JobBuilder(
            data_dir=folders.data_dir(data_dir),
            cache_dir=scratch if no_cache else folders.cache_dir(cache_dir),
            offline=folders.is_offline(offline),
            device=device if cluster and device == "cuda" else _device(device),
            threads=threads,
        )
        hook = found.manager.hook

        def on_epoch(cell: CellName, epoch: Epoch) -> None:
            hook.harness_epoch_done(cell=cell, epoch=epoch)

        pool = stack.enter_context(_pool(jobs, cluster, found.files, on_epoch))
        yield Workspace(plan, builder, Scheduler(builder, pool, hook))


def _pool(
    jobs: int | None, cluster: Any, plugin_files: Sequence[Path], on_epoch: OnEpoch
) -> AbstractContextManager[Pool]:
    if jobs == 1:
        return nullcontext(ThisProcess(plugin_files, on_epoch))
    if cluster is None:
        return nullcontext(Processes(plugin_files, on_epoch, jobs))
    if not find_spec("distributed"):
        raise InputError("'cluster' needs Dask: install harness's extra 'cluster'")
    from harness.engine.workers.cluster import connected

    return connected(cluster, plugin_files, on_epoch)


def _as_data(value: Any, scratch: Path, sources: list[Any]) -> Any:
    """A suite with files for its DataFrames, to be read and keyed as such, and names for classes.

    The classes are added to `sources`.
    """
    if isinstance(value, type):
        sources.append(value)
        return registry.name_of(value)
    if isinstance(value, pd.DataFrame):
        content = value.to_parquet(index=False)
        path = scratch / f"dataframe-{hashlib.sha256(content).hexdigest()[:8]}.parquet"
        write(path, content)
        return path
    if isinstance(value, dict):
        return {key: _as_data(each, scratch, sources) for key, each in value.items()}
    return (
        [_as_data(each, scratch, sources) for each in value] if isinstance(value, list) else value
    )


def _device(name: str) -> str:
    if name not in ("cpu", "cuda", "auto"):
        raise InputError(f"unknown device '{name}'; choose from auto, cpu, cuda")
    if name == "cpu":
        return name
    from harness.nn.device import has_cuda

    if name == "cuda" and not has_cuda():
        raise InputError("the device 'cuda' was asked for, and torch finds none")
    return "cuda" if has_cuda() else "cpu"
