"""The neighbour models of sessions and baskets against their equations, a query at a time."""

from dataclasses import replace

import numpy as np
import pytest
from equations import CASES, N_ITEMS, QUERIES, TRAIN, TRAINING, assert_scores, fitted

import harness

BASKETS = [[items for owner, items in TRAINING if owner == user] for user in range(4)]


def vector(items):
    return np.isin(np.arange(N_ITEMS), items).astype(float)


def vstan(context, sessions, k, sample, position, age_days, distance, shared, idf):
    """`sessions` are (day, items), latest first."""

    def decay(steps, length):
        return np.exp(-steps / length) if length else 1

    back = {item: len(context) - 1 - place for place, item in enumerate(context)}
    v = {item: decay(steps, position) for item, steps in back.items()}
    latest = [(day, items) for day, items in sessions if back.keys() & items][:sample]
    scores, found = np.zeros(N_ITEMS), []
    for day, items in latest:
        cosine = sum(v.get(i, 0) for i in set(items)) / np.linalg.norm([*v.values()])
        found.append((cosine / len(set(items)) ** 0.5 * decay(latest[0][0] - day, age_days), items))
    for sim, items in sorted(found, key=lambda each: -each[0])[:k]:
        places = {item: place for place, item in enumerate(items)}
        anchor = max(places[i] for i in items if i in back)
        recent = decay(min(back[i] for i in items if i in back), shared)
        for j, place in places.items():
            rarity = np.log(max(len(sessions) / TRAIN.item_counts()[j], 1))
            scores[j] += sim * decay(abs(place - anchor), distance) * recent * (1 + idf * rarity)
    return scores


VSTAN = {
    "k": 99,
    "sample": 99,
    "position": 2,
    "age_days": 5,
    "distance": 3,
    "shared": 1.5,
    "idf": 2,
}


@pytest.mark.parametrize(
    "changes", [{}, {"k": 2}, {"k": 2, "sample": 3}, {"shared": None, "idf": 0, "age_days": None}]
)
def test_vstan(changes):
    params, sessions = VSTAN | changes, [(d, items) for d, (_, items) in enumerate(TRAINING)][::-1]
    model = fitted("vstan", **params)
    assert_scores(model, lambda user, past, context: vstan(context, sessions, **params))


def test_vstan_takes_a_user_for_a_session_where_there_are_none_and_no_age_without_dates():
    model = fitted("vstan", replace(TRAIN, has_sessions=False, dated=False), **VSTAN)
    sessions = [(0, [i for basket in baskets for i in basket]) for baskets in BASKETS[::-1]]
    assert_scores(
        model,
        lambda user, past, context: vstan(
            [*(i for s in past for i in s), *context], sessions, **VSTAN
        ),
    )


def tifu_profile(baskets, groups):
    decayed = [0.8 ** (len(baskets) - 1 - j) * vector(basket) for j, basket in enumerate(baskets)]
    if not decayed:
        return np.zeros(N_ITEMS)
    latest_first = np.array_split(decayed[::-1], min(groups, len(baskets)))
    return np.mean([0.6**g * group.mean(axis=0) for g, group in enumerate(latest_first)], axis=0)


@pytest.mark.parametrize(("k", "groups"), [(1, 2), (2, 3), (99, 7)])
def test_tifu_knn(k, groups):
    def equation(user, past, context):
        own = tifu_profile(past + [context] * bool(context), groups)
        others = [tifu_profile(baskets, groups) for v, baskets in enumerate(BASKETS) if v != user]
        nearest = sorted(others, key=lambda other: np.linalg.norm(own - other))[:k]
        return 0.7 * own + 0.3 * np.mean(nearest, axis=0)

    model = fitted("tifu-knn", k=k, groups=groups, basket_decay=0.8, group_decay=0.6, alpha=0.7)
    assert_scores(model, equation)


@pytest.mark.parametrize(("k", "recency"), [(1, 2), (99, 1), (99, 9)])
def test_up_cf(k, recency):
    def profile(baskets):
        return np.mean([vector(basket) for basket in baskets[-recency:] or [[]]], axis=0)

    def equation(user, past, context):
        own = past + [context] * bool(context)

        def alike(baskets):
            mine, theirs = ({i for basket in each for i in basket} for each in (own, baskets))
            return len(mine & theirs) / (max(len(mine), 1) ** 0.8 * len(theirs) ** 0.2)

        nearest = sorted(BASKETS[:user] + BASKETS[user + 1 :], key=alike, reverse=True)[:k]
        return profile(own) + sum(alike(other) ** 3 * profile(other) for other in nearest)

    assert_scores(fitted("up-cf", k=k, recency=recency, q=3, asymmetry=0.8), equation)


@pytest.mark.parametrize("name", ["tifu-knn", "up-cf"])
def test_a_basket_counts_once_between_sessions_and_so_does_an_item_in_it(name):
    pasts = [[*past, context * 2] if context else past for _, past, context in CASES]
    lasts = [past[-1] if past else [] for past in pasts]
    between = harness.Queries.from_lists(QUERIES.users, pasts, lasts, N_ITEMS)
    model = fitted(name)
    np.testing.assert_allclose(
        model.score(replace(between, in_session=False)), model.score(QUERIES)
    )
