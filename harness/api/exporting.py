"""Writes what a model that lives elsewhere needs, and none of the test targets."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from harness.api.workspace import SuiteLike, workspace
from harness.base.errors import InputError
from harness.base.files import file_name, write
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet
from harness.data.ragged import Ragged
from harness.protocol.rules import Protocol
from harness.protocol.splitting import make_split


def export(
    suite: SuiteLike, to: str | Path, *, only: Sequence[str] = (), **options: Any
) -> list[Path]:
    """Write a folder under `to` for each ranking experiment, dataset and fold, and list them."""
    written = []
    with workspace(suite, **options) as work:
        experiments = [each for each in work.plan.only(only) if each.rules.task != "rating"]
        if not experiments:
            raise InputError("only ranking tasks can be exported")
        for experiment in experiments:
            for splits in work.builder.datasets(experiment):
                for number, fold in enumerate(splits.folds):
                    names = map(file_name, (experiment.name, splits.data.label, f"fold{number}"))
                    written.append(Path(to, *names))
                    for name, text in _files(splits.prepared.data, fold.protocol):
                        write(written[-1] / name, text)
        if not written:
            raise work.builder.unavailable()
    return written


def _files(data: Interactions, protocol: Protocol) -> Iterator[tuple[str, str]]:
    split_data = make_split(data, protocol)
    train = split_data.final_train
    events = {"user": train.user_ids[train.users], "item": train.item_ids[train.items]}
    events |= {"time": train.times, "session": train.sessions.rows}
    events |= {"rating": train.ratings} if train.has_ratings else {}
    table = pd.DataFrame(events)
    yield "train.jsonl", table.to_json(orient="records", lines=True, force_ascii=False)
    yield "items.json", json.dumps(train.item_ids.tolist(), ensure_ascii=False)
    yield "fingerprint.txt", train.fingerprint() + "\n"
    assert isinstance(split_data.test, EvalSet)
    yield "queries.jsonl", _queries(split_data.test, train, answers=False)
    if isinstance(split_data.validation, EvalSet) and not split_data.refit:
        yield "validation.jsonl", _queries(split_data.validation, train, answers=True)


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
