"""Divides prepared data into what a model trains on and what it is evaluated on."""

from dataclasses import dataclass, replace

import numpy as np

from harness.base.errors import InputError
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet
from harness.data.ratings import RatingEvalSet
from harness.plugin.split import Part
from harness.protocol import leaks, ranking
from harness.protocol.narrowing import n_targets, narrowed
from harness.protocol.rating import rating_eval_set
from harness.protocol.rules import Protocol, Rules
from harness.protocol.tasks import TASKS

MANY_REPEATS = 0.05  # of the training events. With more, the history is not excluded by default


@dataclass(frozen=True, eq=False)
class SplitData:
    train: Interactions
    validation: EvalSet | RatingEvalSet | None
    test: EvalSet | RatingEvalSet
    refit: Interactions | None = None  # training and validation data, where the split asks
    superseded: int = 0  # events dropped for a later one of the same user and item
    divided: int = 0  # events dropped since their session began before a cut
    test_events: int = 0
    dropped: int = 0  # test targets that the rules leave out

    @property
    def final_train(self) -> Interactions:
        return self.train if self.refit is None else self.refit


def make_split(data: Interactions, protocol: Protocol) -> SplitData:
    task, split, n_events = TASKS[protocol.rules.task], protocol.split.build(), len(data)
    data, parts = _assigned(data, protocol)
    leaks.refuse_copies(data, parts, protocol.rules, split.cut == "file")
    if split.cut and task.one_event_per_pair:
        is_latest = data.by_user.holding(data.items * len(Part) + parts).is_last()
        data, parts = data.keep(is_latest), parts[is_latest]
    divided = 0
    if task.unit == "session" and (pieces := leaks.later_pieces(data, parts)).any():
        if not split.cut:
            raise InputError(
                f"the task '{protocol.rules.task}' holds out whole sessions, and the split "
                f"'{protocol.split.name}' divides them; use 'last-session', 'recent-sessions' or "
                "'time', or give 'random' or 'folds' the option 'unit: session'"
            )
        parts, divided = np.where(pieces, Part.UNUSED, parts), int(pieces.sum())
    _refuse_empty_parts(parts, protocol, divided)
    split_data = split_by_parts(
        data,
        parts,
        protocol.rules,
        split.params.seed,
        refit=split.refits,
        cut=bool(split.cut),
        by_users=split.holds_out_users,
    )
    return replace(split_data, superseded=n_events - len(data), divided=divided)


def _assigned(
    data: Interactions, protocol: Protocol, redraw: int = 0
) -> tuple[Interactions, np.ndarray]:
    """The events that the split is given, and the part of each."""
    task, split = TASKS[protocol.rules.task], protocol.split.build()
    if split.tasks and protocol.rules.task not in split.tasks:
        raise InputError(f"the split '{split.name}' serves only the task {', '.join(split.tasks)}")
    if task.unit == "session":
        data.require_sessions(f"the task '{protocol.rules.task}'")
    if task.ask is None and not data.has_ratings:
        raise InputError("the task 'rating' needs ratings, and this dataset has none")
    if task.ask is None and split.holds_out_users:
        raise InputError(
            f"the split '{protocol.split.name}' gives a test user's history only to a query, "
            "and the task 'rating' has none; use 'user-share'"
        )
    data = data if split.cut else task.events(data)
    split.params = split.params.model_copy(update={"seed": split.params.seed ^ redraw})
    return data, split.assign(data, np.random.default_rng(split.params.seed), protocol.fold)


def _refuse_empty_parts(parts: np.ndarray, protocol: Protocol, divided: int) -> None:
    used = [Part.TRAIN, Part.VALIDATION, Part.TEST]
    sizes = {part: np.count_nonzero(parts == part) for part in used}
    for part in used:
        if not sizes[part] and (protocol.split.params["validation"] or part != Part.VALIDATION):
            counts = ", ".join(f"{size:,} {each.name.lower()}" for each, size in sizes.items())
            counts += f", {divided:,} in sessions that began before a cut" * bool(divided)
            raise InputError(
                f"the split '{protocol.split.name}' leaves no {part.name.lower()} data "
                f"(events: {counts})"
            )


def split_by_parts(
    data: Interactions,
    parts: np.ndarray,
    rules: Rules,
    seed: int = 0,
    *,
    refit: bool = False,
    cut: bool = False,
    by_users: bool = False,
) -> SplitData:
    ask = TASKS[rules.task].ask

    def eval_set(part: Part, train: Interactions) -> EvalSet | RatingEvalSet:
        known, places = data, parts
        if cut and part == Part.VALIDATION:  # even the numbers of its sessions ignore the future
            known, places = data.keep(parts <= part), parts[parts <= part]
        if ask is None:
            return rating_eval_set(known, places == part, train, rules)
        held = ranking.HeldOut(known, places, part, train, rules, seed)
        return ranking.ranking_eval_set(held, ask)

    def up_to(part: Part) -> Interactions:
        held = data.users[(parts > part) & (parts != Part.UNUSED) & by_users]
        if not len(known := data.keep((parts <= part) & ~np.isin(data.users, held))):
            raise InputError("the split holds out every user, and leaves no training data")
        return known

    train, validation, again = up_to(Part.TRAIN), None, None
    if (parts == Part.VALIDATION).any():
        whole = eval_set(Part.VALIDATION, train)
        validation = narrowed(whole, Part.VALIDATION, train, rules, seed)
        again = up_to(Part.VALIDATION) if refit else None
    whole = eval_set(Part.TEST, again or train)
    test = narrowed(whole, Part.TEST, again or train, rules, seed)
    return SplitData(
        train,
        validation,
        test,
        refit=again,
        test_events=int(np.count_nonzero(parts == Part.TEST)),
        dropped=n_targets(whole) - n_targets(test),
    )


def training_repeats(data: Interactions, protocol: Protocol) -> float:
    """The share of training events that repeat an earlier one of their user's."""
    data, parts = _assigned(data, protocol)
    return leaks.repeat_share(data.keep(parts == Part.TRAIN))


def is_drawn(data: Interactions, protocol: Protocol) -> bool:
    """Whether another seed would test other events, over all the folds, or other candidates."""
    rules, folds = protocol.rules, range(protocol.split.build().n_folds)
    draws_targets = TASKS[rules.task].ask is ranking.one_of_session or rules.targets == "random"
    if draws_targets or rules.test_users or (rules.sampling and rules.sampling.sample):
        return True

    def tested(redraw: int) -> np.ndarray:
        each = (_assigned(data, replace(protocol, fold=fold), redraw)[1] for fold in folds)
        return np.asarray(sum(parts == Part.TEST for parts in each))

    return not np.array_equal(tested(0), tested(1))
