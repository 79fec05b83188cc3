"""Sampled candidates. They are drawn once, for all models."""

import numpy as np
from numba import njit

from harness.base.errors import InputError
from harness.data.interactions import Interactions
from harness.data.queries import EvalSet
from harness.data.ragged import Ragged
from harness.protocol.rules import Sampling


def negatives(
    eval_set: EvalSet,
    train: Interactions,
    sampling: Sampling,
    rng: np.random.Generator,
    is_test: bool,
) -> Ragged:
    """For each query, some of the items that a full ranking would set against its targets."""
    targets, excluded, count = eval_set.targets, eval_set.excluded, sampling.sample
    if sampling.file:
        by_user = _read(sampling, train)
        if is_test:
            listed = by_user.take(eval_set.queries.users)
            if not listed.lengths.all():
                user = train.user_ids[eval_set.queries.users[listed.lengths.argmin()]]
                raise InputError(f"{sampling.file} has no candidates for the user '{user}'")
            return listed.keep(~listed.is_in(targets) & ~listed.is_in(excluded)).distinct()
        count = int(by_user.lengths.max())  # the file was made with the test targets in view
    weights = train.item_counts() if sampling.by == "popularity" else np.ones(train.n_items, int)
    barred = (targets.take(rows).then(excluded.take(rows)) for rows in excluded.batches())
    drawn = (_draw(rng, weights, each.values, each.offsets, count or 0) for each in barred)
    return Ragged.joined([Ragged(*each) for each in drawn])


def _read(sampling: Sampling, train: Interactions) -> Ragged:
    from harness.readers.text import read_sequences

    assert sampling.file
    user_index = {name: index for index, name in enumerate(train.user_ids)}
    item_index = {name: index for index, name in enumerate(train.item_ids)}
    rows: list[list[int]] = [[] for _ in user_index]
    for line, user, items in read_sequences(sampling.file):
        if user in user_index:  # preparation may have dropped the user
            if unknown := [item for item in items if item not in item_index]:
                raise InputError(f"{sampling.file}:{line}: the data has no item '{unknown[0]}'")
            rows[user_index[user]] += [item_index[item] for item in items]
    return Ragged.from_lists(rows)


@njit(cache=True)
def _draw(
    rng: np.random.Generator,
    weights: np.ndarray,
    barred: np.ndarray,
    offsets: np.ndarray,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Without replacement. A query that has fewer than `count` to choose from gets them all."""
    urn, drawable = np.repeat(np.arange(len(weights)), weights), int(np.count_nonzero(weights))
    drawn = np.empty((len(offsets) - 1) * min(count, drawable), np.int64)
    ends, taken_by = np.zeros(len(offsets), np.int64), np.full(len(weights), -1)
    for query in range(len(offsets) - 1):
        left = drawable
        for item in barred[offsets[query] : offsets[query + 1]]:
            left -= taken_by[item] != query and weights[item] > 0
            taken_by[item] = query
        end, ends[query + 1] = ends[query], ends[query] + min(count, left)
        while end < ends[query + 1]:
            item = urn[int(rng.random() * len(urn))]
            if taken_by[item] != query:
                taken_by[item], drawn[end] = query, item
                end += 1
    return drawn[: ends[-1]], ends
