"""Measures harness beside other libraries, and prints the ratios.

    python benchmarks/peers.py [--only PATTERN] [--python PATH]

Each measurement is a process of its own, on the same data, split and core. Its result is kept in
build/peers, with the peers' environments, and the tables show all that is kept. `--only` is matched
against names such as `curve/recbole/HRM/gowalla-small`. Times are CPU seconds. It needs Linux,
the public data, and an older Python for the peers.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from contests import PACKAGES, SAME_ACCURACY, SAME_WORK, Contest, Entrant
from tabulate import tabulate

from harness.api.workspace import workspace

HERE = Path(__file__).resolve().parent
KEPT = HERE.parent / "build" / "peers"
MANY_EPOCHS = 300  # RecBole's default
DATASETS = {
    "movielens-ratings": {"use": "movielens"},
    "simulated-ratings": {
        "use": "simulated",
        "with": {"ratings": True, "users": 6000, "items": 3000},
    },
}


@dataclass(frozen=True)
class Measurement:
    work: str
    entrant: Entrant
    data: str
    epochs: int = 1

    def __str__(self) -> str:
        side, model, settings = vars(self.entrant).values()
        return f"{self.work}/{side}/{model}/{self.data}" + ("" if settings else "/defaults")

    @property
    def path(self) -> Path:
        return KEPT / "results" / f"{hashlib.sha256(repr(self).encode()).hexdigest()[:16]}.json"

    def kept(self) -> dict[str, Any]:
        return json.loads(self.path.read_text()) if self.path.exists() else {}

    def take(self, python: str) -> None:
        entrant, file = self.entrant, data_file(self.data)
        task = {"work": self.work, "epochs": self.epochs, "file": str(file)} | vars(entrant)
        core = str(min(os.sched_getaffinity(0)))
        script = HERE / "sides" / f"{entrant.side}_side.py"
        done = subprocess.run(
            ["taskset", "-c", core, python_of(entrant.side, python), script, json.dumps(task)],
            cwd=file.parent,
            env=environment(),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            print(f"{self} failed:\n{done.stderr[-1500:]}", file=sys.stderr)
            return
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(done.stdout.splitlines()[-1])
        print(self, self.path.read_text(), file=sys.stderr)


def environment() -> dict[str, str]:
    """The same for every side: one thread, huge pages for torch, and no forced BLAS kernel."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    threads = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
    return kept | threads | {"IRSPACK_NUM_THREADS_DEFAULT": "1", "THP_MEM_ALLOC_ENABLE": "1"}


