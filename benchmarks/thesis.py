"""An epoch of each model of chapters 6 and 7, on generated files of Gowalla's and Tmall's sizes.

python benchmarks/thesis.py [MODEL ...]

It needs Linux, and 3 GB of disk.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import generated
import pandas as pd
import yaml
from scale import in_own_process

from harness.base.folders import shipped_suites
from harness.plugin import registry

FILES = {
    "gowalla": (generated.write_check_ins, "check-ins.txt.gz", 6_442_892),
    "tmall": (generated.write_log, "user_log_format1.csv", 55_000_000),
}


def rows_of(suite: dict) -> Iterator[tuple[str, dict]]:
    """The models of the main tables, and those with the printed equations and settings."""
    groups = [row for group in suite["groups"].values() for row in group]
    for row in groups + suite["experiments"]["as-printed"]["models"]:
        row = {"use": row} if isinstance(row, str) else row
        if "epochs" in registry.current().load("model", row["use"]).Params.model_fields:
            row = row | {"with": row.get("with", {}) | {"epochs": 1}}
        yield row.get("label", row["use"]), row


def cost(folder: Path, *arguments: object) -> str:
    """CPU seconds, which other programs disturb less than the clock, and peak memory."""
    command = [sys.executable, "-m", "harness", *arguments, "--cache-dir", folder / "cache"]
    with (folder / "log.txt").open("w") as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        print((folder / "log.txt").read_text(), file=sys.stderr)
        return "failed | "
    return f"{usage.ru_utime + usage.ru_stime:.0f} | {usage.ru_maxrss * 1024 / 1e9:.1f}"


def run(folder: Path, suite: dict, name: str, row: dict) -> str:
    split = suite["datasets"]["gowalla"]["split"]  # which is Tmall's too
    dataset = {"use": name, "with": {"path": FILES[name][1]}, "split": split}
    experiment = suite["experiments"]["demo"] | {"datasets": [name], "models": [row]}
    path = folder / "suite.yaml"
    path.write_text(yaml.safe_dump({"datasets": {name: dataset}, "experiments": {"e": experiment}}))
    return cost(folder, "run", path, "--jobs", 1, "--out", folder / name)


def main(folder: Path, wanted: list[str]) -> None:
    for write, name, rows in FILES.values():
        in_own_process(write, folder / name, rows)
    suites = {n: yaml.safe_load(shipped_suites()[f"chapter{n}"].read_text()) for n in (6, 7)}
    first = [run(folder, suites[6], name, {"use": "top"}) for name in FILES]
    for name in FILES:
        print(pd.read_csv(folder / name / "datasets.csv").to_string(index=False))
    print("| chapter | model | Gowalla, s | GB | Tmall, s | GB |\n|---|---" + "|--:" * 4 + "|")
    print(f"| 6 | reading and preparing, with top | {' | '.join(first)} |", flush=True)
    done = {"top"}
    for chapter, suite in suites.items():
        for label, row in rows_of(suite):
            if label not in done and (label in wanted or not wanted):
                done.add(label)
                costs = [run(folder, suite, name, row) for name in FILES]
                print(f"| {chapter} | {label} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
