"""Serial, parallel and cluster runs, and what can go wrong in them."""

import os
import resource
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml
from distributed import Client, LocalCluster
from support import COMMAND, cli, run, suite, write

import harness
from harness.engine.workers import local

MINE = """
    import os
    import signal
    from pathlib import Path

    import numpy as np
    from neighbour import POWER

    import harness

    class Mine(harness.Ranker):
        name = "mine"

        class Params(harness.Params):
            favourite: Path

        def fit(self, train, run):
            self.scores = train.item_counts() ** POWER % 7
            self.scores[int(self.params.favourite.read_text())] = 9

        def score(self, queries):
            return np.tile(self.scores, (len(queries), 1))

    class Killed(Mine):
        name = "killed"
        Params = harness.Params

        def fit(self, train, run):
            os.kill(os.getpid(), signal.SIGKILL)

    class Greedy(Killed):
        name = "greedy"

        def fit(self, train, run):
            np.ones(10**15)
"""
OWN_ROW = {"use": "mine", "with": {"favourite": "favourite.txt"}}


@pytest.fixture(autouse=True)
def own_files(isolated, monkeypatch):
    monkeypatch.setattr(sys, "path", [each for each in sys.path if "pytest-" not in each])
    sys.modules.pop("neighbour", None)
    write("mine.py", MINE)
    write("neighbour.py", "POWER = 1")
    write("favourite.txt", "3")