def python_of(side: str, python: str) -> Path:
    if side == "harness":
        return Path(sys.executable)
    home = KEPT / side
    if not (home / "installed").exists():
        torch = [f"torch=={version('torch').partition('+')[0]}"] if side.startswith("rec") else []
        subprocess.run([python, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", *torch, *PACKAGES[side]], check=True)
        (home / "installed").touch()
    return home / "bin/python"


def data_file(name: str) -> Path:
    """The events, with a random fifth of ratings held out, or else each user's last two."""
    file = KEPT / "data" / name / "events.npz"
    if file.exists():
        return file
    entry = DATASETS.get(name, {"use": name}) | {"prepare": ["default", {"min_user_events": 4}]}
    experiment = {"datasets": ["d"], "task": "next-item", "models": ["top"], "metrics": ["mrr"]}
    suite = {"datasets": {"d": entry | {"split": "last-item"}}, "experiments": {"e": experiment}}
    with workspace(suite) as work:
        found = work.builder.datasets(*work.plan.only([]))
        if not found:
            sys.exit(work.builder.skipped["d"])
    data = found[0].prepared.data
    part = np.maximum(3 - (data.by_user.lengths[data.users] - data.by_user.places), 0)
    if name in DATASETS:
        data = data.keep(data.by_user.is_last())
        part = (np.random.default_rng(0).random(len(data)) < 0.2).astype(int)
    ratings = data.ratings if data.has_ratings else np.ones(len(data))
    file.parent.mkdir(parents=True, exist_ok=True)
    table = {"user_id:token": data.users, "item_id:token": data.items}
    table["timestamp:float"] = data.by_user.places
    pd.DataFrame(table).to_csv(file.with_name(f"{name}.inter"), sep="\t", index=False)
    np.savez(file, users=data.users, items=data.items, ratings=ratings, part=part)
    return file


def measurements(contest: Contest, entrant: Entrant) -> list[Measurement]:
    """The time, and for an epoch the learning curve."""
    timed = Measurement(contest.work, entrant, contest.data)
    if contest.work != "epoch":
        return [timed]
    is_long = any(
        contest.data == each.data and entrant in (each.ours, *each.peers) for each in SAME_ACCURACY
    )
    return [
        timed,
        Measurement("curve", entrant, contest.data, MANY_EPOCHS if is_long else 1),
    ]


def result(contest: Contest, entrant: Entrant) -> dict[str, Any]:
    found = {"side": entrant.side}
    for each in measurements(contest, entrant):
        found |= each.kept()
    return found


def pairs(contests: list[Contest]) -> Iterator[tuple[Contest, dict, dict]]:
    """Each contest that has been timed, with our result and the fastest peer's."""
    for contest in contests:
        mine, *others = (result(contest, each) for each in (contest.ours, *contest.peers))
        if all("seconds" in each for each in (mine, *others)):
            yield contest, mine, min(others, key=lambda each: each["seconds"])


def both(theirs: float | None, mine: float | None, form: str) -> str:
    return " / ".join("-" if each is None else format(each, form) for each in (theirs, mine))


def ratio(contest: Contest, theirs: float, mine: float | None) -> str:
    if mine is None:
        return "not reached"
    return f"{theirs / mine:.1f}" + (" (miss)" if theirs / mine < contest.goal else "")


def fitting_ratio(contest: Contest, mine: dict) -> str:
    """Against the peer that fits soonest, which may be another."""
    if "fitting" not in mine:
        return ""
    soonest = min(result(contest, each)["fitting"] for each in contest.peers)
    return ratio(contest, soonest, mine["fitting"])


def same_work() -> Iterator[dict[str, str]]:
    for contest, mine, theirs in pairs(SAME_WORK):
        accuracy = (
            each.get("curve", [each.get("accuracy")])[0] if each.get("share", 1) == 1 else None
            for each in (theirs, mine)
        )
        yield {
            "work": contest.title,
            "data": contest.data,
            "peer": theirs["side"],
            "seconds": both(theirs["seconds"], mine["seconds"], ".3g"),
            "ratio": ratio(contest, theirs["seconds"], mine["seconds"]),
            "fitting alone": fitting_ratio(contest, mine),
            "accuracy": both(*accuracy, ".3f"),
            "GB": both(theirs["gigabytes"], mine["gigabytes"], ".1f"),
        }


def same_accuracy() -> Iterator[dict[str, str]]:
    for contest, mine, theirs in pairs(SAME_ACCURACY):
        if "curve" not in mine or "curve" not in theirs:
            continue
        best = max(theirs["curve"])
        their_epochs = theirs["curve"].index(best) + theirs.get("share", 1)
        my_epochs = next((n for n, score in enumerate(mine["curve"], 1) if score >= best), None)
        seconds = their_epochs * theirs["seconds"], my_epochs and my_epochs * mine["seconds"]
        yield {
            "model": contest.title,
            "peer": theirs["side"],
            "best NDCG@10": both(best, max(mine["curve"]), ".3f"),
            "epochs to the peer's best": both(their_epochs, my_epochs, ".3g"),
            "seconds": both(*seconds, ".3g"),
            "ratio": ratio(contest, *seconds),
            "GB": both(theirs["gigabytes"], mine["gigabytes"], ".1f"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="measure only what this expression matches")
    parser.add_argument("--python", default="python3.11", help="for the peers' environments")
    given = parser.parse_args()
    wanted = {
        each.path: each
        for contest in (*SAME_WORK, *SAME_ACCURACY)
        for entrant in (*contest.peers, contest.ours)
        for each in measurements(contest, entrant)
        if re.search(given.only, str(each))
    }
    for each in wanted.values():
        each.take(given.python)
    for table in (same_work, same_accuracy):
        print(f"\n{table.__name__.replace('_', ' ')}, as peer / harness\n")
        print(tabulate(table(), "keys", "github", disable_numparse=True))


if __name__ == "__main__":
    main()
