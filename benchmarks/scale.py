"""How harness behaves on large data and on more cores. It needs Linux.

python benchmarks/scale.py [log] [growth] [das] [gowalla] [cores]
"""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import generated
import pandas as pd
import yaml
from sides.clock import neural_epoch, peak_gigabytes, quickest

import harness
from harness.data.stored import read_prepared, write_prepared
from harness.plugin import registry

ITEMS, SIZES = 100_000, (10**6, 10**7)
OTHER_MODELS = "bpr mf svdpp nmf apar cooccurrence sequential-rules session-knn item-knn"
OTHER_MODELS += " user-knn rp3beta puresvd ials gf-cf vstan tifu-knn up-cf"


def command(*arguments: object) -> tuple[float, str]:
    """The seconds that `harness` takes, and those with the memory of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "harness", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"harness {arguments} failed")
    seconds = time.perf_counter() - started
    cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
    return seconds, f"{seconds:.1f} s ({cpu:.1f} of CPU), {memory:.1f} GB"


def log(folder: Path) -> None:
    in_own_process(generated.write_log, folder / "tmall" / "user_log_format1.csv", 55_000_000)
    _, cost = command("data", "tmall", "--data-dir", folder, "--cache-dir", folder / "cache")
    print(f"reading and preparing 55 million rows: {cost}")


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write_events(path: Path, count: int) -> None:
    write_prepared(path, generated.events(count, ITEMS))


def one_epoch(name: str, path: Path) -> tuple[float, float]:
    from threadpoolctl import threadpool_limits

    plugin, train = registry.current().load("model", name), read_prepared(path)[0]
    task = "session-completion" if issubclass(plugin, harness.Ranker) else "rating"
    ends: list[float] = []

    def fit(**params: int) -> None:
        model = plugin(**params)
        run = harness.Run(task, on_epoch=lambda _: ends.append(time.perf_counter()))
        model.fit(model.view(train), run)

    with threadpool_limits(1):
        if hasattr(plugin, "architecture"):
            seconds = neural_epoch(lambda: fit(epochs=1))
        elif "epochs" in plugin.Params.model_fields:
            fit(epochs=2, **{"negatives": 1} if name == "bpr" else {})
            seconds = ends[1] - ends[0]
        else:
            seconds = quickest(fit)[0]
    return seconds, peak_gigabytes()


def growth(folder: Path) -> None:
    """An epoch, or all of training if there are none. MODELS is a pattern that narrows the list."""
    found = registry.current()
    names = [n for n in found.names("model") if hasattr(found.load("model", n), "architecture")]
    for size in SIZES:
        in_own_process(write_events, folder / f"{size}.npz", size)
    print("| model | seconds, 1M | 10M | growth | GB, 1M | 10M | growth |\n|---" + "|--:" * 6 + "|")
    for name in (*names, *OTHER_MODELS.split()):
        if re.fullmatch(os.environ.get("MODELS", ".*"), name):
            costs = (in_own_process(one_epoch, name, folder / f"{size}.npz") for size in SIZES)
            cells = [f"{a:.3g} | {b:.3g} | {b / a:.1f}" for a, b in zip(*costs, strict=True)]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def write_table(path: Path) -> None:
    data = generated.events(SIZES[1], ITEMS)
    columns = {"user": data.users, "item": data.items, "time": data.times // 10**6 + 1_500_000_000}
    pd.DataFrame(columns).to_csv(path, index=False)


def das(folder: Path) -> None:
    in_own_process(write_table, folder / "events.csv")
    dataset = {
        "use": "table",
        "with": {"path": "events.csv", "user": "user", "item": "item", "time": "time"},
        "prepare": [{"sessions": "day"}, {"min_session_items": 2}],
        "split": {"use": "last-session", "with": {"share": 0.02}},
    }
    experiment = {"datasets": ["d"], "task": "session-completion", "metrics": ["recall@20"]}
    experiment["models"] = [{"use": "das", "with": {"epochs": 1}}]
    suite = {"datasets": {"d": dataset}, "experiments": {"e": experiment}}
    (folder / "das.yaml").write_text(yaml.safe_dump(suite))
    _, cost = command(
        "run", folder / "das.yaml", "--no-cache", "--jobs", 1, "--out", folder / "out"
    )
    print(f"DAS on a CSV file of 10 million events, for one epoch: {cost}")


def gowalla(folder: Path) -> None:
    suite = Path(__file__).parent.parent / "suites/ledger/zhu-2022.yaml"
    for name in ("rp3beta", "ials", "gf-cf", "elsa"):
        out, only = folder / name, f"experiments/gowalla/models=[{name}]"
        _, cost = command("run", suite, "--set", only, "--no-cache", "--jobs", 1, "--out", out)
        recall = pd.read_csv(out / "results.csv", index_col="metric")["value"]["recall@20"]
        print(f"{name} on gowalla-lightgcn: recall@20 {recall:.4f}, {cost}", flush=True)


def cores(folder: Path) -> None:
    for suite in ("chapter6", "chapter7"):
        run = "run", suite, "--only", "demo", "--no-cache", "--out", folder / suite
        one, two = (command(*run, "--jobs", jobs)[0] for jobs in (1, 2))
        print(f"{suite}'s demo: {one:.1f} s in one job, {two:.1f} s in two, {one / two:.2f} times")


if __name__ == "__main__":
    for part in (log, growth, das, gowalla, cores):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
