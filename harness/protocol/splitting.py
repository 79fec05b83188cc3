"""Divides prepared data into what a model trains on and what it is evaluated on."""

from dataclasses import dataclass, replace

import numpy as np

from harness.base.errors import InputError
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet
from harness.data.ratings import RatingEvalSet
from harness.plugin.split import Part
from harness.protocol import ranking
from harness.protocol.rating import rating_eval_set
from harness.protocol.rules import Protocol, Rules
from harness.protocol.tasks import TASKS


@dataclass(frozen=True, eq=False)
class SplitData:
    train: Interactions
    validation: EvalSet | RatingEvalSet | None
    test: EvalSet | RatingEvalSet
    refit: Interactions | None = None  # training and validation data, where the split asks
    superseded: int = 0  # events dropped for a later one of the same user and item

    @property
    def final_train(self) -> Interactions:
        return self.train if self.refit is None else self.refit


def make_split(data: Interactions, protocol: Protocol) -> SplitData:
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
    split_data = split_by_parts(data, parts, protocol.rules, split.params.seed, refit=split.refits)
    return replace(split_data, superseded=n_events - len(data))


def split_by_parts(
    data: Interactions, parts: np.ndarray, rules: Rules, seed: int = 0, *, refit: bool = False
) -> SplitData:
    ask = TASKS[rules.task].ask

    def eval_set(part: Part, train: Interactions) -> EvalSet | RatingEvalSet:
        if ask is None:
            return rating_eval_set(data, parts == part, train, rules)
        return ranking.ranking_eval_set(ranking.HeldOut(data, parts, part, train, rules, seed), ask)

    train = data.keep(parts == Part.TRAIN)
    if not (parts == Part.VALIDATION).any():
        return SplitData(train, None, eval_set(Part.TEST, train))
    final = data.keep(parts <= Part.VALIDATION) if refit else train
    eval_sets = eval_set(Part.VALIDATION, train), eval_set(Part.TEST, final)
    return SplitData(train, *eval_sets, final if refit else None)


def is_drawn(data: Interactions, protocol: Protocol) -> bool:
    """Whether another seed would test other events, over all the folds, or other candidates."""
    split, sampling = protocol.split.build(), protocol.rules.sampling
    task = TASKS[protocol.rules.task]
    if task.ask is ranking.one_of_session or (sampling and sampling.sample):
        return True
    data = task.events(data)

    def tested(seed: int) -> np.ndarray:
        folds = (split.assign(data, np.random.default_rng(seed), n) for n in range(split.n_folds))
        return np.asarray(sum(parts == Part.TEST for parts in folds))

    return not np.array_equal(tested(split.params.seed), tested(split.params.seed + 1))
