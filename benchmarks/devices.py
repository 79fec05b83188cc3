"""Every neural model on one core and on a GPU: the same cell, through `harness.run`.

python benchmarks/devices.py [--dataset NAME] [--epochs N] [--jobs N] [MODEL ...]
"""

import argparse
from tempfile import TemporaryDirectory

import pandas as pd
import torch

import harness
from harness import nn
from harness.plugin import registry


def neural_models() -> list[str]:
    found = registry.current()
    return [n for n in found.names("model") if issubclass(found.load("model", n), nn.NeuralRanker)]


def cells(rows: list[dict], dataset: str, **options) -> pd.DataFrame:
    experiment = {"datasets": ["data"], "task": "next-item", "exclude": "history"}
    suite = {
        "datasets": {"data": {"use": dataset, "split": "last-item"}},
        "experiments": {"devices": experiment | {"models": rows, "metrics": ["ndcg@10"]}},
    }
    with TemporaryDirectory() as out:
        outcome = harness.run(suite, out=out, no_cache=True, **options)
    for cell, failure in outcome.failures.items():
        print(f"{cell}: {failure.message}")
    timings = outcome.timings.set_index("model")
    return pd.DataFrame(
        {
            "epochs": timings.epochs,
            "epoch": timings.fit_seconds / timings.epochs,
            "test": timings.score_seconds,
            "ndcg@10": outcome.results.set_index("model").value,
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("models", nargs="*")
    parser.add_argument("--dataset", default="cellphones")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1, help="cells at once, on the CPU")
    given = parser.parse_args()
    rows = [{"use": n, "with": {"epochs": given.epochs}} for n in given.models or neural_models()]

    # The first run on the GPU loads its kernels, and shows whether the second repeats it.
    first, cuda = (cells(rows, given.dataset, device="cuda", jobs=1) for _ in range(2))
    cpu = cells(rows, given.dataset, jobs=given.jobs)
    table = pd.concat({"cpu": cpu, "cuda": cuda}, axis=1)
    table["ratio"], table["repeats"] = cpu.epoch / cuda.epoch, first["ndcg@10"] == cuda["ndcg@10"]
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {given.dataset}")
    print(table.round(4).to_string())
