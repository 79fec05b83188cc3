"""Computes cells on a Dask cluster. Files go out to the workers, and finished cells come back."""

import logging
import os
import shutil
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from distributed import (
    Client,
    KilledWorker,
    Security,
    Worker,
    WorkerPlugin,
    get_worker,
)
from distributed.client import FutureCancelledError

from harness.base.errors import ClusterError, InputError, explain
from harness.base.files import write
from harness.data.result import CellName
from harness.engine.fingerprints import Fingerprints
from harness.engine.workers.job import Done, Job, OnEpoch, attempt
from harness.engine.workers.payload import Payload, mirrored
from harness.engine.workers.pool import Endings, Pool
from harness.plugin import registry, watch
from harness.plugin.run import Epoch

CONNECT_SECONDS, POLL_SECONDS = 10, 1
PATIENCE, PATIENCE_SECONDS = "HARNESS_CLUSTER_WAIT", 600
LOST = "the cluster was lost; finished cells are cached"
log = logging.getLogger("harness")


@contextmanager
def connected(address: Any, plugin_files: Sequence[Path], on_epoch: OnEpoch) -> Iterator[Pool]:
    """`address` is a scheduler's, or one of Dask's cluster objects."""
    is_tls = str(address).startswith("tls://")
    if is_tls and not Security().get_connection_args("client")["ssl_context"]:
        raise InputError(f"{address} needs a CA file and a client's certificate in Dask's settings")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({explain(error)})") from error
    cluster = Cluster(plugin_files, on_epoch, client)
    # Dask would log the loss of its scheduler as pages of tracebacks.
    logging.getLogger("distributed.client").addFilter(_has_no_traceback)
    with client:
        client.subscribe_topic(cluster.run_id, cluster.hear)
        try:
            yield cluster
        finally:
            for name in cluster.sent.values() if client.status == "running" else ():
                client.unregister_worker_plugin(name)


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


def _patience() -> float:
    try:
        return float(os.environ.get(PATIENCE, PATIENCE_SECONDS))
    except ValueError:
        raise InputError(f"{PATIENCE} should be a number of seconds") from None


def _within(ended: SimpleQueue[Any], seconds: float) -> Any:
    with suppress(Empty):
        return ended.get(timeout=seconds)


@dataclass
class Cluster(Pool):
    client: Any
    run_id: str = field(default_factory=lambda: f"harness-{uuid.uuid4().hex}")
    sent: dict[Path, str] = field(default_factory=dict)  # each file, and the name of its delivery
    had_workers: bool = False

    def run(self, jobs: Sequence[Job]) -> Endings:
        self.had_workers |= self._has_workers()
        payload = Payload.of(jobs, self.plugin_files)
        for file in payload.files - set(self.sent):
            self.sent[file] = f"{self.run_id}-{len(self.sent)}"
            delivery = _Delivery(self.run_id, file, file.read_bytes())
            self.client.register_plugin(delivery, self.sent[file])
        futures = {
            self.client.submit(_work, job, payload, self.run_id, pure=False, priority=-place): job
            for place, job in enumerate(jobs)
        }
        killed = []
        for future in self._ended(list(futures)):
            job = futures.pop(future)
            try:
                done, content = future.result()
            except KilledWorker:
                killed.append(job)
                continue
            except FutureCancelledError as error:
                raise ClusterError(LOST) from error
            if isinstance(done.ending, Path):
                write(path := job.folder / done.ending.name, content)
                done = replace(done, ending=path)
            yield replace(done, job=job)
        return killed

    def _ended(self, futures: list[Any]) -> Iterator[Any]:
        """Each as it ends. A queue may take any time to give the first worker, but not the next."""
        ended: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        limit, idle_since = _patience(), None
        for _ in futures:
            while (future := _within(ended, POLL_SECONDS)) is None:
                if self._has_workers():
                    self.had_workers, idle_since = True, None
                elif idle_since is None:
                    idle_since = time.monotonic()
                    lost = f"the cluster has lost all its workers; waiting {limit:g} s for another"
                    log.warning(lost if self.had_workers else "waiting for the first worker")
                elif self.had_workers and time.monotonic() - idle_since > limit:
                    raise ClusterError(
                        f"the cluster has had no worker for {limit:g} s (see {PATIENCE}); "
                        "finished cells are cached"
                    )
            self.had_workers, idle_since = True, None
            yield future

    def _has_workers(self) -> bool:
        try:
            return bool(self.client.nthreads())
        except (OSError, RuntimeError, AttributeError) as error:  # as a client that has closed does
            raise ClusterError(LOST) from error

    def hear(self, event: tuple[float, dict[str, Any]]) -> None:
        self.on_epoch(CellName(**event[1]["cell"]), Epoch(**event[1]["epoch"]))


@dataclass
class _Delivery(WorkerPlugin):
    """Dask gives a plugin to every worker once, and to those that join or restart later."""

    run_id: str
    path: Path
    content: bytes = field(repr=False)

    def setup(self, worker: Worker) -> None:
        write(mirrored(self.path, Path(worker.local_directory, self.run_id)), self.content)
        self.content = b""

    def teardown(self, worker: Worker) -> None:
        shutil.rmtree(Path(worker.local_directory, self.run_id), ignore_errors=True)


_one_at_a_time = threading.Lock()  # torch's seed and the limits on threads are the process's


def _work(job: Job, payload: Payload, run_id: str) -> tuple[Done, bytes]:
    worker = get_worker()
    root = Path(worker.local_directory, run_id)

    def tell(name: CellName, epoch: Epoch) -> None:
        worker.log_event(run_id, {"cell": asdict(name), "epoch": asdict(epoch)})

    job, plugin_files = payload.moved(job, root), [mirrored(f, root) for f in payload.plugin_files]
    with _one_at_a_time, _imports_forgotten(root), _plugins_of(plugin_files):
        done = attempt(job, tell, Fingerprints())
    content = b""
    if isinstance(done.ending, Path):
        content = done.ending.read_bytes()
        done.ending.unlink()
    return done, content


def _plugins_of(files: Sequence[Path]) -> AbstractContextManager[object]:
    return registry.using(registry.Registry(files))


@contextmanager
def _imports_forgotten(root: Path) -> Iterator[None]:
    """A worker outlives a run, and the next may bring other modules of the same names."""
    try:
        yield
    finally:
        sys.path[:] = [entry for entry in sys.path if not entry.startswith(str(root))]
        for name, module in list(sys.modules.items()):
            if str(getattr(getattr(module, "__spec__", None), "origin", "")).startswith(str(root)):
                del sys.modules[name]
                watch.imports.pop(name, None)
                watch.reads.pop(name, None)
