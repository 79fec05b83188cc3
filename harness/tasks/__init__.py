"""Tasks: how a split's held-out events become questions for a model."""

from dataclasses import dataclass, replace

import numpy as np

from harness.data.interactions import Interactions
from harness.data.queries import Exam
from harness.data.ratings import RatingExam
from harness.errors import InputError
from harness.kinds.split import Part
from harness.tasks import ranking
from harness.tasks.protocol import Exclude, Protocol, Rules
from harness.tasks.rating import rating_exam


@dataclass(frozen=True)
class Task:
    exclude: Exclude
    select: str
    ask: ranking.Ask | None  # None for the task that predicts ratings
    one_target: bool = False
    needs_sessions: bool = False
    one_event_per_pair: bool = False  # of a user's events with one item, only the latest counts

    def events(self, data: Interactions) -> Interactions:
        """Those that count."""
        return data.keep(data.by_user.is_last()) if self.one_event_per_pair else data


TASKS = {
    "session-completion": Task(
        "context", "ndcg@10", ranking.one_of_session, one_target=True, needs_sessions=True
    ),
    "next-item": Task("history", "ndcg@10", ranking.last_event, one_target=True),
    "next-basket": Task("none", "ndcg@10", ranking.whole_session, needs_sessions=True),
    "top-n": Task("history", "ndcg@10", ranking.liked_items, one_event_per_pair=True),
    "rating": Task("none", "rmse", None, one_event_per_pair=True),
}


@dataclass(frozen=True, eq=False)
class Problem:
    train: Interactions
    validation: Exam | RatingExam | None
    test: Exam | RatingExam
    refit: Interactions | None = None  # training and validation data, where the split asks
    superseded: int = 0  # events dropped for a later one of the same user and item

    @property
    def final_train(self) -> Interactions:
        return self.train if self.refit is None else self.refit


def pose(data: Interactions, protocol: Protocol) -> Problem:
    task, n_events = TASKS[protocol.rules.task], len(data)
    if task.needs_sessions:
        data.require_sessions(f"the task '{protocol.rules.task}'")
    if task.ask is None and not data.has_ratings:
        raise InputError("the task 'rating' needs ratings, and this dataset has none")
    data = task.events(data)
    split = protocol.split.build()
    parts = split.assign(data, np.random.default_rng(split.params.seed), protocol.fold)
    used = [Part.TRAIN, Part.VALIDATION, Part.TEST]
    sizes = {part: np.count_nonzero(parts == part) for part in used}
    for part in used:
        if not sizes[part] and (split.params.validation or part != Part.VALIDATION):
            counts = ", ".join(f"{size:,} {each.name.lower()}" for each, size in sizes.items())
            raise InputError(
                f"the split '{protocol.split.name}' leaves no {part.name.lower()} data "
                f"(events: {counts})"
            )
    problem = pose_parts(data, parts, protocol.rules, split.params.seed, refit=split.refits)
    return replace(problem, superseded=n_events - len(data))


def pose_parts(
    data: Interactions, parts: np.ndarray, rules: Rules, seed: int = 0, *, refit: bool = False
) -> Problem:
    ask = TASKS[rules.task].ask

    def exam(part: Part, train: Interactions) -> Exam | RatingExam:
        if ask is None:
            return rating_exam(data, parts == part, train, rules)
        return ranking.ranking_exam(ranking.Held(data, parts, part, train, rules, seed), ask)

    train = data.keep(parts == Part.TRAIN)
    if not (parts == Part.VALIDATION).any():
        return Problem(train, None, exam(Part.TEST, train))
    final = data.keep(parts <= Part.VALIDATION) if refit else train
    exams = exam(Part.VALIDATION, train), exam(Part.TEST, final)
    return Problem(train, *exams, final if refit else None)
