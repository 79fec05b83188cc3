"""Writes what a model that lives elsewhere needs, and none of the test targets."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.api.workspace import SuiteLike, workspace
from harness.base.errors import InputError
from harness.base.files import file_name
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet
from harness.data.ragged import Ragged
from harness.engine.jobs import JobBuilder
from harness.protocol.rules import Protocol
from harness.protocol.splitting import make_split
from harness.report.owned import Owned, Owner
from harness.suite.plan import Experiment, Plan

FILES = ("train.jsonl", "items.json", "fingerprint.txt", "queries.jsonl", "validation.jsonl")
# RecBole wants its files named after their folder.
ATOMIC = "recbole/recbole.inter", "recbole/recbole.item", "users.json"


def export(
    suite: SuiteLike,
    to: str | Path,
    *,
    only: Sequence[str] = (),
    recbole: bool = False,
    **options: Any,
) -> list[Path]:
    """Write a folder under `to` for each ranking experiment, dataset and fold, and list them.

    With `recbole`, each has the training data as RecBole's atomic files too.
    """
    folder = Path(to)
    with workspace(suite, **options) as work:
        plan, builder = work.plan, work.builder
        experiments = [each for each in plan.only(only) if each.rules.task != "rating"]
        if not experiments:
            raise InputError("only ranking tasks can be exported")
        owned = Owned(folder, "export", plan.name, plan.source, partial(_unlisted, folder, plan))
        for each in experiments:
            names = FILES + ATOMIC * recbole
            owned.check(each.name, [f"{file_name(each.name)}/*/fold*/{name}" for name in names])
        folds = {each.name: _folds(builder, builder.settled(each)) for each in experiments}
        if not any(folds.values()):
            raise builder.unavailable()
        with owned.locked():
            for name in owned.owners.keys() - plan.experiments.keys():
                if not owned.is_anothers(name):
                    owned.replace(name, ())
            for name, places in folds.items():
                if places:
                    files = (
                        (f"{place}/{file}", text)
                        for place, split in places.items()
                        for file, text in _files(*split, recbole)
                    )
                    owned.replace(name, files)
    return [folder / place for places in folds.values() for place in places]


def _folds(builder: JobBuilder, experiment: Experiment) -> dict[str, tuple[Interactions, Protocol]]:
    return {
        f"{file_name(experiment.name)}/{file_name(splits.data.label)}/fold{number}": (
            splits.prepared.data,
            fold.protocol,
        )
        for splits in builder.datasets(experiment)
        for number, fold in enumerate(splits.folds)
    }


def _unlisted(folder: Path, plan: Plan) -> dict[str, Owner]:
    """An export with no list of its files is known by its fingerprints."""
    owners: dict[str, Owner] = {}
    for name in plan.experiments:
        marks = folder.glob(f"{file_name(name)}/*/fold*/fingerprint.txt")
        folds = [mark.parent for mark in marks if re.fullmatch(rb"\w{16}\s*", mark.read_bytes())]
        files = [(fold / file).relative_to(folder).as_posix() for fold in folds for file in FILES]
        owners |= {name: Owner(plan.name, None, files)} if files else {}
    return owners


def _files(data: Interactions, protocol: Protocol, recbole: bool) -> Iterator[tuple[str, str]]:
    split_data = make_split(data, protocol)
    train = split_data.final_train
    events = {"user": train.user_ids[train.users], "item": train.item_ids[train.items]}
    events |= {"time": train.times, "session": train.sessions.rows}
    events |= {"rating": train.ratings} if train.has_ratings else {}
    table = pd.DataFrame(events)
    yield "train.jsonl", table.to_json(orient="records", lines=True, force_ascii=False)
    if recbole:
        yield from zip(ATOMIC, _atomic(train), strict=True)
    yield "items.json", json.dumps(train.item_ids.tolist(), ensure_ascii=False)
    yield "fingerprint.txt", train.fingerprint() + "\n"
    assert isinstance(split_data.test, EvalSet)
    yield "queries.jsonl", _queries(split_data.test, train, answers=False)
    if isinstance(split_data.validation, EvalSet) and not split_data.refit:
        yield "validation.jsonl", _queries(split_data.validation, train, answers=True)


def _atomic(train: Interactions) -> Iterator[str]:
    """RecBole takes some ids for missing values, and sorts by a time that it rounds.

    So a token is `u` or `i` and its id's place, and a time is a place in the user's history.
    """
    events = {
        "user_id:token": np.strings.add("u", train.users.astype(str)),
        "item_id:token": np.strings.add("i", train.items.astype(str)),
        "timestamp:float": train.by_user.places,
    }
    events |= {"rating:float": train.ratings} if train.has_ratings else {}
    items = {"item_id:token": [f"i{item}" for item in range(train.n_items)]}
    for table in (events, items):
        yield pd.DataFrame(table).to_csv(sep="\t", index=False, lineterminator="\n")
    yield json.dumps(train.user_ids.tolist(), ensure_ascii=False)


def _queries(eval_set: EvalSet, train: Interactions, *, answers: bool) -> str:
    lists = {
        "history": eval_set.queries.history,
        "context": eval_set.queries.context,
        "exclude": eval_set.excluded,
    }
    if eval_set.negatives is not None:
        # In the catalogue's order, so that no place marks the target.
        both = eval_set.targets.then(eval_set.negatives)
        lists["candidates"] = Ragged.from_lists(sorted(both[row]) for row in range(len(both)))
    if answers:
        lists["targets"] = eval_set.targets
    records = (
        {"query": key, "user": train.user_ids[user]}
        | {name: train.item_ids[each[row]].tolist() for name, each in lists.items()}
        for row, (key, user) in enumerate(
            zip(eval_set.queries.keys(), eval_set.queries.users, strict=True)
        )
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
