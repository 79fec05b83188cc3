"""What several test files share."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

import harness
from harness.base.source_map import NOWHERE, locate
from harness.data.queries import EvalSet
from harness.engine.datasets import prepared_data
from harness.engine.fingerprints import Fingerprints
from harness.plugin import registry
from harness.plugin.base import choose
from harness.protocol.index import index_tables
from harness.protocol.prepare import Source, choose_steps
from harness.protocol.rules import Protocol, Rules
from harness.protocol.splitting import make_split

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("harness"))

SUITE = """\
datasets:
  toy:
    use: simulated
    with: {users: 120, items: 60}
    split: {use: recent-sessions, with: {days: 40}}
experiments:
  main:
    datasets: [toy]
    task: session-completion
    models: [top, cooccurrence]
    metrics: [recall@5, auc]
"""


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def cli(*arguments, workers=False):
    """Cells run in the command's own process unless `workers`, since one takes seconds to start."""
    command = [COMMAND, *map(str, arguments)]
    placed = workers or any(each.startswith(("--jobs", "--cluster")) for each in command)
    if command[1] in ("run", "check", "pin", "fit") and not placed:
        command.insert(2, "--jobs=1")
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def suite(dataset=None, **experiment):
    """A small suite as a dict, with these keys changed."""
    toy = {"use": "simulated", "with": {"users": 120, "items": 60}}
    split = {"use": "recent-sessions", "with": {"days": 40}}
    main = {"task": "session-completion", "models": ["top"], "metrics": ["recall@5", "auc"]}
    return {
        "datasets": {"toy": toy | {"split": split} | (dataset or {})},
        "experiments": {"main": {"datasets": ["toy"]} | main | experiment},
    }


def run(suite, **options):
    return harness.run(suite, **({"jobs": 1} | options))


def value(outcome, model, metric, part="all"):
    rows = outcome.results.query("model == @model and metric == @metric and slice == @part")
    return rows["value"].item()


def plugin(kind, name):
    return registry.current().load(kind, name)


def choice(kind, name, **params):
    return choose(kind, name, locate(params, NOWHERE), NOWHERE)


def prepared(name, steps=None, data_dir="data", **params):
    dataset = choice("dataset", name, **params)
    source = Source(dataset, choose_steps(dataset, locate(steps, NOWHERE)))
    return prepared_data(source, Path(data_dir), Path("cache"), True, Fingerprints())


def split_with(data, split, task="session-completion", exclude="context", **params):
    return make_split(data, Protocol(choice("split", split, **params), 0, Rules(task, exclude)))


def interactions(rows):
    """From (user, item, day) rows. A user's day is a session, in the order of the rows."""
    events = pd.DataFrame(rows, columns=["user", "item", "session"])
    events["time"] = events["session"] * harness.DAY
    return index_tables(harness.Tables(events), shuffle_ties=False)


def events_of(data):
    """(user, item, time) in the data's own ids."""
    columns = data.user_ids[data.users], data.item_ids[data.items], data.times
    return list(zip(*(column.tolist() for column in columns), strict=True))


def lists(ragged):
    return [ragged[row].tolist() for row in range(len(ragged))]


def eval_set(targets, n_items, excluded=None, contexts=None, histories=None):
    """Query number `i` is by user `i`, so that `scores[queries.users]` scores it."""
    nothing = [[] for _ in targets]
    pasts = [[history] for history in histories or nothing]
    return EvalSet(
        harness.Queries.from_lists(range(len(targets)), pasts, contexts or nothing, n_items),
        harness.Ragged.from_lists(targets),
        harness.Ragged.from_lists(excluded or nothing),
        np.random.default_rng(1).integers(2**63, size=len(targets)).astype(np.uint64),
    )


def install(package, entry_points, monkeypatch):
    write(f"site/{package}-1.dist-info/METADATA", f"Name: {package}\nVersion: 1\n")
    write(f"site/{package}-1.dist-info/entry_points.txt", entry_points)
    monkeypatch.syspath_prepend(Path("site").resolve())
