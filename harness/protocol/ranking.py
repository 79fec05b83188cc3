"""The queries, targets and exclusions of the ranking tasks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from harness.base.errors import InputError
from harness.data.interactions import Interactions
from harness.data.lazy import held_or_lazy
from harness.data.queries import EvalSet, Queries
from harness.data.ragged import Ragged, run_offsets
from harness.data.seeding import random_keys
from harness.plugin.split import Part
from harness.protocol.rules import Exclude, Rules


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One held-out part of a split. The ragged arrays here hold numbers of events, not items."""

    data: Interactions
    parts: np.ndarray
    part: Part
    train: Interactions
    rules: Rules
    seed: int

    def grouped_by(self, key: np.ndarray, wanted: np.ndarray | bool = True) -> Ragged:
        events = np.flatnonzero((self.parts == self.part) & wanted)
        return Ragged(events, run_offsets(key[events]))

    def known_before(self, events: np.ndarray, *, own_part: bool = False) -> Ragged:
        """For each event, its user's earlier ones in the parts that come before this."""
        data, known = self.data, np.flatnonzero(self.parts < self.part + own_part)
        starts = np.searchsorted(known, data.by_user.offsets[data.users[events]])
        ends, times, now = np.searchsorted(known, events), data.times[known], data.times[events]
        # Sessions can overlap, and then an earlier one has later events.
        overlap = ((np.diff(data.times) < 0) & (np.diff(data.users) == 0)).any()

        def pasts(rows: np.ndarray) -> Ragged:
            past = Ragged.ranges(starts[rows], ends[rows])
            if overlap:
                past = past.keep(times[past.values] <= now[rows][past.rows])
            return past.pick(known)

        return held_or_lazy(pasts, ends - starts, len(data))


@dataclass(frozen=True, eq=False)
class Questions:
    moments: np.ndarray  # for each query, the event that gives it its user and time
    targets: Ragged
    past: Ragged
    context: Ragged | None = None  # None where no session is under way
    liked: Ragged | None = None  # of the past, where there are ratings


Ask = Callable[[HeldOut], Questions]


def one_of_session(held: HeldOut) -> Questions:
    data = held.data
    sessions = held.grouped_by(data.sessions.rows)
    # Drawn by item and not by place, so that reordering a session leaves its target as it was.
    keys = random_keys(held.seed, data.sessions.rows[sessions.values], data.items[sessions.values])
    is_target, first = _is_least(sessions, keys), sessions.firsts
    return Questions(
        first, sessions.keep(is_target), held.known_before(first), sessions.keep(~is_target)
    )


def _next_targets(held: HeldOut) -> np.ndarray:
    """Of each session's held-out events, or each user's where there are none."""
    data = held.data
    groups = held.grouped_by(data.sessions.rows if data.has_sessions else data.users)
    if held.rules.targets == "last":
        return groups.last(1).values
    if data.has_sessions:  # nothing leads up to a session's first event, so it is a last resort
        opens = data.sessions.places[groups.values] == 0
        groups = groups.keep(~opens | (groups.lengths == 1)[groups.rows])
    if held.rules.targets == "every":
        return groups.values
    keys = random_keys(held.seed, data.users[groups.values], groups.rows, groups.places)
    return np.asarray(groups.values[_is_least(groups, keys)])


def _is_least(groups: Ragged, keys: np.ndarray) -> np.ndarray:
    return np.asarray(keys == np.minimum.reduceat(keys, groups.offsets[:-1])[groups.rows])


def next_event(held: HeldOut) -> Questions:
    """A query for each target. What is held out before the target is in the query.

    Only with `targets: every` is that another query's target.
    """
    data, session_of, events = held.data, held.data.sessions.rows, _next_targets(held)
    targets = Ragged(events, np.arange(len(events) + 1))
    if not data.has_sessions:
        return Questions(events, targets, held.known_before(events, own_part=True))
    starts = data.session_offsets[session_of[events]]
    so_far = Ragged.ranges(starts, events)
    context = so_far.keep(held.parts[so_far.values] <= held.part)
    return Questions(starts, targets, held.known_before(starts), context)


def whole_session(held: HeldOut) -> Questions:
    sessions = held.grouped_by(held.data.sessions.rows)
    return Questions(sessions.firsts, sessions, held.known_before(sessions.firsts))


def liked_items(held: HeldOut) -> Questions:
    """One query for each user, whose history is all that is known of them, whatever its time."""
    data, relevant = held.data, held.rules.relevant
    if relevant is not None and not data.has_ratings:
        raise InputError("'relevant' needs ratings, and this dataset has none")
    liked = data.ratings >= held.train.least_like(relevant) if data.has_ratings else True
    targets = held.grouped_by(data.users, liked)
    if not len(targets):
        raise InputError(f"no {held.part.name.lower()} rating is high enough to be 'relevant'")
    users = data.users[targets.firsts]
    own = Ragged.ranges(data.by_user.offsets[users], data.by_user.offsets[users + 1])
    past = own.keep(held.parts[own.values] < held.part)
    likes = past.keep(liked[past.values]) if isinstance(liked, np.ndarray) else None
    return Questions(targets.firsts, targets, past, liked=likes)


def last_sessions(numbers: Ragged) -> np.ndarray:
    """Whether each event is in its row's last session, given each one's session."""
    return np.asarray(numbers.values == numbers.values[numbers.offsets[1:][numbers.rows] - 1])


def exclusions(queries: Queries, exclude: Exclude) -> Ragged:
    if exclude in ("history", "liked"):  # with no ratings, all is liked
        return queries.sequence.distinct()
    return queries.context.keep(queries.context.is_first() & (exclude == "context"))


def ranking_eval_set(held: HeldOut, ask: Ask) -> EvalSet:
    data, asked = held.data, ask(held)
    past, exclude = asked.past, held.rules.exclude
    items, session_of = np.where(held.parts <= held.part, data.items, -1), data.sessions.rows

    def numbered(events: Ragged) -> Ragged:
        # Sessions are numbered within the histories, so that a gap does not betray a held-out one.
        runs = np.diff(run_offsets(events.rows, session_of[events.values]))
        return events.holding(np.repeat(np.arange(len(runs)), runs))

    context = asked.context
    if context is None:
        context = past.map(lambda events: events.keep(last_sessions(events.pick(session_of))))
    queries = Queries(
        users=data.users[asked.moments],
        times=data.times[asked.moments],
        history=past.map(lambda events: events.pick(items)),
        history_sessions=past.map(numbered),
        context=context.pick(items),
        n_items=data.n_items,
        in_session=asked.context is not None,
    )
    tie_seeds = random_keys(held.seed, np.arange(len(queries)))
    if exclude == "liked" and asked.liked is not None:
        excluded = asked.liked.pick(items).distinct()
    else:
        excluded = exclusions(queries, exclude)
    targets = asked.targets.pick(data.items)
    eval_set = EvalSet(queries, targets, excluded, tie_seeds, train=lambda: held.train)
    sampling, is_test = held.rules.sampling, held.part == Part.TEST
    if sampling is None or (sampling.validation == "all" and not is_test):
        return eval_set
    from harness.protocol.sampling import negatives  # only this needs numba

    rng = np.random.default_rng([held.seed, held.part])
    drawn = negatives(eval_set, held.train, sampling, rng, is_test)
    return replace(eval_set, negatives=drawn)
