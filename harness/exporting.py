"""Writes what a model that lives elsewhere needs, and none of the test targets."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from harness.archive import atomic_write, file_name
from harness.data.interactions import Interactions
from harness.data.queries import Exam
from harness.data.ragged import Ragged
from harness.errors import InputError
from harness.tasks import pose
from harness.tasks.protocol import Protocol
from harness.workspace import SuiteLike, workspace


def export(
    suite: SuiteLike, to: str | Path, *, only: Sequence[str] = (), **options: Any
) -> list[Path]:
    """A folder for each ranking experiment, dataset and fold."""
    written = []
    with workspace(suite, **options) as work:
        experiments = [each for each in work.plan.only(only) if each.rules.task != "rating"]
        if not experiments:
            raise InputError("only ranking tasks can be exported")
        for experiment in experiments:
            for staged in work.stage.datasets(experiment):
                for number, fold in enumerate(staged.folds):
                    names = map(file_name, (experiment.name, staged.data.label, f"fold{number}"))
                    written.append(Path(to, *names))
                    for name, text in _files(staged.prepared.data, fold.protocol):
                        with atomic_write(written[-1] / name) as file:
                            file.write(text.encode())
        if not written:
            raise work.stage.unavailable()
    return written


def _files(data: Interactions, protocol: Protocol) -> Iterator[tuple[str, str]]:
    problem = pose(data, protocol)
    train = problem.final_train
    events = {"user": train.user_ids[train.users], "item": train.item_ids[train.items]}
    events |= {"time": train.times, "session": train.sessions.rows}
    events |= {"rating": train.ratings} if train.has_ratings else {}
    yield (
        "train.jsonl",
        pd.DataFrame(events).to_json(orient="records", lines=True, force_ascii=False),
    )
    yield "items.json", json.dumps(train.item_ids.tolist(), ensure_ascii=False)
    yield "fingerprint.txt", train.fingerprint() + "\n"
    assert isinstance(problem.test, Exam)
    yield "queries.jsonl", _queries(problem.test, train, answers=False)
    if isinstance(problem.validation, Exam) and not problem.refit:
        yield "validation.jsonl", _queries(problem.validation, train, answers=True)


def _queries(exam: Exam, train: Interactions, *, answers: bool) -> str:
    lists = {
        "history": exam.queries.history,
        "context": exam.queries.context,
        "exclude": exam.excluded,
    }
    if exam.negatives is not None:  # in the catalogue's order, so that no place marks the target
        both = exam.targets.then(exam.negatives)
        lists["candidates"] = Ragged.from_lists(sorted(both[row]) for row in range(len(both)))
    if answers:
        lists["targets"] = exam.targets
    records = (
        {"query": key, "user": train.user_ids[user]}
        | {name: train.item_ids[each[row]].tolist() for name, each in lists.items()}
        for row, (key, user) in enumerate(zip(exam.queries.keys(), exam.queries.users, strict=True))
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