def suite_file(*models, **experiment):
    return write("s.yaml", yaml.safe_dump(suite(models=list(models), **experiment)))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two workers, on loopback."""
    home, address = tmp_path_factory.mktemp("cluster"), f"tcp://127.0.0.1:{free_port()}"
    shared = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]
    commands = [
        ["scheduler", *shared, address],
        ["worker", address, *shared, "127.0.0.1", "--nworkers", "2", "--nthreads", "1"],
    ]
    settings = {
        "DASK_TEMPORARY_DIRECTORY": str(home),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0",
    }
    processes = [
        subprocess.Popen(
            [Path(sys.executable).with_name("dask"), *command],
            cwd=home,
            env=os.environ | settings,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        for command in commands
    ]
    try:
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, home=home)
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Epochs(list):
    @harness.hookimpl
    def harness_epoch_done(self, cell, epoch):
        self.append((cell.model, cell.seed, epoch.number, epoch.loss))


def test_serial_parallel_and_cluster_runs_give_the_same_numbers(cluster):
    tuned = {"use": "cooccurrence", "tune": {"trials": 3}}
    blend = {"use": "hybrid", "with": {"models": ["top", OWN_ROW]}}
    path = suite_file({"use": "das", "with": {"epochs": 2}}, OWN_ROW, tuned, blend, seeds=[0, 1])
    found = []
    for where in ({"jobs": 1}, {"jobs": 2}, {"cluster": cluster.address}):
        epochs = Epochs()
        outcome = harness.run(path, plugins=["mine.py"], no_cache=True, trackers=[epochs], **where)
        assert not outcome.failures
        found.append((outcome.results.to_csv(), sorted(epochs)))
    assert found[0] == found[1] == found[2]
    assert len(found[0][1]) == 4
    assert not list(cluster.home.rglob("harness-*"))


def test_a_cluster_reads_none_of_the_clients_files(cluster, monkeypatch):
    submit, hidden = Client.submit, Path("hidden")

    def without_the_files(*arguments, **options):
        hidden.mkdir()
        for name in ("mine.py", "neighbour.py", "favourite.txt", "cache"):
            Path(name).rename(hidden / name)
        return submit(*arguments, **options)

    expected = run(suite_file(OWN_ROW), plugins=["mine.py"], no_cache=True).results
    monkeypatch.setattr(Client, "submit", without_the_files)
    assert harness.run("s.yaml", plugins=["mine.py"], cluster=cluster.address).results.equals(
        expected
    )


def test_a_cluster_runs_the_code_of_this_run_and_not_of_the_last(cluster):
    found = []
    for power in (1, 22):
        write("neighbour.py", f"POWER = {power} % 20")
        options = "--plugin", "mine.py", "--cluster", cluster.address
        assert cli("run", suite_file(OWN_ROW, seeds=[0, 1, 2]), *options).returncode == 0
        found.append(Path("results/s/results.csv").read_text())
    assert cli("run", "s.yaml", "--plugin", "mine.py", "--no-cache", "--jobs", 1).returncode == 0
    assert found[0] != found[1] == Path("results/s/results.csv").read_text()


@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_killed_worker_and_a_cell_out_of_memory_cost_only_their_cells(on_cluster, cluster):
    where = ["--cluster", cluster.address] if on_cluster else []
    path = suite_file("top", "killed", "greedy", "random")
    done = cli("run", path, "--plugin", "mine.py", *where, workers=True)
    assert done.returncode == 1
    assert "killed on toy (seed 0) failed: its process died" in done.stderr
    assert "greedy on toy (seed 0) failed: MemoryError: Unable to allocate" in done.stderr
    assert "Traceback" not in done.stderr
    assert pd.read_csv("results/s/results.csv")["value"].tolist() == pytest.approx(
        run(suite(models=["top", "random"]), no_cache=True).results["value"].tolist()
    )


def test_by_default_even_a_lone_cell_cannot_kill_the_run():
    done = cli("run", suite_file("killed"), "--plugin", "mine.py", workers=True)
    assert (done.returncode, "its process died" in done.stderr) == (1, True)


def test_a_cluster_that_has_lost_all_its_workers_says_so_and_stops(monkeypatch, caplog):
    monkeypatch.setenv("HARNESS_CLUSTER_WAIT", "0.1")
    places = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **places) as own:
        submit = Client.submit

        def once_it_is_lost(*arguments, **options):
            own.scale(0)
            while own.scheduler.workers:
                time.sleep(0.05)
            return submit(*arguments, **options)

        monkeypatch.setattr(Client, "submit", once_it_is_lost)
        with pytest.raises(harness.HarnessError, match=r"has had no worker for 0\.1 s"):
            harness.run(suite(), cluster=own)
    assert "has lost all its workers" in caplog.text


def test_no_scheduler_is_bad_input(monkeypatch):
    monkeypatch.setattr("harness.engine.workers.cluster.CONNECT_SECONDS", 0.2)
    with pytest.raises(harness.InputError, match="no Dask scheduler answers at tcp://127"):
        harness.run(suite(), cluster=f"tcp://127.0.0.1:{free_port()}")
    with pytest.raises(harness.InputError, match="needs a CA file"):
        harness.run(suite(), cluster="tls://127.0.0.1:1")
    with pytest.raises(harness.InputError, match="'jobs' or 'cluster', not both"):
        harness.run(suite(), cluster="tcp://127.0.0.1:1", jobs=2)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_disk_that_takes_no_more_ends_the_run_and_keeps_what_is_finished(jobs):
    run(suite_file("top"))
    before = sorted(Path("cache").rglob("*"))
    done = subprocess.run(
        [COMMAND, "run", suite_file("top", "random", "personal-top"), "--jobs", jobs],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("error: cannot write ")
    assert sorted(Path("cache").rglob("*")) == before
    assert run("s.yaml").timings["cached"].tolist() == [True, False, False]


def test_two_runs_can_share_a_cache():
    path = suite_file("top", "random", "cooccurrence", seeds=[0, 1, 2, 3])
    commands = [[COMMAND, "run", path, "--jobs", "1", "--out", out] for out in "ab"]
    assert [each.wait() for each in list(map(subprocess.Popen, commands))] == [0, 0]
    run(path, no_cache=True, out="alone")
    assert len({Path(out, "results.csv").read_text() for out in ("a", "b", "alone")}) == 1


@pytest.mark.parametrize(
    ("free_gb", "threads", "device", "workers"),
    [
        (100, 1, "cpu", 8),
        (100, 4, "cpu", 2),
        (6, 1, "cpu", 3),
        (1, 1, "cpu", 1),
        (99, 1, "cuda", 1),
    ],
)
def test_the_default_jobs_suit_cores_and_memory(free_gb, threads, device, workers, monkeypatch):
    monkeypatch.setattr(local.loky, "cpu_count", lambda: 8)
    monkeypatch.setattr(local, "free_memory", lambda: free_gb * 1e9)
    os.truncate(write("data.npz", ""), 10**8)
    cell = SimpleNamespace(prepared=Path("data.npz"), threads=threads, device=device)
    assert local.default_workers([SimpleNamespace(cell=cell)]) == workers
